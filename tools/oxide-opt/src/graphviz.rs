//! `--print-cfg`: a function's blocks and edges as a Graphviz graph.

use oxide_ir::{Diagnostic, Ir, Loc, Module, Op, Traits};
use oxide_parser::{PrintOptions, print};
use std::collections::HashMap;

/// A graph for the function `name`, or for each function if it is empty.
pub(crate) fn cfg(
    module: &Module,
    name: &str,
    options: PrintOptions,
) -> Result<String, Diagnostic> {
    let (ir, name) = (&module.ir, name.strip_prefix('@').unwrap_or(name));
    let mut functions = module.root.descendants(ir);
    functions.retain(|op| op.has(ir, Traits::FUNCTION) && op.region(ir, 0).entry(ir).is_some());
    functions.retain(|op| name.is_empty() || op.symbol_name(ir) == Some(name));
    if functions.is_empty() && !name.is_empty() {
        return Err(Diagnostic::error(Loc::UNKNOWN, format!("no function '@{name}' has a body")));
    }
    Ok(functions.into_iter().map(|function| graph(ir, function, options)).collect())
}

fn graph(ir: &Ir, function: Op, options: PrintOptions) -> String {
    let name = escape(function.symbol_name(ir).unwrap_or_default());
    let mut dot = format!("digraph \"{name}\" {{\n  node [shape=box, fontname=monospace];\n");
    let blocks = || function.region(ir, 0).blocks(ir);
    let numbers: HashMap<_, _> = blocks().zip(0usize..).collect();
    for ((number, block), label) in blocks().enumerate().zip(labels(&print(ir, function, options)))
    {
        dot += &format!("  bb{number} [label=\"{label}\"];\n");
        let successors = block.successors(ir);
        for (position, successor) in successors.iter().enumerate() {
            let label =
                if successors.len() > 1 { format!(" [label={position}]") } else { String::new() };
            dot += &format!("  bb{number} -> bb{}{label};\n", numbers[successor]);
        }
    }
    dot + "}\n"
}

/// Cuts a function's text at its own blocks' labels, the only ones without indentation. So the graph
/// names values as the printed IR does.
fn labels(text: &str) -> Vec<String> {
    let mut labels = vec![String::new()];
    let lines = text.lines().take_while(|&line| line != "{-#");
    for line in lines.filter(|line| !line.starts_with(['}', '#', '!'])) {
        if line.starts_with('^') && !line.starts_with("^bb0") {
            labels.push(String::new());
        }
        labels.last_mut().into_iter().for_each(|label| *label += &(escape(line) + "\\l"));
    }
    labels
}

fn escape(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    text.replace(char::is_control, " ")
}
