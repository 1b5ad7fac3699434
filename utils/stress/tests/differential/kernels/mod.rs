//! Random Rust kernels: their PTX on the virtual GPU against native rustc, through both front ends.
//!
//! A seed is one kernel with its launches. Many kernels share a file, and so a run of each compiler.

mod cooperation;
mod expressions;
mod gpu;
#[allow(dead_code, unreachable_pub, reason = "it is also the root of a crate")]
mod native;
mod reference;
mod source;
mod statements;

use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use reference::{Launch, Reference};
use source::Kernel;

use crate::tools::{Failures, Result, bisect, joined, run, tool};

const KERNELS_IN_A_FILE: usize = 500;

#[test]
fn match_native_rust_through_llvm() {
    check_seeds("llvm", 150);
}

#[test]
fn match_native_rust_through_mir() {
    if oxide_lit::has("mir-frontend") {
        check_seeds("mir", 50);
    }
}

fn check_seeds(frontend: &str, count: u64) {
    // A process has one context on the GPU, and a trap ends it.
    static GPU: Mutex<()> = Mutex::new(());
    let _turn = GPU.lock().unwrap_or_else(PoisonError::into_inner);
    let folder = tempfile::tempdir().unwrap();
    Reference::prepare(folder.path());
    let failures = Failures::default();
    let mut checker = Checker { folder: folder.path(), frontend, failures, threads: 0, traps: 0 };
    for seeds in Vec::from_iter(oxide_stress::seeds(count)).chunks(KERNELS_IN_A_FILE) {
        let kernels: Vec<_> = seeds.iter().map(|&seed| Kernel::random(seed)).collect();
        for (kernels, error) in bisect(&kernels, &mut |kernels| checker.check(kernels)) {
            checker.fail(kernels, None, &error);
        }
        let (last, Checker { threads, traps, .. }) = (seeds[seeds.len() - 1], &checker);
        println!("up to seed {last}: {threads} threads finished, {traps} launches trapped");
    }
    checker.failures.assert_none();
    assert!(checker.threads + checker.traps > 0);
}

struct Checker<'a> {
    folder: &'a Path,
    frontend: &'a str,
    failures: Failures,
    /// What the launches that agree have come to so far.
    threads: usize,
    traps: usize,
}

impl Checker<'_> {
    /// Wrong results are added to the failures. The error is the compiler's.
    fn check(&mut self, kernels: &[Kernel]) -> Result {
        fs::write(self.folder.join("kernels.rs"), source::file(kernels)).unwrap();
        let flags = ["kernels.rs", "--no-fma", "--frontend", self.frontend];
        let ptx = run(tool("oxide-ptxgen", self.folder).args(flags))?;
        let (modules, mut reference) = (gpu::split(&ptx), Reference::start(self.folder));
        for (number, kernel) in kernels.iter().enumerate() {
            let (name, launches) = (kernel.name(), reference.launches(number, kernel));
            let loaded = gpu::Loaded::new(&modules[&*name], &name);
            for launch in &launches {
                let loaded = loaded.as_ref().map_err(Clone::clone);
                if let Err(reason) = loaded.and_then(|loaded| compare(loaded, launch)) {
                    self.fail(&kernels[number..=number], Some(launch), &reason);
                    break;
                }
                self.threads += launch.expected.as_ref().map_or(0, Vec::len);
                self.traps += usize::from(launch.expected.is_none());
            }
        }
        Ok(())
    }

    /// There is one kernel, unless the compiler fails only on several together.
    fn fail(&mut self, kernels: &[Kernel], launch: Option<&Launch>, reason: &str) {
        let (first, frontend) = (&kernels[0], self.frontend);
        let header = launch.map_or(String::new(), |Launch { inputs, expected }| {
            let expect = match expected {
                Some(cells) => format!("EXPECT: {}", joined(cells.as_flattened(), " ")),
                None => "It must trap.".to_owned(),
            };
            format!("ARGS: --kernel {} --no-fma {}\n{expect}", first.name(), inputs.flags())
        });
        let kinds = joined(first.statements.iter().map(|(kind, _)| kind), " and ");
        let reason = format!("seed {} ({kinds}), through {frontend}: {reason}", first.seed);
        let name = format!("{frontend}-{}.rs", first.seed);
        self.failures.add(&name, &reason, &header, &source::file(kernels));
    }
}

fn compare(kernel: &gpu::Loaded, Launch { inputs, expected }: &Launch) -> Result {
    match (kernel.launch(inputs)?, expected) {
        (None, None) => Ok(()),
        (None, Some(_)) => Err("it traps, but natively it finishes".into()),
        (Some(_), None) => Err("it finishes, but natively it panics".into()),
        (Some(found), Some(expected)) => {
            match (0..found.len()).find(|&at| found[at] != expected[at]) {
                None => Ok(()),
                Some(thread) => Err(format!(
                    "thread {thread} reads {:x?} and writes {:x?}, but natively {:x?}",
                    inputs.rows[thread], found[thread], expected[thread]
                )),
            }
        }
    }
}
