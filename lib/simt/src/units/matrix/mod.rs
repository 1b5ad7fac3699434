//! The matrix instructions. Each gathers whole matrices from its threads' fragments or from memory,
//! multiplies them in [`product`], and deals the result out again.

mod fragment;
mod ldmatrix;
mod mma;
mod product;
mod wgmma;
mod wmma;

pub(super) use ldmatrix::MatrixMove;
pub(super) use mma::Mma;
pub(super) use wgmma::{Warpgroups, WgmmaOp};
pub(super) use wmma::WmmaAccess;

use super::Modifiers;

/// The type of a matrix's elements.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Element {
    F16,
    Bf16,
    Tf32,
    E4m3,
    E5m2,
    F32,
    F64,
    S8,
    U8,
    S4,
    U4,
    B1,
    S32,
}

impl Element {
    /// Takes the next type, if there is one.
    fn take(m: &mut Modifiers) -> Option<Self> {
        use Element::*;
        let all = [F16, Bf16, Tf32, E4m3, E5m2, F32, F64, S8, U8, S4, U4, B1, S32];
        m.take(|name| all.into_iter().find(|element| format!("{element:?}").to_lowercase() == name))
    }

    /// Takes every type, in order.
    fn take_all(m: &mut Modifiers) -> Vec<Self> {
        std::iter::from_fn(|| Self::take(m)).collect()
    }

    fn bits(self) -> usize {
        use Element::*;
        match self {
            B1 => 1,
            S4 | U4 => 4,
            E4m3 | E5m2 | S8 | U8 => 8,
            F16 | Bf16 => 16,
            Tf32 | F32 | S32 => 32,
            F64 => 64,
        }
    }

    /// The width of a register that holds such elements.
    fn register_bits(self) -> usize {
        self.bits().max(32)
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The elements in `bytes`, whose length is a multiple of 8.
    fn unpack(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        let (words, bits, mask) = (bytes.as_chunks().0, self.bits(), self.mask());
        (0..words.len() * 64 / bits)
            .map(move |i| u64::from_le_bytes(words[i * bits / 64]) >> (i * bits % 64) & mask)
    }
}

/// A is m by k, B is k by n, and C and D are m by n.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Shape {
    m: u16,
    n: u16,
    k: u16,
}

impl Shape {
    fn parse(modifiers: &mut Modifiers) -> Result<Self, String> {
        let parse = |name: &str| {
            let (m, rest) = name.strip_prefix('m')?.split_once('n')?;
            let (n, k) = rest.split_once('k')?;
            Some(Self { m: m.parse().ok()?, n: n.parse().ok()?, k: k.parse().ok()? })
        };
        modifiers.take(parse).ok_or_else(|| "needs a shape, such as .m16n8k16".into())
    }

    fn sizes(self) -> (usize, usize, usize) {
        (self.m.into(), self.n.into(), self.k.into())
    }
}

/// Takes `.row` or `.col`: true for the former.
fn parse_row_major(m: &mut Modifiers) -> Result<bool, String> {
    m.one_of(&[("row", true), ("col", false)])
}

const NO_SUCH_FORM: &str = "there is no form with this shape, these types and these layouts";
