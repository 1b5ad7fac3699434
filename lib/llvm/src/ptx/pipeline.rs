//! `gpu-pipeline`: every step of Oxide's own from IR at any level to what NVPTX is given.

use oxide_passes::gpu::{ARCH, Arch};
use oxide_passes::{Pass, PassOption, quoted};

use super::Options;
use crate::libraries::LIBDEVICE;
use crate::optimiser::INLINE_FIRST;

pub(crate) static GPU_PIPELINE: Pass =
    Pass::pipeline("gpu-pipeline", "Takes IR at any level to what LLVM turns into PTX.", &expand)
        .options(&[
            ARCH,
            LIBDEVICE,
            PassOption::flag("no-fma", "Never fuse a multiply and an add."),
            PassOption::flag("lineinfo", "Leave each op the line that a `.loc` should name."),
            PassOption::flag("panic-messages", "Have a panic print its place."),
            PassOption::flag("sanitize", "Load nothing that the source does not."),
            PassOption::text("kernel", "", "Compile only this kernel."),
        ]);

fn expand(options: &oxide_passes::Options) -> Result<String, String> {
    let stages = Stages {
        arch: options.text("arch").parse().map_err(|why| format!("unknown arch; {why}"))?,
        libdevice: quoted(options.text("libdevice")),
        fuses: !options.flag("no-fma"),
        kernel: quoted(options.text("kernel")),
        extras: ["lineinfo", "panic-messages", "sanitize"].map(|name| options.flag(name)).into(),
    };
    Ok([LOWER.to_owned(), stages.simplify(), stages.optimise(), stages.legalise()].join(","))
}

/// The first stage, which the CPU runner has too. A slot that is left over is `.local` memory.
pub const LOWER: &str = "one-shot-bufferize,gpu-kernel-outlining,convert-gpu-to-nvvm,gpu-extract-kernels,\
    sroa,mem2reg,expand-strided-metadata,lower-to-llvm";

/// The other three stages, for one set of options.
pub struct Stages {
    arch: Arch,
    libdevice: String,
    fuses: bool,
    kernel: String,
    extras: Extras,
}

/// Passes that are there only on request, each after a comma or before one.
struct Extras {
    keep_user_lines: &'static str,
    report_panics: &'static str,
    report_traps: &'static str,
    forbid_speculation: &'static str,
    /// LLVM's. Otherwise the code generator sinks a load, and takes away the line that a report names.
    sink: &'static str,
}

impl From<[bool; 3]> for Extras {
    fn from([lineinfo, panic_messages, sanitize]: [bool; 3]) -> Self {
        let when = |is_wanted, pass| if is_wanted { pass } else { "" };
        Self {
            keep_user_lines: when(lineinfo, ",keep-user-lines"),
            report_panics: when(panic_messages, "report-panics,"),
            report_traps: when(panic_messages, "report-traps,"),
            forbid_speculation: when(sanitize, "forbid-speculation,"),
            sink: when(sanitize, ",function(sink)"),
        }
    }
}

impl Stages {
    /// Without a `kernel`, all are compiled.
    pub fn new(options: &Options, kernel: Option<&str>) -> Self {
        let (libdevice, kernel) = (options.math.option(), quoted(kernel.unwrap_or_default()));
        let extras = [options.lineinfo, options.panic_messages, options.sanitize].into();
        Self { arch: options.arch, libdevice, fuses: options.contract, kernel, extras }
    }

    /// Leaves small, clean IR that means the same on a CPU, with checks that cost little.
    pub fn simplify(&self) -> String {
        [
            "lower-invoke",
            &format!("{}panics-to-traps", self.extras.report_panics),
            "expose-variables",
            &format!("internalize{{keep={}}}", self.kernel),
            "legalize-kernel-names",
            "expand-device-calls",
            "mark-convergent",
            &format!("{}defer-read-only", self.extras.forbid_speculation),
            "track-unroll-hints",
            "skip-huge-functions",
            &self.llvm(&inline()),
            &format!("{}prove-read-only", self.extras.report_traps),
            "bound-thread-indices",
            "disjoint-or-to-add",
            &self.llvm(&rotate_loops()),
            "disjoint-or-to-add",
            &self.llvm(&canonicalise_loops()),
            "attach-unroll-hints",
            "func(fold-selects,dce,count-loops,dce)",
            // Unrolling one loop can give another a constant length, or an array constant indices.
            &self.unroll_fully(),
            "specialize-loops",
            &self.unroll_fully(),
            "warn-unrolling",
            "expand-copies{early}",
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
            &format!("{}internalize", self.extras.forbid_speculation),
            &self.llvm(&format!("default<O3>{}", self.extras.sink)),
        ];
        passes[usize::from(!self.fuses)..].join(",")
    }

    /// Refuses what a GPU cannot do, and leaves only forms that NVPTX compiles rightly.
    pub fn legalise(&self) -> String {
        [
            "expand-copies",
            "mark-invariant-loads",
            "batch-checks",
            "merge-branches",
            "shape-addresses",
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
            "inline-early-traps",
            "flatten-initializers",
            "legalize-symbols",
            &format!("declare-static-cycles{}", self.extras.keep_user_lines),
        ]
        .join(",")
    }

    fn unroll_fully(&self) -> String {
        let (arch, passes) = (self.arch, unroll_and_clean_up());
        format!(
            "request-unrolling,llvm-opt{{arch={arch} if-hint=llvm.loop.unroll.full pipeline={passes}}}"
        )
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
    format!("{INLINE_FIRST},{THREAD},function({CFG},{COMBINE}),{THREAD}")
}

fn rotate_loops() -> String {
    format!(
        "function(correlated-propagation,{SELECTS},{ROTATE},{CFG},{COMBINE},{UNROLL},\
         early-cse<memssa>,{COMBINE}),{THREAD}"
    )
}

fn unroll_and_clean_up() -> String {
    format!(
        "function({UNROLL},early-cse,{COMBINE},{CFG},{UNROLL},correlated-propagation,early-cse<memssa>,\
         {COMBINE},{SELECTS},loop-simplify,lcssa)"
    )
}

fn canonicalise_loops() -> String {
    format!(
        "function(correlated-propagation,{CFG},{ROTATE},{SELECTS},{UNROLL},early-cse,{COMBINE},\
         {SELECTS},loop-simplify,lcssa)"
    )
}
