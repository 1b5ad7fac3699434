//! Which results of loops and functions are tied to an argument: made from it by updates alone, so
//! that they have its shape and can have its buffer.

use crate::loops::alias::Calls;
use crate::loops::{body_of, end_of};
use oxide_dialects::{affine, bufferization, func, linalg, scf, tensor};
use oxide_ir::{Attr, Ir, Op, Value};
use rustc_hash::FxHashMap;

/// Ties are followed through chains of this many calls.
const MAX_ROUNDS: usize = 4;

#[derive(Default)]
pub(super) struct Ties {
    /// For a tensor that is an update of another, the first of that chain.
    origins: FxHashMap<Value, Value>,
    /// For each result of a function, the parameter that it is tied to.
    functions: FxHashMap<&'static str, Vec<Option<usize>>>,
}

impl Ties {
    pub(super) fn new(ir: &Ir, module: Op, functions: &[Op]) -> Self {
        let (mut ties, calls) = (Self::default(), Calls::new(ir, module));
        for _ in 0..MAX_ROUNDS {
            let before = ties.functions.clone();
            functions.iter().for_each(|&function| ties.trace_function(ir, function, &calls));
            if ties.functions == before {
                break;
            }
        }
        ties
    }

    /// Whether a loop's result is tied to the value that it carries in that place.
    pub(super) fn is_carried_in_place(&self, ir: &Ir, op: Op, at: usize) -> bool {
        let body = body_of(ir, op);
        self.origin(end_of(ir, body).operand(ir, at)) == body.argument(ir, at + 1)
    }

    pub(super) fn parameter_of(&self, function: Option<&str>, result: usize) -> Option<usize> {
        *self.functions.get(function?)?.get(result)?
    }

    fn origin(&self, value: Value) -> Value {
        self.origins.get(&value).copied().unwrap_or(value)
    }

    /// A function may write to a parameter if each caller is in view, or if the parameter says so.
    fn trace_function(&mut self, ir: &Ir, function: Op, calls: &Calls) {
        self.trace_inside(ir, function);
        let Some(body) = function.region(ir, 0).entry(ir).filter(|only| only.next(ir).is_none())
        else {
            return;
        };
        let may_write = |at: usize| {
            let attrs = function
                .attr(ir, "arg_attrs")
                .and_then(Attr::as_array)
                .and_then(|all| all[at].as_dict());
            let says = attrs.and_then(|attrs| attrs.get("bufferization.writable")?.as_bool());
            says.unwrap_or_else(|| calls.all_of(ir, function).is_some())
        };
        let mut tied = Vec::new();
        for result in end_of(ir, body).operands(ir) {
            let origin = Some(self.origin(result))
                .filter(|it| it.argument_of() == Some(body) && it.ty(ir).is_tensor());
            tied.push(
                origin
                    .map(|it| it.index(ir))
                    .filter(|&at| may_write(at) && !tied.contains(&Some(at))),
            );
        }
        self.functions.extend(function.symbol_name(ir).map(|name| (name, tied)));
    }

    fn trace_inside(&mut self, ir: &Ir, holder: Op) {
        for op in holder.children(ir) {
            self.trace_inside(ir, op);
            for (at, result) in
                op.results(ir).into_iter().enumerate().filter(|(_, it)| it.ty(ir).is_tensor())
            {
                if let Some(destination) = self.destination(ir, op, at) {
                    self.origins.insert(result, self.origin(destination));
                }
            }
        }
    }

    fn destination(&self, ir: &Ir, op: Op, at: usize) -> Option<Value> {
        match op.def(ir) {
            def if [
                &tensor::INSERT,
                &tensor::INSERT_SLICE,
                &bufferization::MATERIALIZE_IN_DESTINATION,
            ]
            .contains(&def) =>
            {
                Some(op.operand(ir, 1))
            }
            def if def == &scf::FORALL || linalg::is_structured(ir, op) => {
                Some(op.slot(ir, "outputs")[at])
            }
            def if def == &scf::FOR || def == &affine::FOR => {
                self.is_carried_in_place(ir, op, at).then(|| op.slot(ir, "inits")[at])
            }
            def if def == &func::CALL => {
                Some(op.operand(ir, self.parameter_of(op.attr(ir, "callee")?.as_symbol(), at)?))
            }
            _ if super::flow::is_choice(ir, op) => {
                let blocks = op.regions(ir).into_iter().filter_map(|region| region.entry(ir));
                let mut origins =
                    blocks.map(|block| self.origin(end_of(ir, block).operand(ir, at)));
                origins.next().filter(|&first| origins.all(|other| other == first))
            }
            _ => None,
        }
    }
}
