//! `mma.sync` and `wmma.mma`: a product of matrices in a warp's registers.

use super::fragment::Fragment;
use super::product::Product;
use super::{Element, Modifiers, NO_SUCH_FORM, Shape, parse_row_major, wmma};
use crate::units::UnitOperand;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::units) struct Mma {
    product: Product,
    layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Mma,
    Wmma,
    /// `mma.m8n8k4` of f16: four products, each by two quads of lanes that are 16 apart.
    QuadPairs {
        a_by_row: bool,
        b_by_row: bool,
    },
}

impl Mma {
    pub(in crate::units) fn parse(m: &mut Modifiers) -> Result<Self, String> {
        use Element::*;
        m.require(&["sync", "aligned"])?;
        let (shape, a_by_row, b_by_row) =
            (Shape::parse(m)?, parse_row_major(m)?, parse_row_major(m)?);
        let types =
            Element::take_all(m).try_into().map_err(|_| "needs the types of D, A, B and C")?;
        let product = Product::parse(m, shape, types)?.ok_or(NO_SUCH_FORM)?;
        if (shape.sizes(), product.a) == ((8, 8, 4), F16) && (product.d, product.c) != (F16, F32) {
            return Ok(Self { product, layout: Layout::QuadPairs { a_by_row, b_by_row } });
        }
        // A thread has one or two registers of B, or up to four with f64.
        let registers_of_b = usize::from(shape.k) * product.a.bits() / product.a.register_bits();
        let valid = match (shape.m, shape.n, registers_of_b) {
            (8, 8, 4) => matches!(product.d, S32 | F64),
            (16, 8, 4 | 8) => true,
            (16, 8, 16) => product.d == F64,
            _ => false,
        };
        let whole = (usize::from(shape.k) * product.a.bits()).is_multiple_of(32);
        if !(valid && whole && a_by_row && !b_by_row && product.c == product.d) {
            return Err(NO_SUCH_FORM.into());
        }
        Ok(Self { product, layout: Layout::Mma })
    }

    pub(in crate::units) fn parse_wmma(m: &mut Modifiers) -> Result<Self, String> {
        m.require(&["sync"])?;
        m.flag("aligned");
        let (shape, a_by_row, b_by_row) =
            (Shape::parse(m)?, parse_row_major(m)?, parse_row_major(m)?);
        let types = match Element::take_all(m)[..] {
            [d, c] => [d, Element::F16, Element::F16, c],
            [d, a, b, c] => [d, a, b, c],
            _ => return Err("needs the types of D and C, or of D, A, B and C".into()),
        };
        let product = Product::parse(m, shape, types)?.filter(|product| {
            let packed_along_k = product.a.bits() >= 8 || (a_by_row && !b_by_row);
            product.a == product.b
                && wmma::multiplicands(shape).contains(&product.a)
                && packed_along_k
        });
        Ok(Self { product: product.ok_or(NO_SUCH_FORM)?, layout: Layout::Wmma })
    }

    /// The fragments of D, A, B and C.
    fn fragments(self) -> [Fragment; 4] {
        let Product { mut shape, a, b, c, d, .. } = self.product;
        if let Layout::QuadPairs { .. } = self.layout {
            // Only the sizes matter, which are those of four products.
            shape = Shape { m: 16, n: 16, k: 8 };
        }
        let (mut a, mut b) = (Fragment::a(shape, a), Fragment::b(shape, b));
        if self.layout == Layout::Wmma {
            (a, b) = (a.for_wmma(), b.for_wmma());
        }
        [Fragment::accumulator(shape, d), a, b, Fragment::accumulator(shape, c)]
    }

    pub(in crate::units) fn operands(self) -> Vec<UnitOperand> {
        let [d, a, b, c] = self.fragments();
        vec![d.output(), a.input(), b.input(), c.input()]
    }

    pub(in crate::units) fn execute(self, words: &mut [&mut [u64]]) {
        if let Layout::QuadPairs { a_by_row, b_by_row } = self.layout {
            return (0..4).for_each(|pair| self.execute_quad_pair(pair, a_by_row, b_by_row, words));
        }
        let [d, a, b, c] = self.fragments();
        let mut sums = c.gather(words, a.registers + b.registers);
        self.product.compute(&a.gather(words, 0), &b.gather(words, a.registers), &mut sums);
        d.scatter(&sums, words);
    }

    fn execute_quad_pair(
        self,
        pair: usize,
        a_by_row: bool,
        b_by_row: bool,
        words: &mut [&mut [u64]],
    ) {
        // Threads 0 to 3 are the low quad, and 4 to 7 the high one.
        let lane = |thread: usize| pair * 4 + thread % 4 + thread / 4 * 16;
        let accumulator_index = |element, thread: usize, i: usize| match element {
            Element::F16 => thread * 8 + i,
            _ => ((thread & 5) + (i & 2)) * 8 + (i & 5) + (thread & 2),
        };
        let (c, d) = (self.product.c, self.product.d);
        let (mut a, mut b, mut sums) = ([0; 32], [0; 32], [0; 64]);
        for thread in 0..8 {
            let get = |element: Element, first: usize, i: usize| {
                words[lane(thread)][first + i * element.bits() / 32] >> (i * element.bits() % 32)
                    & element.mask()
            };
            for i in 0..4 {
                // A thread holds all of k for one line, or else one k for four lines.
                let place =
                    |along_k| if along_k { (thread, i) } else { (i + (thread & 4), thread % 4) };
                let ((row, a_k), (column, b_k)) = (place(a_by_row), place(!b_by_row));
                a[row * 4 + a_k] = get(Element::F16, 0, i);
                b[b_k * 8 + column] = get(Element::F16, 2, i);
            }
            (0..8).for_each(|i| sums[accumulator_index(c, thread, i)] = get(c, 4, i));
        }
        self.product.compute(&a, &b, &mut sums);
        for thread in 0..8 {
            let registers = &mut words[lane(thread)][..d.bits() / 4];
            registers.fill(0);
            for i in 0..8 {
                registers[i * d.bits() / 32] |=
                    sums[accumulator_index(d, thread, i)] << (i * d.bits() % 32);
            }
        }
    }
}
