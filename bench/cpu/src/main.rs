//! Times kernels on the CPU runner and the virtual GPU, beside native Rust loops.

#[path = "../work.rs"]
mod work;

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use oxide_compiler::{InputOptions, Program, PtxOptions, Result, virtual_gpu};
use oxide_runtime::{Argument, Buffer, Element, Launch};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels.rs");
const ELEMENTS: usize = 16 << 20;
const BLOCK: u32 = 256;
const ROWS: usize = 512;
const TILE: u32 = 16;
const ROUNDS: usize = 15;

/// PTX fuses multiplies and adds, and has its own `exp`.
const TOLERANCE: f32 = 1e-4;

/// A kernel that fills a buffer from two others.
struct Case {
    name: &'static str,
    elements: usize,
    launch: Launch,
    /// An argument ahead of the buffers.
    size: Option<u64>,
}

fn main() -> Result {
    let program = Program::load(KERNELS, &InputOptions::default())?;
    println!(
        "{ELEMENTS} elements, or matrices of {ROWS} rows; the best of {ROUNDS} rounds, in ms\n"
    );
    println!(
        "| kernel | native loop | CPU, one core | CPU, all cores | virtual GPU | ratio to CPU |"
    );
    println!("|---|---|---|---|---|---|");
    let launch = Launch::covering(ELEMENTS, BLOCK)?;
    let case = |name| Case { name, elements: ELEMENTS, launch, size: None };
    compare(&program, case("vecadd"), elementwise(|a, b| a + b))?;
    compare(&program, case("polynomial"), elementwise(work::polynomial))?;
    compare(&program, case("gaussian"), elementwise(work::gaussian))?;
    let launch = Launch::new([ROWS as u32 / TILE; 2], [TILE; 2])?;
    let size = Some(ROWS as u64);
    compare(&program, Case { name: "matmul", elements: ROWS * ROWS, launch, size }, multiply)
}

fn elementwise(element: impl Fn(f32, f32) -> f32) -> impl Fn(&[f32], &[f32], &mut [f32]) {
    move |a, b, outputs| {
        for (out, (&a, &b)) in outputs.iter_mut().zip(a.iter().zip(b)) {
            *out = element(a, b);
        }
    }
}

fn multiply(a: &[f32], b: &[f32], c: &mut [f32]) {
    c.fill(0.0);
    for (a_row, c_row) in a.chunks(ROWS).zip(c.chunks_mut(ROWS)) {
        for (a, b_row) in a_row.iter().zip(b.chunks(ROWS)) {
            c_row.iter_mut().zip(b_row).for_each(|(c, b)| *c += a * b);
        }
    }
}

fn compare(program: &Program, case: Case, native: impl Fn(&[f32], &[f32], &mut [f32])) -> Result {
    let Case { name, elements, launch, size } = case;
    let input = |period| {
        Buffer::from_slice(&(0..elements).map(|i| (i % period) as f32 / 512.0).collect::<Vec<_>>())
    };
    let (a, b, mut expected) = (input(1021)?, input(509)?, vec![0.0; elements]);
    let on_cpu = program.cpu_kernel(name)?;
    let on_gpu = program.gpu_kernel(&virtual_gpu()?, name, &PtxOptions::default())?;
    let runs = [
        (&on_cpu, launch.with_cores(NonZeroUsize::MIN), 0.0),
        (&on_cpu, launch, 0.0),
        (&on_gpu, launch, TOLERANCE),
    ];

    let mut found = Buffer::zeros(Element::F32, &[elements])?;
    let mut best = [Duration::MAX; 4];
    for _ in 0..ROUNDS {
        let start = Instant::now();
        native(a.as_slice()?, b.as_slice()?, black_box(&mut expected));
        best[0] = best[0].min(start.elapsed());

        for (best, (kernel, launch, tolerance)) in best[1..].iter_mut().zip(runs) {
            found.as_mut_slice::<f32>()?.fill(f32::NAN);
            let buffers = [(&a).into(), (&b).into(), (&mut found).into()];
            let arguments = size.map(Argument::from).into_iter().chain(buffers);
            *best = kernel.launch(&launch, arguments)?.elapsed.min(*best);
            let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= tolerance * b.abs().max(1.0);
            let agree = found.as_slice()?.iter().zip(&expected).all(is_close);
            assert!(agree, "{name} and its native loop disagree");
        }
    }

    let [native, one, all, gpu] = best.map(|time| time.as_secs_f64() * 1e3);
    println!("| {name} | {native:.1} | {one:.1} | {all:.1} | {gpu:.1} | {:.2} |", gpu / all);
    Ok(())
}
