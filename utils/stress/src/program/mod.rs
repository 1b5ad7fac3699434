//! Random programs over integers, stack slots, views of a matrix, loops, branches and calls.
//!
//! A program is a tree that `emit` writes as MLIR and `evaluate` runs directly, so its expected
//! result owes nothing to Oxide. No program has undefined behaviour.

mod emit;
mod evaluate;

use fastrand::Rng;

const VARIABLES: usize = 6;
/// The matrix's rows, and its columns.
const SIDE: usize = 12;

pub struct Program {
    /// Each is a function of two values, and may call those before it.
    helpers: Vec<Expr>,
    views: Vec<View>,
    body: Vec<Statement>,
}

/// A window on an earlier view; number 0 is the matrix.
struct View {
    source: usize,
    offsets: [usize; 2],
    sizes: [usize; 2],
    steps: [usize; 2],
    is_static: bool,
    is_transposed: bool,
}

/// An `i32`.
enum Expr {
    Constant(i32),
    Variable(usize),
    /// A loop's counter, a carried value or an argument, counted from the outermost.
    Bound(usize),
    Element(usize, Box<[Expr; 2]>),
    Binary {
        op: &'static str,
        width: u32,
        is_signed: bool,
        operands: Box<[Expr; 2]>,
    },
    /// Compares the first two, and gives the third or the fourth.
    Choice {
        predicate: &'static str,
        is_lazy: bool,
        operands: Box<[Expr; 4]>,
    },
    /// Starts from the first, and applies the second to the counter and the value so far.
    Fold(usize, Box<[Expr; 2]>),
    Call(usize, Box<[Expr; 2]>),
}

enum Statement {
    Assign(usize, Expr),
    Store(usize, [Expr; 3]),
    /// Takes the arm that the value gives, modulo their number.
    Switch(Style, Expr, Vec<Vec<Statement>>),
    /// Runs the value's low two bits times.
    Repeat(Style, Expr, Vec<Statement>),
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Structured,
    OtherStructured,
    Branches,
}

#[rustfmt::skip]
const BINARY_OPS: &[&str] = &[
    "addi", "subi", "muli", "andi", "ori", "xori", "minsi", "minui", "maxsi", "maxui", "shli", "shrsi", "shrui",
    "divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi",
];
const PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

impl View {
    fn shape(views: &[View], number: usize) -> [usize; 2] {
        match number.checked_sub(1).map(|position| &views[position]) {
            None => [SIDE; 2],
            Some(view) if view.is_transposed => [view.sizes[1], view.sizes[0]],
            Some(view) => view.sizes,
        }
    }
}

impl Program {
    pub fn random(rng: &mut Rng) -> Self {
        let mut maker = Maker { rng, helpers: 0, views: 0, bound: 2 };
        let helpers =
            (0..3).map(|helpers| Maker { helpers, rng: maker.rng, ..maker }.expr(3)).collect();
        let mut views = Vec::new();
        for _ in 0..4 {
            views.push(maker.view(&views));
        }
        let mut maker = Maker { helpers: 3, views: views.len() + 1, bound: 0, ..maker };
        Self { helpers, views, body: (0..5).map(|_| maker.statement(3)).collect() }
    }
}

/// What is in scope. With no views, there are no variables either.
struct Maker<'a> {
    rng: &'a mut Rng,
    helpers: usize,
    views: usize,
    bound: usize,
}

impl Maker<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn view(&mut self, earlier: &[View]) -> View {
        let source = self.rng.usize(..=earlier.len());
        let room = View::shape(earlier, source);
        let offsets = room.map(|size| self.rng.usize(..size.div_ceil(3)));
        let steps = room.map(|_| self.rng.usize(1..=2));
        let sizes = [0, 1].map(|dim| {
            let most = (room[dim] - offsets[dim]).div_ceil(steps[dim]);
            self.rng.usize(most.div_ceil(2)..=most)
        });
        View {
            source,
            offsets,
            sizes,
            steps,
            is_static: self.rng.bool(),
            is_transposed: self.rng.bool(),
        }
    }

    fn exprs<const COUNT: usize>(&mut self, depth: u32) -> Box<[Expr; COUNT]> {
        Box::new(std::array::from_fn(|_| self.expr(depth - 1)))
    }

    fn binding<T>(&mut self, count: usize, make: impl FnOnce(&mut Self) -> T) -> T {
        self.bound += count;
        let made = make(self);
        self.bound -= count;
        made
    }

    fn expr(&mut self, depth: u32) -> Expr {
        match self.rng.u8(if depth == 0 { 0..4 } else { 0..12 }) {
            0 | 1 if self.views > 0 => Expr::Variable(self.rng.usize(..VARIABLES)),
            0..=2 if self.bound > 0 => Expr::Bound(self.rng.usize(..self.bound)),
            0..=3 => {
                let any = self.rng.i32(..);
                Expr::Constant(self.pick(&[
                    0,
                    0,
                    1,
                    1,
                    -1,
                    2,
                    7,
                    128,
                    i32::MIN,
                    i32::MAX,
                    any,
                    any,
                ]))
            }
            4 if self.views > 0 => Expr::Element(self.rng.usize(..self.views), self.exprs(depth)),
            5 if self.helpers > 0 => Expr::Call(self.rng.usize(..self.helpers), self.exprs(depth)),
            6 => Expr::Choice {
                predicate: self.pick(PREDICATES),
                is_lazy: self.rng.bool(),
                operands: self.exprs(depth),
            },
            7 => {
                let parts = [self.expr(depth - 1), self.binding(2, |maker| maker.expr(depth - 1))];
                Expr::Fold(self.rng.usize(..4), Box::new(parts))
            }
            _ => Expr::Binary {
                op: self.pick(BINARY_OPS),
                width: self.pick(&[5, 8, 16, 32, 32, 32, 64]),
                is_signed: self.rng.bool(),
                operands: self.exprs(depth),
            },
        }
    }

    fn block(&mut self, depth: u32) -> Vec<Statement> {
        (0..self.rng.usize(..3)).map(|_| self.statement(depth - 1)).collect()
    }

    fn statement(&mut self, depth: u32) -> Statement {
        let style = self.pick(&[
            Style::Structured,
            Style::OtherStructured,
            Style::Branches,
            Style::Branches,
        ]);
        match self.rng.u8(if depth == 0 { 0..3 } else { 0..7 }) {
            0 | 1 => Statement::Assign(self.rng.usize(..VARIABLES), self.expr(2)),
            2 => Statement::Store(self.rng.usize(..self.views), *self.exprs(2)),
            3 | 4 => Statement::Switch(
                style,
                self.expr(1),
                (0..self.rng.usize(2..=3)).map(|_| self.block(depth)).collect(),
            ),
            _ => {
                Statement::Repeat(style, self.expr(1), self.binding(1, |maker| maker.block(depth)))
            }
        }
    }
}
