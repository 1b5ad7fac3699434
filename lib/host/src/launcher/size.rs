//! The launcher's check of a contract's `requires`.

pub use oxide_device::__private::Size;

use super::Checked;
use crate::LaunchContractError::{SizeRequirementOverflow, SizeRequirementViolated};

#[inline]
pub fn require(
    kernel: &'static str,
    relation: &'static str,
    sides: [Size; 2],
    holds: fn(u64, u64) -> bool,
) -> Checked {
    match sides.map(Size::get) {
        [Some(lhs), Some(rhs)] if holds(lhs, rhs) => Ok(()),
        [Some(lhs), Some(rhs)] => Err(SizeRequirementViolated { kernel, relation, lhs, rhs }),
        _ => Err(SizeRequirementOverflow { kernel, relation }),
    }
}
