//! The types that are swept, and how LLVM spells them and their constants.

use std::fmt;

use fastrand::Rng;

use crate::edges::{self, Format, mask};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Type {
    /// Of one lane.
    pub(super) bits: u32,
    pub(super) format: Option<Format>,
    /// 1 for a scalar.
    pub(super) lanes: usize,
}

pub(super) const fn int(bits: u32) -> Type {
    Type { bits, format: None, lanes: 1 }
}

pub(super) fn float(format: Format) -> Type {
    Type { bits: format.bits(), format: Some(format), lanes: 1 }
}

/// The widths that every integer is cast to: each size of register, and some between them.
pub(super) const WIDTHS: [u32; 10] = [1, 24, 65, 64, 32, 16, 8, 7, 48, 128];

/// Every integer up to 128 bits, the floats and some vectors. A short run takes the first few.
pub(super) fn all() -> Vec<Type> {
    let [f16, bf16, f32, f64] = Format::ALL.map(float);
    let first = [int(1), f16, int(24), int(64), f32, int(16).times(2)];
    let vectors = [
        [f16, bf16, f32, f64, int(8), int(24), int(32), int(64)].map(|ty| ty.times(2)).to_vec(),
        [f16, f32, int(1), int(8), int(16)].map(|ty| ty.times(3)).to_vec(),
        [bf16, f32, int(4), int(8), int(32)].map(|ty| ty.times(4)).to_vec(),
        [f16, int(1), int(8)].map(|ty| ty.times(8)).to_vec(),
    ];
    let mut types = Vec::new();
    let main = first.into_iter().chain([bf16, f64]).chain(WIDTHS.map(int));
    for ty in main.chain(vectors.concat()).chain((1..=128).map(int)) {
        if !types.contains(&ty) {
            types.push(ty);
        }
    }
    types
}

impl Type {
    pub(super) fn times(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub(super) fn lane(self) -> Self {
        self.times(1)
    }

    /// As many lanes of another type.
    pub(super) fn of(self, lane: Self) -> Self {
        lane.times(self.lanes)
    }

    /// Integers of the same size.
    pub(super) fn as_int(self) -> Self {
        Self { format: None, ..self }
    }

    /// The constant with these bits in each lane, without its type.
    pub(super) fn splat(self, bits: u128) -> String {
        let bits = bits & mask(self.bits);
        match (self.lanes, self.format) {
            (1, None) => bits.to_string(),
            // LLVM's versions spell floats differently.
            (1, Some(_)) => format!("bitcast ({} {bits} to {self})", self.as_int()),
            _ => format!("splat ({} {})", self.lane(), self.lane().splat(bits)),
        }
    }

    /// A constant with an edge value in each lane, without its type.
    pub(super) fn constant(self, rng: &mut Rng) -> String {
        if self.lanes == 1 {
            return self.splat(self.edge(rng, self.bits));
        }
        let lanes =
            (0..self.lanes).map(|_| format!("{} {}", self.lane(), self.lane().constant(rng)));
        format!("<{}>", Vec::from_iter(lanes).join(", "))
    }

    /// The bits of a lane. A float is often near `2^power`.
    pub(super) fn edge(self, rng: &mut Rng, power: u32) -> u128 {
        match self.format {
            Some(format) => format.float(rng, power),
            None if rng.u8(..8) == 0 => edges::near_tie(rng, self.bits),
            None => edges::integer(rng, self.bits),
        }
    }

    pub(super) fn fixed_edges(self) -> [u128; 16] {
        self.format.map_or(edges::integers(self.bits), Format::floats)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.format) {
            (1, None) => write!(f, "i{}", self.bits),
            (1, Some(Format::F16)) => f.write_str("half"),
            (1, Some(Format::BF16)) => f.write_str("bfloat"),
            (1, Some(Format::F32)) => f.write_str("float"),
            (1, Some(_)) => f.write_str("double"),
            (lanes, _) => write!(f, "<{lanes} x {}>", self.lane()),
        }
    }
}
