//! Following a stack slot's address to everything that is done with it.

use oxide_dialects::interfaces::{Access, Accesses, Allocates};
use oxide_ir::{Ir, Op, Type, Value};

/// A slot whose address does not escape.
pub(crate) struct Slot {
    pub op: Op,
    pub content: Type,
    pub dialect: &'static Allocates,
    /// The ops that compute addresses in it, each after the one that it starts from.
    pub addresses: Vec<Op>,
    pub uses: Vec<SlotUse>,
}

#[derive(Clone, Copy)]
pub(crate) struct SlotUse {
    pub op: Op,
    /// From the slot's start.
    pub offset: i64,
    pub access: Access,
    /// The operand that points into the slot.
    pub pointer: Value,
}

pub(crate) fn access(ir: &Ir, op: Op) -> Option<Access> {
    op.def(ir).interface::<Accesses>()?.0(ir, op)
}

pub(crate) fn allocates(ir: &Ir, op: Op) -> bool {
    op.def(ir).interface::<Allocates>().is_some()
}

/// The op that allocates the slot that `pointer` points into. No value may use itself.
pub(crate) fn origin(ir: &Ir, mut pointer: Value) -> Option<Op> {
    // A longer chain is not worth following from each of its links.
    const MAX_LINKS: usize = 32;
    for _ in 0..MAX_LINKS {
        let op = pointer.op()?;
        let Some(Access::Address(place)) = access(ir, op) else {
            return allocates(ir, op).then_some(op);
        };
        pointer = place.pointer;
    }
    None
}

impl Slot {
    pub(crate) fn trace(ir: &Ir, op: Op) -> Option<Self> {
        let dialect = op.def(ir).interface::<Allocates>()?;
        let content = (dialect.content)(ir, op)?;
        let mut slot = Self { op, content, dialect, addresses: Vec::new(), uses: Vec::new() };
        let mut pending = vec![(op.result(ir, 0), 0i64)];
        while let Some((pointer, base)) = pending.pop() {
            for user in pointer.users(ir) {
                let access = access(ir, user)?;
                let place = match access {
                    Access::Store(_, value) if value == pointer => return None,
                    Access::Copy { to, from, .. } => {
                        if to.pointer == pointer {
                            to
                        } else {
                            from
                        }
                    }
                    Access::Load(place) | Access::Store(place, _) | Access::Address(place) => place,
                    Access::Fill { to, .. } => to,
                    Access::Lifetime(whole) if base == 0 => whole.into(),
                    _ => return None,
                };
                let offset = base.checked_add(place.offset).filter(|_| place.pointer == pointer)?;
                if let Access::Address(_) = access {
                    slot.addresses.push(user);
                    pending.push((user.result(ir, 0), offset));
                } else {
                    slot.uses.push(SlotUse { op: user, offset, access, pointer });
                }
            }
        }
        Some(slot)
    }

    /// Erases the addresses that nothing uses any more, and the slot if that is all of them.
    pub(crate) fn erase_unused(&self, ir: &mut Ir) {
        for &op in self.addresses.iter().rev().chain([&self.op]) {
            if !op.is_used(ir) {
                op.erase(ir);
            }
        }
    }
}

impl SlotUse {
    /// The type that is loaded or stored.
    pub(crate) fn ty(&self, ir: &Ir) -> Option<Type> {
        match self.access {
            Access::Load(_) => Some(self.op.result_type(ir, 0)),
            Access::Store(_, value) => Some(value.ty(ir)),
            _ => None,
        }
    }
}
