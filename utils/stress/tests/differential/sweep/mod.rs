//! Sweeps LLVM's operations over types and edge values: the virtual GPU against the CPU runner.
//!
//! A seed is one type with all its cases. It also picks the constants, and the values beyond the
//! fixed ones, so seeds past the last type go round again with others.

mod case;
mod floats;
mod integers;
mod memory;
mod types;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use case::{Case, Cases, SLOT_BYTES};
use fastrand::Rng;
use oxide_runtime::Buffer;
use types::Type;

use crate::edges::mask;
use crate::tools::{Failures, Result, bisect, buffer_spec, joined, run, tool};

const ROWS: usize = 1024;
const SLOT_WORDS: usize = SLOT_BYTES / 8;
/// LLVM's time grows faster than a kernel's length.
const CASES_IN_A_KERNEL: usize = 48;

#[test]
fn operations_give_on_the_virtual_gpu_what_they_give_on_the_cpu() {
    let (folder, types) = (tempfile::tempdir().unwrap(), types::all());
    let (mut failures, mut total) = (Failures::default(), 0);
    for seed in oxide_stress::seeds(6) {
        let ty = types[seed as usize % types.len()];
        let mut cases = Cases { ty, rng: Rng::with_seed(seed), list: Vec::new() };
        match ty.format {
            Some(format) => floats::add(&mut cases, format),
            None => integers::add(&mut cases),
        }
        memory::add(&mut cases);
        let rows = rows(ty, &mut cases.rng);
        let mut sweep = Sweep { seed, ty, rows, folder: folder.path(), failures: &mut failures };
        sweep.run(&cases.list);
        println!("seed {seed}: {} cases of {ty}", cases.list.len());
        total += cases.list.len();
    }
    println!("{total} cases, each on {ROWS} rows");
    failures.assert_none();
}

/// The first rows have each pair of the fixed edge values. Bits above a value are random.
fn rows(ty: Type, rng: &mut Rng) -> Vec<u64> {
    let (operands, mut words) = (case::operands(ty), Vec::new());
    for row in 0..ROWS {
        for (number, (_, operand)) in operands.iter().enumerate() {
            for lane in 0..ty.lanes {
                let value = match (number, (row + 37 * lane) % ROWS) {
                    (0, pair @ ..256) => operand.fixed_edges()[pair / 16],
                    (1 | 3.., pair @ ..256) => operand.fixed_edges()[pair % 16],
                    _ => operand.edge(rng, ty.bits),
                };
                let slot = value | rng.u128(..) & !mask(operand.bits);
                words.extend([slot as u64, (slot >> 64) as u64]);
            }
        }
    }
    words
}

/// The sweep of one seed.
struct Sweep<'a> {
    seed: u64,
    ty: Type,
    rows: Vec<u64>,
    folder: &'a Path,
    failures: &'a mut Failures,
}

/// A case with its number.
type Numbered<'a> = (usize, &'a Case);

impl Sweep<'_> {
    fn run(&mut self, cases: &[Case]) {
        let file = File::create(self.folder.join("rows.npy")).unwrap();
        Buffer::from_slice(&self.rows).unwrap().write_npy(file).unwrap();
        let (newer, others): (Vec<_>, Vec<_>) =
            cases.iter().enumerate().partition(|(_, case)| case.needs_sm_90);
        for kernel in others.chunks(CASES_IN_A_KERNEL).chain(newer.chunks(CASES_IN_A_KERNEL)) {
            for (cases, error) in bisect(kernel, &mut |cases| self.check(cases)) {
                self.fail(cases, 0, &error, "");
            }
        }
    }

    /// Wrong results are added to the failures. The error is that of a tool.
    fn check(&mut self, cases: &[Numbered]) -> Result {
        fs::write(self.folder.join("sweep.ll"), self.module(cases)).unwrap();
        let words = result_words(cases);
        let expected =
            self.launch("sweep.ll", words).map_err(|error| format!("on the CPU: {error}"))?;
        let mut results = Vec::new();
        for arch in ["sm_90", "sm_80"].into_iter().take(if cases[0].1.needs_sm_90 { 1 } else { 2 })
        {
            results.push((
                arch,
                self.execute(arch, words).map_err(|error| format!("for {arch}: {error}"))?,
            ));
        }
        let mut start = 0;
        for case in cases {
            let length = result_words(&[*case]);
            let span = |row: usize| row * words + start..row * words + start + length;
            let (mut reasons, mut first) = (Vec::new(), None);
            for (arch, found) in &results {
                let mut wrong = (0..ROWS).filter(|&row| found[span(row)] != expected[span(row)]);
                let Some(row) = wrong.next() else { continue };
                first.get_or_insert(row);
                reasons.push(format!(
                    "for {arch}, {} rows differ: {} gives {}, and on the CPU {}",
                    1 + wrong.count(),
                    self.describe(case.1, row),
                    in_hex(&found[span(row)]),
                    in_hex(&expected[span(row)])
                ));
            }
            if let Some(row) = first {
                let expect = format!("EXPECT: {}", joined(&expected[span(row)], " "));
                self.fail(&[*case], row, &reasons.join("\n"), &expect);
            }
            start += length;
        }
        Ok(())
    }

    fn execute(&self, arch: &str, words: usize) -> Result<Vec<u64>> {
        run(tool("oxide-ptxgen", self.folder).args([
            "sweep.ll",
            "--no-fma",
            "--arch",
            arch,
            "-o",
            "sweep.ptx",
        ]))?;
        if oxide_lit::has("ptxas") {
            // Without optimisation it still checks every instruction, in a fraction of the time.
            run(Command::new("ptxas").current_dir(self.folder).args([
                "-O0",
                "-arch",
                arch,
                "sweep.ptx",
            ]))?;
        }
        self.launch("sweep.ptx", words)
    }

    /// Runs a block for each row, and returns their results of `words` words each.
    fn launch(&self, file: &str, words: usize) -> Result<Vec<u64>> {
        let results = if file.ends_with(".ptx") { "k_param_1" } else { "arg1" };
        let flags = format!(
            "{file} --kernel=k --grid={ROWS} --cores=1 --arg=@rows.npy --arg=u64[{}] --save={results}=results.npy --quiet",
            ROWS * words
        );
        run(tool("oxide-run", self.folder).args(flags.split(' ')))?;
        Ok(Buffer::load_npy(self.folder.join("results.npy")).unwrap().as_slice().unwrap().to_vec())
    }

    fn module(&self, cases: &[Numbered]) -> String {
        case::module(self.ty, &Vec::from_iter(cases.iter().map(|(_, case)| *case)))
    }

    fn row(&self, row: usize) -> &[u64] {
        self.rows.chunks(self.rows.len() / ROWS).nth(row).expect("a row's number")
    }

    /// The operands that a case reads.
    fn describe(&self, case: &Case, row: usize) -> String {
        let operands = case::operands(self.ty)
            .into_iter()
            .zip(self.row(row).chunks(self.ty.lanes * SLOT_WORDS));
        let read = operands.filter(|((name, _), _)| case.body.contains(&format!("%{name} =")));
        let texts = read.map(|((name, ty), words)| {
            format!(
                "%{name} = {}",
                joined(slots(words).map(|it| format!("{:#x}", it & mask(ty.bits))), " ")
            )
        });
        format!("[{}]", joined(texts, ", "))
    }

    fn fail(&mut self, cases: &[Numbered], row: usize, reason: &str, expect: &str) {
        let (seed, ty, (number, first)) = (self.seed, self.ty, cases[0]);
        let reason = format!("seed {seed}, {ty}, {}: {reason}", first.name);
        let (row, words) = (buffer_spec(self.row(row)), result_words(cases));
        let header = format!("ARGS: --kernel k --no-fma --arg {row} --arg u64[{words}]\n{expect}");
        self.failures.add(
            &format!("sweep-{seed}-{number}.ll"),
            &reason,
            &header,
            &self.module(cases),
        );
    }
}

fn result_words(cases: &[Numbered]) -> usize {
    cases.iter().map(|(_, case)| case.slots * SLOT_WORDS).sum()
}

fn slots(words: &[u64]) -> impl Iterator<Item = u128> {
    words.chunks(SLOT_WORDS).map(|slot| u128::from(slot[1]) << 64 | u128::from(slot[0]))
}

fn in_hex(words: &[u64]) -> String {
    joined(slots(words).map(|slot| format!("{slot:#x}")), " ")
}
