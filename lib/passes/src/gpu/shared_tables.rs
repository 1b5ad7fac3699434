//! `fill-shared-tables`: supports constants that hold addresses in shared memory.
//!
//! ```text
//! const TILES = [&FRONT, &BACK]    ──▶    shared TILES; and where a kernel starts:
//!                                         if threadIdx == 0 { TILES = [&FRONT, &BACK] }; barrier
//! ```
//!
//! Such an address exists only once a block runs, so no loader can write it. LLVM makes these
//! tables too, of a `match` that picks one of several shared arrays.

use super::flatten_initializers::clear;
use super::initializer::{Image, size_of};
use crate::llvm_ir::{
    Emit, Symbols, enclosing_symbol, global_type, globals_of, name_of, space, space_of,
};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Builder, Ir, Op, Type};
use rustc_hash::FxHashSet;

pub(super) static PASS: Pass = Pass::module(
    "fill-shared-tables",
    "Moves a constant that points to shared memory there too, and has each block fill it.",
    &run,
);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut moved = globals_of(ir, module);
    moved.retain(|&it| space_of(ir, it) == space::SHARED);
    if moved.is_empty() {
        return Ok(Preserved::All);
    }
    let (symbols, mut seen) = (Symbols::new(ir, module), FxHashSet::default());
    let mut tables: Vec<(Op, Image)> = Vec::new();
    // A constant that points to such a table is one itself.
    while let Some(target) = moved.pop() {
        for holder in
            symbols.references(name_of(ir, target)).iter().map(|&op| enclosing_symbol(ir, op))
        {
            let is_table =
                holder.attr(ir, "constant").is_some() && space_of(ir, holder) == space::GENERIC;
            if is_table
                && seen.insert(holder)
                && let Ok(image) = Image::of(ir, holder)
            {
                moved.push(holder);
                tables.push((holder, image));
            }
        }
    }
    if tables.is_empty() {
        return Ok(Preserved::All);
    }
    context.count("tables moved", tables.len());
    let names: Vec<&str> = tables.iter().map(|it| name_of(ir, it.0)).collect();
    let addresses = tables.iter_mut().flat_map(|(_, image)| image.addresses.values_mut());
    addresses.filter(|it| names.contains(&it.symbol)).for_each(|it| it.spaces[0] = space::SHARED);

    let holders: Vec<Vec<Op>> = tables.iter().map(|it| symbols.reaching(ir, it.0)).collect();
    for kernel in module.children(ir) {
        let needed = tables.iter().zip(&holders).filter(|(_, holders)| holders.contains(&kernel));
        let needed: Vec<_> = needed.map(|(table, _)| table).collect();
        if nvvm::is_kernel(ir, kernel) && !needed.is_empty() {
            fill_at_start(ir, kernel, &needed);
        }
    }
    for (table, _) in tables {
        move_to_shared(ir, table, &symbols);
    }
    Ok(Preserved::Nothing)
}

fn fill_at_start(ir: &mut Ir, kernel: Op, tables: &[&(Op, Image)]) {
    let (entry, loc) = (kernel.region(ir, 0).entry(ir).expect("it has a body"), kernel.loc(ir));
    let b = &mut Builder::at_start(ir, entry, loc);
    let rest = b.split(&[]);
    let fill = b.new_block(&[]);
    let [x, y, z] = [&nvvm::TID_X, &nvvm::TID_Y, &nvvm::TID_Z].map(|axis| axis.with([]).value(b));
    let any = [y, z].into_iter().fold(x, |any, axis| b.binary(&llvm::OR, any, axis));
    let is_first = b.compare_constant("eq", any, 0);
    b.branch(is_first, (fill, &[]), (rest, &[]));
    b.set_at_end(fill);
    for (table, image) in tables {
        let start = build::address_of(b, name_of(b.ir, *table), space::SHARED);
        let align = table.attr(b.ir, "alignment").and_then(Attr::as_u64).unwrap_or(1);
        for (offset, part) in image.parts(size_of(global_type(b.ir, *table))) {
            let (value, address) = (part.build(b), build::byte_offset(b, start, offset as i64, 0));
            build::store(value, address, 1 << (align | offset as u64).trailing_zeros()).build(b);
        }
    }
    b.jump(rest, &[]);
    nvvm::BARRIER0.with([]).build(&mut Builder::at_start(ir, rest, loc));
}

fn move_to_shared(ir: &mut Ir, table: Op, symbols: &Symbols) {
    clear(ir, table, size_of(global_type(ir, table)));
    let attrs = table.attrs(ir).without("constant");
    table.set_attrs(ir, attrs.with("addr_space", Attr::i32(space::SHARED as i32)));
    for &old in symbols.references(name_of(ir, table)) {
        if old.is_live(ir) {
            let b = &mut Builder::before(ir, old);
            let address = build::address_of(b, name_of(b.ir, table), space::SHARED);
            let generic = b.cast(&llvm::ADDRSPACECAST, address, Type::ptr());
            let new = b.cast(&llvm::ADDRSPACECAST, generic, old.result_type(b.ir, 0));
            old.replace(ir, &[new]);
        }
    }
}
