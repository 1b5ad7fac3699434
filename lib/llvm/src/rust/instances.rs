//! The instances of generic kernels that host code asks for.

use std::collections::BTreeMap;

use super::markers::{INSTANCE_FUNCTION, instance_name};
use super::path_of;
use crate::edit::{Kind, Value};
use crate::{Error, Module, Result};

/// Whether the symbol is an instance of [`INSTANCE_FUNCTION`].
pub(super) fn is_request(symbol: Value) -> bool {
    let [krate, name] = INSTANCE_FUNCTION;
    symbol.is(Kind::Function) && symbol.name().contains(name) && {
        let path = path_of(symbol);
        let function = path.split("::<").next().unwrap_or_default();
        function.starts_with(&format!("{krate}::")) && function.ends_with(name)
    }
}

/// The descriptor of each, by its name. Several crates may have asked for the same one.
pub(super) fn find(module: &Module) -> Result<BTreeMap<String, Value>> {
    let mut instances = BTreeMap::new();
    for request in module.functions().into_iter().filter(|&it| is_request(it)) {
        let unreadable = || Error::Parse(format!("cannot read `{}`", path_of(request)));
        let returned = request.instructions().last().and_then(|it| it.operands().pop());
        let fields = returned.filter(|it| it.is(Kind::Variable)).ok_or_else(unreadable)?;
        // A crate that is only a dependency of the kernels has no descriptors.
        if let [descriptor, low, high, prefix, ..] = fields.initialiser().operands()[..]
            && descriptor.is(Kind::Variable)
        {
            let name = name(prefix, [low, high]).ok_or_else(unreadable)?;
            instances.insert(name, descriptor);
        }
    }
    Ok(instances)
}

/// Each half of a `TypeId` is an integer that is cast to a pointer.
fn name(prefix: Value, type_id: [Value; 2]) -> Option<String> {
    let [low, high] = type_id.map(|half| half.operands().pop().filter(|it| it.is(Kind::Integer)));
    let type_id = u128::from(high?.integer()) << 64 | u128::from(low?.integer());
    let prefix = Some(prefix).filter(|it| it.is(Kind::Variable))?.initialiser().bytes()?;
    Some(instance_name(str::from_utf8(&prefix).ok()?, type_id))
}
