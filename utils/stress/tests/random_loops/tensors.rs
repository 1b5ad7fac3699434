//! Random programs on square tensors of `i32`, each with the result that it must give.
//!
//! Every step is made twice: as text, and as a closure over plain vectors. Destinations are picked among
//! tensors that may still be in use, so that bufferization has hazards to find.

use fastrand::Rng;
use std::fmt::Write;
use std::rc::Rc;

type Matrix = Vec<i32>;
/// Sets some tensors from others, by their numbers.
type Step = Rc<dyn Fn(&mut Vec<Matrix>)>;
/// A map's results, and the place that they pick in a matrix of side `n`.
type Map = (&'static str, fn(usize, usize, usize) -> usize);

const MAPS: [Map; 4] = [
    ("i, j", |n, i, j| i * n + j),
    ("j, i", |n, i, j| j * n + i),
    ("i, LAST - j", |n, i, j| i * n + n - 1 - j),
    ("1, j", |n, _, j| n + j),
];
const MAX_TENSORS: usize = 512;

struct Generator<'a> {
    rng: &'a mut Rng,
    n: usize,
    is_dynamic: bool,
    text: String,
    functions: String,
    steps: Vec<Step>,
    visible: Vec<usize>,
    count: usize,
}

/// The text has a function `@work`, which gives the number.
pub(crate) fn program(rng: &mut Rng) -> (String, i32) {
    let n = if rng.u8(..6) == 0 { rng.usize(33..70) } else { rng.usize(3..12) };
    let (is_dynamic, text, functions) = (rng.u8(..3) == 0, String::new(), String::new());
    let mut own = Generator {
        rng,
        n,
        is_dynamic,
        text,
        functions,
        steps: Vec::new(),
        visible: Vec::new(),
        count: 0,
    };
    (0..2).for_each(|_| own.source());
    (0..own.rng.usize(3..10)).for_each(|_| own.statement(2));
    let outputs = [own.visible[own.visible.len() - 1], own.pick(), own.pick()];
    let mut state = vec![Vec::new(); MAX_TENSORS];
    own.steps.iter().for_each(|step| step(&mut state));
    let hash = outputs
        .iter()
        .flat_map(|&it| &state[it])
        .fold(3i32, |hash, &x| hash.wrapping_mul(3).wrapping_add(x));
    let (Generator { text, functions, .. }, [a, b, c]) = (own, outputs);
    let size = if is_dynamic { "?".into() } else { n.to_string() };
    let text = format!(
        "!t = tensor<{size}x{size}xi32>
        !row = tensor<{size}xi32>
        {functions}
        func.func private @hash(%first: i32, %t: !t) -> i32 {{ {CONSTANTS}
          %all = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %first) -> i32 {{
            %row = scf.for %j = %c0 to %n step %c1 iter_args(%hash = %outer) -> i32 {{
              %x = tensor.extract %t[%i, %j] : !t
              %scaled = arith.muli %hash, %three : i32
              %sum = arith.addi %scaled, %x : i32
              scf.yield %sum : i32
            }}
            scf.yield %row : i32
          }}
          return %all : i32
        }}
        func.func @work() -> i32 {{ {CONSTANTS}
          {text}
          %h1 = call @hash(%three, %t{a}) : (i32, !t) -> i32
          %h2 = call @hash(%h1, %t{b}) : (i32, !t) -> i32
          %h3 = call @hash(%h2, %t{c}) : (i32, !t) -> i32
          return %h3 : i32
        }}
        func.func private @side() -> index attributes {{no_inline}} {{
          %n = arith.constant {n} : index
          return %n : index
        }}"
    );
    (text.replace("LAST", &(n - 1).to_string()), hash)
}

const CONSTANTS: &str = "
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %three = arith.constant 3 : i32
    %n = func.call @side() : () -> index";

macro_rules! emit {
    ($own:expr, $($text:tt)+) => { writeln!($own.text, $($text)+).unwrap() };
}

impl Generator<'_> {
    fn pick(&mut self) -> usize {
        let recent = if self.rng.bool() { self.visible.len().saturating_sub(2) } else { 0 };
        self.visible[self.rng.usize(recent..self.visible.len())]
    }

    fn fresh(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    /// Adds the tensor `t`, whose elements `element` gives from all the tensors and the indices.
    fn define(&mut self, t: usize, element: impl Fn(&[Matrix], usize, usize) -> i32 + 'static) {
        let n = self.n;
        self.steps.push(Rc::new(move |state| {
            state[t] = (0..n * n).map(|at| element(state, at / n, at % n)).collect()
        }));
        self.visible.push(t);
    }

    fn sizes(&self, rank: usize) -> String {
        vec!["%n"; if self.is_dynamic { rank } else { 0 }].join(", ")
    }

    /// The side, as a slice writes it.
    fn side(&self) -> String {
        if self.is_dynamic { "%n".into() } else { self.n.to_string() }
    }

    fn source(&mut self) {
        let (t, salt, sizes) = (self.fresh(), self.rng.i32(1..99), self.sizes(2));
        emit!(
            self,
            "%t{t} = tensor.generate {sizes} {{ ^bb0(%i: index, %j: index):
            %at = affine.apply affine_map<(i, j) -> ((i * {salt} + j * 7) mod 11)>(%i, %j)
            %x = arith.index_cast %at : index to i32
            tensor.yield %x : i32 }} : !t"
        );
        self.define(t, move |_, i, j| (i as i32 * salt + j as i32 * 7) % 11);
    }

    fn statement(&mut self, depth: u32) {
        match self.rng.u8(..if depth == 0 { 13 } else { 18 }) {
            0..=4 => self.elementwise(),
            5 => self.matmul(),
            6 | 7 => self.reduction(),
            8 => self.insert(),
            9 => self.update_slice(),
            10 => self.shift(),
            11 => self.reshape(),
            12 => self.forall(),
            13 | 14 => self.for_loop(depth - 1),
            15 | 16 => self.branch(depth - 1),
            _ => self.call(depth - 1),
        }
    }

    fn elementwise(&mut self) {
        let (t, [a, b, old], n) = (self.fresh(), [(); 3].map(|()| self.pick()), self.n);
        let [left, right] =
            [(); 2].map(|()| MAPS[self.rng.usize(..2 * MAPS.len()).saturating_sub(MAPS.len())]);
        let (is_new, sizes) = (self.rng.u8(..3) > 0, self.sizes(2));
        let (output, last) = if is_new {
            (format!("%e{t}"), "%index")
        } else {
            (format!("%t{old}"), ["%index", "%o"][t % 2])
        };
        emit!(
            self,
            r#"%e{t} = tensor.empty({sizes}) : !t
            %t{t} = linalg.generic {{iterator_types = ["parallel", "parallel"],
              indexing_maps = [affine_map<(i, j) -> ({})>, affine_map<(i, j) -> ({})>, affine_map<(i, j) -> (i, j)>]}}
              ins(%t{a}, %t{b} : !t, !t) outs({output} : !t) {{ ^bb0(%x: i32, %y: i32, %o: i32):
              %j = linalg.index 1 : index
              %index = arith.index_cast %j : index to i32
              %scaled = arith.muli %x, %three : i32
              %mixed = arith.xori %scaled, %y : i32
              %sum = arith.addi %mixed, {last} : i32
              linalg.yield %sum : i32 }} -> !t"#,
            left.0,
            right.0
        );
        self.define(t, move |state, i, j| {
            let last = if last == "%o" { state[old][i * n + j] } else { j as i32 };
            (state[a][left.1(n, i, j)].wrapping_mul(3) ^ state[b][right.1(n, i, j)])
                .wrapping_add(last)
        });
    }

    fn matmul(&mut self) {
        let (t, [a, b, old], n, is_filled) =
            (self.fresh(), [(); 3].map(|()| self.pick()), self.n, self.rng.bool());
        let first = if is_filled { format!("%f{t}") } else { format!("%t{old}") };
        emit!(
            self,
            "%f{t} = linalg.fill ins(%three : i32) outs(%t{old} : !t) -> !t
            %t{t} = linalg.matmul ins(%t{a}, %t{b} : !t, !t) outs({first} : !t) -> !t"
        );
        self.define(t, move |state, i, j| {
            let terms = (0..n).map(|k| state[a][i * n + k].wrapping_mul(state[b][k * n + j]));
            terms.fold(if is_filled { 3 } else { state[old][i * n + j] }, i32::wrapping_add)
        });
    }

    /// Reduces the rows or the columns, and takes the result from each element.
    fn reduction(&mut self) {
        type Combine = (&'static str, fn(i32, i32) -> i32);
        const COMBINE: [Combine; 3] = [
            ("%next = arith.addi %o, %x : i32", i32::wrapping_add),
            ("%next = arith.maxsi %x, %o : i32", i32::max),
            ("%more = arith.muli %o, %three : i32 %next = arith.addi %more, %x : i32", |o, x| {
                o.wrapping_mul(3).wrapping_add(x)
            }),
        ];
        let (t, [a, b], n, sizes) = (
            self.fresh(),
            [(); 2].map(|()| self.pick()),
            self.n,
            [1, 2].map(|rank| self.sizes(rank)),
        );
        let ((body, combine), dim, across) =
            (COMBINE[self.rng.usize(..3)], self.rng.usize(..2), self.rng.usize(..2));
        emit!(self, "%e{t} = tensor.empty({}) : !row
            %f{t} = linalg.fill ins(%three : i32) outs(%e{t} : !row) -> !row
            %r{t} = linalg.reduce ins(%t{a} : !t) outs(%f{t} : !row) dimensions = [{dim}] (%x: i32, %o: i32) {{
              {body}
              linalg.yield %next : i32 }}
            %w{t} = tensor.empty({}) : !t
            %b{t} = linalg.broadcast ins(%r{t} : !row) outs(%w{t} : !t) dimensions = [{across}]
            %t{t} = arith.subi %t{b}, %b{t} : !t", sizes[0], sizes[1]);
        self.define(t, move |state, i, j| {
            let row = [j, i][across];
            state[b][i * n + j]
                .wrapping_sub((0..n).map(|k| state[a][MAPS[1 - dim].1(n, row, k)]).fold(3, combine))
        });
    }

    fn insert(&mut self) {
        let (t, [a, b], n) = (self.fresh(), [(); 2].map(|()| self.pick()), self.n);
        emit!(
            self,
            "%x{t} = tensor.extract %t{a}[%c1, %c2] : !t
            %t{t} = tensor.insert %x{t} into %t{b}[%c2, %c0] : !t"
        );
        self.define(
            t,
            move |state, i, j| if (i, j) == (2, 0) { state[a][n + 2] } else { state[b][i * n + j] },
        );
    }

    /// Squares two rows of a tensor, and puts them in the same or another place.
    fn update_slice(&mut self) {
        let (t, a, from, n, side) =
            (self.fresh(), self.pick(), self.rng.usize(..2), self.n, self.side());
        let (b, to) = (
            if self.rng.bool() { a } else { self.pick() },
            if self.rng.bool() { from } else { 1 - from },
        );
        let part = format!("tensor<2x{}xi32>", side.replace("%n", "?"));
        emit!(self, "%s{t} = tensor.extract_slice %t{a}[{from}, 0] [2, {side}] [1, 1] : !t to {part}
            %u{t} = linalg.mul ins(%s{t}, %s{t} : {part}, {part}) outs(%s{t} : {part}) -> {part}
            %t{t} = tensor.insert_slice %u{t} into %t{b}[{to}, 0] [2, {side}] [1, 1] : {part} into !t");
        self.define(t, move |state, i, j| match i.checked_sub(to) {
            Some(row @ ..2) => state[a][(from + row) * n + j].wrapping_pow(2),
            _ => state[b][i * n + j],
        });
    }

    /// A window on a padded tensor, or on two side by side.
    fn shift(&mut self) {
        let (t, [a, b], n, side, is_pad) =
            (self.fresh(), [(); 2].map(|()| self.pick()), self.n, self.side(), self.rng.bool());
        let [rows, columns] = if is_pad { [n + 1, n + 2] } else { [n, 2 * n] }
            .map(|size| if self.is_dynamic { "?".into() } else { size.to_string() });
        let wide = format!("tensor<{rows}x{columns}xi32>");
        match is_pad {
            true => emit!(
                self,
                "%w{t} = tensor.pad %t{a} low[1, 0] high[0, 2] {{ ^bb0(%i: index, %j: index): tensor.yield %three : i32 }} : !t to {wide}"
            ),
            false => emit!(self, "%w{t} = tensor.concat dim(1) %t{a}, %t{b} : (!t, !t) -> {wide}"),
        }
        emit!(
            self,
            "%t{t} = tensor.extract_slice %w{t}[0, 2] [{side}, {side}] [1, 1] : {wide} to !t"
        );
        self.define(t, move |state, i, j| match (is_pad, j + 2 < n) {
            (true, true) if i > 0 => state[a][(i - 1) * n + j + 2],
            (true, _) => 3,
            (false, is_left) => state[if is_left { a } else { b }][i * n + (j + 2) % n],
        });
    }

    fn reshape(&mut self) {
        let (t, a, n, side) = (self.fresh(), self.pick(), self.n, self.side());
        let flat =
            if self.is_dynamic { "tensor<?xi32>".into() } else { format!("tensor<{}xi32>", n * n) };
        emit!(self, "%l{t} = tensor.collapse_shape %t{a} [[0, 1]] : !t into {flat}
            %d{t} = linalg.add ins(%l{t}, %l{t} : {flat}, {flat}) outs(%l{t} : {flat}) -> {flat}
            %t{t} = tensor.expand_shape %d{t} [[0, 1]] output_shape [{side}, {side}] : {flat} into !t");
        self.define(t, move |state, i, j| state[a][i * n + j].wrapping_mul(2));
    }

    /// Adds to each row the mirrored row of a tensor, which may be the shared one.
    fn forall(&mut self) {
        let (t, a, n, side) = (self.fresh(), self.pick(), self.n, self.side());
        let b = if self.rng.bool() { a } else { self.pick() };
        let other = if a == b && self.rng.bool() { format!("%o{t}") } else { format!("%t{b}") };
        emit!(self, "%t{t} = scf.forall (%i) in ({side}) shared_outs(%o{t} = %t{a}) -> (!t) {{
              %from = affine.apply affine_map<(i) -> (LAST - i)>(%i)
              %own = tensor.extract_slice %o{t}[%i, 0] [1, {side}] [1, 1] : !t to !row
              %other = tensor.extract_slice {other}[%from, 0] [1, {side}] [1, 1] : !t to !row
              %sum = linalg.add ins(%own, %other : !row, !row) outs(%own : !row) -> !row
              scf.forall.in_parallel {{ tensor.parallel_insert_slice %sum into %o{t}[%i, 0] [1, {side}] [1, 1] : !row into !t }}
            }}");
        self.define(t, move |state, i, j| {
            state[a][i * n + j].wrapping_add(state[b][(n - 1 - i) * n + j])
        });
    }

    /// The statements of a region with these further tensors in view. Gives a step that runs them and sets `targets`.
    fn region(
        &mut self,
        depth: u32,
        arguments: &[usize],
        terminator: &str,
        targets: [usize; 2],
    ) -> Step {
        let (outer, visible) = (std::mem::take(&mut self.steps), self.visible.clone());
        self.visible.extend(arguments);
        (0..self.rng.usize(..4)).for_each(|_| self.statement(depth));
        let [a, b] = [self.pick(), self.pick()];
        emit!(self, "{terminator} %t{a}, %t{b} : !t, !t }}");
        let steps = std::mem::replace(&mut self.steps, outer);
        self.visible = visible;
        Rc::new(move |state| {
            steps.iter().for_each(|step| step(state));
            assign(state, targets, [a, b]);
        })
    }

    fn for_loop(&mut self, depth: u32) {
        let ([t, u, x, y], [a, b], trips) =
            ([(); 4].map(|()| self.fresh()), [(); 2].map(|()| self.pick()), self.rng.usize(..3));
        emit!(
            self,
            "%t{t}, %t{u} = scf.for %k{t} = %c0 to %c{trips} step %c1 iter_args(%t{x} = %t{a}, %t{y} = %t{b}) -> (!t, !t) {{"
        );
        let body = self.region(depth, &[x, y], "scf.yield", [x, y]);
        self.add_results([t, u], move |state| {
            assign(state, [x, y], [a, b]);
            (0..trips).for_each(|_| body(state));
            assign(state, [t, u], [x, y]);
        });
    }

    fn branch(&mut self, depth: u32) {
        let ([t, u], a) = ([(); 2].map(|()| self.fresh()), self.pick());
        emit!(
            self,
            "%x{t} = tensor.extract %t{a}[%c0, %c1] : !t
            %odd{t} = arith.trunci %x{t} : i32 to i1
            %t{t}, %t{u} = scf.if %odd{t} -> (!t, !t) {{"
        );
        let then = self.region(depth, &[], "scf.yield", [t, u]);
        emit!(self, "else {{");
        let otherwise = self.region(depth, &[], "scf.yield", [t, u]);
        self.add_results(
            [t, u],
            move |state| if state[a][1] & 1 == 1 { then(state) } else { otherwise(state) },
        );
    }

    fn call(&mut self, depth: u32) {
        let ([t, u, x, y], [a, b]) =
            ([(); 4].map(|()| self.fresh()), [(); 2].map(|()| self.pick()));
        emit!(self, "%t{t}, %t{u} = func.call @f{t}(%t{a}, %t{b}) : (!t, !t) -> (!t, !t)");
        let (caller, visible) = (std::mem::take(&mut self.text), std::mem::take(&mut self.visible));
        let visibility = if self.rng.u8(..4) > 0 { "private" } else { "" };
        emit!(
            self,
            "func.func {visibility} @f{t}(%t{x}: !t, %t{y}: !t) -> (!t, !t) {{ {CONSTANTS}"
        );
        let body = self.region(depth, &[x, y], "return", [t, u]);
        self.functions += &std::mem::replace(&mut self.text, caller);
        self.visible = visible;
        self.add_results([t, u], move |state| {
            assign(state, [x, y], [a, b]);
            body(state);
        });
    }

    fn add_results(&mut self, results: [usize; 2], step: impl Fn(&mut Vec<Matrix>) + 'static) {
        self.steps.push(Rc::new(step));
        self.visible.extend(results);
    }
}

fn assign(state: &mut [Matrix], targets: [usize; 2], sources: [usize; 2]) {
    let values = sources.map(|source| state[source].clone());
    targets.into_iter().zip(values).for_each(|(target, value)| state[target] = value);
}
