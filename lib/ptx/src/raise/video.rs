//! The video instructions, which work on bytes, halves and words in a wider signed integer.

use super::bits::count_mode;
use super::compare::predicate;
use super::instruction::Inst;
use super::value::Val;
use super::{Raiser, Result};
use crate::syntax::{Name, Operand};
use crate::ty::Class;
use crate::ty::Ty::*;
use oxide_ir::ensure;

/// An operand without its selector, and the selector.
fn split_selector<'a>(operand: &Operand<'a>) -> (Operand<'a>, Option<&'a str>) {
    match *operand {
        Operand::Name(Name { text, selector: Some(selector) })
            if selector.ends_with(|last: char| last.is_ascii_digit()) =>
        {
            (Operand::named(text), Some(selector))
        }
        _ => (operand.clone(), None),
    }
}

/// The start and the width of `.b0` to `.b3`, `.h0` or `.h1`, or else of the whole word.
fn subword(selector: Option<&str>) -> Result<(u32, u32)> {
    match selector.map(str::as_bytes) {
        None => Ok((0, 32)),
        Some(&[b'b', digit @ b'0'..=b'3']) => Ok((8 * u32::from(digit - b'0'), 8)),
        Some(&[b'h', digit @ b'0'..=b'1']) => Ok((16 * u32::from(digit - b'0'), 16)),
        _ => Err("a selector must be .b0 to .b3, .h0 or .h1".into()),
    }
}

/// The digits of a selector such as `.b7654`, the last first. Each must be below `limit`.
fn digits(selector: &str, lanes: u32, limit: u32) -> Result<Vec<usize>> {
    let digits = selector.strip_prefix(if lanes == 2 { 'h' } else { 'b' }).and_then(|digits| {
        digits.chars().rev().map(|digit| Some(digit.to_digit(limit)? as usize)).collect()
    });
    digits.ok_or_else(|| format!("unexpected selector .{selector}"))
}

/// Whether the result, `a` and `b` are signed. `vset` names no type for its result.
fn signs(inst: &mut Inst) -> Result<[bool; 3]> {
    let result = !inst.opcode.starts_with("vset") && inst.ty(&[U32, S32])?.is_signed();
    let a = inst.ty(&[U32, S32])?;
    let b = inst.ty(if inst.opcode.starts_with("vsh") { &[U32] } else { &[U32, S32] })?;
    Ok([result, a.is_signed(), b.is_signed()])
}

/// The operation that an opcode names, on operands that are wide enough for it.
fn operation<'a>(inst: &mut Inst<'a>) -> Result<impl Fn(Val<'a>, Val<'a>) -> Val<'a> + use<'a>> {
    let name = inst.opcode.trim_end_matches(['2', '4']);
    let predicate = if name == "vset" { predicate(inst, Class::Signed)? } else { "" };
    let limit = name.starts_with("vsh").then(|| count_mode(inst)).transpose()?;
    Ok(move |a: Val<'a>, b: Val<'a>| match (name, &limit) {
        ("vshl", Some(limit)) => (a << limit(b)).width(34).resize(64, true),
        (_, Some(limit)) => a.shift_right(limit(b), true),
        ("vadd", _) => a + b,
        ("vsub", _) => a - b,
        ("vabsdiff", _) => (a - b).abs(),
        ("vmin", _) => a.min(b, true),
        ("vmax", _) => a.max(b, true),
        ("vavrg", _) => {
            let sum = a + b;
            (sum + sum.icmp("sge", 0).width(32)).shift_right(a.emit.int(32, 1), true)
        }
        _ => a.icmp(predicate, b).width(a.bits()),
    })
}

impl<'a> Raiser<'a> {
    /// The selected part of an operand, extended to `bits`.
    fn read_subword(&mut self, operand: &Operand<'a>, signed: bool, bits: u32) -> Result<Val<'a>> {
        let (operand, selector) = split_selector(operand);
        let (start, width) = subword(selector)?;
        Ok(self.read(&operand, U32)?.field(start, width).resize(bits, signed))
    }

    pub(super) fn scalar_video(&mut self, inst: &mut Inst<'a>) -> Result {
        let ([signed, a_signed, b_signed], operation) = (signs(inst)?, operation(inst)?);
        let secondary = inst.choice(&["add", "min", "max"]);
        let (d, selector) = split_selector(inst.operands.first().ok_or("has too few operands")?);
        ensure!(
            secondary.is_none() || selector.is_none(),
            "cannot both merge and .{}",
            secondary.unwrap_or("")
        );
        let c = inst.trailing(secondary.or(selector).is_some() || inst.operands.len() > 3)?;
        let ((start, width), [_, a, b]) = (subword(selector)?, inst.operands()?);
        let mut value =
            operation(self.read_subword(a, a_signed, 64)?, self.read_subword(b, b_signed, 64)?);
        if inst.opcode != "vset" && inst.flag("sat") {
            value = value.saturate(width, signed);
        }
        if let Some(c) = c {
            let (c, mask) =
                (self.read(c, U32)?.resize(64, signed), ((1_u64 << width) - 1) << start);
            value = match secondary {
                Some("add") => value + c,
                Some("min") => value.min(c, true),
                Some(_) => value.max(c, true),
                None => ((value << start) & mask) | (c & !mask),
            };
        }
        self.write(&d, U32, value.width(32))
    }

    pub(super) fn vmad(&mut self, inst: &mut Inst<'a>) -> Result {
        let ([_, a_signed, b_signed], plus_one) = (signs(inst)?, inst.flag("po"));
        let [d, a, b, c] = inst.operands()?;
        let [(a, negates_a), (b, negates_b), (c, negates_c)] =
            [a, b, c].map(|operand| match *operand {
                Operand::Negated(name) => (Operand::Name(name), true),
                _ => (operand.clone(), false),
            });
        let negates_product = negates_a != negates_b;
        ensure!(
            !plus_one || !(negates_a || negates_b || negates_c),
            "with .po, nothing can be negated"
        );
        ensure!(!negates_product || !negates_c, "cannot negate both the product and the addend");
        let signed = a_signed || b_signed || negates_product || negates_c;
        let product =
            self.read_subword(&a, a_signed, 128)? * self.read_subword(&b, b_signed, 128)?;
        let c = self.read(&c, U32)?.resize(128, signed);
        let mut value = if negates_product {
            c - product
        } else if negates_c {
            product - c
        } else {
            product + c + u32::from(plus_one)
        };
        if let Some(scale) = inst.choice(&["shr7", "shr15"]) {
            value =
                value.shift_right(self.emit.int(32, if scale == "shr7" { 7 } else { 15 }), true);
        }
        if inst.flag("sat") {
            value = value.saturate(32, signed);
        }
        self.write(d, U32, value.width(32))
    }

    pub(super) fn simd_video(&mut self, inst: &mut Inst<'a>) -> Result {
        let (lanes, defaults) =
            if inst.opcode.ends_with('2') { (2, ["h10", "h32"]) } else { (4, ["b3210", "b7654"]) };
        let ([signed, a_signed, b_signed], operation) = (signs(inst)?, operation(inst)?);
        let accumulates = inst.flag("add");
        let saturates = !accumulates && !inst.opcode.starts_with("vset") && inst.flag("sat");
        let [d, a, b, c] = inst.operands()?;
        let [(d, mask), (a, a_selector), (b, b_selector)] = [d, a, b].map(split_selector);
        let mask = digits(mask.unwrap_or(defaults[0]), lanes, lanes)?;
        ensure!(
            mask.is_sorted_by(|low, high| low < high),
            "a mask names its lanes from the highest down"
        );
        let a_lanes = digits(a_selector.unwrap_or(defaults[0]), lanes, 2 * lanes)?;
        let b_lanes = digits(b_selector.unwrap_or(defaults[1]), lanes, 2 * lanes)?;
        ensure!(
            [a_lanes.len(), b_lanes.len()] == [lanes as usize; 2],
            "a selector needs {lanes} digits"
        );

        let parts = [self.read(&a, U32)?.split(lanes), self.read(&b, U32)?.split(lanes)].concat();
        let c = self.read(c, U32)?;
        let results = mask.into_iter().map(|lane| {
            let (a, b) = (parts[a_lanes[lane]], parts[b_lanes[lane]]);
            let result = operation(a.resize(32, a_signed), b.resize(32, b_signed));
            (lane, if saturates { result.saturate(32 / lanes, signed) } else { result })
        });
        if accumulates {
            return self.write(&d, U32, results.fold(c, |sum, (_, result)| sum + result));
        }
        let mut merged = c.split(lanes);
        results.for_each(|(lane, result)| merged[lane] = result.width(32 / lanes));
        self.write(&d, U32, Val::join(&merged))
    }
}
