//! Writes one function's ops in MLIR's generic form. It knows nothing of rustc.

use std::fmt::Write;
use std::rc::Rc;

use crate::text::{self, Type, Value, list};

const NO_EDGE_OPERANDS: &str = "operandSegmentSizes = array<i32: 1, 0, 0>";

pub struct Builder {
    /// The alias of the location that new ops get.
    pub location: Rc<str>,
    parameters: Vec<Value>,
    slots: String,
    text: String,
    values: usize,
    blocks: usize,
}

impl Builder {
    /// Blocks numbered below `blocks` are the caller's to label.
    pub fn new(location: Rc<str>, blocks: usize) -> Self {
        let (slots, text) = (String::new(), String::new());
        Builder { location, parameters: Vec::new(), slots, text, values: 0, blocks }
    }

    pub fn finish(self, properties: &str, attributes: &str, location: &str) -> String {
        format!(
            "  \"mir.func\"() <{{{properties}}}> ({{\n  ^entry{}:\n{}{}  }}) {attributes} : () -> () loc({location})\n",
            block_arguments(&self.parameters),
            self.slots,
            self.text
        )
    }

    /// A value that a label or an op is yet to define.
    pub fn fresh(&mut self, ty: impl Into<Type>) -> Value {
        self.values += 1;
        Value { number: self.values - 1, ty: ty.into() }
    }

    pub fn parameter(&mut self, ty: Type) -> Value {
        let value = self.fresh(ty);
        self.parameters.push(value.clone());
        value
    }

    /// A slot in the entry block.
    pub fn alloca(&mut self, ty: &str) -> Value {
        std::mem::swap(&mut self.slots, &mut self.text);
        let slot = self.op("alloca", &[], "", text::pointer(ty, true));
        std::mem::swap(&mut self.slots, &mut self.text);
        slot
    }

    pub fn new_block(&mut self) -> usize {
        self.blocks += 1;
        self.blocks - 1
    }

    pub fn label(&mut self, block: usize, arguments: &[Value]) {
        writeln!(self.text, "  ^bb{block}{}:", block_arguments(arguments)).unwrap();
    }

    /// An op with one result.
    pub fn op(
        &mut self,
        name: &str,
        operands: &[&Value],
        properties: &str,
        ty: impl Into<Type>,
    ) -> Value {
        let result = self.fresh(ty);
        self.write(name, operands, &[], properties, &[&result]);
        result
    }

    /// An op with no result.
    pub fn effect(&mut self, name: &str, operands: &[&Value], properties: &str) {
        self.write(name, operands, &[], properties, &[]);
    }

    pub fn goto(&mut self, block: usize, arguments: &[&Value]) {
        self.write("goto", arguments, &[block], "", &[]);
    }

    pub fn branch(&mut self, condition: &Value, if_true: usize, if_false: usize) {
        self.write("branch", &[condition], &[if_true, if_false], NO_EDGE_OPERANDS, &[]);
    }

    /// `cases` pairs a number, as it is spelled, with a block.
    pub fn switch(&mut self, flag: &Value, default: usize, cases: &[(String, usize)]) {
        let properties = format!(
            "case_values = dense<[{}]> : vector<{}x{}>, case_operand_segments = array<i32: {}>, {NO_EDGE_OPERANDS}",
            list(cases.iter().map(|(number, _)| number)),
            cases.len(),
            flag.ty,
            list(cases.iter().map(|_| 0)),
        );
        let blocks = Vec::from_iter([default].into_iter().chain(cases.iter().map(|case| case.1)));
        self.write("switch", &[flag], &blocks, &properties, &[]);
    }

    pub fn write(
        &mut self,
        name: &str,
        operands: &[&Value],
        blocks: &[usize],
        properties: &str,
        results: &[&Value],
    ) {
        let text = &mut self.text;
        text.push_str("    ");
        if !results.is_empty() {
            write!(text, "{} = ", list(results)).unwrap();
        }
        write!(text, "\"mir.{name}\"({})", list(operands)).unwrap();
        if !blocks.is_empty() {
            write!(text, "[{}]", list(blocks.iter().map(|block| format!("^bb{block}")))).unwrap();
        }
        if !properties.is_empty() {
            write!(text, " <{{{properties}}}>").unwrap();
        }
        let types = |values: &[&Value]| list(values.iter().map(|value| &value.ty));
        writeln!(text, " : ({}) -> ({}) loc({})", types(operands), types(results), self.location)
            .unwrap();
    }

    /// An integer or a float of type `ty` with these bits.
    pub fn constant(&mut self, bits: u128, ty: &str) -> Value {
        let width = ty.trim_start_matches(char::is_alphabetic).parse().unwrap_or(64);
        let value = match ty.as_bytes()[0] {
            b'i' => format!("value = {}", bits & 1 == 1),
            b'f' => format!("value = {bits:#X} : {ty}"),
            sign => format!("value = {} : {ty}", text::integer(bits, width, sign == b's')),
        };
        self.op("constant", &[], &value, ty)
    }

    pub fn usize(&mut self, value: u64) -> Value {
        self.constant(value.into(), "ui64")
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.op("undef", &[], "", ty)
    }

    /// An op whose operands and result have one type.
    pub fn binary(&mut self, name: &str, left: &Value, right: &Value, flags: &str) -> Value {
        self.op(name, &[left, right], flags, left.ty.clone())
    }

    pub fn compare(&mut self, predicate: &str, left: &Value, right: &Value) -> Value {
        self.op(predicate, &[left, right], "", "i1")
    }

    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Value {
        self.op("select", &[condition, yes, no], "", yes.ty.clone())
    }

    /// A pure function of the dialect's table, whose result has its first operand's type.
    pub fn intrinsic(&mut self, name: &str, operands: &[&Value]) -> Value {
        self.op("intrinsic", operands, &format!("name = \"{name}\""), operands[0].ty.clone())
    }

    /// Converts a scalar as `as` does.
    pub fn cast(&mut self, value: &Value, ty: impl Into<Type>) -> Value {
        self.convert("cast", value, ty.into())
    }

    /// The same bytes as another type.
    pub fn transmute(&mut self, value: &Value, ty: impl Into<Type>) -> Value {
        let ty = ty.into();
        let both_pointers = value.ty.starts_with("!mir.ptr<") && ty.starts_with("!mir.ptr<");
        self.convert(if both_pointers { "cast" } else { "transmute" }, value, ty)
    }

    fn convert(&mut self, op: &str, value: &Value, ty: Type) -> Value {
        if value.ty == ty { value.clone() } else { self.op(op, &[value], "", ty) }
    }

    pub fn extract(&mut self, aggregate: &Value, index: usize, ty: impl Into<Type>) -> Value {
        self.op("extract_field", &[aggregate], &format!("index = {index}"), ty)
    }

    /// `pointer` moved by a number of bytes, as a pointer of type `ty`.
    pub fn byte_offset(&mut self, pointer: &Value, bytes: &Value, flags: &str, ty: Type) -> Value {
        let start = self.cast(pointer, "!mir.ptr<ui8, mut>");
        let moved = self.binary("offset", &start, bytes, flags);
        self.cast(&moved, ty)
    }
}

fn block_arguments(values: &[Value]) -> String {
    match values {
        [] => String::new(),
        _ => format!("({})", list(values.iter().map(|value| format!("{value}: {}", value.ty)))),
    }
}
