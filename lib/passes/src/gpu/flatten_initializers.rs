//! `flatten-initializers`: writes every variable as plain bytes, with the addresses among them.
//!
//! ```text
//! llvm.mlir.global @g(dense<[1, -5]> : tensor<2xi24>)    ──▶    llvm.mlir.global @g("\01\00\00\00\FB\FF\FF\00")
//! ```
//!
//! For other types, LLVM 22's NVPTX loses padding, bits or fields, or prints a type that PTX lacks.

use super::initializer::{Image, size_of};
use crate::llvm_ir::{
    Emit, Symbols, global_type, globals_of, is_declaration, name_of, space, space_of,
};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build, layout};
use oxide_ir::{Attr, Block, Builder, Ir, Op, Type, Value};

pub(super) static PASS: Pass = Pass::module(
    "flatten-initializers",
    "Writes each variable as bytes and addresses, the one form that NVPTX prints rightly.",
    &run,
);

fn run(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    for global in globals_of(ir, module) {
        if is_declaration(ir, global) {
            continue;
        }
        let image = Image::of(ir, global).map_err(|why| {
            let message =
                format!("the initial value of `{}` {why}", name_of(ir, global).escape_debug());
            Symbols::new(ir, module).error(ir, global, message)
        })?;
        let is_initialised = space_of(ir, global) != space::SHARED
            && (global.attr(ir, "value").is_some() || global.region(ir, 0).entry(ir).is_some());
        // PTX has no variable of no bytes.
        let size = size_of(global_type(ir, global)).max(1);
        clear(ir, global, size);
        if is_initialised {
            initialise(ir, global, &image, size);
        }
    }
    Ok(Preserved::Cfg)
}

/// Makes a variable an array of bytes with no value, and as aligned as it was.
pub(super) fn clear(ir: &mut Ir, global: Op, size: usize) {
    let natural = layout::align_of(global_type(ir, global)).unwrap_or(1);
    let align = global.attr(ir, "alignment").and_then(Attr::as_u64).unwrap_or(natural);
    let attrs = global.attrs(ir).without("value").with("alignment", Attr::int(Type::i64(), align));
    global.set_attrs(ir, attrs.with("global_type", Type::array(size as u64, Type::i8())));
    let blocks: Vec<Block> = global.region(ir, 0).blocks(ir).collect();
    Block::erase_all(ir, &blocks);
}

fn initialise(ir: &mut Ir, global: Op, image: &Image, size: usize) {
    if image.addresses.is_empty() && !image.is_zero() {
        let mut bytes = image.bytes.clone();
        bytes.resize(size, 0);
        return global.set_attr(ir, "value", Attr::string(bytes));
    }
    let (block, loc) = (global.region(ir, 0).add_block(ir, &[]), global.loc(ir));
    let b = &mut Builder::at_end(ir, block, loc);
    let whole = if image.is_zero() {
        llvm::ZERO.with([]).result(global_type(b.ir, global)).value(b)
    } else {
        let members: Vec<Value> =
            image.parts(size).into_iter().map(|part| part.1.build(b)).collect();
        let ty = Type::structure(Vec::from_iter(members.iter().map(|it| it.ty(b.ir))), true);
        global.set_attr(b.ir, "global_type", ty);
        build::aggregate(b, ty, &members)
    };
    b.ret(Some(whole));
}
