//! `wmma.load` and `wmma.store`.

use super::fragment::Fragment;
use super::{Element, Modifiers, NO_SUCH_FORM, Shape, parse_row_major};
use crate::abi::Access;
use crate::failure::{Caller, Violation};
use crate::memory::Memory;
use crate::units::{UnitOperand, UnitSpace, check_alignment, illegal, uniform};

/// The types of A and B that `wmma` has in a shape.
pub(super) fn multiplicands(shape: Shape) -> &'static [Element] {
    use Element::*;
    match shape.sizes() {
        (16, 16, 16) | (8, 32, 16) | (32, 8, 16) => &[F16, Bf16, S8, U8],
        (16, 16, 8) => &[Tf32],
        (8, 8, 4) => &[F64],
        (8, 8, 32) => &[S4, U4],
        (8, 8, 128) => &[B1],
        _ => &[],
    }
}

fn accumulators(multiplicand: Element) -> &'static [Element] {
    use Element::*;
    match multiplicand {
        F16 => &[F16, F32],
        Bf16 | Tf32 => &[F32],
        F64 => &[F64],
        _ => &[S32],
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::units) struct WmmaAccess {
    store: bool,
    fragment: Fragment,
    by_row: bool,
    space: UnitSpace,
}

impl WmmaAccess {
    pub(in crate::units) fn parse(m: &mut Modifiers) -> Result<Self, String> {
        let store = m.name(&["load", "store", "mma"])? == "store";
        let matrix = m.name(if store { &["d"] } else { &["a", "b", "c"] })?;
        m.require(&["sync"])?;
        m.flag("aligned");
        let (shape, by_row) = (Shape::parse(m)?, parse_row_major(m)?);
        let element = Element::take(m).ok_or("needs a type")?;
        let is_multiplicand = multiplicands(shape).contains(&element);
        let fragment = match matrix {
            "a" if is_multiplicand && (by_row || element.bits() >= 8) => {
                Fragment::a(shape, element).for_wmma()
            }
            "b" if is_multiplicand && (!by_row || element.bits() >= 8) => {
                Fragment::b(shape, element).for_wmma()
            }
            "c" | "d"
                if multiplicands(shape).iter().any(|&a| accumulators(a).contains(&element)) =>
            {
                Fragment::accumulator(shape, element)
            }
            _ => return Err(NO_SUCH_FORM.into()),
        };
        Ok(Self {
            store,
            fragment,
            by_row,
            space: m.space(&[UnitSpace::Global, UnitSpace::Shared]),
        })
    }

    /// The number of rows or columns in memory, and the elements in each.
    fn lines(self) -> (usize, usize) {
        let (rows, columns) = self.fragment.size();
        if self.by_row { (rows, columns) } else { (columns, rows) }
    }

    pub(in crate::units) fn operands(self) -> Vec<UnitOperand> {
        let address = UnitOperand::Address(self.space);
        let stride = UnitOperand::Optional { bits: 32, default: self.lines().1 as u32 };
        if self.store {
            vec![address, self.fragment.input(), stride]
        } else {
            vec![self.fragment.output(), address, stride]
        }
    }

    pub(in crate::units) fn execute(
        self,
        caller: Caller,
        memory: &Memory,
        words: &mut [&mut [u64]],
    ) -> Result<(), Violation> {
        let (fragment, element, (lines, line_len)) =
            (self.fragment, self.fragment.element, self.lines());
        let start = uniform(words, 0, "a `wmma` address")?;
        let stride =
            uniform(words, if self.store { 1 + fragment.registers } else { 1 }, "a `wmma` stride")?;
        let (bits, stride_bits) = (element.bits(), stride * element.bits() as u64);
        let mut buffer = [0; 128];
        let line = &mut buffer[..line_len * bits / 8];
        // The ISA asks for the fragment's size, but CUDA's manual allows a stride of any multiple
        // of 16 bytes.
        let align =
            (fragment.registers * element.register_bits() / 8).min(line.len()).min(16) as u64;
        if !stride_bits.is_multiple_of(8) {
            return Err(illegal(format!(
                "a `wmma` stride of {stride} elements is not a whole number of bytes"
            )));
        }
        let address_of = |index: usize| start.wrapping_add(index as u64 * stride_bits / 8);
        let (access, len) = (if self.store { Access::WRITES } else { Access::READS }, line.len());
        memory.watchers.check_all(caller, (0..lines).map(|at| (address_of(at), len)), access)?;
        let mut matrix =
            if self.store { fragment.gather(words, 1) } else { vec![0; fragment.len()] };
        for index in 0..lines {
            let address = address_of(index);
            check_alignment(
                if self.by_row { "a matrix's row" } else { "a matrix's column" },
                address,
                align,
            )?;
            let (first, step) = if self.by_row { (index * line_len, 1) } else { (index, lines) };
            let elements = matrix[first..].iter_mut().step_by(step).take(line_len);
            if self.store {
                for (bytes, value) in line.chunks_mut(bits / 8).zip(elements) {
                    bytes.copy_from_slice(&value.to_le_bytes()[..bits / 8]);
                }
                memory.write(address, 1, line)?;
            } else {
                memory.read(address, 1, line)?;
                elements.zip(element.unpack(line)).for_each(|(place, value)| *place = value);
            }
        }
        if !self.store {
            fragment.scatter(&matrix, words);
        }
        Ok(())
    }
}
