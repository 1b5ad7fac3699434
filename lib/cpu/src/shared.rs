//! `cpu-relocate-shared` and `cpu-widen-shared`: put shared memory where each worker has its own.
//!
//! ```text
//! llvm.mlir.addressof @tile : !llvm.ptr<3>    ──▶    the block's shared memory + the offset of @tile
//! ```

use crate::runtime::Runtime;
use oxide_dialects::llvm::{self, layout};
use oxide_ir::{Attr, Ir, Op, Type};
use oxide_passes::llvm_ir::*;
use oxide_passes::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_ptx::space::CLUSTER;
use oxide_simt::abi::{Registers, SHARED_ADDRESS_BITS, SharedVariable};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

pub(crate) static RELOCATE: Pass = Pass::module(
    "cpu-relocate-shared",
    "Replaces each shared variable with its place in the running block's memory.",
    &relocate,
)
.options(&[PassOption::flag("gaps", "Leave bytes unused after each, for the sanitiser.")]);

pub(crate) static WIDEN: Pass = Pass::module(
    "cpu-widen-shared",
    "Completes a shared address of 32 bits, as inline PTX has it, from the running block's.",
    &widen,
);

/// The module's attribute that holds the size of the static variables, and the alignment of all.
const LAYOUT: &str = "oxide.shared_layout";
/// The one that holds each variable's name, offset and size. A dynamic one has only a name.
const VARIABLES: &str = "oxide.shared_variables";

const SHARED_BASE: usize = offset_of!(Registers, block.shared);
const DYNAMIC_ALIGNMENT: u64 = 16;
const MAX_ALIGNMENT: u64 = 4096;

/// Far more than any GPU has.
const MAX_STATIC_BYTES: u64 = 16 << 20;

pub struct SharedLayout {
    /// Where dynamic shared memory starts.
    pub static_bytes: usize,
    pub alignment: usize,
    pub variables: Vec<SharedVariable>,
    pub has_dynamic: bool,
}

pub fn shared_layout(ir: &Ir, module: Op) -> SharedLayout {
    let (static_bytes, alignment) = match module.attr(ir, LAYOUT).and_then(Attr::as_ints) {
        Some(&[bytes, alignment]) => (bytes as usize, alignment as usize),
        _ => (0, DYNAMIC_ALIGNMENT as usize),
    };
    let variable = |entry: &Attr| {
        let &[name, offset, bytes] = entry.as_array()? else { return None };
        let (offset, bytes) = (offset.as_u64()? as usize, bytes.as_u64()? as usize);
        Some(SharedVariable { name: name.as_str()?.into(), offset, bytes })
    };
    let entries = module.attr(ir, VARIABLES).and_then(Attr::as_array).unwrap_or_default();
    let variables = Vec::from_iter(entries.iter().filter_map(variable));
    SharedLayout {
        static_bytes,
        alignment,
        has_dynamic: variables.len() < entries.len(),
        variables,
    }
}

fn relocate(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut variables = globals_of(ir, module);
    variables.retain(|&variable| space_of(ir, variable) == space::SHARED);
    let size_of = |variable| layout::size_of(global_type(ir, variable)).unwrap_or(u64::MAX);
    let total = variables.iter().map(|&variable| size_of(variable)).fold(0, u64::saturating_add);
    let has_dynamic = variables.iter().any(|&variable| is_declaration(ir, variable));
    let with_gap = |bytes: u64| match context.flag("gaps") && bytes <= MAX_STATIC_BYTES {
        true => oxide_simt::with_shared_gap(bytes as usize, total as usize, has_dynamic) as u64,
        false => bytes,
    };
    let mut entries = Vec::new();
    let (mut end, mut alignment, mut offsets) = (0u64, DYNAMIC_ALIGNMENT, FxHashMap::default());
    for &variable in &variables {
        let ty = global_type(ir, variable);
        let stated = variable.attr(ir, "alignment").and_then(Attr::as_u64);
        let align = stated.max(layout::align_of(ty)).unwrap_or(1);
        alignment = alignment.max(align);
        let offset = (!is_declaration(ir, variable)).then(|| end.next_multiple_of(align));
        offsets.insert(name_of(ir, variable), offset);
        end = offset.map_or(end, |offset| offset.saturating_add(with_gap(size_of(variable))));
        let place = offset.into_iter().flat_map(|offset| [offset, size_of(variable)]);
        let name = Attr::string(name_of(ir, variable));
        entries.push(Attr::array([name].into_iter().chain(place.map(|it| Attr::i64(it as i64)))));
        if align > MAX_ALIGNMENT || end > MAX_STATIC_BYTES {
            let message = format!(
                "shared memory may take at most {} MiB, aligned to at most {MAX_ALIGNMENT} bytes",
                MAX_STATIC_BYTES >> 20
            );
            return Err(Symbols::new(ir, module).error(ir, variable, message));
        }
    }
    let static_bytes = end.next_multiple_of(alignment);
    module.set_attr(
        ir,
        LAYOUT,
        Attr::int_array(Type::i64(), [static_bytes as i64, alignment as i64]),
    );
    if context.flag("gaps") {
        module.set_attr(ir, VARIABLES, Attr::array(entries));
    }
    let offset_of = |ir: &Ir, op| Some(offsets.get(reference(ir, op)?.1)?.unwrap_or(static_bytes));
    replace_addresses(ir, module, offset_of, |rt, _, offset| {
        let (base, offset) = (rt.read_fixed(Type::ptr(), SHARED_BASE), rt.i64(offset));
        rt.offset(base, offset)
    });
    Op::erase_all(ir, &variables);
    Ok(Preserved::Cfg)
}

fn widen(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let is_cast = |ir: &Ir, op: Op| {
        let space = op.is(ir, &llvm::INTTOPTR).then(|| pointer_space(op.result_type(ir, 0)))??;
        [space::SHARED, CLUSTER].contains(&space).then_some(())
    };
    replace_addresses(ir, module, is_cast, |rt, cast, ()| {
        let mask = (1i64 << SHARED_ADDRESS_BITS) - 1;
        let (base, high_bits) = (rt.read_fixed(Type::ptr(), SHARED_BASE), rt.i64(!mask));
        let window = rt.intrinsic("llvm.ptrmask", &[base, high_bits], Type::ptr());
        let address = rt.resize(cast.operand(rt.b.ir, 0), 64);
        let offset = rt.with_constant(&llvm::AND, address, mask);
        rt.offset(window, offset)
    });
    Ok(Preserved::Cfg)
}

/// Replaces each op that `find` accepts with the generic address that `compute` builds.
fn replace_addresses<T>(
    ir: &mut Ir,
    module: Op,
    find: impl Fn(&Ir, Op) -> Option<T>,
    compute: impl Fn(&mut Runtime, Op, T) -> oxide_ir::Value,
) {
    let functions = functions_of(ir, module);
    let mut rt = Runtime::new(ir, module);
    for function in functions {
        rt.leave_function();
        for op in function.descendants(rt.b.ir) {
            let Some(found) = find(rt.b.ir, op) else { continue };
            rt.before(op);
            let address = compute(&mut rt, op, found);
            let address = rt.cast(&llvm::ADDRSPACECAST, address, op.result_type(rt.b.ir, 0));
            op.replace(rt.b.ir, &[address]);
        }
    }
    rt.finish();
}
