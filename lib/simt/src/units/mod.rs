//! The matrix and asynchronous instructions.

mod tensor_map;

pub use tensor_map::{TensorElement, TensorMap, TensorMode};

use crate::failure::{Blame, Caller};
use crate::memory::Memory;

#[derive(Clone, Copy, PartialEq)]
pub enum UnitOp {}
impl std::str::FromStr for UnitOp {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        Err(name.into())
    }
}
pub(crate) enum Scope {
    Thread,
    Warp,
    Warpgroup,
}
impl UnitOp {
    pub(crate) fn scope(self) -> Scope {
        match self {}
    }
}
pub(crate) enum Outcome {
    Done,
    Polling,
}
#[derive(Default)]
pub(crate) struct Units {}
impl Units {
    pub(crate) fn execute(
        &mut self,
        op: UnitOp,
        _: Caller,
        _: &Memory,
        _: &mut [&mut [u64]],
    ) -> Result<Outcome, Blame> {
        match op {}
    }
    pub(crate) fn poll_again(
        &mut self,
        op: UnitOp,
        _: Caller,
        _: &Memory,
        _: &mut [u64],
    ) -> Result<bool, Blame> {
        match op {}
    }
    pub(crate) fn drain(&mut self, _: &Memory) -> Result<(), Blame> {
        Ok(())
    }
}
