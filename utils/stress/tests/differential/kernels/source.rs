//! A random kernel, and the text of a file of them, which both Oxide and plain rustc compile.

use fastrand::Rng;

use super::expressions::Generator;
use super::{cooperation, statements};
use crate::tools::joined;

const PRELUDE: &str = "\
#![allow(warnings, arithmetic_overflow, unconditional_panic, overflowing_literals, static_mut_refs)]
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oxide_device::*;

#[inline(never)]
fn choose<T>(test: bool, first: T, second: T) -> T { if test { first } else { second } }
fn bits_of_f32(x: f32) -> u64 { if x != x { 1 } else { x.to_bits() as u64 } }
fn bits_of_f64(x: f64) -> u64 { if x != x { 1 } else { x.to_bits() } }
#[repr(C)]
pub struct Row { x: u64, y: u64, z: u64, f: f32, g: f32, d: f64, e: f64 }
fn own<'a>(rows: *const [u64; 6], out: *mut [u64; 8], t: usize) -> (&'a Row, &'a mut [u64; 8]) {
    unsafe { (&*rows.add(t).cast(), &mut *out.add(t)) }
}
";

/// Each thread has a row and its own cells. As slices, these would double the cost of a small kernel.
const PARAMETERS: &str = "rows: *const [u64; 6], words: &[u32], bytes: &[u8], p: u64, q: i32, r: i8, s: f32, out: *mut [u64; 8]";

pub(super) struct Kernel {
    pub(super) seed: u64,
    /// Whether its threads use barriers or warp operations.
    pub(super) cooperates: bool,
    /// A variable that the statements share.
    definition: String,
    /// Each with the name of its kind. None depends on another.
    pub(super) statements: Vec<(&'static str, String)>,
}

impl Kernel {
    pub(super) fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let cooperates = rng.u8(..6) == 0;
        // One thread's panic ends a launch whose threads cooperate, and none of its results is seen.
        let panic_odds = if cooperates { 30 } else { [1, 3, 30][rng.usize(..3)] };
        let slices = vec![("bytes".into(), "u8"), ("words".into(), "u32")];
        let mut generator = Generator { rng, variables: Vec::new(), slices, names: 0, panic_odds };
        let mut definition = String::new();
        if generator.one_in(3) {
            let ty = generator.any_type();
            let value = generator.expression(ty, 2);
            definition = format!("let {} = {value};\n", generator.variable(ty));
        }
        let mut statements = Vec::new();
        for number in 0..generator.pick(&[1, 1, 2]) {
            let kinds = if cooperates && number == 0 {
                &cooperation::KINDS[..]
            } else {
                &statements::KINDS
            };
            let ((kind, _, generate), depth) = (generator.kind(kinds), generator.pick(&[0, 0, 1]));
            statements.push((kind, generator.scoped(|it| generate(it, depth))));
        }
        generator.rng.shuffle(&mut statements);
        Self { seed, cooperates, definition, statements }
    }

    pub(super) fn name(&self) -> String {
        format!("k{}", self.seed)
    }

    fn text(&self) -> String {
        let statements =
            self.statements.iter().map(|(kind, text)| format!("{{ // {kind}\n{text}}}\n"));
        let index =
            if self.seed.is_multiple_of(4) { "index_1d().get()" } else { "threadIdx_x() as usize" };
        format!(
            "\n#[cfg_attr(oxide, kernel)]\npub fn {}({PARAMETERS}) {{\nlet t = thread::{index};\n\
             let (row, cells) = own(rows, out, t);\nlet mut h = 0u64;\n{}{}cells[7] ^= h;\n}}\n",
            self.name(),
            self.definition,
            String::from_iter(statements)
        )
    }
}

pub(super) fn file(kernels: &[Kernel]) -> String {
    let (texts, names) = (kernels.iter().map(Kernel::text), kernels.iter().map(Kernel::name));
    let main = format!("#[cfg(not(oxide))]\nfn main() {{ serve(&[{}]) }}", joined(names, ", "));
    format!("{PRELUDE}{}\n{main}\n", String::from_iter(texts))
}
