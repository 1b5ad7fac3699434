//! Times kernels on the CPU beside native Rust loops that give the same results.

#[path = "../work.rs"]
mod work;

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use oxide_compiler::{InputOptions, Program, Result};
use oxide_runtime::{Buffer, Element, Launch};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels.rs");
const ELEMENTS: usize = 16 << 20;
const BLOCK: u32 = 256;
const ROUNDS: usize = 15;

fn main() -> Result {
    let program = Program::load(KERNELS, &InputOptions::default())?;
    println!("{ELEMENTS} elements in blocks of {BLOCK}; the best of {ROUNDS} rounds, in ms\n");
    println!("| kernel | native loop | Oxide, one core | ratio | Oxide, all cores | ratio |");
    println!("|---|---|---|---|---|---|");
    compare(&program, "vecadd", |a, b| a + b)?;
    compare(&program, "polynomial", work::polynomial)?;
    compare(&program, "gaussian", work::gaussian)
}

fn compare(program: &Program, name: &str, element: impl Fn(f32, f32) -> f32) -> Result {
    let input = |period| {
        Buffer::from_slice(&(0..ELEMENTS).map(|i| (i % period) as f32 / 512.0).collect::<Vec<_>>())
    };
    let (a, b) = (input(1021)?, input(509)?);
    let mut expected = Buffer::zeros(Element::F32, &[ELEMENTS])?;
    let mut found = Buffer::zeros(Element::F32, &[ELEMENTS])?;
    let kernel = program.cpu_kernel(name)?;
    let all_cores = Launch::covering(ELEMENTS, BLOCK)?;

    let mut best = [Duration::MAX; 3];
    for _ in 0..ROUNDS {
        let (inputs, outputs) =
            (a.as_slice()?.iter().zip(b.as_slice()?), expected.as_mut_slice::<f32>()?);
        let start = Instant::now();
        for (out, (&a, &b)) in black_box(outputs).iter_mut().zip(inputs) {
            *out = element(a, b);
        }
        best[0] = best[0].min(start.elapsed());

        for (best, launch) in
            best[1..].iter_mut().zip([all_cores.with_cores(NonZeroUsize::MIN), all_cores])
        {
            *best = kernel
                .launch(&launch, [(&a).into(), (&b).into(), (&mut found).into()])?
                .elapsed
                .min(*best);
        }
    }
    assert!(found.as_bytes() == expected.as_bytes(), "{name} and its native loop disagree");

    let [native, one, all] = best.map(|time| time.as_secs_f64() * 1e3);
    println!(
        "| {name} | {native:.1} | {one:.1} | {:.2} | {all:.1} | {:.2} |",
        one / native,
        all / native
    );
    Ok(())
}
