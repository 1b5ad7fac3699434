//! `wgmma`: a product by four warps, each of which holds 16 rows of D, with B and perhaps A in
//! shared memory.
//!
//! Compilers `mov` an accumulator while its product is in flight, so the product is computed when
//! it is issued. To be as strict as if it were late, it keeps what it read from shared memory,
//! which must be unchanged at the wait that covers it.

use std::collections::BTreeMap;

use super::fragment::Fragment;
use super::product::Product;
use super::{Element, Modifiers, NO_SUCH_FORM, Shape};
use crate::abi::Access;
use crate::failure::{Blame, Caller, Violation};
use crate::memory::Memory;
use crate::sanitizer::Meeting;
use crate::units::groups::Groups;
use crate::units::{UnitOp, UnitOperand, illegal, swizzle, uniform};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::units) enum WgmmaOp {
    Fence,
    Commit,
    Wait,
    Mma(Wgmma),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::units) struct Wgmma {
    product: Product,
    a_in_registers: bool,
}

impl WgmmaOp {
    pub(in crate::units) fn parse(m: &mut Modifiers) -> Result<Self, String> {
        m.require(&["sync", "aligned"])?;
        Ok(match m.name(&["mma_async", "fence", "commit_group", "wait_group"])? {
            "fence" => Self::Fence,
            "commit_group" => Self::Commit,
            "wait_group" => Self::Wait,
            _ => Self::Mma(Wgmma::parse(m)?),
        })
    }

    pub(in crate::units) fn operands(self) -> Vec<UnitOperand> {
        match self {
            Self::Fence | Self::Commit => vec![],
            Self::Wait => vec![UnitOperand::UpTo(u32::MAX)],
            Self::Mma(op) => op.operands(),
        }
    }
}

impl Wgmma {
    fn parse(modifiers: &mut Modifiers) -> Result<Self, String> {
        let shape = Shape::parse(modifiers)?;
        let [d, a, b] =
            Element::take_all(modifiers).try_into().map_err(|_| "needs the types of D, A and B")?;
        let (m, n, k) = shape.sizes();
        let n_step = if d == Element::S32 && n > 32 { 16 } else { 8 };
        let product = Product::parse(modifiers, shape, [d, a, b, d])?.filter(|product| {
            let valid_shape = m == 64
                && (8..=256).contains(&n)
                && n.is_multiple_of(n_step)
                && k * a.bits() == 256;
            valid_shape
                && !matches!(a, Element::F64 | Element::S4 | Element::U4)
                && !product.is_xor()
        });
        Ok(Self {
            product: product.ok_or(NO_SUCH_FORM)?,
            a_in_registers: modifiers.flag(UnitOp::A_IN_REGISTERS),
        })
    }

    /// One warp's part of D and of A.
    fn fragments(self) -> (Fragment, Fragment) {
        let shape = Shape { m: 16, ..self.product.shape };
        (Fragment::accumulator(shape, self.product.d), Fragment::a(shape, self.product.a))
    }

    fn has_scales(self) -> bool {
        self.product.d != Element::S32
    }

    fn has_transposes(self) -> bool {
        self.product.a.bits() == 16
    }

    fn operands(self) -> Vec<UnitOperand> {
        use UnitOperand::*;
        let (d, a) = self.fragments();
        let a = if self.a_in_registers { a.input() } else { In(64) };
        let mut operands = vec![Accumulator(d.registers), a, In(64), In(1)];
        if self.has_scales() {
            operands.extend([OneOf(&[1, -1]); 2]);
        }
        if self.has_transposes() {
            operands.extend(&[UpTo(1); 2][usize::from(self.a_in_registers)..]);
        }
        operands
    }

    fn execute(
        self,
        caller: Caller,
        memory: &Memory,
        words: &mut [&mut [u64]],
    ) -> Result<InFlight, Violation> {
        let ((d, a), (m, n, k)) = (self.fragments(), self.product.shape.sizes());
        let b_word = d.registers + if self.a_in_registers { a.registers } else { 1 };
        let accumulate = uniform(words, b_word + 1, "`scale-d`")? != 0;
        let mut constants = words[0][b_word + 2..].iter().map(|&word| word as i32);
        let mut next_is = |present: bool, value| present && constants.next() == Some(value);
        let negate = [next_is(self.has_scales(), -1), next_is(self.has_scales(), -1)];
        let transpose = [
            next_is(self.has_transposes() && !self.a_in_registers, 1),
            next_is(self.has_transposes(), 1),
        ];

        let mut flight = InFlight { caller, chunks: vec![] };
        let mut read = |word, element, lines, mn_major, steps| {
            let descriptor =
                Descriptor::new(uniform(words, word, "a matrix descriptor")?, mn_major);
            flight.read(memory, descriptor, element, lines, steps)
        };
        let mut a = match self.a_in_registers {
            true => a.gather(words, d.registers),
            false => read(d.registers, self.product.a, m, transpose[0], (k, 1))?,
        };
        let mut b = read(b_word, self.product.b, n, transpose[1], (1, n))?;
        let sign = 1 << (self.product.a.bits() - 1);
        for (matrix, _) in [&mut a, &mut b].into_iter().zip(negate).filter(|&(_, negate)| negate) {
            matrix.iter_mut().for_each(|bits| *bits ^= sign);
        }
        let mut sums = if accumulate { d.gather(words, 0) } else { vec![0; m * n] };
        self.product.compute(&a, &b, &mut sums);
        d.scatter(&sums, words);
        Ok(flight)
    }
}

/// Where a matrix lies in shared memory. A line is a row of A or a column of B.
#[derive(Clone, Copy)]
struct Descriptor {
    start: u64,
    leading_offset: u64,
    stride_offset: u64,
    base_offset: u64,
    /// The bytes of the swizzle's span, or 16 if there is none.
    span: u64,
    /// Whether 16 neighbouring bytes hold 8 lines at one k, rather than part of one line.
    mn_major: bool,
}

impl Descriptor {
    fn new(bits: u64, mn_major: bool) -> Self {
        let [start, leading_offset, stride_offset] =
            [0, 16, 32].map(|first| (bits >> first & 0x3fff) << 4);
        let span = [16, 128, 64, 32][(bits >> 62) as usize];
        Self { start, leading_offset, stride_offset, base_offset: bits >> 49 & 7, span, mn_major }
    }

    /// The offset in shared memory of 16 bytes. If K-major, they are half `chunk` of line `across`.
    /// If MN-major, they are the lines from 8 `chunk` on, at k = `across`.
    fn offset(self, chunk: u64, across: u64) -> u32 {
        let (leading, stride, per_span) = (self.leading_offset, self.stride_offset, self.span / 16);
        let (along, every_eighth) = match (self.mn_major, self.span) {
            (true, 16) => (chunk * stride, leading),
            _ => (chunk % per_span * 16 + chunk / per_span * leading, stride),
        };
        let plain = self.start + along + across % 8 * self.span + across / 8 * every_eighth;
        swizzle(plain, self.span, self.base_offset) as u32
    }
}

/// A product that has not been waited for, and the shared memory that it read.
struct InFlight {
    caller: Caller,
    chunks: Vec<(u32, [u8; 16])>,
}

impl InFlight {
    fn chunk(&self, memory: &Memory, offset: u32) -> Result<[u8; 16], Violation> {
        let place = memory.shared(memory.at_offset(self.caller.rank, offset), 16, 16)?;
        // SAFETY: `shared` checked these 16 bytes, and only this host thread uses the cluster's
        // shared memory.
        Ok(unsafe { place.cast::<[u8; 16]>().read() })
    }

    /// Reads a matrix, each of whose lines is 32 bytes. In the result, an element's index is its
    /// line and its k times these steps.
    fn read(
        &mut self,
        memory: &Memory,
        descriptor: Descriptor,
        element: Element,
        lines: usize,
        (line_step, k_step): (usize, usize),
    ) -> Result<Vec<u64>, Violation> {
        let per_chunk = 128 / element.bits();
        let mut matrix = vec![0; lines * 2 * per_chunk];
        let (chunks, step, count, across_step) = match descriptor.mn_major {
            true => (lines / per_chunk, line_step, 2 * per_chunk, k_step),
            false => (2, k_step, lines, line_step),
        };
        self.chunks.reserve(chunks * count);
        for across in 0..count {
            for chunk in 0..chunks {
                let offset = descriptor.offset(chunk as u64, across as u64);
                let address = memory.at_offset(self.caller.rank, offset);
                memory.watchers.check(self.caller, address, 16, Access::READS | Access::BULK)?;
                let bytes = self.chunk(memory, offset)?;
                self.chunks.push((offset, bytes));
                let first = across * across_step + chunk * per_chunk * step;
                element
                    .unpack(&bytes)
                    .enumerate()
                    .for_each(|(i, bits)| matrix[first + i * step] = bits);
            }
        }
        Ok(matrix)
    }

    fn complete(&self, memory: &Memory) -> Result<(), Violation> {
        let (caller, meeting) = (self.caller, Meeting::Warpgroup);
        let parts = self.chunks.iter().map(|chunk| (memory.at_offset(caller.rank, chunk.0), 16));
        memory.watchers.complete(caller, parts, Access::READS | Access::BULK, Some(meeting));
        for &(offset, bytes) in &self.chunks {
            if self.chunk(memory, offset)? != bytes {
                return Err(illegal(format!(
                    "an operand at shared address {offset:#x} changed before its `wgmma.wait_group`"
                )));
            }
        }
        Ok(())
    }
}

/// The products in flight, by block and first thread. A warpgroup has an entry from its first fence
/// on.
#[derive(Default)]
pub(in crate::units) struct Warpgroups(BTreeMap<(u32, u32), Groups<InFlight>>);

impl Warpgroups {
    pub(in crate::units) fn execute(
        &mut self,
        op: WgmmaOp,
        caller: Caller,
        memory: &Memory,
        words: &mut [&mut [u64]],
    ) -> Result<(), Blame> {
        let key = (caller.rank, caller.thread);
        match (op, self.0.get_mut(&key)) {
            (WgmmaOp::Fence, None) => _ = self.0.insert(key, Groups::default()),
            (WgmmaOp::Mma(_), None) => {
                return Err(illegal("no `wgmma.fence` came before this `wgmma`").by(caller));
            }
            (WgmmaOp::Fence, Some(_)) | (WgmmaOp::Commit | WgmmaOp::Wait, None) => {}
            (WgmmaOp::Mma(op), Some(groups)) => {
                groups.push(
                    op.execute(caller, memory, words).map_err(|violation| violation.by(caller))?,
                );
            }
            (WgmmaOp::Commit, Some(groups)) => groups.commit(),
            (WgmmaOp::Wait, Some(groups)) => {
                for flight in groups.take(groups.covered(words[0][0])) {
                    flight.complete(memory).map_err(|violation| violation.by(flight.caller))?;
                }
                if let Some(mut sanitizer) = memory.watchers.sanitizer() {
                    let (meeting, threads) =
                        (Meeting::Warpgroup, caller.thread..caller.thread + 128);
                    sanitizer.signal(meeting, caller);
                    sanitizer.complete_phase(meeting);
                    threads.for_each(|thread| sanitizer.leave(meeting, caller.rank, thread, false));
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn descriptor(mode: u64, base_offset: u64, start: u64, mn_major: bool) -> Descriptor {
        Descriptor::new(
            mode << 62 | base_offset << 49 | (0x4000 >> 4) << 32 | (0x1000 >> 4) << 16 | start >> 4,
            mn_major,
        )
    }

    #[test]
    fn follows_the_canonical_layouts() {
        // Line 13's second half.
        let k_major = [0, 3, 2, 1].map(|mode| descriptor(mode, 0, 0, false).offset(1, 13));
        assert_eq!(k_major, [0x5050, 0x40a0, 0x4170, 0x42c0]);
        // Lines 40 to 47, at k = 13.
        let mn_major = [0, 3, 2, 1].map(|mode| descriptor(mode, 0, 0, true).offset(5, 13));
        assert_eq!(mn_major, [0x15050, 0x60a0, 0x5170, 0x4280]);
    }

    #[test]
    fn a_base_offset_moves_the_pattern() {
        assert_eq!(descriptor(1, 0, 0x180, false).offset(0, 0), 0x1b0);
        assert_eq!(descriptor(1, 3, 0x180, false).offset(0, 0), 0x180);
    }
}
