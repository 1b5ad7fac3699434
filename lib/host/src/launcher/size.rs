//! The arithmetic of a contract's `requires`.

use std::ops::{Add, Div, Mul, Rem, Sub};

use super::Checked;
use crate::LaunchContractError::{SizeRequirementOverflow, SizeRequirementViolated};

/// A `u64`, or nothing once a step has left that range.
pub struct Size(Option<u64>);

impl Size {
    #[inline]
    pub fn of<T: TryInto<u64>>(number: T) -> Self {
        Self(number.try_into().ok())
    }

    #[inline]
    pub fn require(
        kernel: &'static str,
        relation: &'static str,
        sides: [Self; 2],
        holds: fn(u64, u64) -> bool,
    ) -> Checked {
        match sides {
            [Self(Some(lhs)), Self(Some(rhs))] if holds(lhs, rhs) => Ok(()),
            [Self(Some(lhs)), Self(Some(rhs))] => {
                Err(SizeRequirementViolated { kernel, relation, lhs, rhs })
            }
            _ => Err(SizeRequirementOverflow { kernel, relation }),
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $checked:ident),*) => {$(
        impl $trait for Size {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(self.0.zip(other.0).and_then(|(left, right)| left.$checked(right)))
            }
        }
    )*};
}
operators!(Add add checked_add, Sub sub checked_sub, Mul mul checked_mul, Div div checked_div, Rem rem checked_rem);
