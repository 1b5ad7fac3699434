//! Values to use in place of those that an edit removes.

use super::{Editor, functions};
use oxide_dialects::interfaces::MakesConstants;
use oxide_dialects::llvm;
use oxide_ir::{Attr, AttrKind, Builder, Dense, Ir, Op, Traits, Type, TypeKind, Value};

#[derive(Clone, Copy)]
pub(super) enum StandIn {
    /// A constant, or where the type has none, an earlier value.
    Zero,
    /// An operand, or the nearest value ahead of the op.
    Earlier,
    /// A new parameter of a function that nothing calls.
    Parameter,
}

impl Editor<'_> {
    /// A value of this type that `op` could use.
    pub(super) fn stand_in(&mut self, kind: StandIn, op: Op, ty: Type) -> Option<Value> {
        match kind {
            StandIn::Zero => self.zero(op, ty).or_else(|| earlier(self.ir, op, ty)),
            StandIn::Earlier => earlier(self.ir, op, ty),
            StandIn::Parameter => functions::add_parameter(self, op, ty),
        }
    }

    fn zero(&mut self, op: Op, ty: Type) -> Option<Value> {
        let constant = match ty.kind() {
            TypeKind::Pointer { .. } | TypeKind::Struct(_) | TypeKind::Array { .. } => {
                llvm::ZERO.with([]).result(ty)
            }
            _ => self.interface::<MakesConstants>(op)?.0(zero(ty)?, ty)?,
        };
        Some(constant.value(&mut Builder::before(self.ir, op)))
    }
}

/// The zero of a number's type, or of a vector's or tensor's.
pub(super) fn zero(ty: Type) -> Option<Attr> {
    match ty.kind() {
        TypeKind::Integer { .. } | TypeKind::Index => Some(Attr::int(ty, 0)),
        TypeKind::Float(_) => Some(Attr::float(ty, 0.0)),
        TypeKind::Vector { element, .. } | TypeKind::Tensor { element, .. } => {
            Some(Attr::new(AttrKind::Dense(Dense::from_numbers(ty, [zero(*element)?]).ok()?)))
        }
        _ => None,
    }
}

fn earlier(ir: &Ir, op: Op, ty: Type) -> Option<Value> {
    let mut inside =
        std::iter::once(op).chain(op.ancestors(ir).take_while(|it| !it.has(ir, Traits::ISOLATED)));
    let fits = |value: &Value| value.ty(ir) == ty && value.op() != Some(op);
    op.operands(ir).into_iter().find(fits).or_else(|| {
        inside.find_map(|op| {
            let block = op.block(ir)?;
            let ahead = std::iter::successors(op.previous(ir), |op| op.previous(ir));
            let arguments = [block, block.region(ir)?.entry(ir)?].map(|it| it.arguments(ir));
            ahead.map(|op| op.results(ir)).chain(arguments).flatten().find(fits)
        })
    })
}
