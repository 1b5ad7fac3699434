//! `skip-huge-functions`: keeps LLVM's optimiser from a function with very many branches.
//!
//! ```text
//! llvm.func @f() { … }    ──▶    llvm.func @f() attributes {no_inline, optimize_none} { … }
//! ```
//!
//! Several of LLVM's passes take time that grows with the square of a function's blocks, or of a
//! switch's cases. The function still gets Oxide's own passes, and what must be inlined into it.

use crate::llvm_ir::{HUGE, add_attribute, inline_never, remove_attributes, user_location};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Diagnostic, Ir, Op, Severity};

pub(super) static PASS: Pass = Pass::function(
    "skip-huge-functions",
    "Keeps LLVM's optimiser from a function with very many branches.",
    &run,
)
.options(&[
    PassOption::number("branches", "8192", "The most that a function may have; each case is one."),
    PassOption::flag("quiet", "Do not warn."),
]);

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let ends = function.region(ir, 0).blocks(ir).filter_map(|block| block.last(ir));
    let branches: usize = ends.map(|end| end.num_successors(ir).saturating_sub(1)).sum();
    if !function.is(ir, &llvm::FUNC) || branches <= context.number("branches") {
        return Ok(Preserved::All);
    }
    inline_never(ir, function);
    remove_attributes(ir, function, &["optsize", "minsize"]);
    function.set_attr(ir, "optimize_none", Attr::unit());
    add_attribute(ir, function, Attr::string(HUGE));
    // NVPTX takes quadratic time over a long table.
    add_attribute(ir, function, Attr::array(["no-jump-tables", "true"].map(Attr::string)));
    if !context.flag("quiet") {
        let name = super::source_name(ir, function);
        let message =
            format!("`{name}` is not optimised, since it has {branches} branches: split it");
        context.emit(Diagnostic::new(Severity::Warning, user_location(function.loc(ir)), message));
    }
    Ok(Preserved::Cfg)
}
