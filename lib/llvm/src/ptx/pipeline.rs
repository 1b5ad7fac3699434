//! `gpu-pipeline`: every step of Oxide's own from IR at any level to what NVPTX is given.

use oxide_passes::gpu::{ARCH, Arch};
use oxide_passes::{Pass, PassOption, quoted};

use super::Options;
use crate::libraries::LIBDEVICE;

pub(crate) static GPU_PIPELINE: Pass =
    Pass::pipeline("gpu-pipeline", "Takes IR at any level to what LLVM turns into PTX.", &expand)
        .options(&[
            ARCH,
            LIBDEVICE,
            PassOption::flag("no-fma", "Never fuse a multiply and an add."),
            PassOption::text("kernel", "", "Compile only this kernel."),
        ]);

fn expand(options: &oxide_passes::Options) -> Result<String, String> {
    let stages = Stages {
        arch: options.text("arch").parse().map_err(|why| format!("unknown arch; {why}"))?,
        libdevice: quoted(options.text("libdevice")),
        fuses: !options.flag("no-fma"),
        kernel: quoted(options.text("kernel")),
    };
    Ok([LOWER.to_owned(), stages.simplify(), stages.optimise(), stages.legalise()].join(","))
}

/// The first stage, which the CPU runner has too. A slot that is left over is `.local` memory.
pub const LOWER: &str = "sroa,mem2reg,expand-strided-metadata,lower-to-llvm";

/// The other three stages, for one set of options.
pub struct Stages {
    arch: Arch,
    libdevice: String,
    fuses: bool,
    kernel: String,
}

impl Stages {
    /// Without a `kernel`, all are compiled.
    pub fn new(options: &Options, kernel: Option<&str>) -> Self {
        let (libdevice, kernel) = (options.math.option(), quoted(kernel.unwrap_or_default()));
        Self { arch: options.arch, libdevice, fuses: options.contract, kernel }
    }

    /// Leaves small, clean IR that means the same on a CPU, with checks that cost little.
    pub fn simplify(&self) -> String {
        [
            "lower-invoke",
            "panics-to-traps",
            "expose-variables",
            &format!("internalize{{keep={}}}", self.kernel),
            "legalize-kernel-names",
            "expand-device-calls",
            "mark-convergent",
            "defer-read-only",
            &self.llvm(&inline()),
            "prove-read-only",
            "disjoint-or-to-add",
            &self.llvm(&rotate_loops()),
            "disjoint-or-to-add",
            &self.llvm(&canonicalise_loops()),
            "cheap-checks",
        ]
        .join(",")
    }

    /// Links the libraries in, and optimises.
    pub fn optimise(&self) -> String {
        let passes = [
            "allow-fma",
            "lower-math",
            if self.arch.number() < 80 { "expand-bfloat{fma}" } else { "expand-bfloat" },
            "expand-wide-casts",
            &format!("link-libraries{{libdevice={}}}", self.libdevice),
            &self.for_arch("resolve-reflect"),
            "internalize",
            &self.llvm("default<O3>"),
        ];
        passes[usize::from(!self.fuses)..].join(",")
    }

    /// Refuses what a GPU cannot do, and leaves only forms that NVPTX compiles rightly.
    pub fn legalise(&self) -> String {
        [
            "widen-copies",
            "mark-invariant-loads",
            "fill-shared-tables",
            "verify-device-code",
            &self.for_arch("verify-ptx-target"),
            &self.for_arch("verify-inline-ptx"),
            "warn-stack",
            "pin-accumulators",
            "expand-local-atomics",
            &self.for_arch("legalize-atomics"),
            "legalize-arithmetic",
            "legalize-indices",
            "legalize-null-pointers",
            "flatten-initializers",
            "legalize-symbols",
            "declare-static-cycles",
        ]
        .join(",")
    }

    fn for_arch(&self, pass: &str) -> String {
        format!("{pass}{{arch={}}}", self.arch)
    }

    fn llvm(&self, pipeline: &str) -> String {
        format!("llvm-opt{{arch={} pipeline={pipeline}}}", self.arch)
    }
}

// The three runs of LLVM that turn Rust's iterators into plain loops, for the passes on checks.
// They leave loops rotated, and rewrite no counter. No branch becomes a select until the tests of
// iterators' `Option`s have been threaded. Then `step_by`'s rounding must become one, or it would
// be threaded too. `jump-threading` copies no convergent call.

const CFG: &str = "simplifycfg<no-speculate-blocks;switch-range-to-icmp>";
const SELECTS: &str = "simplifycfg<switch-range-to-icmp>";
const COMBINE: &str = "instcombine<no-verify-fixpoint>";
const ROTATE: &str = "loop-mssa(loop-rotate,licm)";
const UNROLL: &str = "loop(loop-unroll-full),sroa";
const THREAD: &str = "untargeted(jump-threading)";

fn inline() -> String {
    format!(
        "always-inline,function(lower-expect,sroa,early-cse,{CFG}),\
         cgscc(inline,function-attrs,function(sroa,early-cse,{CFG})),globaldce,\
         {THREAD},function({CFG},{COMBINE}),{THREAD}"
    )
}

fn rotate_loops() -> String {
    format!(
        "function(correlated-propagation,{SELECTS},{ROTATE},{CFG},{COMBINE},{UNROLL},\
         early-cse<memssa>,{COMBINE}),{THREAD}"
    )
}

fn canonicalise_loops() -> String {
    format!(
        "function(correlated-propagation,{CFG},{ROTATE},{SELECTS},{UNROLL},early-cse,{COMBINE},\
         {SELECTS},loop-simplify,lcssa)"
    )
}
