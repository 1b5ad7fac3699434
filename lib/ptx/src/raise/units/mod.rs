//! The instructions of the matrix and asynchronous units.

use super::instruction::Inst;
use super::{Raiser, Result};

pub(super) fn raise<'a>(_: &mut Raiser<'a>, _: &mut Inst<'a>) -> Result {
    Err("is not supported".into())
}
