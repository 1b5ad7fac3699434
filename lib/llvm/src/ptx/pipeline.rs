//! `gpu-pipeline`: every step of Oxide's own from IR at any level to what NVPTX is given.

use oxide_passes::gpu::{ARCH, Arch};
use oxide_passes::{Pass, PassOption, quoted};

use super::Options;
use crate::libraries::LIBDEVICE;
use crate::optimiser::{CFG, COMBINE, inline_around};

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
        lineinfo: options.flag("lineinfo"),
        panic_messages: options.flag("panic-messages"),
        sanitize: options.flag("sanitize"),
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
    lineinfo: bool,
    panic_messages: bool,
    sanitize: bool,
}

/// `pass` if it is wanted, and otherwise nothing.
fn only_if(is_wanted: bool, pass: &str) -> &str {
    if is_wanted { pass } else { "" }
}

fn list(passes: &[&str]) -> String {
    Vec::from_iter(passes.iter().copied().filter(|pass| !pass.is_empty())).join(",")
}

impl Stages {
    /// Without a `kernel`, all are compiled.
    pub fn new(options: &Options, kernel: Option<&str>) -> Self {
        let (libdevice, kernel) = (options.math.option(), quoted(kernel.unwrap_or_default()));
        let Options { arch, contract: fuses, lineinfo, panic_messages, sanitize, .. } = *options;
        Self { arch, libdevice, fuses, kernel, lineinfo, panic_messages, sanitize }
    }

    /// Leaves small, clean IR that means the same on a CPU, with checks that cost little.
    pub fn simplify(&self) -> String {
        list(&[
            "lower-invoke",
            only_if(self.panic_messages, "report-panics"),
            "panics-to-traps",
            "expose-variables",
            &format!("internalize{{keep={}}}", self.kernel),
            "legalize-kernel-names",
            "expand-device-calls",
            "mark-convergent",
            only_if(self.sanitize, "forbid-speculation"),
            "defer-read-only",
            "track-unroll-hints",
            "skip-huge-functions",
            "drop-result-ranges",
            &self.llvm(&inline()),
            "forbid-integer-inlining",
            only_if(self.panic_messages, "report-traps"),
            "prove-read-only",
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
        ])
    }

    /// Links the libraries in, and optimises.
    pub fn optimise(&self) -> String {
        // Without `sink` the code generator sinks a load, and drops the line that a report names.
        let o3 = list(&["always-inline", "default<O3>", only_if(self.sanitize, "function(sink)")]);
        list(&[
            only_if(self.fuses, "allow-fma"),
            "lower-math",
            if self.arch.number() < 80 { "expand-bfloat{fma}" } else { "expand-bfloat" },
            "expand-wide-casts",
            &format!("link-libraries{{libdevice={}}}", self.libdevice),
            &self.for_arch("resolve-reflect"),
            only_if(self.sanitize, "forbid-speculation"),
            "internalize",
            &self.llvm(&o3),
        ])
    }

    /// Refuses what a GPU cannot do, and leaves only forms that NVPTX compiles rightly.
    pub fn legalise(&self) -> String {
        list(&[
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
            "declare-static-cycles",
            only_if(self.lineinfo, "keep-user-lines"),
        ])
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

const SELECTS: &str = "simplifycfg<switch-range-to-icmp>";
const ROTATE: &str = "loop-mssa(loop-rotate,licm)";
const UNROLL: &str = "loop(loop-unroll-full),sroa";
const THREAD: &str = "untargeted(jump-threading)";

fn inline() -> String {
    inline_around(&format!("{THREAD},function({CFG},{COMBINE}),{THREAD}"))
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
