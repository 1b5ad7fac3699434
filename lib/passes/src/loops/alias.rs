//! Whether two memrefs may share memory, and whether a call may touch any.
//!
//! A memref's *root* is the value that it is a view of. Different allocations and different globals are
//! distinct. Two parameters are distinct if one is `llvm.noalias`, or if every call of the function is
//! in view and passes distinct memrefs.

use super::holder_in;
use crate::Context;
use oxide_dialects::{func, gpu, linalg, memref, scf};
use oxide_ir::{Attr, AttrKind, Effects, Ir, Op, OpDef, SymbolTable, Traits, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many views, or ops of a block, a question walks over.
const MAX_STEPS: usize = 1024;
/// How many calls deep a question goes.
const MAX_DEPTH: usize = 32;

static VIEWS: [&OpDef; 11] = [
    &memref::SUBVIEW,
    &memref::CAST,
    &memref::VIEW,
    &memref::TRANSPOSE,
    &memref::EXPAND_SHAPE,
    &memref::COLLAPSE_SHAPE,
    &memref::RESHAPE,
    &memref::REINTERPRET_CAST,
    &memref::MEMORY_SPACE_CAST,
    &memref::ASSUME_ALIGNMENT,
    &memref::EXTRACT_STRIDED_METADATA,
];

/// Whether the first result of `op` is a view of its first operand.
pub(crate) fn is_view(ir: &Ir, op: Op) -> bool {
    VIEWS.contains(&op.def(ir))
}

pub(crate) fn root_of(ir: &Ir, memref: Value) -> Value {
    let source = |view: &Value| view.op().filter(|&op| is_view(ir, op)).map(|op| op.operand(ir, 0));
    std::iter::successors(Some(memref), source).take(MAX_STEPS).last().unwrap_or(memref)
}

/// The direct calls in a module.
pub(crate) struct Calls {
    symbols: SymbolTable,
    sites: FxHashMap<&'static str, Vec<Op>>,
    /// Functions that something other than a call names.
    taken: FxHashSet<&'static str>,
}

impl Calls {
    pub(crate) fn new(ir: &Ir, module: Op) -> Self {
        let mut calls = Self {
            symbols: SymbolTable::new(ir, module),
            sites: FxHashMap::default(),
            taken: FxHashSet::default(),
        };
        for holder in module.children(ir).into_iter().filter(|op| !op.has(ir, Traits::SYMBOL_TABLE))
        {
            holder.walk(ir, &mut |op| {
                for (_, attr) in op.attrs(ir).iter() {
                    match attr.kind() {
                        AttrKind::Symbol { root, .. } if op.is(ir, &func::CALL) => {
                            calls.sites.entry(root).or_default().push(op)
                        }
                        AttrKind::Symbol { root, .. } => _ = calls.taken.insert(root),
                        _ => {}
                    }
                }
            });
        }
        calls
    }

    /// The calls of a function, if it has some and there can be no others.
    pub(crate) fn all_of(&self, ir: &Ir, function: Op) -> Option<&[Op]> {
        let is_private =
            function.attr(ir, "sym_visibility").and_then(Attr::as_str) == Some("private");
        let name =
            function.symbol_name(ir).filter(|name| is_private && !self.taken.contains(name))?;
        self.sites.get(name).map(Vec::as_slice).filter(|_| self.symbols.get(name) == Some(function))
    }

    /// The function that `op` calls, if it has a body in this module.
    pub(crate) fn callee(&self, ir: &Ir, op: Op) -> Option<Op> {
        let name = op.is(ir, &func::CALL).then(|| op.attr(ir, "callee")?.as_symbol())??;
        self.symbols.get(name).filter(|callee| callee.region(ir, 0).entry(ir).is_some())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    AreDistinct(Value, Value),
    ShareRoot(Value, Value),
    ReturnsNew(Op),
    IsPure(Op),
}

enum Origin {
    New(Op),
    Global(Op),
    Parameter(Op, usize),
    Unknown,
}

/// The answers for one module, without the modules inside it.
pub(crate) struct Aliases {
    pub calls: Calls,
    answers: FxHashMap<Question, bool>,
    depth: usize,
}

impl Aliases {
    pub(crate) fn new(ir: &Ir, module: Op) -> Self {
        Self { calls: Calls::new(ir, module), answers: FxHashMap::default(), depth: 0 }
    }

    /// A question that leads back to itself, or too deep, has the answer no.
    fn ask(&mut self, question: Question, answer: impl FnOnce(&mut Self) -> bool) -> bool {
        if let Some(&known) = self.answers.get(&question) {
            return known;
        }
        self.answers.insert(question, false);
        self.depth += 1;
        let found = self.depth <= MAX_DEPTH && answer(self);
        self.depth -= 1;
        self.answers.insert(question, found);
        found
    }

    pub(crate) fn may_alias(&mut self, ir: &Ir, first: Value, second: Value) -> bool {
        let (first, second) = (root_of(ir, first), root_of(ir, second));
        if self.are_distinct(ir, first, second) {
            return false;
        }
        let sources = sources_of(ir, first).zip(sources_of(ir, second));
        sources.is_none_or(|(left, right)| {
            left.iter().any(|&a| right.iter().any(|&b| !self.are_distinct_sources(ir, a, b)))
        })
    }

    /// An allocation in a loop may have run any number of times, so only the kinds of the two count, and not their order.
    fn are_distinct_sources(&mut self, ir: &Ir, first: Value, second: Value) -> bool {
        let is_known =
            [first, second].into_iter().all(|it| !matches!(self.origin(ir, it), Origin::Unknown));
        is_known && self.are_distinct(ir, first, second)
    }

    fn are_distinct(&mut self, ir: &Ir, first: Value, second: Value) -> bool {
        use Origin::{Global, New, Parameter, Unknown};
        let is_constant = |global: Op| global.attr(ir, "constant").is_some();
        match (self.origin(ir, first), self.origin(ir, second)) {
            _ if first == second => false,
            (Global(first), Global(second)) => first != second,
            // Nothing writes to it, so it does not matter who else has it.
            (Global(global), _) | (_, Global(global)) if is_constant(global) => true,
            (New(op), Unknown) => is_defined_before(ir, second, op),
            (Unknown, New(op)) => is_defined_before(ir, first, op),
            (New(_), _) | (_, New(_)) => true,
            (Parameter(function, left), Parameter(_, right)) => {
                self.ask(Question::AreDistinct(first, second), |own| {
                    let lists =
                        function.attr(ir, "arg_attrs").and_then(Attr::as_array).unwrap_or_default();
                    let is_alone = |at: usize| {
                        lists.get(at).and_then(|list| list.as_dict()?.get("llvm.noalias")).is_some()
                    };
                    let sites = own.calls.all_of(ir, function).map(<[Op]>::to_vec);
                    let mut differ = |call: &Op| {
                        !own.may_alias(ir, call.operand(ir, left), call.operand(ir, right))
                    };
                    is_alone(left)
                        || is_alone(right)
                        || sites.is_some_and(|sites| sites.iter().all(&mut differ))
                })
            }
            _ => false,
        }
    }

    /// Whether the two are known to be views of one buffer, here or at some call of their function.
    pub(crate) fn share_root(&mut self, ir: &Ir, first: Value, second: Value) -> bool {
        let (first, second) = (root_of(ir, first), root_of(ir, second));
        match (self.origin(ir, first), self.origin(ir, second)) {
            _ if first == second => true,
            (Origin::Global(first), Origin::Global(second)) => first == second,
            (Origin::Parameter(function, left), Origin::Parameter(_, right)) => {
                self.ask(Question::ShareRoot(first, second), |own| {
                    let sites = function
                        .symbol_name(ir)
                        .and_then(|name| own.calls.sites.get(name))
                        .cloned();
                    sites.unwrap_or_default().iter().any(|call| {
                        own.share_root(ir, call.operand(ir, left), call.operand(ir, right))
                    })
                })
            }
            _ => false,
        }
    }

    /// Whether each run of the op that defines `root` gives memory of its own.
    pub(crate) fn is_new(&mut self, ir: &Ir, root: Value) -> bool {
        matches!(self.origin(ir, root), Origin::New(_))
    }

    fn origin(&mut self, ir: &Ir, root: Value) -> Origin {
        let Some(op) = root.op() else {
            let entry = root.argument_of().filter(|block| block.is_entry(ir));
            let function =
                entry.and_then(|block| block.parent(ir)).filter(|op| op.is(ir, &func::FUNC));
            return function
                .map_or(Origin::Unknown, |function| Origin::Parameter(function, root.index(ir)));
        };
        if op.is(ir, &memref::GET_GLOBAL) {
            let global =
                op.attr(ir, "name").and_then(|name| self.calls.symbols.get(name.as_symbol()?));
            return global.map_or(Origin::Unknown, Origin::Global);
        }
        let is_new = [&memref::ALLOC, &memref::ALLOCA, &gpu::ALLOC].contains(&op.def(ir))
            || self.calls.callee(ir, op).is_some_and(|callee| self.returns_new(ir, callee));
        if is_new { Origin::New(op) } else { Origin::Unknown }
    }

    /// Whether all the memrefs that a function gives are different allocations of its own.
    fn returns_new(&mut self, ir: &Ir, function: Op) -> bool {
        self.ask(Question::ReturnsNew(function), |own| {
            let ends = function.region(ir, 0).blocks(ir).filter_map(|block| block.last(ir));
            ends.filter(|end| end.is(ir, &func::RETURN)).all(|end| {
                let memrefs =
                    end.operands(ir).into_iter().filter(|result| memref::is_memref(result.ty(ir)));
                let roots: Vec<Value> = memrefs.map(|result| root_of(ir, result)).collect();
                roots
                    .iter()
                    .enumerate()
                    .all(|(at, &root)| !roots[..at].contains(&root) && own.is_new(ir, root))
            })
        })
    }

    /// Whether `op` touches no memory and does nothing else that can be seen, apart from what its regions do.
    pub(crate) fn is_pure(&mut self, ir: &Ir, op: Op) -> bool {
        let def = op.def(ir);
        match (self.calls.callee(ir, op), def.fixed_effects()) {
            (Some(callee), _) => self.ask(Question::IsPure(callee), |own| {
                callee.descendants(ir).into_iter().all(|inner| own.is_pure(ir, inner))
            }),
            _ if def == &scf::WHILE || def == &linalg::INDEX => true,
            (_, fixed) => {
                let effects = fixed.unwrap_or_else(|| op.effects(ir));
                effects.without(Effects::PARTIAL.and(Effects::NESTED)) == Effects::NONE
            }
        }
    }
}

/// The roots that a root may be, through what `scf.for` and `scf.if` pass on; `None` if there are many.
fn sources_of(ir: &Ir, root: Value) -> Option<Vec<Value>> {
    let (mut seen, mut sources, mut next) = (vec![root], Vec::new(), 0);
    while let Some(&value) = seen.get(next).filter(|_| seen.len() <= MAX_DEPTH) {
        next += 1;
        let holder = value.op().or_else(|| value.argument_of()?.parent(ir));
        let Some(op) = holder.filter(|op| op.is(ir, &scf::FOR) || op.is(ir, &scf::IF)) else {
            sources.push(value);
            continue;
        };
        let at = value.index(ir) - usize::from(value.op().is_none());
        let ends = op.regions(ir).into_iter().filter_map(|region| region.entry(ir)?.last(ir));
        let first = op.is(ir, &scf::FOR).then(|| op.slot(ir, "inits")[at]);
        for source in ends.map(|end| end.operand(ir, at)).chain(first).map(|it| root_of(ir, it)) {
            if !seen.contains(&source) {
                seen.push(source);
            }
        }
    }
    (next == seen.len()).then_some(sources)
}

/// Whether `value` has been computed each time that `op` starts.
fn is_defined_before(ir: &Ir, value: Value, op: Op) -> bool {
    let Some(holder) = value.block(ir).and_then(|block| holder_in(ir, op, block)) else {
        return false;
    };
    let mut earlier =
        std::iter::successors(holder.previous(ir), |it| it.previous(ir)).take(MAX_STEPS);
    value.op().is_none_or(|definition| earlier.any(|it| it == definition))
}

/// Runs `visit` on each function that the pass is to change, with the aliases of its module. Gives
/// the sum of the counts.
pub(crate) fn each_function(
    ir: &mut Ir,
    module: Op,
    context: &Context,
    visit: &mut dyn FnMut(&mut Ir, Op, &mut Aliases) -> usize,
) -> usize {
    let (mut aliases, children) = (Aliases::new(ir, module), module.children(ir));
    let count = |op: Op| match op.has(ir, Traits::SYMBOL_TABLE) {
        true => each_function(ir, op, context, visit),
        false if op.has(ir, Traits::FUNCTION) && context.may_change(ir, op) => {
            visit(ir, op, &mut aliases)
        }
        false => 0,
    };
    children.into_iter().map(count).sum()
}
