//! `--trace-rewrites`: a line for each edit.

use oxide_cli::write_stderr;
use oxide_ir::{Event, Ir, Op, Value};

pub(super) fn print_event(ir: &Ir, event: Event) {
    let line = match event {
        Event::Inserted(op) => format!("insert  {}", describe(ir, op)),
        Event::Erased(op) => format!("erase   {}", describe(ir, op)),
        Event::Replaced(op, values) if !values.is_empty() => {
            let values: Vec<String> = values.iter().map(|&value| origin(ir, value)).collect();
            format!("replace {} with {}", describe(ir, op), values.join(", "))
        }
        _ => return,
    };
    write_stderr(line + "\n");
}

/// Values have no names in the middle of a pass, so an op is known by its kind and its place.
fn describe(ir: &Ir, op: Op) -> String {
    let constant = op.results(ir).first().and_then(|result| result.constant(ir));
    let constant = constant.map(|value| format!(" {value}")).unwrap_or_default();
    let place = op.loc(ir).position().map(|at| format!(" ({at})")).unwrap_or_default();
    format!("{}{constant}{place}", op.name(ir))
}

fn origin(ir: &Ir, value: Value) -> String {
    match value.op() {
        Some(op) => describe(ir, op),
        None => format!("block argument #{}", value.index(ir)),
    }
}
