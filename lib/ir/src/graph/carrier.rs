//! How Oxide's ops and types ride in pliron's graph.
//!
//! Every op is the one pliron op `oxide.op`, whose one attribute holds the declaration, the
//! attributes and the location. So declarations are plain data, names need no mapping to pliron's
//! identifiers, and an op's attributes cost one allocation however many they are.

use super::Ir;
use crate::{Dict, Loc, OpDef, Type};
use pliron::attribute::{AttrId, Attribute};
use pliron::common_traits::Verify;
use pliron::context::{Context, Ptr};
use pliron::identifier::Identifier;
use pliron::op::{OpBox, OpId};
use pliron::operation::Operation;
use pliron::printable::{Printable, State};
use pliron::result::Result;
use pliron::storage_uniquer::TypeValueHash;
use pliron::r#type::{TypeHandle, TypeId};
use std::fmt;

const DIALECT: Identifier = Identifier::new("oxide");
const KEY: Identifier = Identifier::new("data");

#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(super) struct CarrierOp(Ptr<Operation>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct OpData {
    pub def: &'static OpDef,
    pub attrs: Dict,
    pub loc: Loc,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct CarrierType(Type);

impl OpData {
    #[inline]
    pub(crate) fn of(operation: &Operation) -> &Self {
        let data = operation.attributes.0.values().next().expect("every op carries its data");
        debug_assert!(data.is::<Self>());
        // SAFETY: `attach` gives each op this as its first attribute, and nothing outside this
        // module can reach pliron's dictionary to change that. A checked cast costs two virtual calls.
        unsafe { &*std::ptr::from_ref::<dyn Attribute>(&**data).cast::<Self>() }
    }

    pub(crate) fn of_mut(operation: &mut Operation) -> &mut Self {
        let data = operation.attributes.0.values_mut().next();
        data.and_then(|data| data.downcast_mut()).expect("every op carries its data")
    }

    pub(crate) fn attach(self, operation: &mut Operation) {
        operation.attributes.set(KEY, self);
    }
}

impl Ir {
    pub(super) fn handle_of(&mut self, ty: Type) -> TypeHandle {
        use pliron::r#type::Type as _;
        *self.type_handles.entry(ty).or_insert_with(|| {
            let handle = CarrierType::instantiate(CarrierType(ty), &self.context).into();
            self.handle_types.insert(handle, ty);
            handle
        })
    }

    #[inline]
    pub(super) fn type_of(&self, handle: TypeHandle) -> Type {
        self.handle_types[&handle]
    }
}

macro_rules! print_and_verify {
    ($($carrier:ty),*) => {$(
        impl Printable for $carrier {
            fn fmt(&self, _: &Context, _: &State, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self, f)
            }
        }

        /// Oxide's own verifier checks what a carrier holds.
        impl Verify for $carrier {
            fn verify(&self, _: &Context) -> Result<()> {
                Ok(())
            }
        }
    )*};
}

print_and_verify!(CarrierOp, OpData, CarrierType);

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
        OpId { dialect: DIALECT.into(), name: Identifier::new("op").into() }
    }

    fn verify_interfaces(&self, _: &Context) -> Result<()> {
        Ok(())
    }
}

impl Attribute for OpData {
    fn hash_attr(&self) -> TypeValueHash {
        TypeValueHash::new(self)
    }

    fn eq_attr(&self, other: &dyn Attribute) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn get_attr_id(&self) -> AttrId {
        Self::get_attr_id_static()
    }

    fn get_attr_id_static() -> AttrId {
        AttrId { dialect: DIALECT.into(), name: KEY.into() }
    }

    fn verify_interfaces(&self, _: &Context) -> Result<()> {
        Ok(())
    }
}

impl pliron::r#type::Type for CarrierType {
    fn hash_type(&self) -> TypeValueHash {
        TypeValueHash::new(self)
    }

    fn eq_type(&self, other: &dyn pliron::r#type::Type) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn get_type_id(&self) -> TypeId {
        Self::get_type_id_static()
    }

    fn get_type_id_static() -> TypeId {
        TypeId { dialect: DIALECT.into(), name: Identifier::new("type").into() }
    }

    fn verify_interfaces(&self, _: &Context) -> Result<()> {
        Ok(())
    }
}
