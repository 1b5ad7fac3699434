//! `cpu-instrument`: has a kernel show the sanitiser and the profiler what it does.
//!
//! ```text
//! %x = llvm.load %p : i32    ──▶    llvm.call @__oxide_access(%site, %p, 4, %how)
//!                                   %x = llvm.load %p : i32
//! ```
//!
//! `%how` is an `oxide_simt::abi::Access`. The pass runs before LLVM's optimiser, so each access is
//! seen at its own line, and before `cpu-isolate`, which drops the scopes of atomics.

mod accesses;
mod exchanges;
mod pieces;
mod steps;

use oxide_dialects::llvm::{self, build, layout};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Builder, Ir, Op, Type};
use oxide_passes::llvm_ir::*;
use oxide_passes::{Context, Pass, PassOption, PassResult, Preserved};

use crate::runtime::{Hook, Runtime};
use crate::sites::Sites;

pub(crate) static PASS: Pass = Pass::module(
    "cpu-instrument",
    "Calls the sanitiser and the profiler before each access to memory that threads may share.",
    &run,
)
.options(&[PassOption::flag("profile", "Also count each source line's instructions.")]);

const STATICS: &str = "__oxide_static_table";
const NAMES: &str = "__oxide_static_names";

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let (functions, mut sites) = (functions_of(ir, module), Sites::read(ir, module));
    let (counts_steps, statics) = (context.flag("profile"), list_statics(ir, module));
    let symbols = Symbols::new(ir, module);
    let mut rt = Runtime::new(ir, module);
    for function in functions {
        rt.leave_function();
        if counts_steps {
            steps::mark(&mut rt, &mut sites, &symbols, function);
        }
        let count = accesses::mark(&mut rt, &mut sites, &symbols, function, !counts_steps);
        context.count("accesses instrumented", count);
        if statics > 0 && nvvm::is_kernel(rt.b.ir, function) {
            rt.before(first_op(rt.b.ir, function));
            let (table, len) = (build::address_of(&mut rt.b, STATICS, 0), rt.i64(statics));
            rt.call(Hook::Statics, &[table, len]);
        }
    }
    rt.finish();
    sites.write(ir, module);
    use_watched_heap(ir, module);
    Ok(Preserved::Nothing)
}

fn first_op(ir: &Ir, function: Op) -> Op {
    let first = function.region(ir, 0).entry(ir).and_then(|entry| entry.first(ir));
    first.expect("the function has a body")
}

/// Adds a table of each variable's address, size and name, and returns its length. Only the linker
/// knows where they are.
fn list_statics(ir: &mut Ir, module: Op) -> usize {
    let describe = |global: Op| {
        let is_own = space_of(ir, global) != space::SHARED && !is_declaration(ir, global);
        let size = layout::size_of(global_type(ir, global)).filter(|&size| is_own && size > 0)?;
        Some((name_of(ir, global), space_of(ir, global), size))
    };
    let statics = Vec::from_iter(globals_of(ir, module).into_iter().filter_map(describe));
    if statics.is_empty() {
        return 0;
    }
    let b = &mut at_end_of(ir, module);
    let names = String::from_iter(statics.iter().map(|it| it.0));
    build::global_bytes(b, NAMES, names.as_bytes(), &[], 1);
    let row = [Type::ptr(), Type::i64(), Type::ptr(), Type::i64()];
    let ty = Type::structure(row.repeat(statics.len()), false);
    let table = build::global(STATICS, ty, "internal", 8).attr("constant", Attr::unit()).build(b);
    let block = table.region(b.ir, 0).add_block(b.ir, &[]);
    let b = &mut Builder::at_end(b.ir, block, b.loc);
    let (names, mut offset, mut members) = (build::address_of(b, NAMES, 0), 0, Vec::new());
    for &(name, space, size) in &statics {
        let address = build::address_of(b, name, space);
        let address = b.cast(&llvm::ADDRSPACECAST, address, Type::ptr());
        members.extend([
            address,
            b.i64(size),
            build::byte_offset(b, names, offset, 0),
            b.i64(name.len()),
        ]);
        offset += name.len() as i64;
    }
    let whole = build::aggregate(b, ty, &members);
    b.ret(Some(whole));
    statics.len()
}

/// The sanitiser knows the bounds of the scheduler's blocks, and not of C's.
fn use_watched_heap(ir: &mut Ir, module: Op) {
    let symbols = Symbols::new(ir, module);
    let imports = ["malloc", "free"].into_iter().filter_map(|name| symbols.get(name));
    let imports = imports.filter(|&function| is_declaration(ir, function));
    let names = Vec::from_iter(imports.map(|it| (it, format!("ptx.{}", name_of(ir, it)))));
    symbols.rename_all(ir, names);
}
