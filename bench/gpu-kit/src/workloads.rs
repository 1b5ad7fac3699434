//! The launch and the arguments of each kernel that has a twin in bench/kernels.
//!
//! Arguments go by the names of parameters, so one list serves a kernel and its twin, which also
//! takes the lengths. Every index stays below 2^31, since the twins use `int`.

use fastrand::Rng;
use half::f16;
use oxide_cli::{Error, Result};
use oxide_runtime::{Buffer, Element, Primitive};

use crate::tensor_map::Matrix;

/// Eight blocks of 256 threads fill each of an H100's 132 multiprocessors.
const RESIDENT_BLOCKS: u32 = 132 * 8;

/// The share of integers that may differ where they come from rounded floats.
const ROUNDED: f64 = 0.01;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sizes {
    /// Enough to fill an H100, and far more than its 50 MB of cache.
    Full,
    Small,
}

impl Sizes {
    /// The side of the matrices in the offloaded matmul.
    pub fn matmul_side(self) -> u32 {
        if self == Self::Full { 4096 } else { 128 }
    }
}

pub(crate) enum Data {
    Integer(u32),
    Float(f32),
    Input(Buffer),
    /// An input that the kernel reaches through a tensor map.
    Mapped(Matrix),
    /// This many zeros.
    Output(Element, usize),
}

pub(crate) struct Workload {
    pub(crate) grid: [u32; 3],
    /// Where the twin's is another.
    pub(crate) twin_grid: Option<[u32; 3]>,
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
    /// The share of results that may differ between the two kernels.
    pub(crate) may_differ: f64,
    arguments: Vec<(&'static str, Data)>,
    random: Rng,
}

impl Workload {
    pub(crate) fn of(kernel: &str, sizes: Sizes) -> Result<Self> {
        use Element::{F32, U8, U32};
        let size = |full: u32, small: u32| if sizes == Sizes::Full { full } else { small };
        let side = size(8192, 64);
        let n = side * side;
        let line = |threads| Self::covering([threads, 1, 1], [256, 1, 1]).integers(["n"], threads);
        let strided = || {
            Self::covering([size(RESIDENT_BLOCKS, 2) * 256, 1, 1], [256, 1, 1]).integers(["n"], n)
        };
        let image =
            |side| Self::covering([side, side, 1], [32, 8, 1]).integers(["width", "height"], side);
        let warp_per_row =
            |cols| Self::covering([n / cols * 32, 1, 1], [32, 1, 1]).integers(["cols"], cols);
        let matrices = |side: u32, patch: u32| {
            Self::covering([side / patch, side / patch, 1], [16, 16, 1])
                .integers(["m", "n", "k"], side)
                .floats(["a", "b"], side * side)?
                .output("c", F32, side * side)
        };
        // The tensor-core rungs of examples/gemm, whose small sizes are no multiple of any tile.
        let rung = |threads| {
            let [m, n, k] = [131, 141, 601].map(|small| size(8192, small));
            let rung =
                Self::covering([n.div_ceil(128) * threads, m.div_ceil(128), 1], [threads, 1, 1]);
            let rung = rung.integers(["m"], m).integers(["n"], n).integers(["k"], k);
            Ok::<_, Error>((rung.output("c", F32, m * n)?, [m, n, k, k.next_multiple_of(8)]))
        };
        let half = |random: &mut Rng, _| f16::from_f32(random.f32() - 0.5);
        match kernel {
            "gemm_mma" => {
                let (rung, [m, n, _, pitch]) = rung(256)?;
                rung.integers(["pitch"], pitch).input("a", m * pitch, half)?.input(
                    "b",
                    n * pitch,
                    half,
                )
            }
            "gemm_wgmma" => {
                let (mut rung, [m, n, columns, pitch]) = rung(288)?;
                // Four stages of two tiles, and the barriers with their padding.
                rung.shared_bytes = (4 * 2 * 16 + 1) << 10;
                for (name, rows) in [("a_map", m), ("b_map", n)] {
                    let elements = (0..rows * pitch).map(|at| half(&mut rung.random, at)).collect();
                    let matrix = Matrix { elements, size: [columns, rows], pitch, tile: [64, 128] };
                    rung = rung.with(name, Data::Mapped(matrix));
                }
                Ok(rung)
            }
            // `offload` gives each tile a block, and picks the tile by the matrices' size.
            "matmul_kernel" => {
                let (side, tile) = (sizes.matmul_side(), size(128, 64));
                let mut tiles = Self::covering([(side / tile).pow(2) * 256, 1, 1], [256, 1, 1]);
                tiles.twin_grid = Some([side / 128, side / 128, 1]);
                let tiles = tiles.integers(["n", "k"], side).float("alpha", 1.0).float("beta", 0.0);
                tiles.floats(["a", "b"], side * side)?.output("c", F32, side * side)
            }

            "gemm_naive" => matrices(side / 4, 1),
            "gemm_tiled" => matrices(size(4096, 64), 4),
            "histogram" => {
                strided().input("data", n, |random, _| random.u8(..))?.output("bins", U32, 256)
            }
            "nbody" => {
                let n = size(RESIDENT_BLOCKS * 128, 256);
                line(n).float("softening", 0.01).floats(["bodies"], 4 * n)?.output(
                    "accelerations",
                    F32,
                    3 * n,
                )
            }
            "reduce" => line(n).floats(["input"], n)?.output("sums", F32, n / 256),
            "saxpy" => strided().float("alpha", 1.5).floats(["x"], n)?.output("y", F32, n),
            "scale4" => line(n / 4).float("factor", 1.5).floats(["src"], n)?.output("dst", F32, n),
            "softmax" => {
                warp_per_row(size(1024, 128)).floats(["input"], n)?.output("output", F32, n)
            }
            "stencil" => image(side).float("rate", 0.1).floats(["src"], n)?.output("dst", F32, n),
            "vecadd" => line(n).floats(["a", "b"], n)?.output("c", F32, n),

            "blur" => image(side).floats(["src"], n)?.output("dst", F32, n),
            "conv2d" => {
                image(side).floats(["src"], n)?.floats(["weights"], 25)?.output("dst", F32, n)
            }
            "dot" => strided().floats(["a", "b"], n)?.output("sums", F32, size(RESIDENT_BLOCKS, 2)),
            "fir" => line(n)
                .integers(["count"], 33)
                .floats(["taps"], 33)?
                .floats(["signal"], n + 32)?
                .output("out", F32, n),
            "flip" => line(n)
                .integers(["rows"], side / 2)
                .integers(["cols"], side * 2)
                .floats(["src"], n)?
                .output("dst", F32, n),
            "gather" => line(n)
                .input("indices", n, |random, _| random.u32(..n))?
                .floats(["table"], n)?
                .output("out", F32, n),
            "gelu" => line(n)
                .integers(["cols"], side)
                .floats(["input"], n)?
                .floats(["bias"], side)?
                .output("output", F32, n),
            "grey" => line(n)
                .allowing(ROUNDED)
                .input("rgb", 3 * n, |random, _| random.u8(..))?
                .output("out", U8, n),
            "horner" => line(n)
                .integers(["count"], 33)
                .floats(["coefficients"], 33)?
                .floats(["points"], n)?
                .output("values", F32, n),
            "jacobi3d" => {
                let (side, nz) = (size(512, 32), size(256, 4));
                Self::covering([side, side, nz], [32, 4, 2])
                    .integers(["nx", "ny"], side)
                    .integers(["nz"], nz)
                    .floats(["src"], n)?
                    .output("dst", F32, n)
            }
            "kmeans" => line(n / 16)
                .allowing(ROUNDED)
                .integers(["k"], 32)
                .integers(["dims"], 16)
                .floats(["points"], n)?
                .floats(["centres"], 32 * 16)?
                .output("labels", U32, n / 16),
            "layernorm" => {
                let cols = size(1024, 128);
                warp_per_row(cols)
                    .floats(["input"], n)?
                    .floats(["gain", "bias"], cols)?
                    .output("output", F32, n)
            }
            "mandelbrot" => image(side)
                .allowing(ROUNDED)
                .float("pitch", 2.5 / side as f32)
                .integers(["most"], 128)
                .output("steps", U32, n),
            "matvec" => {
                let cols = size(256, 16);
                line(n / cols)
                    .integers(["rows"], n / cols)
                    .integers(["cols"], cols)
                    .floats(["a"], n)?
                    .floats(["x"], cols)?
                    .output("y", F32, n / cols)
            }
            "nearest" => line(n / 16)
                .integers(["count"], 255)
                .floats(["sites"], 3 * 255)?
                .floats(["points"], 3 * n / 16)?
                .output("distances", F32, n / 16),
            "options" => line(n)
                .float("rate", 0.02)
                .float("sigma", 0.3)
                .input("spots", n, |random, _| 5.0 + 25.0 * random.f32())?
                .input("strikes", n, |random, _| 1.0 + 99.0 * random.f32())?
                .input("years", n, |random, _| 0.25 + 9.75 * random.f32())?
                .output("prices", F32, n),
            "pool" => image(side).floats(["src"], 4 * n)?.output("dst", F32, n),
            "scan" => {
                line(n).input("input", n, |random, _| random.u32(..1000))?.output("output", U32, n)
            }
            "search" => {
                // Each of up to 2^24 steps is exact in an f32.
                let count = n / 4;
                line(count)
                    .integers(["count"], count)
                    .input("sorted", count, |_, at| at as f32 / count as f32)?
                    .floats(["keys"], count)?
                    .output("places", U32, count)
            }
            "smooth" => line(n)
                .integers(["radius"], 8)
                .floats(["src"], n)?
                .floats(["weights"], 17)?
                .output("dst", F32, n),
            "spmv" => {
                // A row has from 1 to 31 entries.
                let rows = n / 16;
                line(rows)
                    .integers(["rows"], rows)
                    .input("starts", rows + 1, |random, row| (16 * row + random.u32(..16)).min(n))?
                    .input("cols", n, |random, _| random.u32(..rows))?
                    .floats(["values"], n)?
                    .floats(["x"], rows)?
                    .output("y", F32, rows)
            }
            "transpose" => Self::covering([side * 2, side / 2, 1], [32, 32, 1])
                .integers(["rows"], side / 2)
                .integers(["cols"], side * 2)
                .floats(["src"], n)?
                .output("dst", F32, n),
            "triangle" => Self::covering([side * 2, 1, 1], [64, 1, 1])
                .integers(["n"], side * 2)
                .floats(["lower"], 4 * n)?
                .floats(["x"], side * 2)?
                .output("y", F32, side * 2),

            "block_radix_rank" => line(n / 8)
                .integers(["shift"], 8)
                .input("keys", n, |random, _| random.u32(..))?
                .output("ranks", U32, n),
            "flash_attention" => {
                let (tokens, heads) = (size(4096, 128), size(32, 2));
                Self::covering([tokens, heads, 1], [128, 1, 1])
                    .integers(["n"], tokens)
                    .floats(["q", "k", "v"], heads * tokens * 64)?
                    .output("out", F32, heads * tokens * 64)
            }
            "int8_matvec" => {
                let (rows, width) = (2 * side, size(1024, 40));
                Self::covering([rows * 8, 1, 1], [128, 1, 1])
                    .integers(["width"], width)
                    .input("weights", rows * width * 4, |random, _| random.i32(..))?
                    .input("x", width * 4, |random, _| random.i32(..))?
                    .floats(["scales"], rows)?
                    .output("y", F32, rows)
            }
            "row_copy" => {
                let (rows, width) = (n / 128, 32);
                line(rows)
                    .integers(["rows"], rows)
                    .integers(["width"], width)
                    .input("indices", rows, |random, _| random.u32(..rows))?
                    .floats(["table"], n)?
                    .output("out", F32, n)
            }
            "sgemm_8x8" => {
                let (side, depth) = (size(4096, 256), size(4096, 24));
                Self::covering([side * 2, side / 128, 1], [256, 1, 1])
                    .integers(["n"], side)
                    .integers(["k"], depth)
                    .float("alpha", 1.5)
                    .float("beta", 0.5)
                    .floats(["a", "b"], side * depth)?
                    .output("c", F32, side * side)
            }
            "sha256" => line(n / 16).input("messages", n, |random, _| random.u32(..))?.output(
                "digests",
                U32,
                n / 2,
            ),
            _ => Err(Error::input(format!("`{kernel}` has no workload in {}", file!()))),
        }
    }

    pub(crate) fn get(&self, param: &str) -> Result<&Data> {
        let found = self.arguments.iter().find(|(name, _)| *name == param);
        let missing = || Error::input(format!("`{param}` has no argument in {}", file!()));
        found.map(|(_, data)| data).ok_or_else(missing)
    }

    fn covering(threads: [u32; 3], block: [u32; 3]) -> Self {
        let grid = [0, 1, 2].map(|axis| threads[axis].div_ceil(block[axis]));
        let (arguments, random) = (Vec::new(), Rng::with_seed(1));
        Self { grid, twin_grid: None, block, shared_bytes: 0, may_differ: 0.0, arguments, random }
    }

    fn allowing(self, may_differ: f64) -> Self {
        Self { may_differ, ..self }
    }

    fn with(mut self, name: &'static str, data: Data) -> Self {
        self.arguments.push((name, data));
        self
    }

    fn integers<const N: usize>(self, names: [&'static str; N], value: u32) -> Self {
        names.into_iter().fold(self, |all, name| all.with(name, Data::Integer(value)))
    }

    fn float(self, name: &'static str, value: f32) -> Self {
        self.with(name, Data::Float(value))
    }

    /// Buffers of random numbers from 0 to 1.
    fn floats<const N: usize>(self, names: [&'static str; N], len: u32) -> Result<Self> {
        names.into_iter().try_fold(self, |all, name| all.input(name, len, |random, _| random.f32()))
    }

    fn input<T: Primitive>(
        mut self,
        name: &'static str,
        len: u32,
        element: impl Fn(&mut Rng, u32) -> T,
    ) -> Result<Self> {
        let mut buffer = Buffer::zeros(T::ELEMENT, &[len as usize])?;
        for (slot, at) in buffer.as_mut_slice()?.iter_mut().zip(0..) {
            *slot = element(&mut self.random, at);
        }
        Ok(self.with(name, Data::Input(buffer)))
    }

    fn output(self, name: &'static str, element: Element, len: u32) -> Result<Self> {
        Ok(self.with(name, Data::Output(element, len as usize)))
    }
}
