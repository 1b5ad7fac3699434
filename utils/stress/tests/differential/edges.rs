//! Values at which arithmetic tends to go wrong, as bits.

use fastrand::Rng;

/// The low `bits` bits set.
pub(crate) fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

/// The integers of this width that every test should try.
pub(crate) fn integers(bits: u32) -> [u128; 16] {
    let (width, min, half) = (u128::from(bits), 1 << (bits - 1), 1 << (bits / 2));
    let low = [0, 1, 2, 3, width - 1, width, half - 1, half];
    let high = [half + 3, min - 1, min, min + 1, !2, !1, !0, !0 / 3];
    std::array::from_fn(|at| [low, high][at / 8][at % 8] & mask(bits))
}

/// An integer of this width: small, or near a place where it or a narrower one wraps.
pub(crate) fn integer(rng: &mut Rng, bits: u32) -> u128 {
    let power = match rng.u8(..4) {
        0 => rng.u32(..bits),
        1 => bits - 1,
        _ => (8 << rng.u8(..4)) + rng.u32(..3) - 1,
    };
    let power = 1i128 << (power % bits);
    let value = match rng.u8(..16) {
        0..=2 => rng.i128(0..5),
        3..=5 => rng.i128(0..130),
        6 | 7 => rng.i128(-4..0),
        8 => rng.i128(-130..0),
        9..=11 => power.wrapping_add(rng.i128(-4..=4)),
        12 => power.wrapping_add(rng.i128(-70..70)),
        13 => rng.i128(-4..=4).wrapping_sub(power),
        _ => rng.i128(..),
    };
    value as u128 & mask(bits)
}

/// An integer at or next to the midpoint of two floats, which shows a conversion that rounds twice.
pub(crate) fn near_tie(rng: &mut Rng, bits: u32) -> u128 {
    let digits = Format::ALL[rng.usize(..4)].fraction + 1;
    let midpoint = 1 << digits | rng.u128(..) & mask(digits) | 1;
    let scaled = midpoint << rng.u32(..=bits.saturating_sub(digits + 1));
    let value = scaled.wrapping_add_signed(rng.i128(-1..=1));
    (if rng.u8(..4) == 0 { value.wrapping_neg() } else { value }) & mask(bits)
}

/// A binary floating-point format.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Format {
    pub(crate) exponent: u32,
    pub(crate) fraction: u32,
}

impl Format {
    pub(crate) const F16: Self = Self { exponent: 5, fraction: 10 };
    pub(crate) const BF16: Self = Self { exponent: 8, fraction: 7 };
    pub(crate) const F32: Self = Self { exponent: 8, fraction: 23 };
    pub(crate) const F64: Self = Self { exponent: 11, fraction: 52 };
    pub(crate) const ALL: [Self; 4] = [Self::F16, Self::BF16, Self::F32, Self::F64];

    pub(crate) fn bits(self) -> u32 {
        1 + self.exponent + self.fraction
    }

    /// Two to this power. Past the normal numbers, that is zero or infinity.
    pub(crate) fn power_of_two(self, power: i32) -> u128 {
        let top = mask(self.exponent) as i32;
        ((power + top / 2).clamp(0, top) as u128) << self.fraction
    }

    pub(crate) fn quiet_nan(self) -> u128 {
        mask(self.exponent + 1) << (self.fraction - 1)
    }

    /// The floats of this format that every test should try.
    pub(crate) fn floats(self) -> [u128; 16] {
        let (sign, one, ulps) = (1 << (self.bits() - 1), self.power_of_two(0), 1 << self.fraction);
        let (infinity, half) = (self.power_of_two(9999), one - ulps);
        let positive = [0, 1, ulps - 1, ulps, half - 1, one, one + ulps + ulps / 4, infinity - 1];
        let negative = [0, half, one, infinity, self.quiet_nan() + 5].map(|bits| bits | sign);
        let all = [&positive[..], &negative, &[infinity, infinity + 1, self.quiet_nan()]];
        all.concat().try_into().expect("there are sixteen")
    }

    /// A float that is near 1, `2^power` or some format's limit, and often a tie when rounded.
    pub(crate) fn float(self, rng: &mut Rng, power: u32) -> u128 {
        const LIMITS: [i32; 14] =
            [-1023, -149, -133, -126, -24, -14, 8, 16, 23, 32, 52, 64, 128, 1024];
        let exponent = match rng.u8(..8) {
            0 => return self.floats()[rng.usize(..16)],
            1..=3 => rng.i32(-2..8),
            4 | 5 => power as i32 - rng.i32(0..3),
            _ => LIMITS[rng.usize(..LIMITS.len())] + rng.i32(-2..2),
        };
        let [bit, other] = [(); 2].map(|()| 1u128 << rng.u32(..self.fraction));
        let top = rng.u128(..) & !(bit - 1) | bit;
        let fractions = [0, !0, bit, bit | other, top, top + 1, top - 1, rng.u128(..)];
        let fraction = fractions[rng.usize(..fractions.len())] & mask(self.fraction);
        u128::from(rng.u8(..3) == 0) << (self.bits() - 1) | self.power_of_two(exponent) | fraction
    }
}
