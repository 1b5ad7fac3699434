//! D = A B + C on whole matrices, which are their elements' bits in row-major order.
//!
//! The ISA leaves the order and precision of a float sum open. Here it starts from C and adds the
//! products in order of k, in f32, and a D of f16 is rounded once at the end. With f64, each step
//! is a fused multiply-add.

use std::sync::LazyLock;

use super::{Element, Modifiers, Shape};
use crate::FloatOp;
use crate::float::{Format, Rounding};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Product {
    pub(super) shape: Shape,
    pub(super) a: Element,
    pub(super) b: Element,
    pub(super) c: Element,
    pub(super) d: Element,
    arithmetic: Arithmetic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Arithmetic {
    Single,
    /// With its fused multiply-add, unless that rounds to nearest as the host's does.
    Double(Option<FloatOp>),
    /// Also `.and.popc`, which is the product of bits.
    Integer {
        saturate: bool,
    },
    XorPopc,
}

impl Product {
    /// Takes the modifiers that go with the types. `None` if the types do not go together.
    pub(super) fn parse(
        m: &mut Modifiers,
        shape: Shape,
        [d, a, b, c]: [Element; 4],
    ) -> Result<Option<Self>, String> {
        use Element::*;
        let arithmetic = match (d, a, b, c) {
            (F16 | F32, F16, F16, F16 | F32) | (F16 | F32, E4m3 | E5m2, E4m3 | E5m2, F16 | F32) => {
                Arithmetic::Single
            }
            (F32, Bf16, Bf16, F32) | (F32, Tf32, Tf32, F32) => Arithmetic::Single,
            (F64, F64, F64, F64) => {
                let directed = m.any(&["rn", "rz", "rm", "rp"]).filter(|&name| name != "rn");
                Arithmetic::Double(
                    directed.map(|name| format!("fma.{name}.f64").parse()).transpose()?,
                )
            }
            (S32, S8 | U8, S8 | U8, S32) | (S32, S4 | U4, S4 | U4, S32) => {
                Arithmetic::Integer { saturate: m.flag("satfinite") }
            }
            (S32, B1, B1, S32) => {
                m.require(&["popc"])?;
                m.one_of(&[
                    ("and", Arithmetic::Integer { saturate: false }),
                    ("xor", Arithmetic::XorPopc),
                ])?
            }
            _ => return Ok(None),
        };
        Ok(Some(Self { shape, a, b, c, d, arithmetic }))
    }

    pub(super) fn is_xor(self) -> bool {
        self.arithmetic == Arithmetic::XorPopc
    }

    /// Replaces C with D.
    pub(super) fn compute(self, a: &[u64], b: &[u64], c: &mut [u64]) {
        match self.arithmetic {
            Arithmetic::Single => {
                let mut sums = to_floats(self.c, c);
                self.accumulate(
                    &to_floats(self.a, a),
                    &to_floats(self.b, b),
                    &mut sums,
                    |a, b, sum| sum + a * b,
                );
                for (d, sum) in c.iter_mut().zip(sums) {
                    *d = match self.d {
                        _ if sum.is_nan() => self.d.mask() >> 1,
                        Element::F16 => Format::F16.round(sum.into(), Rounding::NearestEven),
                        _ => sum.to_bits().into(),
                    };
                }
            }
            Arithmetic::Double(directed) => self.accumulate(a, b, c, |a, b, sum| {
                let [x, y, z] = [a, b, sum].map(f64::from_bits);
                let bits = directed
                    .map_or_else(|| x.mul_add(y, z).to_bits(), |fma| fma.compute([a, b, sum]));
                if f64::from_bits(bits).is_nan() { u64::MAX >> 1 } else { bits }
            }),
            Arithmetic::Integer { .. } | Arithmetic::XorPopc => {
                // The products alone cannot overflow.
                let (a, b, mut sums) =
                    (to_integers(self.a, a), to_integers(self.b, b), vec![0; c.len()]);
                match self.arithmetic {
                    Arithmetic::XorPopc => {
                        self.accumulate(&a, &b, &mut sums, |a, b, sum| sum + (a ^ b))
                    }
                    _ => self.accumulate(&a, &b, &mut sums, |a, b, sum| sum + a * b),
                }
                let saturate = self.arithmetic == Arithmetic::Integer { saturate: true };
                for (c, sum) in c.iter_mut().zip(sums) {
                    let total = if saturate {
                        sum.saturating_add(*c as i32)
                    } else {
                        sum.wrapping_add(*c as i32)
                    };
                    *c = (total as u32).into();
                }
            }
        }
    }

    /// Works on 8 columns at a time, which stay in vector registers. Every n is a multiple of 8.
    fn accumulate<T: Copy>(self, a: &[T], b: &[T], sums: &mut [T], step: impl Fn(T, T, T) -> T) {
        let (_, n, k) = self.shape.sizes();
        let b = b.as_chunks::<8>().0;
        for (a, sums) in a.chunks(k).zip(sums.chunks_mut(n)) {
            for (column, place) in sums.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                let mut sums = *place;
                for (row, &a) in a.iter().enumerate() {
                    let b = &b[row * (n / 8) + column];
                    sums = std::array::from_fn(|index| step(a, b[index], sums[index]));
                }
                *place = sums;
            }
        }
    }
}

fn to_floats(element: Element, matrix: &[u64]) -> Vec<f32> {
    /// A table is several times faster than decoding, and each of these has at most 2^16 entries.
    fn table(format: Format, bits: u32) -> Vec<f32> {
        (0..1 << bits).map(|bits| format.decode(bits) as f32).collect()
    }
    static F16: LazyLock<Vec<f32>> = LazyLock::new(|| table(Format::F16, 16));
    static E4M3: LazyLock<Vec<f32>> = LazyLock::new(|| table(Format::E4m3, 8));
    static E5M2: LazyLock<Vec<f32>> = LazyLock::new(|| table(Format::E5m2, 8));

    let look_up = |table: &[f32]| matrix.iter().map(|&bits| table[bits as usize]).collect();
    let place = |shift: u32, mask: u32| {
        matrix.iter().map(move |&bits| f32::from_bits((bits as u32) << shift & mask)).collect()
    };
    match element {
        Element::F16 => look_up(&F16),
        Element::E4m3 => look_up(&E4M3),
        Element::E5m2 => look_up(&E5M2),
        Element::Bf16 => place(16, !0),
        Element::Tf32 => place(0, !0x1fff),
        _ => place(0, !0),
    }
}

fn to_integers(element: Element, matrix: &[u64]) -> Vec<i32> {
    let unused = if matches!(element, Element::S8 | Element::S4) { 32 - element.bits() } else { 0 };
    matrix.iter().map(|&bits| (bits as i32) << unused >> unused).collect()
}

#[cfg(test)]
mod tests {
    use super::Element::*;
    use super::*;

    /// One element of D, from a row of A and a column of B.
    fn dot(modifiers: &str, types: [Element; 4], a: &[u64], b: &[u64], c: u64) -> u64 {
        let name = format!("mma.{modifiers}");
        let shape = Shape { m: 1, n: 8, k: a.len() as u16 };
        let product =
            Product::parse(&mut Modifiers::split(&name).unwrap().1, shape, types).unwrap().unwrap();
        let mut sums = [c; 8];
        product.compute(a, &b.iter().flat_map(|&bits| [bits; 8]).collect::<Vec<_>>(), &mut sums);
        sums[7]
    }

    #[test]
    fn floats() {
        let single = |value: f32| u64::from(value.to_bits());
        // 2048 + 1 + 1 is rounded to f16 once, and not twice.
        assert_eq!(dot("", [F16; 4], &[0x3c00; 2], &[0x3c00; 2], 0x6800), 0x6801);
        // Infinity times zero.
        assert_eq!(dot("", [F16; 4], &[0x7c00], &[0], 0), 0x7fff);
        assert_eq!(dot("", [F32, Bf16, Bf16, F32], &[0xff80], &[0], 0), 0x7fff_ffff);
        assert_eq!(
            dot("", [F32, Tf32, Tf32, F32], &[single(1.0) | 0x1fff], &[single(3.0)], 0),
            single(3.0)
        );
        assert_eq!(
            dot("", [F32, E4m3, E5m2, F32], &[0x7e, 0x01], &[0xc0, 0x7b], 0),
            single(-896.0 + 112.0)
        );
        let (one, tiny) = (1f64.to_bits(), 1e-30f64.to_bits());
        assert_eq!(dot("rp", [F64; 4], &[tiny; 2], &[one; 2], one), one + 2);
        assert_eq!(dot("", [F64; 4], &[tiny; 2], &[one; 2], one), one);
    }

    #[test]
    fn integers() {
        assert_eq!(dot("", [S32, S8, U8, S32], &[0x80], &[0xff], 0), (-128 * 255i32) as u32 as u64);
        assert_eq!(dot("", [S32, U4, S4, S32], &[15], &[7], 0x7fff_ffff), 0x8000_0068);
        assert_eq!(dot("satfinite", [S32, U4, S4, S32], &[15], &[7], 0x7fff_ffff), 0x7fff_ffff);
        assert_eq!(dot("satfinite", [S32, U4, S4, S32], &[15], &[8], 0x8000_0001), 0x8000_0000);
        assert_eq!(dot("xor.popc", [S32, B1, B1, S32], &[0, 0, 1, 1], &[0, 1, 0, 1], 10), 12);
        assert_eq!(dot("and.popc", [S32, B1, B1, S32], &[0, 0, 1, 1], &[0, 1, 0, 1], 10), 11);
    }
}
