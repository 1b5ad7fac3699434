//! The one kind of op that pliron sees. What tells ops apart is in [`tables`](super::tables), so
//! declarations are plain data, and names need no mapping to pliron's identifiers.

use pliron::common_traits::Verify;
use pliron::context::{Context, Ptr};
use pliron::identifier::Identifier;
use pliron::op::{OpBox, OpId};
use pliron::operation::Operation;
use pliron::printable::{Printable, State};
use pliron::result::Result;
use std::fmt;

#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(super) struct CarrierOp(Ptr<Operation>);

impl Printable for CarrierOp {
    fn fmt(&self, _: &Context, _: &State, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Oxide's own verifier checks an op.
impl Verify for CarrierOp {
    fn verify(&self, _: &Context) -> Result<()> {
        Ok(())
    }
}

impl pliron::op::Op for CarrierOp {
    fn get_operation(&self) -> Ptr<Operation> {
        self.0
    }

    fn wrap_operation(operation: Ptr<Operation>) -> OpBox {
        OpBox::new(Self(operation))
    }

    fn from_operation(operation: Ptr<Operation>) -> Self {
        Self(operation)
    }

    fn get_opid(&self) -> OpId {
        Self::get_opid_static()
    }

    fn get_opid_static() -> OpId {
        OpId { dialect: Identifier::new("oxide").into(), name: Identifier::new("op").into() }
    }

    fn verify_interfaces(&self, _: &Context) -> Result<()> {
        Ok(())
    }
}
