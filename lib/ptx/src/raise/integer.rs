//! Integer arithmetic.

use super::instruction::Inst;
use super::value::{Like, Val};
use super::{Raiser, Result};
use crate::ty::Ty::{self, *};
use crate::ty::{INTEGERS, UNTYPED};
use oxide_dialects::llvm;
use oxide_ir::{Type, ensure};

const WITH_PAIRS: &[Ty] = &[U16, U32, U64, S16, S32, S64, U16x2, S16x2];

fn lanewise<'a>(
    ty: Ty,
    a: Val<'a>,
    b: Val<'a>,
    op: impl Fn(Val<'a>, Val<'a>) -> Val<'a>,
) -> Val<'a> {
    let lanes = a.split(ty.lanes()).into_iter().zip(b.split(ty.lanes()));
    Val::join(&lanes.map(|(a, b)| op(a, b)).collect::<Vec<_>>())
}

fn full_product<'a>(a: Val<'a>, b: Val<'a>, ty: Ty) -> Val<'a> {
    a.resize(2 * ty.bits(), ty.is_signed()) * b.resize(2 * ty.bits(), ty.is_signed())
}

fn product<'a>(a: Val<'a>, b: Val<'a>, ty: Ty, mode: &str) -> Val<'a> {
    match mode {
        "lo" => a * b,
        "hi" => full_product(a, b, ty).field(ty.bits(), ty.bits()),
        _ => full_product(a, b, ty),
    }
}

impl<'a> Raiser<'a> {
    pub(super) fn add_sub(&mut self, inst: &mut Inst<'a>) -> Result {
        let is_add = inst.opcode == "add";
        let ty = inst.ty(if is_add { WITH_PAIRS } else { INTEGERS })?;
        let op = match (is_add, ty == S32 && inst.flag("sat")) {
            (true, false) => &llvm::ADD,
            (true, true) => &llvm::SADD_SAT,
            (false, false) => &llvm::SUB,
            (false, true) => &llvm::SSUB_SAT,
        };
        let (d, [a, b]) = self.sources(inst, [ty; 2])?;
        self.write(d, ty, lanewise(ty, a, b, |a, b| a.apply(op, &[b])))
    }

    /// `mul`, `mad`, `mul24` and `mad24`.
    pub(super) fn multiply(&mut self, inst: &mut Inst<'a>) -> Result {
        let is_24 = inst.opcode.ends_with("24");
        let ty = inst.ty(if is_24 { &[U32, S32] } else { INTEGERS })?;
        let mode = inst.require(if is_24 || ty.bits() == 64 {
            &["lo", "hi"]
        } else {
            &["lo", "hi", "wide"]
        })?;
        let result = match (mode, ty.bits()) {
            ("wide", 16) => U32,
            ("wide", _) => U64,
            _ => ty,
        };
        let c = inst.trailing(inst.opcode.starts_with("mad"))?;
        let (d, [a, b]) = self.sources(inst, [ty; 2])?;
        let mut value = if is_24 {
            let [a, b] = [a, b].map(|factor| factor.width(24).resize(64, ty.is_signed()));
            (a * b).field(if mode == "hi" { 16 } else { 0 }, 32)
        } else {
            product(a, b, ty, mode)
        };
        if let Some(c) = c {
            let saturates = ty == S32 && mode == "hi" && inst.flag("sat");
            let add = if saturates { &llvm::SADD_SAT } else { &llvm::ADD };
            value = value.apply(add, &[self.read(c, result)?]);
        }
        self.write(d, result, value)
    }

    /// As in hardware, subtraction adds the complement, so it sets the carry unless it borrows.
    pub(super) fn carry_chain(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[U32, S32, U64, S64])?;
        let (operation, takes_carry) = (&inst.opcode[..3], inst.opcode.ends_with('c'));
        let (d, [a, b]) = if operation == "mad" {
            let mode = inst.require(&["lo", "hi"])?;
            let (d, [a, b, c]) = self.sources(inst, [ty; 3])?;
            (d, [product(a, b, ty, mode), c])
        } else {
            self.sources(inst, [ty; 2])?
        };
        let (flag, wide) = (self.carry_flag(), 2 * ty.bits());
        let carry = match takes_carry {
            true => (flag.load(Type::i8(), 0) & 1).width(wide),
            false => self.emit.int(wide, operation == "sub"),
        };
        let sum = a.width(wide) + if operation == "sub" { !b } else { b }.width(wide) + carry;
        if inst.flag("cc") {
            flag.store(sum.field(ty.bits(), 8), 0);
        }
        self.write(d, ty, sum.width(ty.bits()))
    }

    fn carry_flag(&mut self) -> Val<'a> {
        let (emit, is_inline) = (self.emit, self.header.is_none());
        *self.frame.carry.get_or_insert_with(|| {
            emit.in_entry(|| {
                if is_inline {
                    return emit.runtime("carry", &[], &[Type::ptr()])[0];
                }
                let slot = emit.slot(Type::i8(), 0);
                slot.store(emit.int(8, 0), 0);
                slot
            })
        })
    }

    /// Division by zero gives all ones, and the least integer divided by -1 wraps.
    pub(super) fn divide(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(INTEGERS)?;
        let (d, [a, b]) = self.sources(inst, [ty; 2])?;
        let op = match (inst.opcode, ty.is_signed()) {
            ("div", true) => &llvm::SDIV,
            ("div", false) => &llvm::UDIV,
            (_, true) => &llvm::SREM,
            (_, false) => &llvm::UREM,
        };
        let mut is_undefined = b.equals(0);
        if ty.is_signed() {
            is_undefined = is_undefined | (a.equals(1_u64 << (ty.bits() - 1)) & b.equals(-1));
        }
        let value = a.apply(op, &[b.replace_if(is_undefined, 1)]);
        self.write(d, ty, value.replace_if(b.equals(0), -1))
    }

    pub(super) fn sign(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[S16, S32, S64])?;
        let (d, [a]) = self.sources(inst, [ty])?;
        self.write(d, ty, if inst.opcode == "abs" { a.abs() } else { -a })
    }

    pub(super) fn min_max(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(WITH_PAIRS)?;
        let relu = matches!(ty, S32 | S16x2) && inst.flag("relu");
        let (d, [a, b]) = self.sources(inst, [ty; 2])?;
        let choose = |a: Val<'a>, b| {
            let chosen = if inst.opcode == "min" {
                a.min(b, ty.is_signed())
            } else {
                a.max(b, ty.is_signed())
            };
            if relu { chosen.max(0, true) } else { chosen }
        };
        self.write(d, ty, lanewise(ty, a, b, choose))
    }

    pub(super) fn sad(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(INTEGERS)?;
        let (d, [a, b, c]) = self.sources(inst, [ty; 3])?;
        self.write(d, ty, a.max(b, ty.is_signed()) - a.min(b, ty.is_signed()) + c)
    }

    /// `dp2a` and `dp4a`.
    pub(super) fn dot_product(&mut self, inst: &mut Inst<'a>) -> Result {
        let (a_type, b_type) = (inst.ty(&[U32, S32])?, inst.ty(&[U32, S32])?);
        let (d, [a, b, c]) = self.sources(inst, [U32; 3])?;
        let (count, b) = match inst.opcode {
            "dp4a" => (4, b),
            _ => (2, b.field(if inst.require(&["lo", "hi"])? == "hi" { 16 } else { 0 }, 16)),
        };
        let pairs = a.split(count).into_iter().zip(b.split(count));
        let products =
            pairs.map(|(a, b)| a.resize(32, a_type.is_signed()) * b.resize(32, b_type.is_signed()));
        self.write(d, U32, products.fold(c, |sum, product| sum + product))
    }

    pub(super) fn logic(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(if inst.opcode == "cnot" { UNTYPED } else { &[Pred, B16, B32, B64] })?;
        let b = inst.trailing(!inst.opcode.ends_with("not"))?;
        let (d, [a]) = self.sources(inst, [ty])?;
        let value = match (inst.opcode, b) {
            ("and", Some(b)) => a & self.read(b, ty)?,
            ("or", Some(b)) => a | self.read(b, ty)?,
            (_, Some(b)) => a ^ self.read(b, ty)?,
            ("not", None) => !a,
            (_, None) => a.equals(0).width(ty.bits()),
        };
        self.write(d, ty, value)
    }

    pub(super) fn lop3(&mut self, inst: &mut Inst<'a>) -> Result {
        inst.ty(&[B32])?;
        let combination = inst.choice(&["and", "or"]);
        let q = inst.trailing(combination.is_some())?;
        let table = inst.operands::<5>()?[4].integer()?;
        ensure!((0..256).contains(&table), "the table must be from 0 to 255");
        let (destinations, [a, b, c, _]) = self.sources(inst, [B32; 4])?;
        let value = look_up(table, &[a, b, c]).unwrap_or_else(|all| (-i32::from(all)).like(a));
        let Some(q) = q else { return self.write(destinations, B32, value) };
        let (d, Some(p)) = destinations.pair() else { return Err("expected 'd|p'".into()) };
        let (is_set, q) = (value.icmp("ne", 0), self.read(q, Pred)?);
        self.write(p, Pred, if combination == Some("and") { is_set & q } else { is_set | q })?;
        self.write(d, B32, value)
    }
}

/// The function of `inputs` whose truth table is `table`. `Err` is a constant function.
fn look_up<'a>(table: i64, inputs: &[Val<'a>]) -> Result<Val<'a>, bool> {
    let Some((&first, rest)) = inputs.split_first() else { return Err(table & 1 == 1) };
    let half = 1 << rest.len();
    let (if_clear, difference) = (table, (table ^ (table >> half)) & ((1 << half) - 1));
    let flips = match look_up(difference, rest) {
        Err(false) => return look_up(if_clear, rest),
        Err(true) => first,
        Ok(difference) => first & difference,
    };
    Ok(match look_up(if_clear, rest) {
        Err(false) => flips,
        Err(true) => !flips,
        Ok(base) => base ^ flips,
    })
}
