//! Runs inline PTX on the CPU, as far as it is straight-line arithmetic, loads and stores.
//!
//! Each snippet becomes a function in which every register is a 64-bit slot. A snippet with anything
//! that is not known here stays as it is, and stops the thread that reaches it.

mod instructions;

use rustc_hash::FxHashMap;

use crate::edit::{Helpers, Type, Value};
use crate::{Module, Result};

pub(super) fn translate(module: &mut Module) -> Result<()> {
    let mut helpers = Helpers::new(module, "");
    for call in module.instructions() {
        if let Some(body) = call.assembly().and_then(|template| body(&template, call)) {
            helpers.replace(call, &call.inputs(), body);
        }
    }
    if helpers.is_empty() {
        return Ok(());
    }
    let helpers = helpers.finish()?;
    module.link(helpers)
}

fn body(template: &str, call: Value) -> Option<String> {
    let mut code = Code::default();
    let constraints = call.assembly_constraints();
    let constraints = constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~'));
    let (outputs, inputs): (Vec<_>, Vec<_>) = constraints.partition(|it| it.starts_with('='));
    (0..outputs.len() + inputs.len()).try_for_each(|number| code.declare(&format!("${number}")))?;
    for (at, (constraint, input)) in inputs.iter().zip(call.inputs()).enumerate() {
        let tied_output = constraint.parse().ok();
        let register = format!("${}", tied_output.unwrap_or(outputs.len() + at));
        code.write(&register, &llvm_type(input.ty())?, &format!("%a{at}"))?;
    }

    let lines = template.lines().map(|line| line.split("//").next().unwrap_or_default());
    let text = lines.collect::<Vec<_>>().join(" ");
    let text = text.replace("${", "$").replace('{', " ").replace('}', "");
    text.split(';')
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .try_for_each(|it| code.statement(it))?;

    let result = call.ty();
    let value = match outputs.len() {
        0 => String::new(),
        1 => code.read("$0", &llvm_type(result)?)?,
        _ => {
            let text = result.to_string();
            let mut whole = "poison".to_owned();
            for (at, ty) in text.trim_matches(['{', '}', ' ']).split(", ").enumerate() {
                let part = code.read(&format!("${at}"), ty)?;
                whole = code.emit(format!("insertvalue {result} {whole}, {ty} {part}, {at}"));
            }
            whole
        }
    };
    Some(format!("{}{}ret {result} {value}", code.slots, code.text))
}

fn llvm_type(ty: Type) -> Option<String> {
    Some(ty.to_string()).filter(|name| name == "ptr" || bits(name).is_some())
}

/// The width of an LLVM type that fits a register.
fn bits(ty: &str) -> Option<u32> {
    match ty {
        "float" => Some(32),
        "double" => Some(64),
        _ => ty.strip_prefix('i')?.parse().ok().filter(|&bits| bits <= 64),
    }
}

/// The body of a function, as it grows.
#[derive(Default)]
struct Code {
    slots: String,
    text: String,
    registers: FxHashMap<String, usize>,
    values: usize,
}

impl Code {
    fn statement(&mut self, statement: &str) -> Option<()> {
        let (first, rest) = statement.split_once(char::is_whitespace)?;
        if let Some(guard) = first.strip_prefix('@') {
            let holds = self.read(guard, "i1")?;
            let (then, after) = (self.name(), self.name());
            self.text += &format!("br i1 {holds}, label {then}, label {after}\n{}:\n", &then[1..]);
            self.statement(rest.trim_start())?;
            self.text += &format!("br label {after}\n{}:\n", &after[1..]);
            return Some(());
        }
        if first == ".reg" {
            let (_type, names) = rest.trim_start().split_once(char::is_whitespace)?;
            return names.split(',').try_for_each(|name| self.declare(name.trim()));
        }
        let operands: Vec<_> = rest.split(',').map(str::trim).collect();
        instructions::translate(self, &first.split('.').collect::<Vec<_>>(), &operands)
    }

    /// Braces are not scopes here, so a name that is declared twice is refused.
    fn declare(&mut self, register: &str) -> Option<()> {
        let slot = self.registers.len();
        self.slots += &format!("%slot{slot} = alloca i64\nstore i64 0, ptr %slot{slot}\n");
        self.registers.insert(register.to_owned(), slot).is_none().then_some(())
    }

    fn name(&mut self) -> String {
        self.values += 1;
        format!("%v{}", self.values)
    }

    /// Adds an instruction, and returns its result.
    fn emit(&mut self, instruction: String) -> String {
        let name = self.name();
        self.text += &format!("{name} = {instruction}\n");
        name
    }

    fn resize(&mut self, value: &str, from: u32, to: u32, signed: bool) -> String {
        let cast = match from.cmp(&to) {
            std::cmp::Ordering::Equal => return value.to_owned(),
            std::cmp::Ordering::Greater => "trunc",
            std::cmp::Ordering::Less if signed => "sext",
            std::cmp::Ordering::Less => "zext",
        };
        self.emit(format!("{cast} i{from} {value} to i{to}"))
    }

    /// A register or a literal, as a value of the LLVM type `ty`.
    fn read(&mut self, operand: &str, ty: &str) -> Option<String> {
        if let (Some(predicate), "i1") = (operand.strip_prefix('!'), ty) {
            let holds = self.read(predicate, ty)?;
            return Some(self.emit(format!("xor i1 {holds}, true")));
        }
        let word = match self.registers.get(operand) {
            Some(slot) => self.emit(format!("load i64, ptr %slot{slot}")),
            None => (literal(operand, ty)? as i64).to_string(),
        };
        if ty == "ptr" {
            return Some(self.emit(format!("inttoptr i64 {word} to ptr")));
        }
        let value = self.resize(&word, 64, bits(ty)?, false);
        Some(self.emit(format!("bitcast i{} {value} to {ty}", bits(ty)?)))
    }

    fn write(&mut self, register: &str, ty: &str, value: &str) -> Option<()> {
        let slot = *self.registers.get(register)?;
        let word = if ty == "ptr" {
            self.emit(format!("ptrtoint ptr {value} to i64"))
        } else {
            let value = self.emit(format!("bitcast {ty} {value} to i{}", bits(ty)?));
            self.resize(&value, bits(ty)?, 64, false)
        };
        self.text += &format!("store i64 {word}, ptr %slot{slot}\n");
        Some(())
    }
}

/// The bits of a literal of the LLVM type `ty`.
fn literal(text: &str, ty: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let hex = |prefix: &str| u64::from_str_radix(text.strip_prefix(prefix)?, 16).ok();
    let decimal = || text.parse::<f64>().ok().filter(|_| text.contains('.'));
    match ty {
        "float" => hex("0f").or_else(|| Some((decimal()? as f32).to_bits().into())),
        "double" => hex("0d").or_else(|| Some(decimal()?.to_bits())),
        // A leading zero would make it octal.
        _ if text != "0" && text.trim_start_matches('-').starts_with('0') => hex("0x"),
        _ => text.parse().ok().or_else(|| Some(text.parse::<i64>().ok()? as u64)),
    }
}
