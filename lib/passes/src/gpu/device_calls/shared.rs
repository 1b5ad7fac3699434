//! `__oxide.shared(size, alignment)`: each call becomes the address of a shared variable of its own.
//!
//! That gives each instance of a generic function its array. So this must run before any inlining.

use crate::llvm_ir::{
    Emit, Symbols, at_end_of, call_arguments, enclosing_symbol, inline_always, name_of, space,
};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Ir, Op, Type};

/// `None` if a call's arguments are not such constants.
pub(super) fn allocate(ir: &mut Ir, module: Op, symbols: &Symbols, function: Op) -> Option<()> {
    let calls = symbols.calls(ir, name_of(ir, function));
    (calls.len() == symbols.references(name_of(ir, function)).len()).then_some(())?;
    for (number, call) in calls.into_iter().enumerate() {
        let arguments = call_arguments(ir, call);
        let number_at = |at: usize| llvm::integer_constant(ir, *arguments.get(at)?)?.as_u64();
        let (size, alignment) = (number_at(0)?, number_at(1).filter(|it| it.is_power_of_two())?);
        (call.result_types(ir)[..] == [Type::ptr()]).then_some(())?;

        let name = format!("__oxide_shared.{number}");
        let variable =
            build::global(&name, Type::array(size.max(1), Type::i8()), "internal", alignment);
        variable
            .attr("addr_space", Attr::i32(space::SHARED as i32))
            .build(&mut at_end_of(ir, module));
        let (owner, b) = (enclosing_symbol(ir, call), &mut Builder::before(ir, call));
        let address = build::address_of(b, &name, space::SHARED);
        let generic = b.cast(&llvm::ADDRSPACECAST, address, Type::ptr());
        call.replace(ir, &[generic]);
        inline_always(ir, owner, &symbols.calls(ir, name_of(ir, owner)));
    }
    function.erase(ir);
    Some(())
}
