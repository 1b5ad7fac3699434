//! `resolve-reflect`: answers the questions that libdevice asks about how it is being compiled.
//!
//! ```text
//! llvm.call @__nvvm_reflect("__CUDA_PREC_SQRT")    ──▶    1 : i32
//! ```
//!
//! LLVM would answer 0 to that one, and `hypot` would then take an approximate square root.

use super::initializer::Image;
use super::{ARCH, arch_option};
use crate::llvm_ir::{Emit, callee_name, error_at, reference, sources};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Builder, Ir, Op, SymbolTable};

pub(super) static PASS: Pass = Pass::module(
    "resolve-reflect",
    "Tells libdevice the architecture, and to round square roots and divisions correctly.",
    &run,
)
.options(&[ARCH]);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let (arch, symbols) = (arch_option(context.text("arch"))?, SymbolTable::new(ir, module));
    if symbols.get("__nvvm_reflect").is_none() {
        return Ok(Preserved::All);
    }
    for call in module.descendants(ir) {
        if callee_name(ir, call).as_deref() != Some("__nvvm_reflect") || call.num_results(ir) != 1 {
            continue;
        }
        let unknown = || error_at(ir, call, "`__nvvm_reflect` takes a constant string");
        let answer = match question(ir, call, &symbols).ok_or_else(unknown)?.as_slice() {
            b"__CUDA_ARCH" => 10 * arch.number(),
            b"__CUDA_PREC_SQRT" | b"__CUDA_PREC_DIV" => 1,
            _ => 0,
        };
        let ty = call.result_type(ir, 0);
        let answer = Builder::before(ir, call).int(ty, answer);
        call.replace(ir, &[answer]);
    }
    Ok(Preserved::Cfg)
}

fn question(ir: &Ir, call: Op, symbols: &SymbolTable) -> Option<Vec<u8>> {
    call.result_type(ir, 0).int_width()?;
    let source =
        |&pointer: &_| sources(ir, pointer).first().copied().filter(|_| pointer.op().is_some());
    let address = std::iter::successors(call.operands(ir).first().copied(), source).last()?;
    let image = Image::of(ir, symbols.get(reference(ir, address.op()?)?.1)?).ok()?;
    Some(image.bytes.into_iter().take_while(|&byte| byte != 0).collect())
}
