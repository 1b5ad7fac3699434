//! Lowers the ops that MLIR's deallocation passes leave.

use super::{Lowerer, Lowering};
use oxide_dialects::{arith, bufferization, memref, scf, tensor};
use oxide_ir::{Attr, DYNAMIC, Op, Value, Values, ensure};

type Outcome = Result<(), String>;

pub(super) static LOWERING: Lowering =
    Lowering::new(&[(&bufferization::CLONE, clone), (&bufferization::DEALLOC, dealloc)]);

fn clone(lower: &mut Lowerer, op: Op) -> Outcome {
    let (source, ty) = (op.operand(lower.ir, 0), op.result_type(lower.ir, 0));
    let wanted = memref::type_of(lower.ir, op.result(lower.ir, 0));
    let plain = memref::contiguous(&wanted.shape, wanted);
    ensure!(memref::can_cast(plain, ty), "a new buffer cannot have the layout of '{ty}'");
    let sizes = tensor::sizes(lower, source);
    let dynamic = sizes.into_iter().zip(&wanted.shape).filter(|pair| *pair.1 == DYNAMIC);
    let sizes: Vec<Value> = dynamic.map(|(size, _)| lower.index(size)).collect();
    let buffer = memref::ALLOC.with(sizes).result(plain).value(lower);
    memref::COPY.with([source, buffer]).build(lower);
    let copy = memref::CAST.with([buffer]).result(ty).value(lower);
    lower.replace(op, &[copy])
}

fn dealloc(lower: &mut Lowerer, op: Op) -> Outcome {
    let [memrefs, conditions, retained] =
        ["memrefs", "conditions", "retained"].map(|slot| op.slot(lower.ir, slot));
    let address =
        |&buffer: &Value| memref::EXTRACT_ALIGNED_POINTER_AS_INDEX.with([buffer]).value(lower);
    let addresses: Values = memrefs.iter().chain(&retained).map(address).collect();
    let (freed, kept) = addresses.split_at(memrefs.len());
    let no = arith::constant(lower, Attr::bool(false));
    // Whether one of the first `count` memrefs is at `address`, and is to be freed.
    let is_owned = |lower: &mut Lowerer, address: Value, count: usize| {
        freed[..count].iter().zip(&conditions).fold(no, |so_far, (&other, &condition)| {
            let is_same = arith::compare(lower, "eq", address, other);
            let owns = arith::ANDI.with([is_same, condition]).value(lower);
            arith::ORI.with([so_far, owns]).value(lower)
        })
    };
    for (at, &buffer) in memrefs.iter().enumerate() {
        let is_spared = kept.iter().fold(is_owned(lower, freed[at], at), |so_far, &other| {
            let is_same = arith::compare(lower, "eq", freed[at], other);
            arith::ORI.with([so_far, is_same]).value(lower)
        });
        let frees = arith::SELECT.with([is_spared, no, conditions[at]]).value(lower);
        scf::if_then(lower, frees, |b| _ = memref::DEALLOC.with([buffer]).build(b));
    }
    let owned: Values = kept.iter().map(|&address| is_owned(lower, address, freed.len())).collect();
    lower.replace(op, &owned)
}
