//! `llvm-opt`: runs LLVM's own passes, by exporting the module and importing the result.
//!
//! ```text
//! llvm-opt{arch=sm_90 pipeline=function(sroa),untargeted(jump-threading),globaldce}
//! ```
//!
//! The pipeline is in the syntax of `opt -passes=`. Its one addition is `untargeted(…)`, whose passes
//! are not told the target: `jump-threading` does nothing if it knows of a GPU.

use oxide_dialects::llvm::layout;
use oxide_ir::{Diagnostic, Dict, Ir, Op, SymbolTable};
use oxide_passes::gpu::{any_loop_has_hint, arch_option};
use oxide_passes::llvm_ir::{global_type, globals_of};
use oxide_passes::{Options, Pass, PassOption};
use rustc_hash::FxHashMap;

use crate::passes::to_llvm;
use crate::target::Machine;

pub(crate) static PASS: Pass =
    Pass::replacing("llvm-opt", "Runs a pipeline of LLVM's passes.", &run).options(&[
        PassOption::text("pipeline", "default<O2>", "LLVM's passes, as `opt -passes=` takes them."),
        PassOption::text(
            "arch",
            "",
            "A GPU such as sm_90, or `host`, to retarget to and optimise for.",
        ),
        PassOption::text("if-hint", "", "Do nothing unless a loop's metadata has this hint."),
    ]);

pub(crate) const CFG: &str = "simplifycfg<no-speculate-blocks;switch-range-to-icmp>";
pub(crate) const COMBINE: &str = "instcombine<no-verify-fixpoint>";

/// Inlines, runs `clean_up`, and inlines what that made small or direct. None of it may infer the
/// `range` of a result, as `ipsccp` and `correlated-propagation` do: see `drop-result-ranges`.
pub(crate) fn inline_around(clean_up: &str) -> String {
    format!(
        "always-inline,function(lower-expect,sroa,early-cse,{CFG}),\
         cgscc(inline,function-attrs,function(sroa,early-cse,{CFG})),globaldce,\
         {clean_up},cgscc(inline),globaldce"
    )
}

const MAX_SHOWN_BYTES: u64 = 64 << 10;

fn run(module: &mut oxide_ir::Module, options: &Options) -> Result<(), Diagnostic> {
    let hint = options.text("if-hint");
    if !hint.is_empty() && !any_loop_has_hint(&module.ir, module.root, hint) {
        return Ok(());
    }
    let machine = match options.text("arch") {
        "" => None,
        "host" => Some(Machine::host()?),
        name => Some(Machine::nvptx(arch_option(name)?, 0)?),
    };
    let large = set_large_values_aside(module);
    let mut llvm = to_llvm(module, true)?;
    machine.iter().for_each(|machine| machine.adopt(&mut llvm));
    for (is_targeted, passes) in parts(options.text("pipeline")) {
        match machine.as_ref().filter(|_| is_targeted) {
            Some(machine) => machine.run_passes(&mut llvm, passes)?,
            None => llvm.run_passes(passes)?,
        }
    }
    let mut result = crate::import(&llvm)?;
    let (old, symbols) = (&module.ir, SymbolTable::new(&module.ir, module.root));
    keep_attributes(old, module.root, &mut result.ir, result.root);
    for symbol in result.root.children(&result.ir) {
        if let Some(before) = symbol.symbol_name(&result.ir).and_then(|name| symbols.get(name)) {
            keep_attributes(old, before, &mut result.ir, symbol);
            if let Some(&attrs) = large.get(&before) {
                symbol.set_attrs(&mut result.ir, attrs);
            }
        }
    }
    *module = result;
    Ok(())
}

/// Shows LLVM a large table as a declaration, since printing and reading it would cost more than
/// all the rest. Gives the attributes that each had.
fn set_large_values_aside(module: &mut oxide_ir::Module) -> FxHashMap<Op, Dict> {
    let ir = &mut module.ir;
    let is_large = |&global: &Op| {
        matches!(global.case(ir, "linkage"), Some("internal" | "private"))
            && global.attr(ir, "value").is_some()
            && layout::size_of(global_type(ir, global)) > Some(MAX_SHOWN_BYTES)
    };
    let large = globals_of(ir, module.root).into_iter().filter(is_large);
    let large: FxHashMap<Op, Dict> = large.map(|global| (global, global.attrs(ir))).collect();
    large.iter().for_each(|(global, attrs)| {
        global.set_attrs(ir, attrs.without("value").without("linkage"))
    });
    large
}

/// Splits a pipeline at each `untargeted(…)`, and says of each part whether it is outside one.
fn parts(mut pipeline: &str) -> Vec<(bool, &str)> {
    let mut parts = Vec::new();
    while let Some((before, rest)) = pipeline.split_once("untargeted(") {
        let mut depth = 1;
        let is_end = |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        };
        // LLVM names the mistake in one that is not closed.
        let Some((inside, after)) = rest.split_once(is_end) else { break };
        parts.extend([(true, before.trim_matches(',')), (false, inside)]);
        pipeline = after;
    }
    parts.push((true, pipeline.trim_matches(',')));
    parts.retain(|part| !part.1.is_empty());
    parts
}

/// LLVM has no place for Oxide's own attributes, such as `oxide.params`.
fn keep_attributes(old_ir: &Ir, old: Op, ir: &mut Ir, new: Op) {
    let own = old.attrs(old_ir).iter().filter(|attr| attr.0.starts_with("oxide."));
    new.set_attrs(ir, new.attrs(ir).iter().chain(own).collect::<Dict>());
}
