//! Moves shared variables into memory that each worker has to itself.
//!
//! Their addresses are then no longer constants. So each constant that holds one is computed again
//! with instructions, at the top of each function that uses it.

use std::mem::offset_of;

use oxide_ptx::space::CLUSTER;
use oxide_simt::abi::{Registers, SHARED_ADDRESS_BITS};
use rustc_hash::FxHashMap;

use super::read_register;
use crate::edit::{Builder, Helpers, Kind, SHARED, Type, Value};
use crate::{Module, Result};

const DYNAMIC_ALIGNMENT: usize = 16;
const MAX_ALIGNMENT: usize = 4096;

/// Far more than any GPU has.
const MAX_STATIC_BYTES: usize = 16 << 20;

pub(super) struct Layout {
    /// Where dynamic shared memory starts.
    pub(super) static_bytes: usize,
    pub(super) alignment: usize,
    offsets: FxHashMap<Value, usize>,
}

pub(super) fn relocate(module: &Module, helpers: &mut Helpers) -> Result<Layout> {
    let layout = lay_out(module)?;
    if layout.offsets.is_empty() {
        return Ok(layout);
    }
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        let top = function.first_instruction();
        let mut rewriter =
            Rewriter { module, helpers, layout: &layout, top, done: FxHashMap::default() };
        for instruction in function.instructions() {
            for (at, operand) in (0..).zip(instruction.operands()) {
                let new = rewriter.rewrite(operand);
                if new != operand {
                    instruction.set_operand(at, new);
                }
            }
        }
    }
    Ok(layout)
}

/// PTX keeps a shared address in 32 bits. The block's window supplies the rest.
pub(super) fn widen_addresses(module: &Module, helpers: &mut Helpers) {
    let is_shared =
        |ty: Type| ty.lanes().is_none() && [SHARED, CLUSTER].contains(&ty.address_space());
    let mut casts = module.instructions();
    casts.retain(|it| it.is(Kind::IntegerToPointer) && is_shared(it.ty()));
    for cast in casts {
        let (mask, ty) = ((1i64 << SHARED_ADDRESS_BITS) - 1, cast.ty());
        let body = format!(
            "{}%window = call ptr @llvm.ptrmask(ptr %shared, i64 {})
            %narrow = inttoptr {} %a0 to ptr
            %bits = ptrtoint ptr %narrow to i64
            %offset = and i64 %bits, {mask}
            %address = getelementptr i8, ptr %window, i64 %offset
            %r = addrspacecast ptr %address to {ty}
            ret {ty} %r",
            read_register("shared", "ptr", offset_of!(Registers, block.shared), true),
            !mask,
            cast.operand(0).ty(),
        );
        helpers.replace(cast, &cast.operands(), body);
    }
}

fn lay_out(module: &Module) -> Result<Layout> {
    let mut variables = module.variables();
    variables.retain(|variable| variable.ty().address_space() == SHARED);
    let (mut end, mut alignment, mut offsets) = (0usize, DYNAMIC_ALIGNMENT, FxHashMap::default());
    for &variable in &variables {
        let ty = variable.value_type();
        let align = variable.alignment().max(module.align_of(ty)) as usize;
        alignment = alignment.max(align);
        if !variable.is_declaration() {
            let offset = end.next_multiple_of(align);
            offsets.insert(variable, offset);
            end = offset.saturating_add(module.size_of(ty) as usize);
        }
        if align > MAX_ALIGNMENT || end > MAX_STATIC_BYTES {
            let limits =
                format!("{} MiB, aligned to at most {MAX_ALIGNMENT} bytes", MAX_STATIC_BYTES >> 20);
            return Err(variable.error(format!("shared memory may take at most {limits}")));
        }
    }
    let static_bytes = end.next_multiple_of(alignment);
    offsets.extend(
        variables
            .into_iter()
            .filter(|variable| variable.is_declaration())
            .map(|dynamic| (dynamic, static_bytes)),
    );
    Ok(Layout { static_bytes, alignment, offsets })
}

struct Rewriter<'a, 'm> {
    module: &'a Module,
    helpers: &'a mut Helpers<'m>,
    layout: &'a Layout,
    top: Value,
    done: FxHashMap<Value, Value>,
}

impl Rewriter<'_, '_> {
    fn rewrite(&mut self, value: Value) -> Value {
        if !value.is(Kind::Constant) {
            return value;
        }
        if let Some(&new) = self.done.get(&value) {
            return new;
        }
        let new = if let Some(&offset) = self.layout.offsets.get(&value) {
            let body = read_register("shared", "ptr", offset_of!(Registers, block.shared), true)
                + "%address = getelementptr i8, ptr %shared, i64 %a0
                %r = addrspacecast ptr %address to ptr addrspace(3)
                ret ptr addrspace(3) %r";
            self.helpers.call_before(
                self.top,
                value.ty(),
                &[self.module.int(64, offset as u64)],
                body,
            )
        } else if value.is(Kind::Symbol) {
            value
        } else {
            let old = value.operands();
            let new: Vec<_> = old.iter().map(|operand| self.rewrite(*operand)).collect();
            let index = |at: u32| self.module.int(32, at.into());
            if new == old { value } else { Builder::before(self.top).rebuild(value, &new, index) }
        };
        self.done.insert(value, new);
        new
    }
}
