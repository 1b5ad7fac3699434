use fastrand::Rng;
use oxide_compiler::{Frontend, InputOptions, Program, PtxOptions, virtual_gpu};
use oxide_runtime::{Buffer, Element, Error, Kernel, Launch};
use oxide_stress::{random_kernels, seeds};

const KERNELS: usize = 10;
const LAUNCHES: usize = 300;

/// Mostly small, and otherwise near a place where some width wraps.
fn number(rng: &mut Rng) -> u64 {
    let edge: u64 = [0, 1 << 8, 1 << 31, 1 << 32, 1 << 63][rng.usize(..5)];
    if rng.u8(..4) > 0 { rng.u64(..4) } else { edge.wrapping_add_signed(rng.i64(-4..4)) }
}

/// Zeros, which take no memory, but for the bytes around 0, 2 GiB and 4 GiB.
fn huge_buffer() -> Buffer {
    let mut huge = Buffer::zeros(Element::U8, &[(1 << 32) + 40]).unwrap();
    let bytes = huge.as_mut_slice::<u8>().unwrap();
    for (start, salt) in [(0, 1), ((1 << 31) - 40, 90), ((1 << 32) - 40, 170)] {
        (0..80).for_each(|offset| bytes[start + offset] = salt + offset as u8);
    }
    huge
}

/// The output, or `None` for a panic.
fn outcome(kernel: &Kernel, huge: &Buffer, seed: u64) -> Option<Vec<u32>> {
    let rng = &mut Rng::with_seed(seed);
    let [a, b] = [7, 1000].map(|scale| {
        let values: Vec<u32> = (1..rng.u32(1..30)).map(|position| position * scale).collect();
        Buffer::from_slice(&values).unwrap()
    });
    let mut out = Buffer::from_slice(&[0u32; 2]).unwrap();
    let scalars = [
        rng.u64(..20).into(),
        number(rng).into(),
        number(rng).into(),
        (number(rng) as u32).into(),
        (number(rng) as i32).into(),
    ];
    let arguments = [(&a).into(), (&b).into(), huge.into()]
        .into_iter()
        .chain(scalars)
        .chain([(&mut out).into()]);
    match kernel.launch(&Launch::new(1, 2).unwrap(), arguments) {
        Ok(_) => Some(out.as_slice::<u32>().unwrap().to_vec()),
        Err(Error::Panic(_)) => None,
        Err(other) => panic!("launch {seed}: {other}"),
    }
}

/// Buffers are copied to a GPU, so here the huge one is small. A trap is the end of its context,
/// so one launch that traps comes last.
fn check_ptx(program: &Program, name: &str, plain: &Kernel, text: &str) {
    let small = Buffer::from_slice(&(1..=80).collect::<Vec<u8>>()).unwrap();
    let ptx = program.gpu_kernel(&virtual_gpu().unwrap(), name, &PtxOptions::default()).unwrap();
    let outcomes = (0..LAUNCHES as u64).map(|launch| (launch, outcome(plain, &small, launch)));
    let (finished, trapped): (Vec<_>, Vec<_>) = outcomes.partition(|(_, output)| output.is_some());
    for (launch, expected) in finished.into_iter().chain(trapped.into_iter().take(1)) {
        assert_eq!(outcome(&ptx, &small, launch), expected, "{name}, launch {launch}\n{text}");
    }
}

#[test]
fn the_passes_on_checks_and_the_ptx_keep_every_result_and_every_trap() {
    let (folder, huge) = (tempfile::tempdir().unwrap(), huge_buffer());
    let path = folder.path().join("kernels.rs");
    let mut options = InputOptions::default();
    options.frontend = Frontend::Llvm;
    let (mut finished, mut trapped) = (0, 0);
    for seed in seeds(2) {
        let text = random_kernels(&mut Rng::with_seed(seed), KERNELS);
        std::fs::write(&path, &text).unwrap();
        let program = Program::load(&path, &options).unwrap();
        for name in (0..KERNELS).map(|number| format!("k{number}")) {
            let plain = program.cpu_kernel(&name).unwrap();
            let optimised = program.cpu_kernel_after_gpu_passes(&name).unwrap();
            check_ptx(&program, &name, &plain, &text);
            for launch in 0..LAUNCHES as u64 {
                let expected = outcome(&plain, &huge, launch);
                *(if expected.is_some() { &mut finished } else { &mut trapped }) += 1;
                assert_eq!(
                    outcome(&optimised, &huge, launch),
                    expected,
                    "seed {seed}, {name}, launch {launch}\n{text}"
                );
            }
        }
    }
    println!("{finished} launches finished, {trapped} trapped");
    assert!(finished > 0 && trapped > 0);
}
