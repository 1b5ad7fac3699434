//! `verify-inline-ptx`: says at the user's line which architecture an instruction needs.
//!
//! Most of `oxide_device` rests on inline PTX, which LLVM passes on unread. The PTX reader's table
//! of requirements knows each instruction.

use oxide_ir::{Attr, Ir, Module, Op};
use oxide_passes::gpu::{ARCH, Arch, arch_option, inline_ptx_in};
use oxide_passes::llvm_ir::error_at;
use oxide_passes::{Context, Pass, PassResult, Preserved};
use oxide_ptx::{Target, targets_needed};

pub(crate) static PASS: Pass =
    Pass::module("verify-inline-ptx", "Refuses inline PTX that the architecture lacks.", &run)
        .options(&[ARCH]);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let arch = arch_option(context.text("arch"))?;
    for op in module.descendants(ir) {
        let text = op.attr(ir, "asm_string").and_then(Attr::as_str).unwrap_or_default();
        for (instruction, target) in targets_needed(text) {
            let needed = match target {
                Target::Since(number) if arch.number() < number => format!("sm_{number} or later"),
                Target::Sm90a if !has_hopper_instruction(arch, instruction) => "sm_90a".into(),
                _ => continue,
            };
            return Err(error_at(ir, op, format!("`{instruction}` needs {needed}, not {arch}")));
        }
    }
    Ok(Preserved::All)
}

/// Later GPUs have dropped `wgmma`, and keep the rest of `sm_90a` in their own specific targets.
fn has_hopper_instruction(arch: Arch, instruction: &str) -> bool {
    arch.to_string().ends_with(['a', 'f'])
        && (arch.number() == 90 || !instruction.starts_with("wgmma"))
}

/// `sm_90a` in place of `sm_90` for a module that needs it, for callers that know the very GPU.
/// The module may be at any level.
#[doc(hidden)]
pub fn specialise(arch: Arch, Module { ir, root, .. }: &Module) -> Arch {
    let is_specific = |op: Op| {
        let texts = ["asm_string", "intrin"].map(|key| op.attr(ir, key).and_then(Attr::as_str));
        let declared = op.symbol_name(ir).and_then(inline_ptx_in);
        texts.into_iter().chain([declared.as_deref()]).flatten().any(|text| {
            let needed = targets_needed(text.trim_start_matches("llvm.nvvm."));
            needed.iter().any(|(_, target)| *target == Target::Sm90a)
        })
    };
    match arch.number() == 90 && root.descendants(ir).into_iter().any(is_specific) {
        true => "sm_90a".parse().unwrap_or(arch),
        false => arch,
    }
}
