//! The `ub` dialect: a value that stands for undefined behaviour.

use crate::declare::ops;
use oxide_ir::{Attr, Dialect, OpDef, ParamDef, Prop, PropKind, Slot, ensure};

ops! {
    Dialect::new("ub", "A value that stands for undefined behaviour.", OPS).attrs(&[&POISON_ATTR]);

    POISON = OpDef::new("ub.poison", "A value of any type, on which nothing may depend.")
        .results(&[Slot::any("result")])
        .props(&[Prop::defaulted("value", PropKind::ANY, || Attr::dialect("ub.poison", []))])
        .format("{} ?{<$value>} : type(%result)")
        .pure();
}

static POISON_ATTR: ParamDef = ParamDef::new("ub.poison", "Poison throughout.", |params| {
    ensure!(params.is_empty(), "expected no parameters");
    Ok(())
});
