//! Random statements. Each kind is a shape of code that GPU compilers have got wrong.
//!
//! A statement makes what it computes visible by mixing it into `h`, or by writing to `cells`.

use super::expressions::{Generator, Type, bits, double, is_signed};
use crate::edges;
use crate::tools::joined;

/// A kind of statement: its name, its weight and its generator, which takes the depth of nesting left.
pub(super) type Kind = (&'static str, u32, fn(&mut Generator, u32) -> String);

pub(super) const KINDS: [Kind; 13] = [
    ("arithmetic", 12, Generator::arithmetic),
    ("floats", 6, Generator::floats),
    ("indices", 16, Generator::indices),
    ("guarded shift", 4, Generator::shift),
    ("bounded value", 10, Generator::bounded),
    ("branch", 6, Generator::branch),
    ("loop", 8, Generator::repeat),
    ("array", 4, Generator::array),
    ("enum", 4, Generator::enumeration),
    ("call", 3, Generator::call),
    ("guarded call", 2, Generator::guarded_call),
    ("references", 3, Generator::references),
    ("checked loops", 1, Generator::checked_loops),
];

/// `value` as a `u64`.
fn word(value: &str, ty: Type) -> String {
    match ty {
        "f32" | "f64" => format!("bits_of_{ty}({value})"),
        "u128" | "i128" => format!("{{ let wide = {value}; (wide + (wide >> 64) * 7) as u64 }}"),
        _ => format!("{value} as u64"),
    }
}

pub(super) fn mix(value: &str, ty: Type) -> String {
    format!("h = h * 31 + {};\n", word(value, ty))
}

impl Generator {
    pub(super) fn kind(&mut self, kinds: &[Kind]) -> Kind {
        let mut weighted =
            kinds.iter().flat_map(|kind| std::iter::repeat_n(*kind, kind.1 as usize));
        let at = self.rng.usize(..weighted.clone().count());
        weighted.nth(at).expect("it is below the count")
    }

    /// A statement inside one that has this `depth` left.
    pub(super) fn nested(&mut self, depth: u32) -> String {
        // The first five kinds are the small ones.
        let (_, _, generate) = self.kind(if depth == 0 { &KINDS[..5] } else { &KINDS });
        self.scoped(|it| generate(it, depth.saturating_sub(1)))
    }

    /// Forgets afterwards the variables and slices that `generate` defines.
    pub(super) fn scoped(&mut self, generate: impl FnOnce(&mut Self) -> String) -> String {
        let (variables, slices) = (self.variables.len(), self.slices.len());
        let text = generate(self);
        self.variables.truncate(variables);
        self.slices.truncate(slices);
        text
    }

    pub(super) fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// A new name, which later expressions may use.
    pub(super) fn variable(&mut self, ty: Type) -> String {
        let name = self.name();
        self.variables.push((name.clone(), ty));
        name
    }

    /// Mixes or stores `value`. A store keeps a branch around it from becoming a select.
    fn show(&mut self, value: &str, ty: Type) -> String {
        match self.one_in(2) {
            true => format!("cells[{}] = {};\n", self.rng.u8(..7), word(value, ty)),
            false => mix(value, ty),
        }
    }

    fn arithmetic(&mut self, _: u32) -> String {
        let ty = self.integer_type();
        let value = self.expression(ty, 4);
        self.show(&value, ty)
    }

    fn floats(&mut self, _: u32) -> String {
        let ty = self.float_type();
        let value = self.expression(ty, 4);
        self.show(&value, ty)
    }

    fn shift(&mut self, _: u32) -> String {
        let (ty, depth) = (self.integer_type(), self.rng.u32(..2));
        mix(&self.guarded_shift(ty, depth), ty)
    }

    /// Accesses at offsets from one index. The sums wrap in the index's own type.
    fn indices(&mut self, _: u32) -> String {
        let ty =
            if self.one_in(2) { self.pick(&["u32", "i32", "i8"]) } else { self.integer_type() };
        let from = if self.one_in(2) { "u64" } else { self.integer_type() };
        let base = match self.rng.u8(..3) {
            0 => self.leaf(ty),
            1 => format!(
                "({} {}) as {ty}",
                self.leaf(from),
                self.pick(&[">> 1", ">> 2", ">> 7", "/ 3", "* 2"])
            ),
            _ => format!("{} as {ty}", self.expression(from, 2)),
        };
        let (name, stores, spread) = (self.variable(ty), self.one_in(3), self.pick(&[4, 128]));
        let (slice, element) =
            if stores { ("cells".into(), "u64") } else { self.pick(&self.slices.clone()) };
        let (mut text, checks_first) = (format!("let {name} = {base};\n"), self.one_in(2));
        let (mut checks, mut accesses) = (Vec::new(), String::new());
        for _ in 0..self.pick(&[1, 2, 2, 3]) {
            let (value, index) = (self.offset_from(&name, ty, spread), self.name());
            text += &format!("let {index} = {value} as usize;\n");
            checks.push(format!("{index} < {slice}.len()"));
            accesses += &match (stores, checks_first || self.may_panic()) {
                (true, true) => format!("cells[{index}] = {};\n", self.leaf("u64")),
                (true, false) => {
                    format!("if let Some(cell) = cells.get_mut({index}) {{ *cell += 5; }}\n")
                }
                (false, true) => mix(&format!("{slice}[{index}]"), element),
                (false, false) => mix(&self.element(&slice, &index), element),
            };
        }
        text + &if checks_first {
            format!("if {} {{\n{accesses}}}\n", checks.join(" && "))
        } else {
            accesses
        }
    }

    fn offset_from(&mut self, base: &str, ty: Type, spread: i128) -> String {
        let near = Self::literal(ty, self.rng.i128(-spread..=spread));
        let offset = if self.one_in(8) { self.constant(ty) } else { near };
        match self.rng.u8(..14) {
            0 => format!("({base} * {} + {offset})", self.rng.u8(2..9)),
            1 => format!("({offset} - {base})"),
            2 => format!("(({base} + {offset}) as {})", self.integer_type()),
            3 => format!("({base} + {} + {offset})", self.leaf(ty)),
            4 => format!("({base} {} {offset})", self.pick(&["|", "^"])),
            _ => format!("({base} + {offset})"),
        }
    }

    /// Arithmetic on a value whose range the compiler knows, and so marks as not overflowing.
    fn bounded(&mut self, _: u32) -> String {
        let (ty, wide) =
            (self.integer_type(), self.pick(&["i64", "i64", "u64", "i32", "u32", "i128", "f32"]));
        // Back ends have instructions that double the width.
        let wide = if bits(ty) <= 64 && self.one_in(2) { double(ty) } else { wide };
        let spare = if self.one_in(3) { bits(ty) - 1 } else { self.shift_amount(ty).max(1) };
        let (value, room) = (self.expression(ty, 1), 1i128 << (bits(ty) - 1 - spare));
        let (low, high) = if is_signed(ty) { (-room, room - 1) } else { (0, room - 1 + room) };
        let [low, high] =
            [low, high.wrapping_add(self.pick(&[0, 0, 0, 1]))].map(|it| Self::literal(ty, it));
        let name = self.name();
        let head = match self.rng.u8(..5) {
            0 | 1 => format!("let {name} = {value};\nif {low} <= {name} && {name} <= {high} {{"),
            2 => format!(
                "let {name} = {value};\nif {name} < {low} || {name} > {high} {{ h += 1; }} else {{"
            ),
            3 => format!("let {name} = {value}.max({low}).min({high});\n{{"),
            _ => format!("let {name} = {value} >> {spare};\n{{"),
        };
        self.variables.push((name.clone(), ty));
        let near = (1i128 << spare).wrapping_add(self.rng.i128(-1..=1));
        let result = match self.rng.u8(..6) {
            0 | 1 => format!("({name} << {spare})"),
            2 => format!("({name} * {})", Self::literal(ty, near)),
            3 => format!("({name} {} {})", self.pick(&["+", "-", "*"]), self.constant(ty)),
            4 => format!(
                "({name} {} {})",
                self.pick(&["/", "%"]),
                Self::literal(ty, (near & edges::mask(bits(ty) - 1) as i128).max(2))
            ),
            _ => self.expression(ty, 2),
        };
        format!("{head}\n{}}}\n", self.show(&format!("({result} as {wide})"), wide))
    }

    fn branch(&mut self, depth: u32) -> String {
        match self.rng.u8(..4) {
            0 => {
                let (ty, first, step) =
                    (self.integer_type(), self.rng.i128(-3..3), self.pick(&[1, 1, 2, 33]));
                let value = self.expression(ty, 1);
                let arms = String::from_iter((0..self.rng.i128(2..7)).map(|arm| {
                    let result =
                        if self.one_in(4) { self.leaf("i16") } else { self.constant("i16") };
                    format!("{} => {result}, ", Self::literal(ty, first + arm * step))
                }));
                mix(&format!("(match {value} {{ {arms}_ => 5 }})"), "i16")
            }
            1 if self.may_panic() => format!(
                "assert!({} | {});\n{}",
                self.condition(1),
                self.condition(0),
                self.nested(depth)
            ),
            1 => format!("if {} {{\n{}}}\n", self.condition(2), self.nested(depth)),
            _ => format!(
                "if {} {{\n{}}} else {{\n{}}}\n",
                self.condition(1),
                self.nested(depth),
                self.nested(0)
            ),
        }
    }

    /// A short loop whose counter may start anywhere, and so may wrap.
    fn repeat(&mut self, depth: u32) -> String {
        let (ty, carried_type) = (self.integer_type(), self.any_type());
        let (start, first) = (self.expression(ty, 1), self.leaf(carried_type));
        let trips = if self.one_in(4) {
            format!("{}{ty}", self.rng.u8(2..6))
        } else {
            format!("({} & 7)", self.leaf(ty))
        };
        let (carried, counter, step) =
            (self.variable(carried_type), self.variable(ty), self.rng.u8(1..4));
        let head = match self.rng.u8(..12) {
            0 | 1 => format!("for {counter} in 0..{trips} {{"),
            2 | 3 => format!("for {counter} in start..start + {trips} {{"),
            4 => format!("for {counter} in start..=start.saturating_add({trips}) {{"),
            5 => format!(
                "for {counter} in (start..start + {trips}).{} {{",
                self.pick(&["rev()", "step_by(3)"])
            ),
            6..=8 => {
                let op = self.pick(&["+", "+", "-"]);
                format!(
                    "let (mut next, end) = (start, start {op} {trips} * {step});\n\
                     while next != end {{ let {counter} = next; next {op}= {step};"
                )
            }
            9 => format!(
                "let mut next = start;\nwhile next > 0 {{ let {counter} = next; next >>= {step};"
            ),
            _ => format!(
                "let mut left = {trips};\nwhile left > 0 {{ left -= 1; let {counter} = start + left * {step};"
            ),
        };
        let exit = if self.one_in(4) {
            format!("if {} {{ {}; }}\n", self.condition(1), self.pick(&["break", "continue"]))
        } else {
            String::new()
        };
        let (body, next) = (self.nested(depth), self.expression(carried_type, 1));
        let after = mix(&carried, carried_type);
        format!(
            "let (start, mut {carried}) = ({start}, {first});\n{head}\n{exit}{body}{carried} = {next};\n}}\n{after}"
        )
    }

    /// An array in `.local` memory, or a table in a global.
    fn array(&mut self, depth: u32) -> String {
        let (ty, name, length) = (self.integer_type(), self.name(), self.rng.usize(2..7));
        if self.one_in(2) {
            let fields = [ty, self.any_type(), self.any_type()];
            let rows = joined(
                (0..length)
                    .map(|_| format!("({})", joined(fields.map(|it| self.constant(it)), ", "))),
                ", ",
            );
            let (item, index) = (self.pick(&["static", "const"]), self.leaf("usize"));
            let reads = String::from_iter((0..3).map(|at| mix(&format!("entry.{at}"), fields[at])));
            return format!(
                "{item} {name}: [({}); {length}] = [{rows}];\nlet entry = &{name}[{index} % {length}];\n{reads}",
                fields.join(", ")
            );
        }
        let values = joined((0..length).map(|_| self.leaf(ty)), ", ");
        let [i, j] = [(); 2].map(|()| format!("{} % {length}", self.leaf("usize")));
        let change = match self.rng.u8(..4) {
            0 => format!("{name}.swap({i}, {j});"),
            1 => format!("{name}.copy_within(..{i}, 1);"),
            _ => format!("{name}[{i}] = {};", self.expression(ty, 1)),
        };
        self.slices.push((name.clone(), ty));
        format!(
            "let mut {name} = [{values}];\n{change}\n{}{}",
            mix(&format!("{name}[{j}]"), ty),
            self.nested(depth)
        )
    }

    /// A value that is `first` or `second`, and has been through memory or a call.
    fn either(&mut self, first: &str, second: &str) -> String {
        let test = self.condition(0);
        match self.rng.u8(..3) {
            0 => format!("[{first}, {second}][{test} as usize]"),
            1 => format!("choose({test}, {first}, {second})"),
            _ => format!("(if {test} {{ {first} }} else {{ {second} }})"),
        }
    }

    /// An enum with random payloads, which give it a tag or a niche.
    fn enumeration(&mut self, _: u32) -> String {
        let (mut variants, mut values, mut arms) = (Vec::new(), Vec::new(), String::new());
        for variant in 0..self.rng.u8(2..5) {
            let types: Vec<_> = (0..self.rng.u8(..3))
                .map(|_| if self.one_in(4) { "bool" } else { self.any_type() })
                .collect();
            let names = joined((0..types.len()).map(|at| format!("field{at}")), ", ");
            let reads = String::from_iter(
                types.iter().enumerate().map(|(at, ty)| mix(&format!("field{at}"), ty)),
            );
            variants.push(format!("V{variant}({})", types.join(", ")));
            values.push(format!(
                "Some(E::V{variant}({}))",
                joined(types.iter().map(|ty| self.leaf(ty)), ", ")
            ));
            arms += &format!("Some(E::V{variant}({names})) => {{ h += {variant};\n{reads}}}\n");
        }
        let value =
            values.iter().fold("None".to_owned(), |others, value| self.either(value, &others));
        let repr = self.pick(&["", "", "", "#[repr(u8)] ", "#[repr(C)] ", "#[repr(i64)] "]);
        format!(
            "#[derive(Clone, Copy)] {repr}enum E {{ {} }}\nmatch {value} {{\n{arms}None => h += 9,\n}}\n",
            variants.join(", ")
        )
    }

    /// Two calls, under one guard each, of a function whose result the guard bounds. It may be too
    /// large to inline until its loops are folded.
    fn guarded_call(&mut self, _: u32) -> String {
        let (ty, name) = (self.integer_type(), self.name());
        let (low, high) = (self.rng.i128(1..60), self.rng.i128(60..127));
        // With the first two, the guard and the function make a clamp.
        let (test, limit, method, operand) = self.pick(&[
            ("<", high, "max", low),
            (">", low, "min", high),
            ("<=", high, "saturating_add", low),
            (">=", low, "saturating_sub", low),
        ]);
        let (guard, otherwise) =
            (format!("n {test} {limit}"), limit + self.pick(&[0, 0, 0, 1, -1]));
        let loops = self.pick(&[0, 3, 40]);
        let sums = "for i in 0..4 { sums[i] += i as i64; }\n".repeat(loops);
        let check = if self.one_in(3) { format!("assert!({guard});") } else { String::new() };
        let calls = [(); 2].map(|()| {
            let n = self.leaf(ty);
            mix(
                &format!("({{ let n = {n}; if {guard} {{ {name}(n) }} else {{ {otherwise} }} }})"),
                ty,
            )
        });
        format!(
            "fn {name}(n: {ty}) -> {ty} {{\n{check} let mut sums = [0i64; 4];\n{sums}\
             n.{method}({operand} + (sums[1] - {loops}) as {ty})\n}}\n{}",
            calls.concat()
        )
    }

    /// An aggregate that is passed to a function and returned.
    fn call(&mut self, _: u32) -> String {
        let types: Vec<_> = (0..self.rng.u8(1..4)).map(|_| self.any_type()).collect();
        let repr =
            self.pick(&["", "", "#[repr(C)] ", "#[repr(C, packed)] ", "#[repr(align(16))] "]);
        let [first, second] = [(); 2].map(|()| {
            format!("S({})", joined(types.iter().map(|ty| self.expression(ty, 1)), ", "))
        });
        let reads = String::from_iter(
            types.iter().enumerate().map(|(at, ty)| mix(&format!("chosen.{at}"), ty)),
        );
        format!(
            "{repr}struct S({});\nlet chosen = choose({}, {first}, {second});\n{reads}",
            types.join(", "),
            self.condition(0)
        )
    }

    /// Optional references into the slices in scope, which are in several address spaces.
    pub(super) fn references(&mut self, _: u32) -> String {
        let (slice, ty) = self.slices.last().expect("there are always some").clone();
        let [first, second] = [(); 2].map(|()| self.reference(&slice, ty));
        let (chosen, compare) = (self.either("first", "second"), self.pick(&["first", "second"]));
        let mut text = format!(
            "let (first, second): (Option<&{ty}>, Option<&{ty}>) = ({first}, {second});\nlet chosen = {chosen};\n"
        );
        if self.one_in(2) {
            text += &format!("if let Some(it) = {compare} {{ cells[0] += *it as u64; }}\n");
        }
        text + &match self.rng.u8(..4) {
            0 => mix("chosen.is_some()", "bool"),
            1 if self.may_panic() => mix("*chosen.unwrap()", ty),
            _ => mix("*chosen.unwrap_or(&77)", ty),
        }
    }

    fn reference(&mut self, slice: &str, ty: Type) -> String {
        let alike: Vec<_> =
            self.slices.iter().filter(|it| it.1 == ty).map(|it| it.0.clone()).collect();
        let slice = if self.one_in(4) { self.pick(&alike) } else { slice.to_owned() };
        let test = format!("{} {}", self.pick(&["<", ">", "=="]), self.leaf(ty));
        let part = format!("{slice}[..{slice}.len().min({})]", self.rng.u8(2..6));
        match self.rng.u8(..8) {
            0 => format!("{slice}.get({} as usize)", self.leaf("u8")),
            1 => format!("if {} {{ {slice}.first() }} else {{ None }}", self.condition(0)),
            2 => format!("{part}.iter().find(|it| **it {test})"),
            3 => format!(
                "{slice}.get({} & 7).or({slice}.last().filter(|it| **it {test}))",
                self.leaf("usize")
            ),
            _ => format!(
                "{{ let mut found = None; for it in &{part} {{ if *it {test} {{ found = Some(it); }} }} found }}"
            ),
        }
    }

    /// The loops with which `random_kernels` tests the passes on checks.
    fn checked_loops(&mut self, _: u32) -> String {
        format!(
            "let (mut sum, tally) = (1u32, AtomicU32::new(0));\n\
             (|a: &[u32], b: &[u32], huge: &[u8], count: usize, n: usize, m: usize, p: u32| {{\n{}}})\
             (words, &words[3..], bytes, p as usize % 12, row.x as usize, row.y as usize, row.z as u32);\n{}",
            oxide_stress::random_loops(&mut self.rng, 1),
            mix("sum", "u32")
        )
    }
}
