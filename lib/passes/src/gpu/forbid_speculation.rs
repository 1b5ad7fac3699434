//! `forbid-speculation`: keeps LLVM from changing which accesses a kernel makes in the ways that would
//! mislead the sanitiser.
//!
//! LLVM may load from a shared array ahead of the branch that guards the load, which looks like a
//! race, and it folds a load from an array that nothing writes, which hides an uninitialised read.
//! The attributes that its own sanitisers use stop the first, and `externally_initialized` the second.

use crate::llvm_ir::{add_attribute, functions_of, globals_of, is_declaration, space, space_of};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Attr, Ir, Op};

pub(super) static PASS: Pass = Pass::module(
    "forbid-speculation",
    "Keeps LLVM from adding loads, and from folding those of unwritten shared memory.",
    &run,
);

fn run(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    for function in functions_of(ir, module) {
        for name in ["sanitize_address", "sanitize_thread"] {
            add_attribute(ir, function, Attr::string(name));
        }
    }
    for global in globals_of(ir, module) {
        if space_of(ir, global) == space::SHARED && !is_declaration(ir, global) {
            global.set_attr(ir, "externally_initialized", Attr::unit());
        }
    }
    Ok(Preserved::Cfg)
}
