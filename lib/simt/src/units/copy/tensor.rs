//! Where the elements of a tensor copy lie, in global and in shared memory.
//!
//! A box is a list of rows along dimension 0. The mode decides which rows; shared memory holds them
//! one after another.

use super::read_map;
use super::reduction::{Operator, Reduction};
use super::transfer::{Run, Transfer};
use crate::failure::{Caller, Violation};
use crate::memory::Memory;
use crate::units::{
    Modifiers, TensorElement, TensorMap, TensorMode, check_alignment, illegal, own_shared, swizzle,
};

/// Every 16 bits of a NaN that fills in for an element outside the tensor.
const NAN_FILL: u16 = 0x7ff7;

/// What the instruction's name says of the box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TensorForm {
    pub(super) rank: usize,
    im2col: bool,
    /// The number of im2col offsets among the operands.
    pub(super) offsets: usize,
}

impl TensorForm {
    pub(super) fn parse(m: &mut Modifiers, store: bool) -> Result<Self, String> {
        let rank = m.one_of(&[("1d", 1), ("2d", 2), ("3d", 3), ("4d", 4), ("5d", 5)])?;
        let im2col = m
            .any(&["tile", if store { "im2col_no_offs" } else { "im2col" }])
            .is_some_and(|mode| mode != "tile");
        if im2col && rank < 3 {
            return Err("im2col needs at least 3 dimensions".into());
        }
        Ok(Self { rank, im2col, offsets: if im2col && !store { rank - 2 } else { 0 } })
    }
}

type Coordinates = [i64; 5];

pub(super) struct TensorBox {
    map: TensorMap,
    start: Coordinates,
    /// The im2col offsets, by dimension.
    offsets: Coordinates,
}

impl TensorBox {
    /// `words` starts with the map's address and the coordinates, and `offsets` with any im2col
    /// offsets.
    pub(super) fn new(
        form: TensorForm,
        memory: &Memory,
        words: &[u64],
        offsets: &[u64],
    ) -> Result<Self, Violation> {
        let map = TensorMap::from_bytes(&read_map(memory, words[0])?)
            .filter(|_| memory.rank_of(words[0]).is_none());
        let map = map.ok_or_else(|| {
            illegal("the operand is not a valid tensor map in global or constant memory")
        })?;
        if map.rank != form.rank {
            return Err(illegal(format!(
                "a copy of {} dimensions has a tensor map of {}",
                form.rank, map.rank
            )));
        }
        if form.im2col != matches!(map.mode, TensorMode::Im2col { .. }) {
            return Err(illegal(
                "only one of the instruction and its tensor map is in im2col mode",
            ));
        }
        let mut this = Self { map, start: [0; 5], offsets: [0; 5] };
        (0..form.rank).for_each(|dim| this.start[dim] = (words[1 + dim] as i32).into());
        (0..form.offsets).for_each(|dim| this.offsets[1 + dim] = offsets[dim] as i64);
        this.check().map(|()| this)
    }

    fn check(&self) -> Result<(), Violation> {
        let map = &self.map;
        let align = map.interleave.max(16).into();
        check_alignment("the tensor", map.address, align)?;
        if !map.strides[..map.rank - 1].iter().all(|stride| stride.is_multiple_of(align)) {
            return Err(illegal(format!("a tensor's strides must be multiples of {align} bytes")));
        }
        if self.start[0] * self.cell() as i64 % 16 != 0 || !self.row_len().is_multiple_of(16) {
            return Err(illegal("a box's rows must start and end at multiples of 16 bytes"));
        }
        if map.interleave == 0 && map.swizzle != 0 && self.row_len() > map.swizzle as usize {
            return Err(illegal(format!(
                "a box's rows are longer than its swizzle of {} bytes",
                map.swizzle
            )));
        }
        if let TensorMode::Im2col { lower_corner, upper_corner, .. } = map.mode {
            if map.interleave != 0 {
                return Err(illegal("im2col of an interleaved tensor is not supported"));
            }
            let offset_bits = 16 / (map.rank - 2);
            for dim in 1..map.rank - 1 {
                let end = map.dims[dim] as i64 + i64::from(upper_corner[dim - 1]);
                if !(lower_corner[dim - 1].into()..end).contains(&self.start[dim]) {
                    return Err(illegal(format!(
                        "coordinate {dim} is outside the im2col bounding box"
                    )));
                }
                if self.offsets[dim] >> offset_bits != 0 {
                    return Err(illegal(format!(
                        "an im2col offset does not fit in {offset_bits} bits"
                    )));
                }
            }
        }
        Ok(())
    }

    /// The bytes that dimension 0 counts in: an element, or a slice of interleaved channels.
    fn cell(&self) -> usize {
        if self.map.interleave == 0 {
            self.map.element.size()
        } else {
            self.map.interleave as usize
        }
    }

    fn step(&self, dim: usize) -> u32 {
        if dim == 0 && self.map.interleave == 0 { 1 } else { self.map.element_strides[dim] }
    }

    /// The bytes of a row.
    fn row_len(&self) -> usize {
        let cells = match self.map.mode {
            TensorMode::Tiled { box_dims } => box_dims[0].div_ceil(self.step(0)),
            TensorMode::Im2col { channels_per_pixel, .. } => channels_per_pixel,
        };
        cells as usize * self.cell()
    }

    fn row_count(&self) -> usize {
        match self.map.mode {
            TensorMode::Tiled { box_dims } => (1..self.map.rank)
                .map(|dim| box_dims[dim].div_ceil(self.step(dim)) as usize)
                .product(),
            TensorMode::Im2col { pixels_per_column, .. } => pixels_per_column as usize,
        }
    }

    /// The row after `at`, as an odometer counts. A tile wraps around to its start, and im2col to
    /// its bounding box's.
    fn next_row(&self, mut at: Coordinates) -> Coordinates {
        for dim in 1..self.map.rank {
            let (step, range) = match self.map.mode {
                TensorMode::Tiled { box_dims } => {
                    (self.step(dim), self.start[dim]..self.start[dim] + i64::from(box_dims[dim]))
                }
                TensorMode::Im2col { .. } if dim == self.map.rank - 1 => (1, 0..i64::MAX),
                TensorMode::Im2col { lower_corner, upper_corner, .. } => {
                    let end = self.map.dims[dim] as i64 + i64::from(upper_corner[dim - 1]);
                    (self.step(dim), lower_corner[dim - 1].into()..end)
                }
            };
            at[dim] += i64::from(step);
            if at[dim] < range.end {
                break;
            }
            at[dim] = range.start;
        }
        at
    }

    /// The parts of the box that are inside the tensor.
    fn global_runs(&self) -> Vec<Run> {
        let (map, cell, row_len, step) =
            (&self.map, self.cell(), self.row_len(), i64::from(self.step(0)));
        // One row's runs, relative to the tensor's row. Neighbouring cells are merged.
        let mut row: Vec<Run> = vec![];
        for index in 0..row_len / cell {
            let x = self.start[0] + index as i64 * step;
            match row.last_mut() {
                _ if !(0..map.dims[0] as i64).contains(&x) => {}
                Some(run) if step == 1 => run.len += cell,
                _ => row.push(Run {
                    offset: index * cell,
                    address: x as u64 * cell as u64,
                    len: cell,
                }),
            }
        }
        let row_address = |at: Coordinates| {
            (1..map.rank).try_fold(map.address, |address, dim| {
                let x = u64::try_from(at[dim] + self.offsets[dim])
                    .ok()
                    .filter(|&x| x < map.dims[dim])?;
                Some(address.wrapping_add(x.wrapping_mul(map.strides[dim - 1])))
            })
        };
        let rows = std::iter::successors(Some(self.start), |&at| Some(self.next_row(at)))
            .take(self.row_count());
        let inside =
            rows.enumerate().filter_map(|(index, at)| Some((index * row_len, row_address(at)?)));
        let place = |(offset, address): (usize, u64)| {
            row.iter().map(move |run| Run {
                offset: offset + run.offset,
                address: address.wrapping_add(run.address),
                len: run.len,
            })
        };
        inside.flat_map(place).collect()
    }

    /// The bytes from one row to the next in shared memory, where a swizzle pads each row to its
    /// span.
    fn pitch(&self) -> usize {
        if self.map.interleave == 0 {
            self.row_len().max(self.map.swizzle as usize)
        } else {
            self.row_len()
        }
    }

    fn shared_runs(&self, memory: &Memory, address: u64) -> Result<Vec<Run>, Violation> {
        let (row_len, pitch, rows) = (self.row_len(), self.pitch(), self.row_count());
        memory.shared(address, pitch * rows, 128)?;
        if self.map.swizzle == 0 {
            return Ok(Run::whole(address, row_len * rows));
        }
        let chunk = |offset| {
            let plain = address + (offset / row_len * pitch + offset % row_len) as u64;
            Run { offset, address: swizzle(plain, self.map.swizzle.into(), 0), len: 16 }
        };
        Ok((0..row_len * rows).step_by(16).map(chunk).collect())
    }

    pub(super) fn load(
        &self,
        caller: Caller,
        memory: &Memory,
        address: u64,
    ) -> Result<Transfer, Violation> {
        let destination = self.shared_runs(memory, address)?;
        let fill = if self.map.nan_fill { NAN_FILL } else { 0 };
        let buffer = fill.to_le_bytes().repeat(self.row_len() * self.row_count() / 2);
        let round_to_tf32 =
            matches!(self.map.element, TensorElement::Tf32 | TensorElement::Tf32Ftz);
        Ok(Transfer {
            round_to_tf32,
            ..Transfer::new(caller, self.global_runs(), buffer, destination)
        })
    }

    pub(super) fn store(
        &self,
        caller: Caller,
        memory: &Memory,
        address: u64,
        operator: Option<Operator>,
    ) -> Result<Transfer, Violation> {
        if self.start.iter().any(|&x| x < 0) {
            return Err(illegal("a tensor store has a negative coordinate"));
        }
        if let TensorMode::Im2col { lower_corner, upper_corner, .. } = self.map.mode
            && (0..self.map.rank - 2).any(|dim| lower_corner[dim] < 0 || upper_corner[dim] > 0)
        {
            return Err(illegal("the bounding box of an im2col store reaches outside the tensor"));
        }
        own_shared(memory, caller, address, 0, 1)?;
        let source = self.shared_runs(memory, address)?;
        let reduction =
            operator.map(|operator| reduction(operator, self.map.element)).transpose()?;
        let buffer = vec![0; self.row_len() * self.row_count()];
        Ok(Transfer { reduction, ..Transfer::new(caller, source, buffer, self.global_runs()) })
    }
}

fn reduction(operator: Operator, element: TensorElement) -> Result<Reduction, Violation> {
    use TensorElement::*;
    let names: &[_] = match element {
        U32 => &["u32", "b32"],
        S32 => &["s32", "b32"],
        U64 => &["u64", "b64"],
        S64 => &["s64", "b64"],
        F16 => &["f16"],
        Bf16 => &["bf16"],
        F32 | F32Ftz | Tf32 | Tf32Ftz => &["f32"],
        U8 | U16 | F64 => &[],
    };
    let ty = names.iter().find(|name| operator.types(true).contains(name));
    let ty = ty.ok_or_else(|| {
        illegal(format!("`.{}` cannot reduce a tensor of {element:?}", operator.name()))
    })?;
    Ok(Reduction::new(operator, ty, matches!(element, F32Ftz | Tf32Ftz)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tensor of 3 images of 3 rows of 4 pixels, with 16 bytes to a pixel.
    fn images(mode: TensorMode, element_strides: [u32; 5]) -> TensorMap {
        TensorMap {
            element: TensorElement::U32,
            rank: 4,
            address: 0,
            dims: [4, 4, 3, 3, 0],
            strides: [16, 64, 192, 0],
            mode,
            element_strides,
            interleave: 0,
            swizzle: 0,
            nan_fill: false,
        }
    }

    /// For each 16 bytes of the box, which 16 bytes of the tensor they are, or -1.
    fn chunks(map: TensorMap, start: Coordinates, offsets: Coordinates) -> Vec<i64> {
        let tensor = TensorBox { map, start, offsets };
        assert!(tensor.check().is_ok());
        let mut chunks = vec![-1; tensor.row_count() * tensor.row_len() / 16];
        for run in tensor.global_runs() {
            (0..run.len / 16)
                .for_each(|i| chunks[run.offset / 16 + i] = (run.address as usize / 16 + i) as i64);
        }
        chunks
    }

    #[test]
    fn a_tile_steps_by_its_element_strides() {
        let map = images(TensorMode::Tiled { box_dims: [4, 5, 2, 3, 0] }, [1, 2, 1, 2, 0]);
        let want = [-1, 5, 7, -1, 9, 11, -1, 29, 31, -1, 33, 35];
        assert_eq!(chunks(map, [0, -1, 1, 0, 0], [0; 5]), want);
    }

    #[test]
    fn im2col_wraps_around_its_bounding_box() {
        // A 3 by 3 filter with a padding of 1, at its tap (0, 2).
        let corner = [-1, -1, 0];
        let mode = TensorMode::Im2col {
            lower_corner: corner,
            upper_corner: corner,
            channels_per_pixel: 4,
            pixels_per_column: 10,
        };
        let want = [9, 10, -1, -1, -1, -1, -1, 16, 17, 18];
        assert_eq!(chunks(images(mode, [1; 5]), [0, 1, 0, 0, 0], [0, 0, 2, 0, 0]), want);
        // With strides of 2, at the tap (1, 1), and past the last image.
        let want = [14, 20, 22, 24, 26, 32, 34, -1, -1, -1];
        assert_eq!(chunks(images(mode, [1, 2, 2, 1, 0]), [0, 1, -1, 1, 0], [0, 1, 1, 0, 0]), want);
    }

    #[test]
    fn a_swizzle_pads_short_rows() {
        let tile = images(TensorMode::Tiled { box_dims: [4, 4, 1, 1, 0] }, [1; 5]);
        let map = TensorMap { swizzle: 64, ..tile };
        let memory = Memory::new(1, 1024, true).unwrap();
        let start = memory.block_start(0) as u64;
        let runs = TensorBox { map, start: [0; 5], offsets: [0; 5] }.shared_runs(&memory, start);
        let offsets: Vec<_> = runs.unwrap().iter().map(|run| run.address - start).collect();
        assert_eq!(offsets, [0, 64, 128 + 16, 192 + 16]);
    }

    #[test]
    fn an_interleaved_row_counts_slices() {
        let map = TensorMap {
            interleave: 16,
            ..images(TensorMode::Tiled { box_dims: [5, 1, 1, 1, 0] }, [2, 1, 1, 1, 0])
        };
        assert_eq!(
            chunks(TensorMap { strides: [64, 256, 768, 0], ..map }, [1, 2, 0, 0, 0], [0; 5]),
            [9, 11, -1]
        );
    }
}
