//! `ldmatrix`, `stmatrix` and `movmatrix`: 8 by 8 matrices of 16-bit elements, of which each lane
//! holds two in a register.

use std::array::from_fn;

use crate::abi::Access;
use crate::failure::{Blame, Caller, Violation};
use crate::memory::Memory;
use crate::units::{Modifiers, UnitOperand, UnitSpace, own_shared};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::units) struct MatrixMove {
    kind: Kind,
    count: usize,
    transpose: bool,
    space: UnitSpace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Load,
    Store,
    Move,
}

/// A matrix as each lane's register. Four lanes hold a row, so this is also its rows in order.
type Matrix = [[u32; 4]; 8];

fn transpose(matrix: Matrix) -> Matrix {
    let get = |row: usize, column: usize| matrix[row][column / 2] >> (column % 2 * 16) & 0xffff;
    from_fn(|row| from_fn(|pair| get(2 * pair, row) | get(2 * pair + 1, row) << 16))
}

impl MatrixMove {
    pub(in crate::units) fn parse(opcode: &str, m: &mut Modifiers) -> Result<Self, String> {
        m.require(&["sync", "aligned", "m8n8", "b16"])?;
        if opcode == "movmatrix" {
            m.require(&["trans"])?;
            return Ok(Self {
                kind: Kind::Move,
                count: 1,
                transpose: true,
                space: UnitSpace::Generic,
            });
        }
        Ok(Self {
            kind: if opcode == "ldmatrix" { Kind::Load } else { Kind::Store },
            count: m.one_of(&[("x1", 1), ("x2", 2), ("x4", 4)])?,
            transpose: m.flag("trans"),
            space: m.space(&[UnitSpace::Shared]),
        })
    }

    pub(in crate::units) fn operands(self) -> Vec<UnitOperand> {
        use UnitOperand::*;
        match self.kind {
            Kind::Load => vec![VectorOut { bits: 32, len: self.count }, Address(self.space)],
            Kind::Store => vec![Address(self.space), VectorIn { bits: 32, len: self.count }],
            Kind::Move => vec![Out(32), In(32)],
        }
    }

    pub(in crate::units) fn execute(
        self,
        caller: Caller,
        memory: &Memory,
        words: &mut [&mut [u64]],
    ) -> Result<(), Blame> {
        // Lanes 8i to 8i + 7 give the addresses of the rows of matrix i.
        let mut rows = [std::ptr::null_mut::<[u32; 4]>(); 32];
        let lanes = if self.kind == Kind::Move { 0 } else { 8 * self.count };
        let access = if self.kind == Kind::Store { Access::WRITES } else { Access::READS };
        if let Some(mut profiler) = memory.watchers.profiler() {
            for rows in words[..lanes].chunks(8) {
                profiler.whole_access(caller.site, rows.iter().map(|row| (row[0], 16)), access);
            }
        }
        for lane in 0..lanes {
            let caller = Caller { thread: caller.thread + lane as u32, ..caller };
            let blame = |violation: Violation| violation.by(caller);
            memory.watchers.check(caller, words[lane][0], 16, access).map_err(blame)?;
            rows[lane] = own_shared(memory, caller, words[lane][0], 16, 16).map_err(blame)?.cast();
        }
        for (index, rows) in rows.chunks(8).take(self.count).enumerate() {
            let from_registers =
                |word: usize| from_fn(|row| from_fn(|pair| words[4 * row + pair][word] as u32));
            let matrix = match self.kind {
                // SAFETY: each row was checked, and only this host thread uses the cluster's shared
                // memory.
                Kind::Load => from_fn(|row| unsafe { rows[row].read() }),
                Kind::Store => from_registers(1 + index),
                Kind::Move => from_registers(0),
            };
            let matrix = if self.transpose { transpose(matrix) } else { matrix };
            if self.kind == Kind::Store {
                // SAFETY: as above.
                rows.iter().zip(matrix).for_each(|(row, values)| unsafe { row.write(values) });
            } else {
                words
                    .iter_mut()
                    .zip(matrix.as_flattened())
                    .for_each(|(words, &value)| words[index] = value.into());
            }
        }
        Ok(())
    }
}
