//! `declare-static-cycles`: lets variables point to each other, as a ring of Rust statics does.
//!
//! ```text
//! @a = {&b}; @b = {&a}    ──▶    asm ".extern .global .align 8 .u64 a[1];", and the same for b
//!                                @a = {&"\01b"}; @b = {&"\01a"}
//! ```
//!
//! LLVM prints a variable after those that it points to, and gives up on a cycle. PTX allows one if
//! the variables are declared `.extern` first. So the initialisers point to stand-ins, which LLVM
//! does not print because of their section, and whose names it prints without the `\01`.
//!
//! It expects the forms and names of `flatten-initializers` and `legalize-symbols`.

use super::initializer::{Image, size_of};
use crate::llvm_ir::{
    Symbols, at_end_of, global_type, globals_of, name_of, names_in, reference, set_linkage,
    space_of,
};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::build;
use oxide_ir::{Attr, Ir, Op};
use rustc_hash::FxHashMap;

pub(super) static PASS: Pass = Pass::module(
    "declare-static-cycles",
    "Declares ahead the variables whose initial values point to each other.",
    &run,
);

const VERBATIM: char = '\u{1}';
const UNPRINTED_SECTION: &str = "llvm.metadata";
const ASSEMBLY: &str = "llvm.module_asm";
const CONSTANT_SPACE: u32 = 4;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let stuck = unprintable(ir, module);
    if stuck.is_empty() {
        return Ok(Preserved::All);
    }
    context.count("variables declared ahead", stuck.len());
    let mut lines = module.attr(ir, ASSEMBLY).and_then(Attr::as_array).unwrap_or_default().to_vec();
    lines.extend(stuck.iter().map(|&variable| Attr::string(declaration(ir, variable))));
    module.set_attr(ir, ASSEMBLY, Attr::array(lines));
    let stand_ins: FxHashMap<&str, String> = (stuck.iter().map(|&it| name_of(ir, it)))
        .map(|name| (name, format!("{VERBATIM}{name}")))
        .collect();
    for variable in stuck {
        set_linkage(ir, variable, "external");
        build::global(&stand_ins[name_of(ir, variable)], global_type(ir, variable), "external", 0)
            .attr("addr_space", Attr::i32(space_of(ir, variable) as i32))
            .attr("section", Attr::string(UNPRINTED_SECTION))
            .build(&mut at_end_of(ir, module));
        for op in variable.descendants(ir) {
            if let Some((key, name)) = reference(ir, op)
                && let Some(stand_in) = stand_ins.get(name)
            {
                op.set_attr(ir, key, Attr::symbol(stand_in));
            }
        }
    }
    Ok(Preserved::Cfg)
}

/// The variables that are in a cycle, or point to one.
fn unprintable(ir: &Ir, module: Op) -> Vec<Op> {
    let mut variables = globals_of(ir, module);
    let mut pointed_from: FxHashMap<&str, Vec<Op>> =
        variables.iter().map(|&it| (name_of(ir, it), Vec::new())).collect();
    let mut waits_for: FxHashMap<Op, usize> = FxHashMap::default();
    for &variable in &variables {
        for name in names_in(ir, variable) {
            if let Some(holders) = pointed_from.get_mut(name) {
                holders.push(variable);
                *waits_for.entry(variable).or_default() += 1;
            }
        }
    }
    let mut printable =
        Vec::from_iter(variables.iter().copied().filter(|it| !waits_for.contains_key(it)));
    while let Some(variable) = printable.pop() {
        for holder in pointed_from.remove(name_of(ir, variable)).unwrap_or_default() {
            if *waits_for.entry(holder).and_modify(|count| *count -= 1).or_default() == 0 {
                printable.push(holder);
            }
        }
    }
    variables.retain(|&variable| pointed_from.contains_key(name_of(ir, variable)));
    variables
}

/// It must have the type that NVPTX prints: words if the addresses are aligned, and else bytes.
fn declaration(ir: &Ir, variable: Op) -> String {
    let size = size_of(global_type(ir, variable));
    let offsets = Image::of(ir, variable).unwrap_or_default().addresses.into_keys();
    let unit = if offsets.chain([size]).all(|at| at % 8 == 0) { 8 } else { 1 };
    let space = if space_of(ir, variable) == CONSTANT_SPACE { "const" } else { "global" };
    let align = variable.attr(ir, "alignment").and_then(Attr::as_u64).unwrap_or(1);
    format!(
        ".extern .{space} .align {align} .u{} {}[{}];",
        8 * unit,
        name_of(ir, variable),
        size / unit
    )
}

/// Undoes the pass, so that its result can be compiled again or run on the CPU.
pub(super) fn restore(ir: &mut Ir, module: Op) {
    let mut stand_ins = globals_of(ir, module);
    stand_ins.retain(|&it| it.attr(ir, "section") == Some(Attr::string(UNPRINTED_SECTION)));
    stand_ins.retain(|&it| name_of(ir, it).starts_with(VERBATIM));
    if stand_ins.is_empty() {
        return;
    }
    let mut symbols = Symbols::new(ir, module);
    let mut lines = module.attr(ir, ASSEMBLY).and_then(Attr::as_array).unwrap_or_default().to_vec();
    for stand_in in stand_ins {
        let name = name_of(ir, stand_in);
        if let Some(variable) = symbols.get(&name[1..]) {
            let declared = Attr::string(declaration(ir, variable));
            lines.retain(|&line| line != declared);
            symbols.redirect(ir, name, &name[1..]);
            stand_in.erase(ir);
        }
    }
    module.set_attr(ir, ASSEMBLY, Attr::array(lines));
}
