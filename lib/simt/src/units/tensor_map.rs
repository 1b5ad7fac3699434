//! The tensor map: 128 bytes that describe a tensor in global memory and the box that one copy
//! moves.
//!
//! The ISA leaves the layout opaque. Here each field has bytes of its own, since a kernel may start
//! from 128 zeros and set the fields one by one with `tensormap.replace`.

use std::array::from_fn;

/// A tensor map, decoded. Arrays start at the innermost dimension, and their entries beyond `rank`
/// are not used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TensorMap {
    pub element: TensorElement,
    /// The number of dimensions, from 1 to 5.
    pub rank: usize,
    pub address: u64,
    /// The tensor's size, in elements.
    pub dims: [u64; 5],
    /// The strides of dimensions 1 and up, in bytes.
    pub strides: [u64; 4],
    pub mode: TensorMode,
    /// The steps by which a copy traverses the box, in elements.
    pub element_strides: [u32; 5],
    /// The bytes of a slice of channels: 16 or 32, or 0 for no interleave.
    pub interleave: u32,
    /// The bytes of the swizzle's span: 32, 64 or 128, or 0 for no swizzle.
    pub swizzle: u32,
    /// Whether elements outside the tensor are loaded as NaNs, rather than zeros.
    pub nan_fill: bool,
}

/// Which elements a copy moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TensorMode {
    Tiled {
        box_dims: [u32; 5],
    },
    /// The corners are given in the order W, H, D.
    Im2col {
        lower_corner: [i32; 3],
        upper_corner: [i32; 3],
        channels_per_pixel: u32,
        pixels_per_column: u32,
    },
}

/// A tensor's element type, numbered as in `tensormap.replace`. The driver API numbers them
/// differently.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TensorElement {
    U8,
    U16,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    F32Ftz,
    F64,
    Bf16,
    Tf32,
    Tf32Ftz,
}

impl TensorElement {
    const ALL: [Self; 13] = {
        use TensorElement::*;
        [U8, U16, U32, S32, U64, S64, F16, F32, F32Ftz, F64, Bf16, Tf32, Tf32Ftz]
    };

    /// The size in bytes.
    pub fn size(self) -> usize {
        use TensorElement::*;
        match self {
            U8 => 1,
            U16 | F16 | Bf16 => 2,
            U32 | S32 | F32 | F32Ftz | Tf32 | Tf32Ftz => 4,
            U64 | S64 | F64 => 8,
        }
    }
}

/// Where a field's entries lie among the 128 bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Field {
    offset: usize,
    /// The bytes of an entry.
    width: usize,
    /// The number of entries.
    pub(super) len: usize,
}

impl Field {
    pub(super) const ADDRESS: Self = Self::new(0, 8, 1);
    pub(super) const STRIDES: Self = Self::new(8, 8, 4);
    pub(super) const DIMS: Self = Self::new(40, 8, 5);
    /// For im2col, the channels per pixel and then the pixels per column.
    pub(super) const BOX_DIMS: Self = Self::new(80, 2, 5);
    pub(super) const ELEMENT_STRIDES: Self = Self::new(90, 1, 5);
    /// One less than the rank.
    pub(super) const RANK: Self = Self::new(95, 1, 1);
    pub(super) const ELEMENT: Self = Self::new(96, 1, 1);
    pub(super) const INTERLEAVE: Self = Self::new(97, 1, 1);
    pub(super) const SWIZZLE: Self = Self::new(98, 1, 1);
    pub(super) const FILL: Self = Self::new(99, 1, 1);
    const IM2COL: Self = Self::new(100, 1, 1);
    const LOWER_CORNER: Self = Self::new(102, 2, 3);
    const UPPER_CORNER: Self = Self::new(108, 2, 3);

    const fn new(offset: usize, width: usize, len: usize) -> Self {
        Self { offset, width, len }
    }

    /// The width of the value that `tensormap.replace` takes.
    pub(super) fn operand_bits(self) -> u32 {
        if self == Self::ADDRESS || self == Self::STRIDES { 64 } else { 32 }
    }

    /// A value that is too large is stored as the largest that fits, so that it stays invalid.
    pub(super) fn set(self, bytes: &mut [u8; 128], index: usize, value: u64) {
        let value = value.min(u64::MAX >> (64 - 8 * self.width));
        bytes[self.offset + index * self.width..][..self.width]
            .copy_from_slice(&value.to_le_bytes()[..self.width]);
    }

    fn get(self, bytes: &[u8; 128], index: usize) -> u64 {
        let mut value = [0; 8];
        value[..self.width]
            .copy_from_slice(&bytes[self.offset + index * self.width..][..self.width]);
        u64::from_le_bytes(value)
    }
}

const INTERLEAVES: [u32; 3] = [0, 16, 32];
const SWIZZLES: [u32; 4] = [0, 32, 64, 128];

impl TensorMap {
    pub fn to_bytes(&self) -> [u8; 128] {
        let mut bytes = [0; 128];
        let mut set = |field: Field, values: &[u64]| {
            values
                .iter()
                .enumerate()
                .for_each(|(index, &value)| field.set(&mut bytes, index, value));
        };
        let code = |table: &[u32], size| {
            table.iter().position(|&entry| entry == size).unwrap_or(table.len()) as u64
        };
        set(Field::ADDRESS, &[self.address]);
        set(Field::STRIDES, &self.strides);
        set(Field::DIMS, &self.dims);
        set(Field::ELEMENT_STRIDES, &self.element_strides.map(u64::from));
        set(Field::RANK, &[(self.rank as u64).wrapping_sub(1)]);
        set(Field::ELEMENT, &[self.element as u64]);
        set(Field::INTERLEAVE, &[code(&INTERLEAVES, self.interleave)]);
        set(Field::SWIZZLE, &[code(&SWIZZLES, self.swizzle)]);
        set(Field::FILL, &[self.nan_fill.into()]);
        match self.mode {
            TensorMode::Tiled { box_dims } => set(Field::BOX_DIMS, &box_dims.map(u64::from)),
            TensorMode::Im2col {
                lower_corner,
                upper_corner,
                channels_per_pixel,
                pixels_per_column,
            } => {
                set(Field::IM2COL, &[1]);
                set(Field::BOX_DIMS, &[channels_per_pixel.into(), pixels_per_column.into()]);
                set(Field::LOWER_CORNER, &lower_corner.map(|offset| (offset as u16).into()));
                set(Field::UPPER_CORNER, &upper_corner.map(|offset| (offset as u16).into()));
            }
        }
        bytes
    }

    /// `None` unless every field has a value in its range.
    pub fn from_bytes(bytes: &[u8; 128]) -> Option<Self> {
        let code = |field: Field| field.get(bytes, 0) as usize;
        let corner = |field: Field| from_fn(|index| (field.get(bytes, index) as i16).into());
        let box_dims: [u32; 5] = from_fn(|index| Field::BOX_DIMS.get(bytes, index) as u32);
        let map = Self {
            element: *TensorElement::ALL.get(code(Field::ELEMENT))?,
            rank: code(Field::RANK) + 1,
            address: Field::ADDRESS.get(bytes, 0),
            dims: from_fn(|index| Field::DIMS.get(bytes, index)),
            strides: from_fn(|index| Field::STRIDES.get(bytes, index)),
            mode: match code(Field::IM2COL) {
                0 => TensorMode::Tiled { box_dims },
                1 => TensorMode::Im2col {
                    lower_corner: corner(Field::LOWER_CORNER),
                    upper_corner: corner(Field::UPPER_CORNER),
                    channels_per_pixel: box_dims[0],
                    pixels_per_column: box_dims[1],
                },
                _ => return None,
            },
            element_strides: from_fn(|index| Field::ELEMENT_STRIDES.get(bytes, index) as u32),
            interleave: *INTERLEAVES.get(code(Field::INTERLEAVE))?,
            swizzle: *SWIZZLES.get(code(Field::SWIZZLE))?,
            nan_fill: *[false, true].get(code(Field::FILL))?,
        };
        map.is_in_range().then_some(map)
    }

    fn is_in_range(&self) -> bool {
        let within = |values: &[u32], most| values.iter().all(|value| (1..=most).contains(value));
        let rank = self.rank;
        rank <= 5
            && within(&self.element_strides[usize::from(self.interleave == 0)..rank], 8)
            && self.dims[..rank].iter().all(|&size| size <= 1 << 32)
            && self.strides[..rank - 1].iter().all(|&stride| stride < 1 << 40)
            && match self.mode {
                TensorMode::Tiled { box_dims } => within(&box_dims[..rank], 256),
                TensorMode::Im2col { channels_per_pixel, pixels_per_column, .. } => {
                    rank >= 3
                        && within(&[channels_per_pixel], 256)
                        && within(&[pixels_per_column], 1024)
                }
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TILED: TensorMap = TensorMap {
        element: TensorElement::Bf16,
        rank: 4,
        address: 0x7f12_3456_7890,
        dims: [1 << 32, 9, 14, 3, 0],
        strides: [128, 1 << 39, 48, 0],
        mode: TensorMode::Tiled { box_dims: [256, 2, 3, 1, 0] },
        element_strides: [1, 8, 2, 1, 0],
        interleave: 0,
        swizzle: 128,
        nan_fill: true,
    };

    #[test]
    fn round_trips() {
        let mode = TensorMode::Im2col {
            lower_corner: [-32768, 1, 0],
            upper_corner: [32767, -1, 0],
            channels_per_pixel: 256,
            pixels_per_column: 1024,
        };
        for map in [TILED, TensorMap { mode, interleave: 32, swizzle: 32, ..TILED }] {
            assert_eq!(TensorMap::from_bytes(&map.to_bytes()), Some(map));
        }
    }

    #[test]
    fn rejects_what_is_no_map() {
        assert_eq!(TensorMap::from_bytes(&[0; 128]), None);
        assert_eq!(TensorMap::from_bytes(&[0xff; 128]), None);
        let mut bytes = TILED.to_bytes();
        Field::BOX_DIMS.set(&mut bytes, 1, 0x1_0002);
        assert_eq!(TensorMap::from_bytes(&bytes), None);
    }
}
