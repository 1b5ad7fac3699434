//! LLVM's attributes of functions, calls and their parameters.

use oxide_ir::{Attr, Dict, Ir, Op};

/// In the `passthrough` of a function that only builds a message and panics.
pub const PANICS: &str = "oxide-panics";

/// In that of one which `skip-huge-functions` keeps from being optimised, on any machine.
pub const HUGE: &str = "oxide-huge";

fn items(list: Option<Attr>) -> &'static [Attr] {
    list.and_then(Attr::as_array).unwrap_or_default()
}

/// The name of an entry of `passthrough`, which is a string or a pair of them.
fn entry_name(entry: Attr) -> Option<&'static str> {
    entry.as_array().map_or(Some(&entry), <[Attr]>::first)?.as_str()
}

/// Whether a function or a call has this attribute in its `passthrough`.
pub fn has_attribute(ir: &Ir, op: Op, name: &str) -> bool {
    items(op.attr(ir, "passthrough")).iter().any(|&entry| entry_name(entry) == Some(name))
}

pub fn add_attribute(ir: &mut Ir, op: Op, entry: Attr) {
    let entries = items(op.attr(ir, "passthrough"));
    if !entries.contains(&entry) {
        op.set_attr(ir, "passthrough", Attr::array(entries.iter().copied().chain([entry])));
    }
}

/// Removes these names from the op's own attributes, and from its `passthrough`.
pub fn remove_attributes(ir: &mut Ir, op: Op, names: &[&str]) {
    let old = op.attrs(ir);
    let keep = |(name, value): (&'static str, Attr)| match name {
        _ if names.contains(&name) => None,
        "passthrough" => {
            let is_kept = |&entry: &Attr| entry_name(entry).is_none_or(|it| !names.contains(&it));
            let kept: Vec<Attr> = items(Some(value)).iter().copied().filter(is_kept).collect();
            (!kept.is_empty()).then(|| (name, Attr::array(kept)))
        }
        _ => Some((name, value)),
    };
    let new: Dict = old.iter().filter_map(keep).collect();
    if new != old {
        op.set_attrs(ir, new);
    }
}

/// The attributes of one parameter of a function, or of one argument of a call.
pub fn param_attrs(ir: &Ir, op: Op, index: usize) -> Dict {
    let list = items(op.attr(ir, "arg_attrs")).get(index);
    list.and_then(|attrs| attrs.as_dict()).unwrap_or_default()
}

pub fn param_has(ir: &Ir, op: Op, index: usize, name: &str) -> bool {
    param_attrs(ir, op, index).get(name).is_some()
}

/// Gives each parameter that has attributes those that `change` makes of them.
pub fn change_params(ir: &mut Ir, op: Op, mut change: impl FnMut(usize, Dict) -> Dict) {
    let old = items(op.attr(ir, "arg_attrs"));
    let changed =
        |(index, attrs): (usize, &Attr)| change(index, attrs.as_dict().unwrap_or_default()).into();
    let new: Vec<Attr> = old.iter().enumerate().map(changed).collect();
    if new != old {
        op.set_attr(ir, "arg_attrs", Attr::array(new));
    }
}

/// Has LLVM's `always-inline` inline a function, whatever it or its `calls` asked for.
pub fn inline_always(ir: &mut Ir, function: Op, calls: &[Op]) {
    for &op in calls.iter().chain([&function]) {
        remove_attributes(ir, op, &["no_inline", "noinline", "optimize_none", "optnone"]);
    }
    function.set_attr(ir, "always_inline", Attr::unit());
}

/// Keeps LLVM from inlining a function, even one that asked for it.
pub(crate) fn inline_never(ir: &mut Ir, function: Op) {
    remove_attributes(ir, function, &["always_inline", "alwaysinline"]);
    function.set_attr(ir, "no_inline", Attr::unit());
}
