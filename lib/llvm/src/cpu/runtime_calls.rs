//! What a call of a function `ptx.{name}` means: the PTX reader's way to what LLVM has no op for.

use std::mem::offset_of;

use oxide_simt::abi::{BLOCK_WINDOW_BITS, Operation, Registers, SHARED_ADDRESS_BITS};

use super::intrinsics::{Meaning, request};
use super::{read_register, register_address, words};
use crate::edit::{Kind, Value};

const PREFIX: &str = "ptx.";
const REFUSAL: &str = "refused: ";

/// The name of a function that stops its thread with this message.
pub(super) fn refusal(message: String) -> String {
    format!("{PREFIX}{REFUSAL}{message}")
}

pub(super) fn lookup(call: Value) -> Option<Meaning> {
    let callee = Some(call.callee()).filter(|it| it.is(Kind::Function) && it.is_declaration())?;
    let callee = callee.name();
    let name = callee.strip_prefix(PREFIX).or((callee == "__assertfail").then_some(&callee))?;
    if let Some(message) = name.strip_prefix(REFUSAL) {
        return Some(Meaning::stop(message, Operation::Unsupported));
    }
    let inputs: Vec<_> = (call.inputs().iter().enumerate())
        .map(|(at, input)| (input.ty().to_string(), format!("%a{at}")))
        .collect();
    let outputs = words::parts(call.ty());
    if !inputs.iter().map(|(ty, _)| ty).chain(&outputs).all(|ty| words::fits(ty)) {
        return None;
    }
    let register = |offset| Meaning::plain(register_address("r", offset) + "ret ptr %r");
    let operation = match (name, &*call.ty().to_string(), inputs.len()) {
        ("registers", "ptr", 0) => return Some(register(0)),
        ("carry", "ptr", 0) => return Some(register(offset_of!(Registers, thread.carry))),
        (_, "i1", 1) if name.starts_with("isspacep.") => return is_in_space(&name[9..]),
        ("__assertfail", "void", 5) => Operation::Assert,
        _ => Operation::of_runtime_call(name)?,
    };

    let mut body = String::new();
    let mut word = |at: usize| match inputs.get(at) {
        Some((ty, value)) => {
            body += &words::pack(&format!("%in{at}"), ty, value);
            format!("i64 %in{at}")
        }
        None => "i64 0".into(),
    };
    let text = match (operation, &outputs[..]) {
        (Operation::Failed(_), _) => {
            format!("call void @__oxide_stop(i32 %site, {})\nunreachable", word(0))
        }
        (Operation::Access, []) => {
            register_address("access", offset_of!(Registers, access))
                + "%number = add i32 %site, 1\nstore volatile i32 %number, ptr %access\nret void"
        }
        (Operation::Float(_), [ty]) => {
            let arguments = [0, 1, 2].map(word).join(", ");
            format!("%r = call i64 @__oxide_compute(i32 %site, {arguments})\n")
                + &words::unpack("%out0", ty, "%r")
                + &words::return_outputs(call.ty())
        }
        _ => request("-1", &inputs, &outputs) + &words::return_outputs(call.ty()),
    };
    Some(Meaning::at_site(format!("`{name}`"), operation, body + &text))
}

/// The CPU runner knows only shared memory from the rest. The virtual GPU has its own tests.
fn is_in_space(space: &str) -> Option<Meaning> {
    let bits = match space {
        "shared" => BLOCK_WINDOW_BITS,
        "shared::cluster" => SHARED_ADDRESS_BITS,
        _ => {
            let message = format!("`isspacep.{}` cannot run on the CPU", space.escape_debug());
            return Some(Meaning::stop(&message, Operation::Unsupported));
        }
    };
    let shared = read_register("shared", "i64", offset_of!(Registers, block.shared), true);
    Some(Meaning::plain(format!(
        "{shared}%address = ptrtoint ptr %a0 to i64
        %differences = xor i64 %address, %shared
        %window = lshr i64 %differences, {bits}
        %r = icmp eq i64 %window, 0
        ret i1 %r"
    )))
}
