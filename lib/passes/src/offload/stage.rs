//! A structured op with its neighbours that can share its threads: those that give a reduction's first
//! values, and element-wise ones that follow.
//!
//! A kernel's *rows* are a box of indices whose points are independent. Each op has a loop for each dimension
//! of that box. Two ops can share a kernel if whatever one writes, the other touches only in the same row.

use crate::linalg::trip;
use crate::loops::alias::Aliases;
use crate::loops::dependence::{accesses, overlaps_itself};
use oxide_dialects::linalg::Structured;
use oxide_dialects::{arith, memref};
use oxide_ir::{Builder, DYNAMIC, Ir, Op, Value, Values};

const MAX_EPILOGUE: usize = 16;

/// An op, and what its loops are to the kernel. A loop of one trip is in neither list.
#[derive(Clone)]
pub(super) struct Part {
    pub op: Structured,
    pub rows: Vec<usize>,
    pub rest: Vec<usize>,
}

struct Touch {
    memref: Value,
    is_write: bool,
    /// For each dimension, the dimension of the rows that it follows. `None` for an access in the op's region.
    rows: Option<Vec<Option<usize>>>,
}

impl Part {
    fn new(ir: &Ir, op: &Structured, rows: Vec<usize>) -> Self {
        let extents = op.static_extents(ir);
        let rest =
            (0..op.num_loops()).filter(|at| extents[*at] != 1 && !rows.contains(at)).collect();
        Self { op: op.clone(), rows, rest }
    }

    /// With all the loops that pick different elements of every output as its rows, in the first output's order.
    pub(super) fn alone(ir: &Ir, op: &Structured) -> Self {
        let (extents, outputs) = (op.static_extents(ir), &op.maps[op.num_inputs..]);
        let mut rows = Vec::new();
        for &result in outputs.first().map_or(&[][..], |first| &first.results) {
            let is_shared = outputs.iter().all(|map| map.results.contains(&result));
            rows.extend(
                result.as_dim().filter(|at| is_shared && extents[*at] != 1 && !rows.contains(at)),
            );
        }
        Self::new(ir, op, rows)
    }

    /// With no rows, so that one thread runs all its trips in order.
    pub(super) fn serial(ir: &Ir, op: &Structured) -> Self {
        Self::new(ir, op, Vec::new())
    }

    /// `op` with the rows of `other`, if it has an operand that `other` writes.
    fn aligned(ir: &Ir, op: &Structured, other: &Self) -> Option<Self> {
        let own = Self::alone(ir, op).rows;
        let written = (other.op.num_inputs..other.op.operands.len()).flat_map(|output| {
            (0..op.operands.len())
                .filter(move |&at| op.operands[at] == other.op.operands[output])
                .map(move |at| (output, at))
        });
        written.into_iter().find_map(|(output, at)| {
            let mut rows = Vec::new();
            for &row in &other.rows {
                let dim = other.op.maps[output]
                    .results
                    .iter()
                    .position(|result| result.as_dim() == Some(row))?;
                rows.push(
                    op.maps[at].results[dim]
                        .as_dim()
                        .filter(|it| own.contains(it) && !rows.contains(it))?,
                );
            }
            Some(Self::new(ir, op, rows))
        })
    }

    /// Whether each row has one element of each output, which any other loops update.
    fn has_fixed_outputs(&self) -> bool {
        let is_fixed = |output: usize| {
            self.op
                .loops_of(output)
                .is_some_and(|loops| loops.iter().all(|at| !self.rest.contains(at)))
        };
        !self.op.outputs().is_empty() && (self.op.num_inputs..self.op.operands.len()).all(is_fixed)
    }

    fn touches(&self, ir: &Ir, aliases: &mut Aliases) -> Vec<Touch> {
        let op = &self.op;
        let is_touched = |&at: &usize| {
            op.operands[at].ty(ir).as_memref().is_some()
                && (at >= op.num_inputs || op.reads(ir, at))
        };
        let operands = (0..op.operands.len()).filter(is_touched).map(|at| {
            let row = |result: &oxide_ir::AffineExpr| {
                self.rows.iter().position(|&row| result.as_dim() == Some(row))
            };
            Touch {
                memref: op.operands[at],
                is_write: at >= op.num_inputs,
                rows: Some(op.maps[at].results.iter().map(row).collect()),
            }
        });
        let inside = accesses(ir, op.op, aliases).unwrap_or_default().into_iter();
        operands
            .chain(inside.map(|it| Touch { memref: it.memref, is_write: it.is_write, rows: None }))
            .collect()
    }

    /// Whether the two meet only within a row.
    pub(super) fn agrees_with(&self, ir: &Ir, other: &Self, aliases: &mut Aliases) -> bool {
        let (own, others) = (self.touches(ir, aliases), other.touches(ir, aliases));
        own.iter().flat_map(|a| others.iter().map(move |b| (a, b))).all(|(a, b)| {
            let in_one_row = |(left, right): (&Vec<_>, &Vec<_>)| {
                (0..self.rows.len())
                    .all(|row| left.iter().zip(right).any(|pair| pair == (&Some(row), &Some(row))))
            };
            !(a.is_write || b.is_write)
                || (a.memref == b.memref
                    && a.rows.as_ref().zip(b.rows.as_ref()).is_some_and(in_one_row))
                || !aliases.may_alias(ir, a.memref, b.memref)
        })
    }

    /// A value for each of the op's loops. Any that `rest` leaves out is zero.
    pub(super) fn counters(&self, b: &mut Builder, row: &[Value], rest: &[Value]) -> Values {
        let mut counters = Values::from_elem(arith::index(b, 0), self.op.num_loops());
        self.rows
            .iter()
            .zip(row)
            .chain(self.rest.iter().zip(rest))
            .for_each(|(&at, &value)| counters[at] = value);
        counters
    }

    /// Runs the op's one trip in a row. The row's elements of some buffers are `held` in values, and so are its results.
    fn run_on(&self, b: &mut Builder, row: &[Value], held: &mut Held) {
        let (op, counters) = (&self.op, self.counters(b, row, &[]));
        let results = trip::evaluate(b, op, &counters, None, &mut |b, at| {
            held.get(op.operands[at]).unwrap_or_else(|| trip::load(b, op, at, &counters))
        });
        held.0.extend(op.outputs().iter().copied().zip(results));
    }
}

/// Buffers, each with its element in one row. A later entry replaces an earlier one.
#[derive(Default)]
struct Held(Vec<(Value, Value)>);

impl Held {
    fn get(&self, memref: Value) -> Option<Value> {
        self.0.iter().rfind(|entry| entry.0 == memref).map(|entry| entry.1)
    }
}

#[derive(Clone)]
pub(super) struct Stage {
    pub inits: Vec<Part>,
    pub main: Part,
    pub epilogue: Vec<Part>,
    /// Whether the main op must run in one thread, and so shares nothing.
    pub is_serial: bool,
}

impl Stage {
    /// A stage for each op, but for those that give the next one its first values.
    pub(super) fn group(ir: &Ir, ops: &[Structured], aliases: &mut Aliases) -> Vec<Self> {
        let mut stages: Vec<Self> = Vec::new();
        for op in ops {
            let writes_inside =
                accesses(ir, op.op, aliases).is_ok_and(|all| all.iter().any(|it| it.is_write));
            let is_serial = writes_inside || overlaps_itself(ir, op, aliases);
            let main = if is_serial { Part::serial(ir, op) } else { Part::alone(ir, op) };
            let mut stage = Self { inits: Vec::new(), main, epilogue: Vec::new(), is_serial };
            while let Some(init) = stages
                .last()
                .filter(|_| stage.reduces())
                .and_then(|last| stage.neighbour(ir, last, aliases))
                && init.op.outputs().iter().all(|output| op.outputs().contains(output))
            {
                stage.inits.insert(0, init);
                stages.pop();
            }
            stages.push(stage);
        }
        stages
    }

    /// The op of `other`, if that has one trip for each of these rows and can run in the thread that has the row.
    pub(super) fn neighbour(&self, ir: &Ir, other: &Self, aliases: &mut Aliases) -> Option<Part> {
        if !(self.reduces() || self.is_pointwise())
            || !other.is_pointwise()
            || self.epilogue.len() >= MAX_EPILOGUE
        {
            return None;
        }
        let sizes = |part: &Part| {
            Vec::from_iter(part.rows.iter().map(|&row| part.op.static_extents(ir)[row]))
        };
        let has_same_box =
            || sizes(&self.main) == sizes(&other.main) && !sizes(&self.main).contains(&DYNAMIC);
        let aligned = self.parts().find_map(|own| Part::aligned(ir, &other.main.op, own));
        let part = aligned
            .or_else(|| (self.is_pointwise() && has_same_box()).then(|| other.main.clone()))?;
        (part.rest.is_empty() && self.parts().all(|own| own.agrees_with(ir, &part, aliases)))
            .then_some(part)
    }

    /// Whether the main op has one trip in each row, and each element of an output is in one row.
    pub(super) fn is_pointwise(&self) -> bool {
        !self.is_serial && self.main.rest.is_empty() && self.main.has_fixed_outputs()
    }

    pub(super) fn reduces(&self) -> bool {
        !self.is_serial && !self.main.rest.is_empty() && self.main.has_fixed_outputs()
    }

    /// This stage, which has no epilogue yet, with the rows of `earlier`, if they meet only within a row.
    pub(super) fn aligned(&self, ir: &Ir, earlier: &[Self], aliases: &mut Aliases) -> Option<Self> {
        let before = || earlier.iter().flat_map(Self::parts);
        let main = before()
            .find_map(|part| Part::aligned(ir, &self.main.op, part))
            .filter(|_| !self.is_serial)?;
        let beside =
            |part: &Part| Part::aligned(ir, &part.op, &main).filter(|it| it.rest.is_empty());
        let inits = self.inits.iter().map(beside).collect::<Option<_>>()?;
        let stage = Self { inits, main, epilogue: Vec::new(), is_serial: false };
        let agrees =
            stage.parts().all(|own| before().all(|other| own.agrees_with(ir, other, aliases)));
        agrees.then_some(stage)
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.inits.iter().chain([&self.main]).chain(&self.epilogue)
    }

    /// The values that a row's reduction starts from.
    pub(super) fn first_values(&self, b: &mut Builder, row: &[Value]) -> Values {
        let (op, mut held) = (&self.main.op, Held::default());
        self.inits.iter().for_each(|init| init.run_on(b, row, &mut held));
        let counters = self.main.counters(b, row, &[]);
        let first = |at: usize| {
            held.get(op.operands[at]).unwrap_or_else(|| trip::load(b, op, at, &counters))
        };
        (op.num_inputs..op.operands.len()).map(first).collect()
    }

    /// One trip of the reduction, from these values of its outputs to the next.
    pub(super) fn step(
        &self,
        b: &mut Builder,
        row: &[Value],
        rest: &[Value],
        carried: &[Value],
    ) -> Values {
        let (op, counters) = (&self.main.op, self.main.counters(b, row, rest));
        trip::evaluate(b, op, &counters, None, &mut |b, at| match at.checked_sub(op.num_inputs) {
            Some(output) => carried[output],
            None => trip::load(b, op, at, &counters),
        })
    }

    /// Runs the whole of a pointwise stage in one row.
    pub(super) fn run(&self, b: &mut Builder, row: &[Value]) {
        let mut held = Held::default();
        self.main.run_on(b, row, &mut held);
        self.finish(b, row, &Values::from_iter(held.0.into_iter().map(|entry| entry.1)));
    }

    /// Runs the epilogue on a row's results, and stores what anything else may read.
    pub(super) fn finish(&self, b: &mut Builder, row: &[Value], results: &[Value]) {
        let mut held =
            Held(self.main.op.outputs().iter().copied().zip(results.iter().copied()).collect());
        self.epilogue.iter().for_each(|epilogue| epilogue.run_on(b, row, &mut held));
        let mut stored = Values::new();
        for part in [&self.main].into_iter().chain(&self.epilogue) {
            let counters = part.counters(b, row, &[]);
            for (&output, at) in part.op.outputs().iter().zip(part.op.num_inputs..) {
                if !stored.contains(&output) && !self.is_temporary(b.ir, output) {
                    trip::store(
                        b,
                        &part.op,
                        at,
                        &counters,
                        held.get(output).expect("the output is held"),
                    );
                    stored.push(output);
                }
            }
        }
    }

    /// Whether a buffer's elements matter only to this stage, on this run of it.
    fn is_temporary(&self, ir: &Ir, buffer: Value) -> bool {
        let is_own = |user: &Op| {
            self.parts().any(|part| part.op.op == *user)
                || user.is(ir, &memref::DEALLOC)
                || user.is(ir, &memref::DIM)
        };
        let is_new =
            |op: Op| op.is(ir, &memref::ALLOC) && op.block(ir) == self.main.op.op.block(ir);
        buffer.op().is_some_and(is_new) && buffer.users(ir).iter().all(is_own)
    }
}
