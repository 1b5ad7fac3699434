//! Which thread holds which element of a matrix.
//!
//! One rule covers every layout but `mma.m8n8k4`'s for f16. The matrix is cut into tiles of 8 rows,
//! which a thread's elements visit down each column of tiles in turn. In a tile, four neighbouring
//! lanes share a row, and each holds a run of its elements: a register's worth in a multiplicand,
//! and two in an accumulator. B is laid out as its transpose.
//!
//! The ISA leaves `wmma`'s layouts open, so they follow the same rule.

use super::{Element, Shape};
use crate::units::UnitOperand;

/// A matrix spread over a warp's registers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fragment {
    pub(super) element: Element,
    /// The matrix's rows, or B's columns.
    lines: usize,
    /// The elements in each of those.
    line_len: usize,
    run: usize,
    transposed: bool,
    /// The registers of a thread. Any beyond those that the matrix needs repeat the first ones.
    pub(super) registers: usize,
}

impl Fragment {
    fn new(element: Element, lines: u16, line_len: u16, run: usize) -> Self {
        let this = Self {
            element,
            lines: lines.into(),
            line_len: line_len.into(),
            run,
            transposed: false,
            registers: 0,
        };
        Self { registers: this.distinct_registers(), ..this }
    }

    pub(super) fn a(shape: Shape, element: Element) -> Self {
        Self::new(element, shape.m, shape.k, element.register_bits() / element.bits())
    }

    pub(super) fn b(shape: Shape, element: Element) -> Self {
        Self { transposed: true, ..Self::a(Shape { m: shape.n, ..shape }, element) }
    }

    pub(super) fn accumulator(shape: Shape, element: Element) -> Self {
        Self::new(element, shape.m, shape.n, 2)
    }

    /// A multiplicand as `wmma` holds it, which for f16 is in 8 registers whatever the shape.
    pub(super) fn for_wmma(self) -> Self {
        if self.element == Element::F16 { Self { registers: 8, ..self } } else { self }
    }

    fn distinct_registers(self) -> usize {
        self.len() * self.element.bits() / self.element.register_bits() / 32
    }

    /// The number of elements in the matrix.
    pub(super) fn len(self) -> usize {
        self.lines * self.line_len
    }

    /// The matrix's rows and columns.
    pub(super) fn size(self) -> (usize, usize) {
        if self.transposed { (self.line_len, self.lines) } else { (self.lines, self.line_len) }
    }

    pub(super) fn input(self) -> UnitOperand {
        UnitOperand::VectorIn { bits: self.element.register_bits() as u32, len: self.registers }
    }

    pub(super) fn output(self) -> UnitOperand {
        UnitOperand::VectorOut { bits: self.element.register_bits() as u32, len: self.registers }
    }

    /// Visits each element with its lane, its register, its first bit in that register, and its
    /// index in the row-major matrix.
    fn for_each(self, visit: impl FnMut(usize, usize, usize, usize)) {
        // With these constant, the inner loop unrolls to a few shifts.
        match (self.element.bits(), self.run) {
            (1, _) => self.for_each_in::<1, 32>(visit),
            (4, _) => self.for_each_in::<4, 8>(visit),
            (8, _) => self.for_each_in::<8, 4>(visit),
            (16, _) => self.for_each_in::<16, 2>(visit),
            (_, 1) => self.for_each_in::<32, 1>(visit),
            _ => self.for_each_in::<32, 2>(visit),
        }
    }

    /// An element of 32 `BITS` has a register to itself, whatever its width.
    fn for_each_in<const BITS: usize, const RUN: usize>(
        self,
        mut visit: impl FnMut(usize, usize, usize, usize),
    ) {
        let (line_step, step) = if self.transposed { (1, self.lines) } else { (self.line_len, 1) };
        let mut register = 0;
        for along in (0..self.line_len).step_by(4 * RUN) {
            for line in (0..self.lines).step_by(8) {
                for lane in 0..32 {
                    let first = (line + lane / 4) * line_step + (along + lane % 4 * RUN) * step;
                    for i in 0..RUN {
                        visit(lane, register + i * BITS / 32, i * BITS % 32, first + i * step);
                    }
                }
                register += RUN * BITS / 32;
            }
        }
    }

    /// The elements' bits, in row-major order, from registers that start at word `first`. Each warp
    /// holds one such matrix.
    pub(super) fn gather(self, words: &[&mut [u64]], first: usize) -> Vec<u64> {
        let (mut matrices, mask) = (vec![0; self.len() * words.len() / 32], self.element.mask());
        for (warp, matrix) in words.chunks(32).zip(matrices.chunks_mut(self.len())) {
            self.for_each(|lane, register, bit, index| {
                matrix[index] = warp[lane][first + register] >> bit & mask;
            });
        }
        matrices
    }

    /// The reverse of `gather`, to registers that start at word 0.
    pub(super) fn scatter(self, matrices: &[u64], words: &mut [&mut [u64]]) {
        let distinct = self.distinct_registers();
        for (warp, matrix) in words.chunks_mut(32).zip(matrices.chunks(self.len())) {
            self.for_each(|lane, register, bit, index| {
                let word = &mut warp[lane][register];
                *word = matrix[index] << bit | if bit == 0 { 0 } else { *word };
            });
        }
        for copy in distinct..self.registers {
            words.iter_mut().for_each(|registers| registers[copy] = registers[copy - distinct]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Element::*;
    use super::*;

    /// The row and column of each of the elements of lane 13, which is thread 1 of group 3.
    fn positions(fragment: Fragment) -> Vec<(usize, usize)> {
        let (mut positions, columns) = (vec![], fragment.size().1);
        fragment.for_each(|lane, _, _, index| {
            positions.extend((lane == 13).then_some((index / columns, index % columns)));
        });
        positions
    }

    #[test]
    fn follows_the_isa() {
        let shape = |k| Shape { m: 16, n: 8, k };
        let want = [(3, 2), (3, 3), (11, 2), (11, 3), (3, 10), (3, 11), (11, 10), (11, 11)];
        assert_eq!(positions(Fragment::a(shape(16), F16)), want);
        assert_eq!(positions(Fragment::b(shape(16), F16)), [(2, 3), (3, 3), (10, 3), (11, 3)]);
        assert_eq!(positions(Fragment::a(shape(8), Tf32)), [(3, 1), (11, 1), (3, 5), (11, 5)]);
        assert_eq!(positions(Fragment::b(shape(16), F64)), [(1, 3), (5, 3), (9, 3), (13, 3)]);
        assert_eq!(
            positions(Fragment::b(shape(32), S8)),
            [4, 5, 6, 7, 20, 21, 22, 23].map(|row| (row, 3))
        );
        assert_eq!(positions(Fragment::a(shape(256), B1))[95..97], [(3, 191), (11, 160)]);
        for element in [F16, F32, F64] {
            assert_eq!(
                positions(Fragment::accumulator(shape(8), element)),
                [(3, 2), (3, 3), (11, 2), (11, 3)]
            );
        }
    }
}
