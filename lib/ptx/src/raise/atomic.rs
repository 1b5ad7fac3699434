//! `atom` and `red`.

use super::float_value::Float;
use super::instruction::Inst;
use super::memory::{SCOPES, in_scope};
use super::value::Val;
use super::{Raiser, Result};
use crate::space::{CLUSTER, GENERIC, GLOBAL, SHARED};
use crate::syntax::Operand;
use crate::ty::HALVES;
use crate::ty::Ty::{self, *};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, ensure};

/// A place in memory, and how accesses to it are aligned and ordered.
#[derive(Clone, Copy)]
struct Atomic<'a> {
    pointer: Val<'a>,
    align: usize,
    ordering: &'a str,
    scope: &'a str,
}

impl<'a> Atomic<'a> {
    fn modify(self, operation: &str, operand: Val<'a>) -> Val<'a> {
        let new = llvm::ATOMICRMW.with([self.pointer.raw, operand.raw]).case("bin_op", operation);
        let new =
            new.case("ordering", self.ordering).attr("alignment", Attr::i64(self.align as i64));
        operand.emit.value(in_scope(new, self.scope))
    }

    /// The old value, and whether it was replaced.
    fn compare_and_swap(self, expected: Val<'a>, value: Val<'a>) -> (Val<'a>, Val<'a>) {
        let acquires = matches!(self.ordering, "acquire" | "acq_rel");
        let new = (llvm::CMPXCHG.with([self.pointer.raw, expected.raw, value.raw]))
            .case("success_ordering", self.ordering)
            .case("failure_ordering", if acquires { "acquire" } else { "monotonic" })
            .attr("alignment", Attr::i64(self.align as i64));
        let results = value.emit.value(in_scope(new, self.scope)).members(2);
        (results[0], results[1])
    }

    /// Retries `update` until no other thread comes between, and gives the old value.
    fn update(self, ty: Ty, update: impl FnOnce(Val<'a>) -> Val<'a>) -> Val<'a> {
        let emit = self.pointer.emit;
        let load =
            build::load(ty.ir(), self.pointer.raw, self.align as u64).case("ordering", "monotonic");
        let first = emit.value(in_scope(load, self.scope).attr(crate::UNCOUNTED, Attr::unit()));
        let (retry, done) = (emit.new_block(&[ty.ir()]), emit.new_block(&[]));
        emit.terminate(build::br(retry, &[first.raw]));
        emit.enter(retry);
        let old = emit.argument(retry, 0);
        let (seen, is_swapped) = self.compare_and_swap(old, update(old));
        let branch = llvm::COND_BR.with_slots(&[&[is_swapped.raw], &[], &[seen.raw]]);
        emit.terminate(branch.successors([done, retry]));
        emit.enter(done);
        old
    }
}

fn types(operation: &str, lanes: usize) -> &'static [Ty] {
    match (operation, lanes) {
        ("and" | "or" | "xor", 1) => &[B32, B64],
        ("cas", 1) => &[B16, B32, B64, B128],
        ("exch", 1) => &[B32, B64, B128],
        ("inc" | "dec", 1) => &[U32],
        ("add", 1) => &[U32, S32, U64, F32, F64, F16, F16x2, Bf16, Bf16x2],
        (_, 1) => &[U32, S32, U64, S64],
        ("add" | "min" | "max", 8) => &[F16, Bf16],
        ("add", _) => &[F32, F16, F16x2, Bf16, Bf16x2],
        ("min" | "max", _) => HALVES,
        _ => &[],
    }
}

impl<'a> Raiser<'a> {
    pub(super) fn atom(&mut self, inst: &mut Inst<'a>) -> Result {
        const OPERATIONS: &[&str] =
            &["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"];
        const SEMANTICS: &[&str] = &["relaxed", "release", "acquire", "acq_rel"];
        let is_red = inst.opcode == "red";
        let operation = inst.require(if is_red { &OPERATIONS[..8] } else { OPERATIONS })?;
        let semantics = inst.choice(if is_red { &SEMANTICS[..2] } else { SEMANTICS });
        let ordering = semantics.filter(|&word| word != "relaxed").unwrap_or("monotonic");
        let scope = inst.choice(SCOPES).unwrap_or("gpu");
        let lanes = inst.lanes();
        ensure!(!types(operation, lanes).is_empty(), ".{operation} takes no vector");
        let ty = inst.ty(types(operation, lanes))?;
        let space = inst.space(if lanes == 1 { &[GLOBAL, SHARED, CLUSTER] } else { &[GLOBAL] });
        if HALVES.contains(&ty) {
            inst.require(&["noftz"])?;
        }
        if operation != "cas" {
            self.cache_hint(inst, space)?;
        }
        let c = inst.trailing(operation == "cas")?;
        let (d, address, b) = match is_red {
            true => inst.operands().map(|[address, b]| (None, address, b))?,
            false => inst.operands().map(|[d, address, b]| (Some(d), address, b))?,
        };
        let operands = self.read_vector(b, ty, lanes)?;
        let place = Atomic {
            pointer: self.address(address, space)?,
            align: lanes * ty.size(),
            ordering,
            scope,
        };
        let old = match c {
            Some(c) => vec![place.compare_and_swap(operands[0], self.read(c, ty)?).0],
            None if ty.is_float() => self.update_floats(place, operation, ty, &operands),
            None => vec![place.modify(integer_operation(operation, ty), operands[0])],
        };
        match d {
            Some(d) if !matches!(d, Operand::Sink) => self.write_vector(d, ty, &old),
            _ => Ok(()),
        }
    }

    /// Each element of a vector is atomic by itself. An `.f32` is flushed unless it is shared.
    fn update_floats(
        &self,
        first: Atomic<'a>,
        operation: &str,
        ty: Ty,
        operands: &[Val<'a>],
    ) -> Vec<Val<'a>> {
        let space = first.pointer.space().unwrap_or(GENERIC);
        let is_shared =
            (ty == F32 && space == GENERIC).then(|| self.is_in("shared::cluster", first.pointer));
        let flush = |value: Float<'a>| match is_shared {
            Some(is_shared) => value.flush_if(true).replace_if(is_shared, value.bits),
            None => value.flush_if(ty == F32 && space == GLOBAL),
        };
        let combine = |(old, operand): (Float<'a>, Float<'a>)| match operation {
            "add" => flush(Float::compute("add", "rn", &[flush(old), flush(operand)])).canonical(),
            _ => old.extremum(operand, operation == "min").canonical(),
        };
        let element = |(index, &operand): (usize, &Val<'a>)| {
            let pointer =
                || (first.pointer.address(64) + (index * ty.size()) as u64).pointer(space);
            let place = if index == 0 {
                first
            } else {
                Atomic { pointer: pointer(), align: ty.size(), ..first }
            };
            place.update(ty, |old| {
                let pairs = Float::unpack(old, ty).into_iter().zip(Float::unpack(operand, ty));
                Float::pack(&pairs.map(combine).collect::<Vec<_>>())
            })
        };
        operands.iter().enumerate().map(element).collect()
    }
}

/// The name that `llvm.atomicrmw` has for an operation.
fn integer_operation(operation: &str, ty: Ty) -> &str {
    match operation {
        "and" => "_and",
        "or" => "_or",
        "xor" => "_xor",
        "exch" => "xchg",
        "inc" => "uinc_wrap",
        "dec" => "udec_wrap",
        "min" if !ty.is_signed() => "umin",
        "max" if !ty.is_signed() => "umax",
        same => same,
    }
}
