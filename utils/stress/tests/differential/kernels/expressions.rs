//! Random expressions of a given type. Overflow checks are off, so the operators wrap.

use fastrand::Rng;

use crate::edges::{self, Format};

/// A primitive type, by its name.
pub(super) type Type = &'static str;

const INTEGERS: [Type; 20] = [
    "u8", "u8", "i8", "i8", "u16", "i16", "i16", "u32", "u32", "u32", "u32", "i32", "i32", "i32",
    "u64", "u64", "i64", "i64", "usize", "isize",
];

pub(super) fn bits(ty: Type) -> u32 {
    ty[1..].parse().unwrap_or(64)
}

pub(super) fn is_signed(ty: Type) -> bool {
    ty.starts_with('i')
}

/// The integer with the same sign and twice the bits.
pub(super) fn double(ty: Type) -> Type {
    let wider = [["u16", "i16"], ["u32", "i32"], ["u64", "i64"], ["u128", "i128"]];
    wider[bits(ty).ilog2() as usize - 3][usize::from(is_signed(ty))]
}

fn is_float(ty: Type) -> bool {
    ty.starts_with('f')
}

/// The state of one kernel's generation.
pub(super) struct Generator {
    pub(super) rng: Rng,
    /// The variables in scope that the kernel has defined.
    pub(super) variables: Vec<(String, Type)>,
    /// The slices of integers in scope.
    pub(super) slices: Vec<(String, Type)>,
    pub(super) names: usize,
    /// One in this many operations that could panic is left unguarded.
    pub(super) panic_odds: u32,
}

impl Generator {
    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub(super) fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    pub(super) fn may_panic(&mut self) -> bool {
        self.one_in(self.panic_odds)
    }

    pub(super) fn integer_type(&mut self) -> Type {
        if self.one_in(30) { self.pick(&["u128", "i128"]) } else { self.pick(&INTEGERS) }
    }

    pub(super) fn float_type(&mut self) -> Type {
        self.pick(&["f32", "f32", "f64"])
    }

    pub(super) fn any_type(&mut self) -> Type {
        match self.rng.u8(..10) {
            0 => "bool",
            1 | 2 => self.float_type(),
            _ => self.integer_type(),
        }
    }

    /// The low bits of `value` as a constant of an integer type.
    pub(super) fn literal(ty: Type, value: i128) -> String {
        let unused = 128 - bits(ty);
        match is_signed(ty) {
            true => format!("({}{ty})", value << unused >> unused),
            false => format!("{}{ty}", (value as u128) << unused >> unused),
        }
    }

    pub(super) fn constant(&mut self, ty: Type) -> String {
        match ty {
            "bool" => self.rng.bool().to_string(),
            "f32" | "f64" => {
                let value = match ty {
                    "f32" => f32::from_bits(Format::F32.float(&mut self.rng, 0) as u32).into(),
                    _ => f64::from_bits(Format::F64.float(&mut self.rng, 0) as u64),
                };
                match value.is_finite() {
                    true => format!("({value:e}{ty})"),
                    false => format!("{ty}::{}", self.pick(&["NAN", "INFINITY", "NEG_INFINITY"])),
                }
            }
            _ => Self::literal(ty, edges::integer(&mut self.rng, bits(ty)) as i128),
        }
    }

    /// A variable or an input, converted to `ty`.
    pub(super) fn leaf(&mut self, ty: Type) -> String {
        const INPUTS: [(&str, Type); 10] = [
            ("row.x", "u64"),
            ("row.x", "u64"),
            ("row.y", "u64"),
            ("row.y", "u64"),
            ("row.z", "u64"),
            ("row.z", "u64"),
            ("t", "usize"),
            ("p", "u64"),
            ("q", "i32"),
            ("r", "i8"),
        ];
        let fits = |(_, other): &&(String, Type)| is_float(other) == is_float(ty);
        let variables: Vec<_> = self.variables.iter().rev().filter(fits).take(3).cloned().collect();
        let (name, from) = match ty {
            _ if !variables.is_empty() && self.rng.bool() => self.pick(&variables),
            "f32" => (self.pick(&["row.f", "row.f", "row.g", "row.g", "s"]).to_owned(), ty),
            "f64" => (self.pick(&["row.d", "row.e"]).to_owned(), ty),
            _ => {
                let (name, from) = self.pick(&INPUTS);
                (name.to_owned(), from)
            }
        };
        match ty {
            _ if from == ty => name,
            "bool" => format!("({name} & 1 == 1)"),
            _ => format!("({name} as {ty})"),
        }
    }

    /// An expression that is no constant.
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> String {
        if ty == "bool" {
            return self.condition(depth);
        }
        if depth == 0 {
            return self.leaf(ty);
        }
        let depth = self.rng.u32(..depth);
        match self.rng.u8(..12) {
            0 | 1 => {
                let from = self.any_type();
                let step = if from == "bool" { " as u8" } else { "" };
                format!("({}{step} as {ty})", self.expression(from, depth + 1))
            }
            2 => {
                let (test, [x, y]) = (self.condition(depth), self.operands(ty, depth));
                format!("(if {test} {{ {x} }} else {{ {y} }})")
            }
            _ if is_float(ty) => self.float(ty, depth),
            _ => self.integer(ty, depth),
        }
    }

    /// An expression, and another or a constant.
    fn operands(&mut self, ty: Type, depth: u32) -> [String; 2] {
        let x = self.expression(ty, depth);
        [x, if self.one_in(2) { self.constant(ty) } else { self.expression(ty, depth) }]
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u8(..10) {
            0 | 1 if depth > 0 => {
                let op = self.pick(&["&&", "||", "&", "|", "^"]);
                format!("({} {op} {})", self.condition(inner), self.condition(inner))
            }
            2 => self.leaf("bool"),
            3 if self.one_in(3) => {
                let (ty, test) =
                    (self.float_type(), self.pick(&["nan", "finite", "normal", "subnormal"]));
                format!("{}.is_{test}()", self.expression(ty, inner))
            }
            kind => {
                let ty = if kind == 3 { self.float_type() } else { self.integer_type() };
                let [x, y] = self.operands(ty, inner);
                format!("({x} {} {y})", self.pick(&["<", "<", "<=", ">", ">=", "==", "!="]))
            }
        }
    }

    fn integer(&mut self, ty: Type, depth: u32) -> String {
        let ([x, y], width) = (self.operands(ty, depth), bits(ty));
        match self.rng.u8(..24) {
            0..=7 => format!(
                "({x} {} {y})",
                self.pick(&["+", "+", "-", "-", "*", "*", "&", "&", "|", "^"])
            ),
            8..=10 => format!("({x} {} {})", self.pick(&["<<", ">>", ">>"]), self.shift_amount(ty)),
            11 => format!("({x} {} {y})", self.pick(&["<<", ">>"])),
            12 => format!("({}{x})", if is_signed(ty) { self.pick(&["-", "!"]) } else { "!" }),
            13 if self.may_panic() => format!("({x} {} {y})", self.pick(&["/", "%"])),
            13 => format!(
                "{x}.checked_{}({y}).unwrap_or(9)",
                self.pick(&["div", "rem", "div_euclid", "rem_euclid"])
            ),
            14 => {
                let divisor = (edges::integer(&mut self.rng, width - 1) as i128).max(2);
                format!("({x} {} {})", self.pick(&["/", "%"]), Self::literal(ty, divisor))
            }
            15 | 16 => {
                let method = self.pick(&[
                    "min",
                    "max",
                    "saturating_add",
                    "saturating_sub",
                    "saturating_mul",
                    "abs_diff",
                    "midpoint",
                ]);
                format!("({x}.{method}({y}) as {ty})")
            }
            17 => {
                let signed = ["wrapping_abs", "unsigned_abs", "signum"];
                let any = [
                    "count_ones",
                    "leading_zeros",
                    "trailing_zeros",
                    "leading_ones",
                    "swap_bytes",
                    "reverse_bits",
                ];
                let method = if is_signed(ty) && self.one_in(2) {
                    self.pick(&signed)
                } else {
                    self.pick(&any)
                };
                format!("({x}.{method}() as {ty})")
            }
            18 => format!(
                "{x}.{}({y} as u32)",
                self.pick(&["rotate_left", "rotate_right", "unbounded_shl", "unbounded_shr"])
            ),
            19 => {
                let (op, otherwise) = (self.pick(&["add", "sub", "mul"]), self.constant(ty));
                match self.may_panic() {
                    true => format!("{x}.checked_{op}({y}).unwrap()"),
                    false => format!("{x}.checked_{op}({y}).unwrap_or({otherwise})"),
                }
            }
            20 if width <= 64 => {
                let wide = double(ty);
                format!(
                    "(({x} as {wide} * {y} as {wide} >> {}) as {ty})",
                    width + self.rng.u32(..3) - 1
                )
            }
            21 => {
                let from = self.integer_type();
                format!("{ty}::try_from({}).unwrap_or({y})", self.expression(from, depth))
            }
            22 => self.guarded_shift(ty, depth),
            _ => {
                let (slice, _) = self.pick(&self.slices.clone());
                format!("({} as {ty})", self.element(&slice, &x))
            }
        }
    }

    /// A constant amount, often the largest.
    pub(super) fn shift_amount(&mut self, ty: Type) -> u32 {
        let any = self.rng.u32(..bits(ty));
        self.pick(&[1, 1, 2, bits(ty) / 2, bits(ty) - 1, bits(ty) - 1, any, any])
    }

    /// A shift whose amount, of any type, is tested first.
    pub(super) fn guarded_shift(&mut self, ty: Type, depth: u32) -> String {
        let (amount_type, op) =
            (if self.one_in(2) { ty } else { self.integer_type() }, self.pick(&["<<", ">>"]));
        let (x, n) = (self.expression(ty, depth), self.expression(amount_type, depth));
        let limit = self.pick(&[bits(ty), bits(ty), bits(ty), bits(ty) - 1, 32]).min(127);
        let otherwise = if self.one_in(4) { self.leaf(ty) } else { "0".into() };
        let shift = match self.rng.u8(..5) {
            0 | 1 => format!("if n < {limit} {{ {x} {op} n }} else {{ {otherwise} }}"),
            2 => format!("if n > {limit} - 1 {{ {otherwise} }} else {{ {x} {op} n as u32 }}"),
            3 => format!("if 0 <= n && n < {limit} {{ {x} {op} n }} else {{ {otherwise} }}"),
            _ => format!("{x} {op} n.min({limit} - 1)"),
        };
        format!("({{ let n = {n}; {shift} }})")
    }

    /// An element of `slice`, at an index of any integer type.
    pub(super) fn element(&mut self, slice: &str, index: &str) -> String {
        match self.rng.u8(..3) {
            _ if self.may_panic() => format!("{slice}[{index} as usize]"),
            0 => format!("(*{slice}.get({index} as usize).unwrap_or(&77))"),
            _ => format!(
                "({{ let i = {index} as usize; if i < {slice}.len() {{ {slice}[i] }} else {{ 77 }} }})"
            ),
        }
    }

    /// Only operations with one right result. A NaN's sign and payload are never looked at.
    fn float(&mut self, ty: Type, depth: u32) -> String {
        let [x, y] = self.operands(ty, depth);
        match self.rng.u8(..14) {
            0..=6 => format!("({x} {} {y})", self.pick(&["+", "-", "*", "/"])),
            7 => format!("(-{x})"),
            8..=10 => {
                let methods = [
                    "abs",
                    "sqrt",
                    "floor",
                    "ceil",
                    "trunc",
                    "round",
                    "round_ties_even",
                    "fract",
                    "recip",
                    "signum",
                ];
                format!("{x}.{}()", self.pick(&methods))
            }
            // Which of two zeros is the lesser is open, and adding zero makes both positive.
            11 => format!("({x}.{}({y}) + 0.0)", self.pick(&["min", "max"])),
            12 => format!("{x}.mul_add({y}, {})", self.leaf(ty)),
            _ if self.one_in(4) => format!("({x} % {y})"),
            _ => format!("{x}.copysign({} as {ty})", self.leaf("i32")),
        }
    }
}
