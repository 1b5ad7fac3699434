//! The functions `ptx.{name}`, which are the PTX reader's way to what LLVM has no op for.

use super::{Call, Meaning, values};
use crate::runtime::{Hook, Runtime};
use crate::words;
use oxide_dialects::llvm;
use oxide_ir::{Type, Values};
use oxide_passes::llvm_ir::Emit;
use oxide_simt::abi::{BLOCK_WINDOW_BITS, Operation, Registers, SHARED_ADDRESS_BITS};
use std::mem::offset_of;

const PREFIX: &str = "ptx.";
const REFUSAL: &str = "refused: ";

/// The name of a function that stops its thread with this message.
pub(crate) fn refusal(message: &str) -> String {
    format!("{PREFIX}{REFUSAL}{message}")
}

pub(super) fn meaning(callee: &str) -> Option<Meaning> {
    let name = callee.strip_prefix(PREFIX).or((callee == "__assertfail").then_some(callee))?;
    if let Some(message) = name.strip_prefix(REFUSAL) {
        return Some(Meaning::stop(message, Operation::Unsupported));
    }
    let register = |offset| Some(Meaning::plain(move |rt, _| values([rt.register(offset)])));
    let operation = match name {
        "registers" => return register(0),
        "carry" => return register(offset_of!(Registers, thread.carry)),
        // The CPU runner knows only shared memory from the rest. The virtual GPU has its own tests.
        "isspacep.shared" => return Some(is_in_window(BLOCK_WINDOW_BITS)),
        "isspacep.shared::cluster" => return Some(is_in_window(SHARED_ADDRESS_BITS)),
        _ if name.starts_with("isspacep.") => return Some(Meaning::unsupported(name)),
        "__assertfail" => Operation::Assert,
        _ => Operation::of_runtime_call(name)?,
    };
    let meaning = match operation {
        Operation::Failed(_) => Meaning::stop("", operation),
        Operation::Access => Meaning::plain(note_access),
        Operation::Float(_) => Meaning::plain(compute),
        _ => Meaning::plain(request),
    };
    Some(meaning.at_site(format!("`{name}`"), operation))
}

fn is_in_window(bits: u32) -> Meaning {
    Meaning::plain(move |rt, call| {
        let address = word_arguments(rt, call)?.first().map(|&it| words::pack(&mut rt.b, it))?;
        let shared = rt.read_fixed(Type::i64(), offset_of!(Registers, block.shared));
        let differences = rt.binary(&llvm::XOR, address, shared);
        let window = rt.with_constant(&llvm::LSHR, differences, bits);
        values([rt.compare_constant("eq", window, 0)])
    })
}

fn note_access(rt: &mut Runtime, call: &Call) -> Option<Values> {
    let number = rt.with_constant(&llvm::ADD, call.site, 1);
    rt.write_volatile(number, offset_of!(Registers, access));
    values([])
}

/// The arguments, if each of them and each part of the result fits in a word.
fn word_arguments(rt: &Runtime, call: &Call) -> Option<Values> {
    let mut types = call.arguments.iter().map(|it| it.ty(rt.b.ir)).chain(words::parts(call.result));
    types.all(words::fits).then(|| call.arguments.clone())
}

fn compute(rt: &mut Runtime, call: &Call) -> Option<Values> {
    let (arguments, zero) = (word_arguments(rt, call)?, rt.i64(0));
    let [x, y, z] =
        [0, 1, 2].map(|at| arguments.get(at).map_or(zero, |&it| words::pack(&mut rt.b, it)));
    let word = rt.call(Hook::Compute, &[call.site, x, y, z])[0];
    values([rt.with_bits(*words::parts(call.result).first()?, word)])
}

fn request(rt: &mut Runtime, call: &Call) -> Option<Values> {
    let (arguments, all_lanes) = (word_arguments(rt, call)?, rt.i32(-1));
    Some(rt.request(call.site, all_lanes, &arguments, &words::parts(call.result)))
}
