//! One case of the sweep: a function that reads its operands from a row, and writes its results.
//!
//! A row and the results are arrays of 16-byte slots, one for each lane. Operands are read by volatile
//! loads, so that LLVM can share nothing between cases, and each reaches the back end as written.

use std::fmt::Write;

use fastrand::Rng;

use super::types::{Type, float, int};
use crate::edges::Format;

pub(super) const SLOT_BYTES: usize = 16;

/// The operands in a row. The floats are there to be converted to the swept type.
pub(super) fn operands(ty: Type) -> Vec<(String, Type)> {
    let floats = Format::ALL.map(|format| (float(format).to_string(), ty.of(float(format))));
    ["a", "b", "c"].map(|name| (name.to_owned(), ty)).into_iter().chain(floats).collect()
}

pub(super) struct Case {
    pub(super) name: String,
    /// Definitions that the body needs. `@.` starts a name that is this case's alone.
    pub(super) globals: String,
    pub(super) body: String,
    pub(super) slots: usize,
    pub(super) needs_sm_90: bool,
}

/// Collects the cases of one type.
pub(super) struct Cases {
    pub(super) ty: Type,
    pub(super) rng: Rng,
    pub(super) list: Vec<Case>,
}

/// How a result is compared.
#[derive(Clone, Copy)]
pub(super) enum Output {
    /// Any NaN will do for another.
    Value(Type),
    Bits(Type),
}

impl From<Type> for Output {
    fn from(ty: Type) -> Self {
        Self::Value(ty)
    }
}

impl Cases {
    /// Adds a case whose `code`, instructions with `; ` between them, defines `%r`.
    pub(super) fn add(&mut self, name: &str, result: Type, code: &str) -> &mut Case {
        self.add_many(name, &[("r", result.into())], code)
    }

    /// Adds a case of one instruction.
    pub(super) fn add_op(&mut self, result: Type, instruction: &str) -> &mut Case {
        self.add(instruction, result, &format!("%r = {instruction}"))
    }

    pub(super) fn add_many(
        &mut self,
        name: &str,
        results: &[(&str, Output)],
        code: &str,
    ) -> &mut Case {
        let mut body = Body::default();
        let names: Vec<_> = code.split(|c: char| !c.is_alphanumeric() && c != '%').collect();
        for (number, (operand, ty)) in operands(self.ty).into_iter().enumerate() {
            if names.contains(&format!("%{operand}").as_str()) {
                body.read(&operand, ty, number * ty.lanes);
            }
        }
        code.split("; ").for_each(|instruction| body.line(instruction.trim()));
        for (result, output) in results {
            body.write(&format!("%{result}"), *output, &mut self.rng);
        }
        let Body { text: body, slots, .. } = body;
        self.list.push(Case {
            name: name.into(),
            globals: String::new(),
            body,
            slots,
            needs_sm_90: false,
        });
        self.list.last_mut().expect("it was just added")
    }
}

#[derive(Default)]
struct Body {
    text: String,
    values: usize,
    slots: usize,
}

impl Body {
    fn line(&mut self, instruction: &str) {
        writeln!(self.text, "  {instruction}").unwrap();
    }

    fn value(&mut self, instruction: String) -> String {
        self.values += 1;
        self.line(&format!("%v{} = {instruction}", self.values));
        format!("%v{}", self.values)
    }

    fn slot(&mut self, array: &str, slot: usize) -> String {
        self.value(format!("getelementptr i8, ptr {array}, i64 {}", slot * SLOT_BYTES))
    }

    fn cast(&mut self, op: &str, value: String, from: Type, to: Type) -> String {
        if from == to { value } else { self.value(format!("{op} {from} {value} to {to}")) }
    }

    /// An odd width is cut from a wider load, so its register may hold more than its bits.
    fn read(&mut self, name: &str, ty: Type, first_slot: usize) {
        let (register, bits) = (int(ty.bits.next_power_of_two().max(8)), int(ty.bits));
        let mut whole = "poison".to_owned();
        for lane in 0..ty.lanes {
            let address = self.slot("%in", first_slot + lane);
            let loaded = self.value(format!("load volatile {register}, ptr {address}"));
            let value = self.cast("trunc", loaded, register, bits);
            whole = match ty.lanes {
                1 => value,
                _ => self.value(format!(
                    "insertelement {} {whole}, {bits} {value}, i32 {lane}",
                    ty.as_int()
                )),
            };
        }
        self.line(&format!("%{name} = bitcast {} {whole} to {ty}", ty.as_int()));
    }

    fn write(&mut self, value: &str, output: Output, rng: &mut Rng) {
        let (Output::Value(ty) | Output::Bits(ty)) = output;
        let (ints, bits) = (ty.as_int(), int(ty.bits));
        let mut whole = self.cast("bitcast", value.into(), ty, ints);
        if let (Output::Value(_), Some(format)) = (output, ty.format) {
            let is_nan = self.value(format!("fcmp uno {ty} {value}, {value}"));
            let (flags, nan) = (ty.of(int(1)), ints.splat(format.quiet_nan()));
            whole = self.value(format!("select {flags} {is_nan}, {ints} {nan}, {ints} {whole}"));
        }
        let extension = if rng.bool() { "zext" } else { "sext" };
        let stored = int(ty.bits.next_power_of_two().max(if rng.bool() { 8 } else { 64 }));
        for lane in 0..ty.lanes {
            let value = match ty.lanes {
                1 => whole.clone(),
                _ => self.value(format!("extractelement {ints} {whole}, i32 {lane}")),
            };
            let (value, address) =
                (self.cast(extension, value, bits, stored), self.slot("%out", self.slots));
            self.line(&format!("store {stored} {value}, ptr {address}"));
            self.slots += 1;
        }
    }
}

/// A module whose kernel `k` runs each case on its thread's row.
pub(super) fn module(ty: Type, cases: &[&Case]) -> String {
    let mut text = "target datalayout = \"e-i64:64-i128:128-v16:16-v32:32-n16:32:64\"\n\
        target triple = \"nvptx64-nvidia-cuda\"\n"
        .to_owned();
    let (mut calls, mut slots) = (String::new(), 0);
    for (number, case) in cases.iter().enumerate() {
        let Case { globals, body, .. } = case;
        let head = "define internal void @.run(ptr %in, ptr %out) alwaysinline";
        text += &format!("{globals}\n{head} {{\n{body}  ret void\n}}\n")
            .replace("@.", &format!("@case{number}."));
        calls += &format!(
            "  %out{number} = getelementptr i8, ptr %out, i64 {}\n  call void @case{number}.run(ptr %in, ptr %out{number})\n",
            slots * SLOT_BYTES
        );
        slots += case.slots;
    }
    let (row_bytes, result_bytes) =
        (operands(ty).len() * ty.lanes * SLOT_BYTES, slots * SLOT_BYTES);
    text + &format!(
        "
define ptx_kernel void @k(ptr readonly %rows, ptr %results) {{
  %row = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %in = getelementptr [{row_bytes} x i8], ptr %rows, i32 %row
  %out = getelementptr [{result_bytes} x i8], ptr %results, i32 %row
{calls}  ret void
}}
"
    )
}
