//! Which of a module's functions are named, by calls or by any other attribute.

use oxide_dialects::interfaces::{Calls, Inlining};
use oxide_ir::{Attr, AttrKind, Ir, Op, SymbolTable};
use rustc_hash::{FxHashMap, FxHashSet};

/// The function that `op` calls, if it is a direct call.
pub(super) fn callee(ir: &Ir, op: Op, symbols: &SymbolTable) -> Option<Op> {
    let name = op.def(ir).interface::<Calls>()?.0(ir, op)?;
    symbols.get(name).filter(|callee| callee.is_live(ir))
}

/// Whether `op` is a function with a body that only its module can call.
pub(super) fn is_private(ir: &Ir, op: Op) -> bool {
    let inlining = op.def(ir).interface::<Inlining>();
    inlining.is_some_and(|inlining| {
        (inlining.is_private)(ir, op) && op.region(ir, 0).entry(ir).is_some()
    })
}

/// Erases the private symbols that nothing public leads to. Returns their number, and how often
/// each of the remaining symbols is named.
pub(in crate::transforms) fn erase_unused(
    ir: &mut Ir,
    module: Op,
    symbols: &SymbolTable,
    is_private: fn(&Ir, Op) -> bool,
) -> (usize, FxHashMap<Op, usize>) {
    let (mut private, mut pending): (Vec<Op>, Vec<Op>) =
        module.children(ir).into_iter().partition(|&op| is_private(ir, op));
    let mut uses = FxHashMap::default();
    let mut names = names_in(module.attrs(ir).iter().map(|entry| entry.1).collect());
    loop {
        for named in names.drain(..).filter_map(|name| symbols.get(name)) {
            let count = uses.entry(named).or_insert(0);
            *count += 1;
            pending.extend((*count == 1 && is_private(ir, named)).then_some(named));
        }
        let Some(holder) = pending.pop() else { break };
        let mut note =
            |op: Op| names.extend(names_in(op.attrs(ir).iter().map(|entry| entry.1).collect()));
        note(holder);
        holder.walk(ir, &mut note);
    }
    private.retain(|function| !uses.contains_key(function));
    Op::erase_all(ir, &private);
    (private.len(), uses)
}

/// The symbols that one op's attributes name, each once for each attribute that holds it.
fn names_in(mut pending: Vec<Attr>) -> Vec<&'static str> {
    let (mut names, mut opened) = (Vec::new(), FxHashSet::default());
    while let Some(attr) = pending.pop() {
        match attr.kind() {
            AttrKind::Symbol { root, .. } => names.push(*root),
            AttrKind::Named(_, value) => pending.push(*value),
            // The raw text of an unknown attribute.
            AttrKind::Keyword(text) => {
                names.extend(text.split('@').skip(1).filter_map(leading_name))
            }
            // Aliases let one attribute hold exponentially many copies of another.
            AttrKind::Dict(dict) if opened.insert(attr) => {
                pending.extend(dict.iter().map(|entry| entry.1))
            }
            AttrKind::Array(parts)
            | AttrKind::Tagged(_, parts)
            | AttrKind::Opaque { body: parts, .. }
            | AttrKind::Dialect { params: parts, .. }
                if opened.insert(attr) =>
            {
                pending.extend(parts)
            }
            _ => {}
        }
    }
    names
}

fn leading_name(text: &str) -> Option<&str> {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text.split(|c: char| !c.is_ascii_alphanumeric() && !"_$.".contains(c)).next(),
    }
}
