//! Running patterns until none applies, and the steps of `lower-to-llvm`.

use super::lowerer::{Lowerer, Shared};
use super::memref::may_keep_a_descriptor;
use super::symbols::Symbols;
use super::{BUILT_IN, Lowering, Pattern, TypeLowerer, order, sweep};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Attr, Block, Diagnostic, Ir, Op, OpDef, Traits, Type, TypeKind, builtin};
use rustc_hash::{FxHashMap, FxHashSet};
use std::iter::once;

pub(crate) static PASS: Pass =
    Pass::module("lower-to-llvm", "Lowers every dialect to llvm and nvvm.", &run);

/// Patterns that have made ops for patterns this many times over are taken to be in a cycle.
const MAX_STEPS: usize = 64;

pub(super) struct Driver {
    pub patterns: FxHashMap<&'static OpDef, Pattern>,
    pub shared: Shared,
    pub lowered: usize,
}

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let dialects = context.registry.dialects().iter();
    let others = dialects.filter_map(|dialect| Some((dialect.name, dialect.interface()?)));
    let lowerings: Vec<(&str, &Lowering)> = BUILT_IN.iter().copied().chain(others).collect();
    let mut driver = Driver::new(&lowerings, true);
    driver.module(ir, module)?;
    context.count("ops lowered", driver.lowered);
    Ok(Preserved::Nothing)
}

impl Lowering {
    /// Runs these patterns alone on a function or a module, as the whole of a pass.
    ///
    /// The function given to [`Lowering::types`] is then asked about every dialect's types in values
    /// and signatures. It may answer with any type, and gives back as they are those it does not know.
    pub fn run_alone(&self, ir: &mut Ir, root: Op, context: &mut Context) -> PassResult {
        let mut driver = Driver::new(&[("", self)], false);
        let is_module = root.is(ir, &builtin::MODULE);
        let functions = if is_module { root.descendants(ir) } else { vec![root] };
        let functions = functions.into_iter().filter(|op| op.has(ir, Traits::FUNCTION));
        let mut retyped = false;
        for function in functions.collect::<Vec<Op>>() {
            driver.body(ir, function)?;
            if let Some(pattern) = self.types {
                let mut convert = |ty| convert(ty, &mut |ty| pattern(&mut driver.shared.types, ty));
                for op in once(function).chain(function.descendants(ir)) {
                    retyped |=
                        retype(ir, op, &mut convert).map_err(|why| cannot_lower(ir, op, &why))?;
                }
            }
        }
        context.count("ops lowered", driver.lowered);
        Ok(Preserved::Nothing.if_changed(retyped || driver.lowered > 0))
    }
}

type Convert<'a> = dyn FnMut(Type) -> Result<Type, String> + 'a;

/// Applies `own` to a dialect's type, or to those in a function type.
fn convert(ty: Type, own: &mut Convert) -> Result<Type, String> {
    match ty.kind() {
        TypeKind::Dialect { .. } => own(ty),
        TypeKind::Function { inputs, results } => {
            let mut all = |types: &[Type]| -> Result<Vec<Type>, String> {
                types.iter().map(|&ty| convert(ty, own)).collect()
            };
            Ok(Type::function(all(inputs)?, all(results)?))
        }
        _ => Ok(ty),
    }
}

/// Converts the types of an op's results, block arguments and signature; says whether any changed.
fn retype(ir: &mut Ir, op: Op, convert: &mut Convert) -> Result<bool, String> {
    let mut values = op.results(ir);
    let blocks = op.regions(ir).into_iter().flat_map(|region| region.blocks(ir));
    values.extend(blocks.flat_map(|block| block.arguments(ir)));
    let mut changed = false;
    for value in values {
        let new = convert(value.ty(ir))?;
        changed |= new != value.ty(ir);
        value.set_type(ir, new);
    }
    if let Some(old) = op.attr(ir, "function_type").and_then(Attr::as_type) {
        let new = convert(old)?;
        changed |= new != old;
        op.set_attr(ir, "function_type", new);
    }
    Ok(changed)
}

impl Driver {
    pub(super) fn new(lowerings: &[(&'static str, &Lowering)], targets_llvm: bool) -> Self {
        let patterns = lowerings.iter().flat_map(|(_, lowering)| lowering.ops).copied().collect();
        let types = lowerings.iter().filter_map(|(name, lowering)| Some((*name, lowering.types?)));
        let shared = Shared::new(TypeLowerer::new(types.collect()), targets_llvm);
        Self { patterns, shared, lowered: 0 }
    }

    fn module(&mut self, ir: &mut Ir, module: Op) -> Result<(), Diagnostic> {
        let (nested, own): (Vec<Op>, Vec<Op>) =
            module.children(ir).into_iter().partition(|op| op.is(ir, &builtin::MODULE));
        nested.iter().try_for_each(|&nested| self.module(ir, nested))?;
        self.symbols(ir, module, own)
    }

    /// Lowers `own`, which are functions and globals whose symbol table is `module`.
    pub(super) fn symbols(
        &mut self,
        ir: &mut Ir,
        module: Op,
        own: Vec<Op>,
    ) -> Result<(), Diagnostic> {
        let written: FxHashSet<Op> = module.children(ir).into_iter().collect();
        self.shared.symbols = Symbols::new(ir, module);
        self.shared.callees_may_keep_descriptors =
            own.iter().any(|&op| may_keep_a_descriptor(ir, op));
        for &op in &own {
            if op.symbol_name(ir).is_none()
                && !self.shared.keeps(op)
                && self.patterns.contains_key(op.def(ir))
            {
                return Err(cannot_lower(ir, op, "it is not in a function"));
            }
            self.body(ir, op)?;
        }
        self.shared.enter(None);
        self.apply(ir, own.clone())?;
        let made = module.children(ir).into_iter().filter(|op| !written.contains(op));
        for op in own.into_iter().filter(|op| op.is_live(ir)).chain(made).collect::<Vec<Op>>() {
            sweep::run(ir, op, &mut self.shared)?;
        }
        std::mem::take(&mut self.shared.symbols).finish(ir, module)
    }

    /// Lowers what a function or global holds. Ops that patterns put in new blocks wait a round.
    fn body(&mut self, ir: &mut Ir, root: Op) -> Result<(), Diagnostic> {
        self.shared.enter(entry_of(ir, root));
        for _ in 0..MAX_STEPS {
            let (mut ops, mut unreachable, before) = (Vec::new(), Vec::new(), self.lowered);
            let has_pattern = |op: Op| self.patterns.contains_key(op.def(ir));
            let dropped = self.shared.targets_llvm.then_some(&mut unreachable);
            order::collect(ir, root, &has_pattern, &mut ops, dropped);
            Block::erase_all(ir, &unreachable);
            self.apply(ir, ops)?;
            if self.lowered == before {
                return Ok(());
            }
        }
        Err(cannot_lower(ir, root, "the patterns for what it holds undo each other"))
    }

    /// Runs the patterns of `ops`, last first, and at once those of the ops put in their place.
    fn apply(&mut self, ir: &mut Ir, ops: Vec<Op>) -> Result<(), Diagnostic> {
        let mut pending: Vec<(Op, usize)> = ops.into_iter().map(|op| (op, 0)).collect();
        while let Some((op, steps)) = pending.pop() {
            let Some(def) = op.is_live(ir).then(|| op.def(ir)) else { continue };
            let (Some(pattern), Some(block)) = (self.patterns.get(def), op.block(ir)) else {
                continue;
            };
            if self.shared.kept.is_some() && (self.shared.keeps(op) || lacks_room(ir, op)) {
                continue;
            }
            let (previous, next, loc) = (op.previous(ir), op.next(ir), op.loc(ir));
            let verdict = match steps {
                MAX_STEPS => Err("the patterns for it undo each other".to_owned()),
                _ => pattern(&mut Lowerer::before(ir, op, &mut self.shared), op),
            };
            verdict.map_err(|why| {
                Diagnostic::error(loc, format!("'{}' op cannot be lowered: {why}", def.name))
            })?;
            if op.is_live(ir) && op.is(ir, def) {
                continue;
            }
            self.lowered += 1;
            let first = match previous {
                // Nothing marks the end of what was made, so it waits a round.
                _ if next.is_some_and(|next| !next.is_live(ir)) => None,
                Some(previous) if previous.is_live(ir) => previous.next(ir),
                None if block.is_live(ir) => block.first(ir),
                _ => None,
            };
            let made = std::iter::successors(first, |op| op.next(ir));
            pending.extend(made.take_while(|&op| Some(op) != next).map(|op| (op, steps + 1)));
        }
        Ok(())
    }
}

/// Whether `op` is a loop or a conditional that a pattern has made inside an op that stays, and
/// that has one block. A partial conversion gives it LLVM's types and no more.
fn lacks_room(ir: &Ir, op: Op) -> bool {
    op.def(ir).dialect() == "scf"
        && op.parent(ir).is_some_and(|it| it.has(ir, Traits::SINGLE_BLOCK))
}

/// The block where a function's constants go.
pub(super) fn entry_of(ir: &Ir, root: Op) -> Option<Block> {
    root.has(ir, Traits::FUNCTION).then(|| root.region(ir, 0).entry(ir)).flatten()
}

pub(super) fn cannot_lower(ir: &Ir, op: Op, why: &str) -> Diagnostic {
    op.error(ir, format_args!("cannot be lowered: {why}"))
}
