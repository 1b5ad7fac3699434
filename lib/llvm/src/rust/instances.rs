//! The instances of generic kernels that host code asks for.

use std::collections::BTreeMap;

use super::instance_name::instance_name;
use super::markers::INSTANCE_FUNCTION;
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
        if let [descriptor, low, high, type_name, prefix, ..] = fields.initialiser().operands()[..]
            && descriptor.is(Kind::Variable)
        {
            let name = name(prefix, [low, high], type_name).ok_or_else(unreadable)?;
            instances.insert(name, descriptor);
        }
    }
    Ok(instances)
}

/// Each half of a `TypeId` is an integer that is cast to a pointer.
fn name(prefix: Value, type_id: [Value; 2], type_name: Value) -> Option<String> {
    let [low, high] = type_id.map(|half| half.operands().pop().filter(|it| it.is(Kind::Integer)));
    let type_id = u128::from(high?.integer()) << 64 | u128::from(low?.integer());
    // The function returns a constant, which is a pointer and a length.
    let returned = Some(type_name)
        .filter(|it| it.is(Kind::Function))?
        .instructions()
        .pop()?
        .operands()
        .pop()?;
    let text = |it: Value| {
        String::from_utf8(Some(it).filter(|it| it.is(Kind::Variable))?.initialiser().bytes()?).ok()
    };
    Some(instance_name(&text(prefix)?, type_id, &text(*returned.operands().first()?)?))
}
