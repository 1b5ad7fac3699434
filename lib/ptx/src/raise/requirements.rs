//! What is refused, and which `.version` and `.target` each instruction needs.

use super::Result;
use super::header::{Header, spell_version};
use super::instruction::Inst;
use crate::syntax::Instruction;
use oxide_ir::ensure;

/// The architecture of a row that needs exactly `sm_90a`.
const SM_90A: u32 = 900;

/// Opcodes (none means all), modifiers of which one must be there (none means always), and the
/// least version and architecture. Every row that matches applies. `a.b` stands for both.
#[rustfmt::skip]
const REQUIREMENTS: &[(&[&str], &[&str], u32, u32)] = &[
    (&[], &["cluster", "shared::cluster"], 78, 90),
    (&[], &["shared::cta"], 78, 30),
    (&[], &["b128"], 83, 70),
    (&[], &["b128.sys"], 84, 70),
    (&[], &["param::entry", "param::func"], 83, 0),
    (&[], &["u16x2", "s16x2"], 80, 90),
    (&[], &["bf16", "bf16x2", "tf32"], 70, 80),
    (&[], &["e4m3x2", "e5m2x2"], 78, 89),
    (&[], &["L2::cache_hint", "L2::256B", "L2::evict_last", "L2::evict_normal"], 74, 80),
    (&[], &["L2::64B", "L2::128B"], 74, 75),
    (&[], &["L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last", "L1::no_allocate"], 74, 70),
    (&["add", "sub", "mul", "fma", "neg", "abs", "set", "setp"], &["f16", "f16x2"], 42, 53),
    (&["add", "sub", "mul", "set", "setp", "ex2", "tanh", "atom", "red"], &["bf16", "bf16x2"], 78, 90),
    (&["min", "max"], &["f16", "f16x2", "NaN"], 70, 80),
    (&["min", "max"], &["xorsign"], 72, 86),
    (&["fma", "cvt"], &["relu"], 70, 80),
    (&["min", "max"], &["relu"], 80, 90),
    (&["fma"], &["oob"], 81, 90),
    (&["abs"], &["f16", "f16x2"], 65, 53),
    (&["cvt"], &["bf16.f16", "bf16.f64", "bf16.s32", "bf16.u32", "bf16.s64", "bf16.u64", "bf16.s16", "bf16.u16"], 78, 90),
    (&["cvt"], &["tf32.rn", "tf32.rz"], 78, 90),
    (&["cvt"], &["satfinite.f16", "satfinite.bf16", "satfinite.bf16x2", "satfinite.tf32"], 81, 70),
    (&["ld", "st"], &["volatile.local"], 91, 0),
    (&["bar", "barrier"], &["cta"], 78, 0),
    (&["ex2"], &["f16", "f16x2"], 70, 75),
    (&["tanh"], &[], 70, 75),
    (&["cvt"], &["f16x2"], 70, 80),
    (&["cvt"], &["pack"], 65, 72),
    (&["cvt"], &["u4", "s4", "u2", "s2"], 65, 75),
    (&["dp2a", "dp4a"], &[], 50, 61),
    (&["szext", "bmsk"], &[], 76, 70),
    (&["fns"], &[], 60, 30),
    (&["shf"], &[], 31, 32),
    (&["lop3"], &[], 43, 50),
    (&["lop3"], &["and", "or"], 82, 70),
    (&["ld", "st", "atom", "red"], &["weak", "relaxed", "acquire", "release", "acq_rel"], 60, 70),
    (&["ld", "st"], &["mmio"], 82, 70),
    (&["ld"], &["nc"], 31, 32),
    (&["atom", "red"], &["cta", "gpu", "sys", "f64"], 50, 60),
    (&["atom", "red"], &["f16x2"], 62, 60),
    (&["atom", "red"], &["f16", "b16"], 63, 70),
    (&["atom", "red"], &["v2", "v4", "v8", "b128"], 81, 90),
    (&["cvta", "isspacep"], &["param"], 77, 70),
    (&["alloca", "stacksave", "stackrestore"], &[], 73, 52),
    (&["applypriority", "discard", "createpolicy"], &[], 74, 80),
    (&["prefetch"], &["tensormap"], 80, 90),
    (&["fence"], &[], 60, 70),
    (&["fence", "membar"], &["proxy"], 75, 60),
    (&["fence"], &["async", "mbarrier_init"], 80, 90),
    (&["fence"], &["tensormap::generic"], 83, 90),
    (&["fence"], &["sync_restrict::shared::cta", "sync_restrict::shared::cluster"], 86, 90),
    (&["barrier", "brx"], &[], 60, 30),
    (&["bar"], &["warp"], 60, 30),
    (&["shfl"], &[], 30, 30),
    (&["shfl", "vote"], &["sync"], 60, 30),
    (&["activemask"], &[], 62, 30),
    (&["match"], &[], 60, 70),
    (&["nanosleep"], &[], 62, 70),
    (&["redux", "mbarrier", "cp"], &[], 70, 80),
    (&["elect"], &[], 80, 90),
    (&["griddepcontrol", "stmatrix", "mapa", "getctarank"], &[], 78, 90),
    (&["mbarrier"], &["try_wait", "expect_tx", "complete_tx"], 78, 90),
    (&["cp"], &["bulk"], 80, 90),
    (&["st", "red"], &["async"], 81, 90),
    (&["wmma", "mma"], &[], 60, 70),
    (&["wmma"], &["s32", "s8", "u8"], 63, 72),
    (&["wmma", "mma"], &["m8n8k16", "m8n8k32", "m8n8k128", "m16n8k8"], 63, 75),
    (&["wmma", "mma"], &["f64", "and", "m16n8k16", "m16n8k32", "m16n8k64", "m16n8k128", "m16n8k256"], 70, 80),
    (&["mma"], &["e4m3", "e5m2"], 84, 89),
    (&["mma"], &["m16n8k16.e4m3", "m16n8k16.e5m2", "f16.e4m3", "f16.e5m2"], 87, 89),
    (&["ldmatrix", "movmatrix"], &[], 65, 75),
    (&["wgmma", "setmaxnreg"], &[], 80, SM_90A),
    (&["tensormap"], &[], 83, 90),
    (&["tensormap"], &["replace"], 83, SM_90A),
    (&["multimem"], &[], 81, 90),
    (&["multimem"], &["acc::f32"], 82, 90),
    (&["mma"], &["sp::ordered_metadata"], 85, 80),
    (&["tcgen05", "clusterlaunchcontrol"], &[], 86, 100),
    (&["st"], &["bulk"], 86, 100),
    (&[], &["f32x2", "e2m1x2", "e2m3x2", "e3m2x2", "ue8m0x2"], 86, 100),
    (&[], &["rs", "block_scale"], 87, 100),
];

/// Modifiers that only Blackwell has.
#[rustfmt::skip]
const NEWER_MODIFIERS: &[&str] = &[
    "f32x2", "u8x4", "s8x4", "rs", "e2m1x2", "e2m3x2", "e3m2x2", "ue8m0x2", "s2f6x2", "block_scale",
];

pub(super) fn refuse_unsupported(inst: &Inst) -> Result {
    let subject = match inst.opcode {
        "tex" | "tld4" | "txq" | "istypep" => "textures",
        "suld" | "sust" | "sured" | "suq" => "surfaces",
        "multimem" => "memory across devices",
        "tcgen05" | "clusterlaunchcontrol" => "sm_100 and later",
        "st" if inst.has("bulk") => "sm_100 and later",
        "redux" if inst.has("f32") => "sm_100 and later",
        _ if inst.modifiers.iter().any(|word| NEWER_MODIFIERS.contains(word)) => "sm_100 and later",
        _ => return Ok(()),
    };
    Err(format!("is not supported: it is for {subject}"))
}

/// The least version and architecture of each row that applies to an instruction.
fn requirements<'a>(opcode: &'a str, own: &'a [&str]) -> impl Iterator<Item = (u32, u32)> + 'a {
    let has = |all: &&str| all.split('.').all(|word| own.contains(&word));
    let rows = REQUIREMENTS.iter().filter(move |(opcodes, modifiers, ..)| {
        (opcodes.is_empty() || opcodes.contains(&opcode))
            && (modifiers.is_empty() || modifiers.iter().any(has))
    });
    rows.map(|&(.., version, target)| (version, target))
}

/// Each instruction in a template of inline PTX, with the least version and architecture for it.
fn requirements_of_template(template: &str) -> Vec<(&str, u32, u32)> {
    let of_word = |word| {
        // Every instruction in the table has a modifier, and a register or a label has none.
        let (opcode, modifiers) = str::split_once(word, '.')?;
        let rows = Vec::from_iter(requirements(opcode, &Vec::from_iter(modifiers.split('.'))));
        let (version, target) = rows.into_iter().reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
        // The conversions of fp8 came to sm_89 later than to sm_90.
        Some((word, if target == 89 { version.max(81) } else { version }, target))
    };
    let is_gap = |c: char| !c.is_ascii_alphanumeric() && !"._:%".contains(c);
    let code = template.lines().flat_map(|line| line.split("//").next());
    code.flat_map(|line| line.split(is_gap)).filter_map(of_word).collect()
}

/// The oldest version that has each instruction in a template of inline PTX: 81 is 8.1.
pub fn least_version(template: &str) -> u32 {
    requirements_of_template(template).into_iter().map(|(_, version, _)| version).max().unwrap_or(0)
}

/// The architectures that have an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// This compute capability, such as 80, and all later ones.
    Since(u32),
    Sm90a,
}

/// The instructions in a template of inline PTX that not every architecture has.
pub fn targets_needed(template: &str) -> Vec<(&str, Target)> {
    let target = |number| if number == SM_90A { Target::Sm90a } else { Target::Since(number) };
    let all = requirements_of_template(template).into_iter();
    all.map(|(instruction, _, number)| (instruction, target(number))).collect()
}

pub(super) fn check(instruction: &Instruction, header: Header) -> Result {
    for (version, target) in requirements(instruction.opcode, &instruction.modifiers) {
        match target {
            SM_90A => {
                ensure!(header.is_architecture_specific, "needs .target sm_90a");
            }
            _ => {
                ensure!(header.target >= target, "needs .target sm_{target} or later");
            }
        }
        ensure!(header.version >= version, "needs .version {} or later", spell_version(version));
    }
    Ok(())
}
