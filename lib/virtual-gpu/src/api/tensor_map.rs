//! The encoding of tensor maps, with CUDA's rules for their fields.

use oxide_simt::{TensorElement, TensorMap, TensorMode};

use super::error::{Code, Result, require};
use super::ffi::{In, Out};

/// By `CUtensorMapDataType`. Its later values, and those of `CUtensorMapSwizzle`, are Blackwell's.
const ELEMENTS: [TensorElement; 13] = {
    use TensorElement::*;
    [U8, U16, U32, S32, U64, S64, F16, F32, F64, Bf16, F32Ftz, Tf32, Tf32Ftz]
};
const FIRST_FLOAT: u32 = 6;
const INTERLEAVES: [u32; 3] = [0, 16, 32];
const SWIZZLES: [u32; 4] = [0, 32, 64, 128];

/// The arguments that every mode has.
pub(super) struct Tensor {
    pub(super) element: u32,
    pub(super) rank: u32,
    pub(super) address: u64,
    pub(super) dims: In<u64>,
    pub(super) strides: In<u64>,
    pub(super) steps: In<u32>,
    /// The interleave, the swizzle, the L2 promotion and the fill.
    pub(super) layout: [u32; 4],
}

impl Tensor {
    pub(super) fn tiled(&self, out: Out<[u8; 128]>, box_dims: In<u32>) -> Result {
        let rank = self.checked_rank(1)?;
        let box_dims = padded(box_dims, rank)?;
        require!(within(&box_dims[..rank], 256), INVALID_VALUE, "a box's sizes are from 1 to 256");
        self.encode(out, TensorMode::Tiled { box_dims }, box_dims[0])
    }

    pub(super) fn im2col(
        &self,
        out: Out<[u8; 128]>,
        [lower, upper]: [In<i32>; 2],
        channels_per_pixel: u32,
        pixels_per_column: u32,
    ) -> Result {
        let axes = self.checked_rank(3)? - 2;
        let (lower_corner, upper_corner) = (padded(lower, axes)?, padded(upper, axes)?);
        let reach = [1 << 15, 1 << 7, 1 << 4][axes - 1];
        for axis in 0..axes {
            let (lower, upper) = (lower_corner[axis], upper_corner[axis]);
            let is_near = [lower, upper].iter().all(|offset| (-reach..reach).contains(offset));
            require!(is_near, INVALID_VALUE, "a corner is from -{reach} to {}", reach - 1);
            let size = i128::from(self.dims.at(axis + 1)?) + i128::from(upper - lower);
            require!(size > 0, INVALID_VALUE, "the corners leave no pixels");
        }
        require!(
            within(&[channels_per_pixel], 256) && within(&[pixels_per_column], 1024),
            INVALID_VALUE,
            "a box has from 1 to 256 channels, and from 1 to 1024 pixels"
        );
        let mode = TensorMode::Im2col {
            lower_corner,
            upper_corner,
            channels_per_pixel,
            pixels_per_column,
        };
        self.encode(out, mode, channels_per_pixel)
    }

    fn checked_rank(&self, least: u32) -> Result<usize> {
        let least = if self.layout[0] == 0 { least } else { 3 };
        require!((least..=5).contains(&self.rank), INVALID_VALUE, "the rank is from {least} to 5");
        Ok(self.rank as usize)
    }

    fn encode(&self, out: Out<[u8; 128]>, mode: TensorMode, row_elements: u32) -> Result {
        let (rank, [interleave, swizzle, promotion, fill]) = (self.rank as usize, self.layout);
        let map = TensorMap {
            element: choose(&ELEMENTS, self.element, "data type")?,
            rank,
            address: self.address,
            dims: padded(self.dims, rank)?,
            strides: padded(self.strides, rank - 1)?,
            mode,
            element_strides: padded(self.steps, rank)?,
            interleave: choose(&INTERLEAVES, interleave, "interleave")?,
            swizzle: choose(&SWIZZLES, swizzle, "swizzle")?,
            nan_fill: choose(&[false, true], fill, "fill")?,
        };
        choose(&[(); 4], promotion, "L2 promotion")?;
        require!(
            !map.nan_fill || self.element >= FIRST_FLOAT,
            INVALID_VALUE,
            "an integer has no NaN"
        );
        require!(within(&map.dims[..rank], 1 << 32), INVALID_VALUE, "a size is from 1 to 2^32");
        let steps = &map.element_strides[usize::from(map.interleave == 0)..rank];
        require!(within(steps, 8), INVALID_VALUE, "an element stride is from 1 to 8");
        let unit = alignment(&map);
        require!(
            map.strides.iter().all(|&stride| stride < 1 << 40 && stride.is_multiple_of(unit)),
            INVALID_VALUE,
            "a stride is a multiple of {unit} below 2^40"
        );
        let row = row_elements * map.element.size() as u32;
        match (map.interleave, map.swizzle) {
            (0, span) => {
                let is_whole = row.is_multiple_of(16) || !matches!(mode, TensorMode::Tiled { .. });
                require!(
                    is_whole,
                    INVALID_VALUE,
                    "a box's row of {row} bytes is no multiple of 16"
                );
                let fits = span == 0 || row <= span;
                require!(
                    fits,
                    INVALID_VALUE,
                    "a box's row of {row} bytes exceeds the swizzle's {span}"
                );
            }
            (32, span) => {
                require!(span == 32, INVALID_VALUE, "this interleave needs a swizzle of 32")
            }
            _ => {}
        }
        write(out, &map)
    }
}

pub(super) fn replace_address(out: Out<[u8; 128]>, address: u64) -> Result {
    let map = TensorMap::from_bytes(&out.as_input().get()?).ok_or(Code::INVALID_VALUE)?;
    write(out, &TensorMap { address, ..map })
}

fn write(out: Out<[u8; 128]>, map: &TensorMap) -> Result {
    let unit = alignment(map);
    require!(out.address().is_multiple_of(64), INVALID_VALUE, "the map is not aligned to 64 bytes");
    require!(
        map.address.is_multiple_of(unit),
        INVALID_VALUE,
        "the tensor is not aligned to {unit}"
    );
    out.set(map.to_bytes())
}

fn alignment(map: &TensorMap) -> u64 {
    map.interleave.max(16).into()
}

fn within<T: Copy + Into<u64>>(values: &[T], most: u64) -> bool {
    values.iter().all(|&value| (1..=most).contains(&value.into()))
}

fn choose<T: Copy>(choices: &[T], number: u32, what: &str) -> Result<T> {
    let choice = choices.get(number as usize).copied();
    choice.ok_or_else(|| Code::INVALID_VALUE.because(format_args!("sm_90 has no {what} {number}")))
}

/// The caller's `count` values, and zeros after them.
fn padded<T: Copy + Default, const N: usize>(values: In<T>, count: usize) -> Result<[T; N]> {
    let values = values.to_vec(count)?;
    Ok(std::array::from_fn(|index| values.get(index).copied().unwrap_or_default()))
}
