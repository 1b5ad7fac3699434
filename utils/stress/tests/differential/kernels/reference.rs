//! Random launches of a kernel, with the results that it has as native Rust.

use std::fs;
use std::io::{BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use fastrand::Rng;

use super::native::{Cells, Header, Row, read_words, warp};
use super::source::Kernel;
use crate::edges::{self, Format};
use crate::tools::{buffer_spec, joined, run};

/// The threads of a launch, if they do not cooperate and none panics.
const THREADS: usize = 64;

/// The arguments of one launch. `words` and `bytes` count up from 0, so only their lengths are here.
#[derive(Clone)]
pub(super) struct Inputs {
    pub(super) rows: Vec<Row>,
    pub(super) words: usize,
    pub(super) bytes: usize,
    pub(super) p: u64,
    pub(super) q: i32,
    pub(super) r: i8,
    pub(super) s: f32,
}

/// What each thread writes, or `None` for a trap.
pub(super) type Outcome = Option<Vec<Cells>>;

pub(super) struct Launch {
    pub(super) inputs: Inputs,
    pub(super) expected: Outcome,
}

impl Inputs {
    fn random(rng: &mut Rng, threads: usize) -> Self {
        let row = |rng: &mut Rng| {
            let [x, y, z] = [(); 3].map(|()| edges::integer(rng, 64));
            let [f, g] = [31, 63].map(|power| Format::F32.float(rng, power));
            let [d, e] = [32, 64].map(|power| Format::F64.float(rng, power));
            [x, y, z, g << 32 | f, d, e].map(|word| word as u64)
        };
        let s = f32::from_bits(Format::F32.float(rng, 8) as u32);
        Self {
            rows: (0..threads).map(|_| row(rng)).collect(),
            words: [5, 130, 300][rng.usize(..3)],
            bytes: [3, 100, 256][rng.usize(..3)],
            p: edges::integer(rng, 64) as u64,
            q: edges::integer(rng, 32) as i32,
            r: edges::integer(rng, 8) as i8,
            // A command line cannot give a NaN's bits.
            s: if s.is_nan() { f32::NAN } else { s },
        }
    }

    /// The launch as flags of `oxide-run`.
    pub(super) fn flags(&self) -> String {
        let Self { rows, words, bytes, p, q, r, s } = self;
        let (threads, cells) = (rows.len(), rows.len() * Cells::default().len());
        let specs = format!(
            "{} u32[{words}]=iota u8[{bytes}]=iota u64:{p} i32:{q} i8:{r} f32:{s:e} u64[{cells}]",
            buffer_spec(rows.as_flattened())
        );
        format!("--block {threads} --arg {}", joined(specs.split(' '), " --arg "))
    }
}

/// A running native program with the kernels of one file.
pub(super) struct Reference {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Reference {
    /// Builds the native `oxide_device` in `folder`.
    pub(super) fn prepare(folder: &Path) {
        fs::write(folder.join("oxide_device.rs"), include_str!("native.rs")).unwrap();
        rustc(folder, "oxide_device.rs --crate-type=rlib -O");
    }

    /// Builds `kernels.rs` without optimisation, so that LLVM's faults are not on both sides.
    pub(super) fn start(folder: &Path) -> Self {
        rustc(
            folder,
            "kernels.rs --extern=oxide_device=liboxide_device.rlib -Cdebug-assertions=off -Ccodegen-units=1 -Cstrip=debuginfo",
        );
        let mut command = Command::new(folder.join("kernels"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// Launches of the file's kernel `number`. At most the last traps, since that ends a GPU's context.
    pub(super) fn launches(&mut self, number: usize, kernel: &Kernel) -> Vec<Launch> {
        let rng = &mut Rng::with_seed(!kernel.seed);
        let (mut launches, mut trap) = (Vec::new(), None);
        let (count, threads) = if kernel.cooperates { (2, warp::LANES) } else { (3, THREADS) };
        for _ in 0..count {
            let mut inputs = Inputs::random(rng, threads);
            let results = self.run(number, kernel.cooperates, &inputs);
            if let Some(first) = results.iter().position(Option::is_none) {
                let rows =
                    inputs.rows[..if kernel.cooperates { threads } else { first + 1 }].to_vec();
                trap = Some(Launch { inputs: Inputs { rows, ..inputs.clone() }, expected: None });
                let mut finished = results.iter().map(|it| it.is_some() && !kernel.cooperates);
                inputs.rows.retain(|_| finished.next() == Some(true));
            }
            if !inputs.rows.is_empty() {
                launches.push(Launch {
                    inputs,
                    expected: Some(results.into_iter().flatten().collect()),
                });
            }
        }
        launches.extend(trap);
        launches
    }

    fn run(&mut self, number: usize, cooperates: bool, inputs: &Inputs) -> Vec<Option<Cells>> {
        let Inputs { ref rows, words, bytes, p, q, r, s } = *inputs;
        let header: Header = [
            number as u64,
            cooperates.into(),
            words as u64,
            bytes as u64,
            p,
            q as u64,
            r as u64,
            s.to_bits().into(),
            rows.len() as u64,
        ];
        let words = header.iter().chain(rows.as_flattened());
        let request: Vec<_> = words.map(|word| word.to_le_bytes()).collect();
        self.process.stdin.as_mut().unwrap().write_all(request.as_flattened()).unwrap();
        let mut reply = || match read_words(&mut self.replies)? {
            [0] => Some(None),
            _ => read_words(&mut self.replies).map(Some),
        };
        rows.iter().map(|_| reply().expect("the native program replies")).collect()
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // This closes its stdin first.
        self.process.wait().unwrap();
    }
}

fn rustc(folder: &Path, arguments: &str) {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.current_dir(folder).arg("--edition=2024").args(arguments.split(' '));
    run(&mut rustc).unwrap_or_else(|error| panic!("the generator's Rust is wrong: {error}"));
}
