//! The last step of `lower-to-llvm`, which goes from definitions to their users.
//!
//! It gives each value its LLVM type, and lowers the ops on ranked memrefs, whose descriptors it
//! keeps as separate values. Calls and branches pass those one by one; they are packed into a struct
//! only for another op that takes the memref whole, such as a return or a store.

use super::driver::{cannot_lower, entry_of};
use super::lowerer::Shared;
use super::memref::{self, Descriptor, Descriptors};
use super::{Lowerer, Lowering, order};
use oxide_dialects::llvm;
use oxide_ir::builtin::UNREALIZED_CONVERSION_CAST as CAST;
use oxide_ir::{Block, Diagnostic, Dict, Ir, Op, OpDef, Slot, Traits, Value, Values, ensure};

pub(super) static CASTS: Lowering = Lowering::new(&[(&CAST, cancel_cast)]);

/// What [`Lowerer::replace`] leaves of an op that only gives its operand.
pub(super) static FORWARD: OpDef = OpDef::new("builtin.forward", "Gives its operand.")
    .operands(&[Slot::any("value")])
    .results(&[Slot::any("result")]);

/// A partial conversion's cast from a value that keeps its type to the ops that are lowered.
pub(super) static ENTER: OpDef = OpDef::new("builtin.enter", "Gives its operand an LLVM type.")
    .operands(&[Slot::any("value")])
    .results(&[Slot::any("result")]);

/// The cast in the other direction.
pub(super) static EXIT: OpDef = OpDef::new("builtin.exit", "Gives its operand its old type.")
    .operands(&[Slot::any("value")])
    .results(&[Slot::any("result")]);

/// Erases a cast that is unused, or that leads back to the types that a chain of casts began with.
fn cancel_cast(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    if !op.is_used(lower.ir) {
        op.erase(lower.ir);
        return Ok(());
    }
    cast_source(lower.ir, op).map_or(Ok(()), |first| lower.replace(op, &first))
}

/// The values of a cast's own result types that a chain of casts up to it began with.
pub(super) fn cast_source(ir: &Ir, op: Op) -> Option<Values> {
    const MAX_CHAIN: usize = 16;
    let feeder = |cast: &Op| {
        let operands = cast.operands(ir);
        operands.first()?.op().filter(|from| from.is(ir, &CAST) && from.results(ir) == operands)
    };
    let mut chain = std::iter::successors(Some(op), feeder).take(MAX_CHAIN);
    chain
        .find(|first| first.operand_types(ir) == op.result_types(ir))
        .map(|first| first.operands(ir))
}

struct Sweep<'a> {
    shared: &'a mut Shared,
    descriptors: Descriptors,
    /// Memref arguments whose fields have taken their place. They go once their users have.
    spread: Vec<(Block, usize)>,
}

/// Sweeps one function or global.
pub(super) fn run(ir: &mut Ir, root: Op, shared: &mut Shared) -> Result<(), Diagnostic> {
    let entry = entry_of(ir, root);
    shared.enter(entry);
    for op in entry.into_iter().flat_map(|entry| entry.ops(ir)) {
        let Some(value) = op.attr(ir, "value").filter(|_| op.is(ir, &llvm::CONSTANT)) else {
            break;
        };
        if value.ty() == Some(op.result_type(ir, 0)) {
            shared.share(value, op.result(ir, 0));
        }
    }
    let mut sweep = Sweep { shared, descriptors: Descriptors::default(), spread: Vec::new() };
    sweep.op(ir, root)?;
    sweep.descriptors.erase_views(ir);
    for (block, index) in sweep.spread.into_iter().rev() {
        block.remove_argument(ir, index);
    }
    Ok(())
}

impl Sweep<'_> {
    fn op(&mut self, ir: &mut Ir, op: Op) -> Result<(), Diagnostic> {
        let (name, loc, regions) = (op.name(ir), op.loc(ir), op.regions(ir));
        let operands = if self.descriptors.is_empty() { Values::new() } else { op.operands(ir) };
        self.lower(ir, op).map_err(|why| {
            Diagnostic::error(loc, format!("'{name}' op cannot be lowered: {why}"))
        })?;
        operands.into_iter().for_each(|operand| self.descriptors.release(ir, operand));
        for region in regions {
            let (blocks, unreachable) = order::blocks(ir, region);
            Block::erase_all(ir, &unreachable);
            for block in blocks {
                let mut next = block.first(ir);
                if !self.shared.kept.as_ref().is_some_and(|kept| kept.blocks.contains(&block)) {
                    self.arguments(ir, block).map_err(|why| cannot_lower(ir, op, &why))?;
                }
                while let Some(inner) = next {
                    next = inner.next(ir);
                    // A partial conversion comes to such an op apart, with constants of its own.
                    if self.shared.kept.is_none() || !inner.has(ir, Traits::ISOLATED) {
                        self.op(ir, inner)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn arguments(&mut self, ir: &mut Ir, block: Block) -> Result<(), String> {
        let mut added = 0;
        for (index, argument) in block.arguments(ir).into_iter().enumerate() {
            let ty = argument.ty(ir);
            let lowered = self.shared.types.lower(ty)?;
            if ty.as_memref().is_none() {
                argument.set_type(ir, lowered);
                continue;
            }
            self.spread.push((block, index + added));
            // A function's callers pass every field. A branch leaves out those that the type states.
            let descriptor = Descriptor::assemble(ty, block.is_entry(ir), |_, field| {
                added += 1;
                block.insert_argument(ir, index + added, field)
            })?;
            self.descriptors.insert(argument, descriptor);
        }
        Ok(())
    }

    fn lower(&mut self, ir: &mut Ir, op: Op) -> Result<(), String> {
        if self.shared.keeps(op) {
            return Ok(());
        }
        let is_partial = self.shared.kept.is_some();
        let lower = &mut Lowerer::before(ir, op, self.shared);
        let def = op.def(lower.ir);
        if def == &CAST || def == &FORWARD {
            return resolve_cast(lower, &mut self.descriptors, op);
        }
        match def.dialect() {
            "llvm" | "nvvm" => {}
            "memref" => {
                memref::lower(lower, &mut self.descriptors, op)?;
                if !op.is_live(lower.ir) || op.is(lower.ir, def) {
                    return Ok(());
                }
            }
            _ if def == &ENTER => lower.morph(op, &CAST, Dict::default())?,
            _ if def == &EXIT => {
                pass_memrefs(lower, &self.descriptors, op)?;
                return lower.morph(op, &CAST, Dict::default());
            }
            "scf" if is_partial => {}
            _ => return Err("there is no pattern for it".into()),
        }
        if !self.descriptors.is_empty() {
            pass_memrefs(lower, &self.descriptors, op)?;
        }
        for result in op.results(lower.ir) {
            let ty = result.ty(lower.ir);
            let lowered = lower.ty(ty)?;
            if lowered != ty {
                result.set_type(lower.ir, lowered);
            }
            if ty.as_memref().is_some() {
                let next = op.next(lower.ir).ok_or("it ends its block")?;
                lower.set_before(next);
                self.descriptors.insert(result, Descriptor::unpack(lower, ty, result)?);
            }
        }
        Ok(())
    }
}

/// Gives an LLVM op the descriptor of each memref among its operands.
fn pass_memrefs(lower: &mut Lowerer, descriptors: &Descriptors, op: Op) -> Result<(), String> {
    let operands = op.operands(lower.ir);
    if operands.iter().all(|&operand| descriptors.get(operand).is_none()) {
        return Ok(());
    }
    let spread = |lower: &mut Lowerer, values: &[Value], with_static: bool| {
        let mut fields = Values::new();
        for &value in values {
            match descriptors.get(value) {
                Some(descriptor) => fields.extend(descriptor.fields(lower, with_static)),
                None => fields.push(value),
            }
        }
        fields
    };
    if op.has(lower.ir, Traits::BRANCH) {
        let mut edges = op.edges(lower.ir);
        edges.iter_mut().for_each(|edge| edge.operands = spread(lower, &edge.operands, false));
        op.set_edges(lower.ir, &edges);
    } else if op.is(lower.ir, &llvm::CALL) {
        let (arguments, bundles) = operands.split_at(op.slot(lower.ir, "callee_operands").len());
        let arguments = spread(lower, arguments, true);
        op.set_slots(lower.ir, &[&arguments, bundles]);
    } else {
        for (index, &operand) in operands.iter().enumerate() {
            if let Some(descriptor) = descriptors.get(operand) {
                let packed = descriptor.pack(lower)?;
                op.set_operand(lower.ir, index, packed);
            }
        }
    }
    Ok(())
}

/// Removes a cast between types that are the same once lowered.
fn resolve_cast(lower: &mut Lowerer, descriptors: &mut Descriptors, op: Op) -> Result<(), String> {
    let (operands, results) = (op.operands(lower.ir), op.results(lower.ir));
    ensure!(operands.len() == results.len(), "it changes the number of values");
    for (operand, result) in operands.into_iter().zip(results) {
        let to = result.ty(lower.ir);
        let (given, wanted) = (lower.type_of(operand)?, lower.ty(to)?);
        ensure!(given == wanted, "its operand becomes '{given}', but its result '{wanted}'");
        let value = descriptors.get(operand).map_or(Ok(operand), |memref| memref.pack(lower))?;
        match to.as_memref() {
            Some(_) => descriptors.insert(result, Descriptor::unpack(lower, to, value)?),
            None => result.replace_uses(lower.ir, value),
        }
    }
    descriptors.retire(lower.ir, op);
    Ok(())
}
