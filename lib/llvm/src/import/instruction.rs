//! Instructions other than calls and phis. Each becomes the op of its name.

use super::body::{Body, Operand};
use super::constants::Constant;
use super::cursor::Cursor;
use super::types::address_space;
use super::{Attrs, Fallible, metadata};
use crate::vocabulary::{INSTRUCTION_FLAGS, METADATA_FLAGS};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Edge, NewOp, Op, OpDef, Type, Value, Values};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

const FASTMATH_WORDS: &[&str] =
    &["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];

/// The op called `llvm.` and then `name`.
pub(super) fn op_named(name: &str) -> Option<&'static OpDef> {
    static OPS: LazyLock<FxHashMap<&str, &OpDef>> = LazyLock::new(|| {
        let ops = llvm::DIALECT.ops.iter().filter(|def| {
            def.interface::<llvm::IntrinsicCall>().is_none()
                && def.interface::<llvm::Annotation>().is_none()
        });
        ops.map(|&def| (&def.name["llvm.".len()..], def)).collect()
    });
    // Where a pointer is nothing but its address, the two casts differ only in a promise.
    OPS.get(if name == "ptrtoaddr" { "ptrtoint" } else { name }).copied()
}

impl<'t> Body<'_, 't> {
    pub(super) fn instruction(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Op> {
        let mut attrs = Attrs::new();
        let new = match cursor.peek() {
            "call" | "tail" | "musttail" | "notail" | "invoke" => self.call(cursor, &mut attrs)?,
            "landingpad" => self.landing_pad(cursor, &mut attrs)?,
            "ret" | "br" | "switch" | "indirectbr" => self.terminator(cursor)?,
            _ => match cursor.eat_known(op_named) {
                Some(def) => self.plain(cursor, def, &mut attrs)?,
                None => return cursor.unexpected(),
            },
        };
        let mut attached = self.importer.attachments(cursor)?;
        cursor.expect_end()?;
        let op = new.build(&mut self.builder);
        let ir = &mut *self.builder.ir;
        attached.retain(|&(kind, node)| {
            let property = as_property(op.def(ir), kind, node);
            attrs.extend(property);
            property.is_none()
        });
        metadata::attach(&mut attrs, attached);
        if !attrs.is_empty() {
            op.set_attrs(ir, op.attrs(ir).iter().chain(attrs).collect());
        }
        Ok(op)
    }

    fn terminator(&mut self, cursor: &mut Cursor<'t>) -> Fallible<NewOp> {
        let word = cursor.word();
        if word == "ret" {
            let value = (!cursor.eat_word("void")).then(|| self.typed_value(cursor));
            return Ok(llvm::RETURN.with(value.transpose()?));
        }
        if cursor.peek() == "label" {
            return Ok(build::br(self.block(cursor)?, &[]));
        }
        let selector = self.typed_value(cursor)?;
        if word == "indirectbr" {
            ",[".chars().try_for_each(|mark| cursor.expect(mark))?;
            let edge = |block| Edge { block, operands: Values::new() };
            let edges = cursor.list(']', |cursor| self.block(cursor).map(edge))?;
            return Ok(llvm::INDIRECTBR.with_edges(&[selector], &edges));
        }
        let first = self.successor(cursor)?;
        if word == "br" {
            return Ok(build::cond_br(selector, first.block, self.successor(cursor)?.block));
        }
        let (mut cases, mut edges) = (Vec::new(), vec![first]);
        cursor.expect('[')?;
        while !cursor.eat(']') {
            cases.extend(self.importer.typed_constant(cursor)?.attr());
            edges.push(self.successor(cursor)?);
        }
        Ok(build::switch(selector, &cases, &edges))
    }

    fn successor(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Edge> {
        cursor.expect(',')?;
        Ok(Edge { block: self.block(cursor)?, operands: Values::new() })
    }

    fn plain(
        &mut self,
        cursor: &mut Cursor<'t>,
        def: &'static OpDef,
        attrs: &mut Attrs,
    ) -> Fallible<NewOp> {
        cursor.eat_word("atomic");
        read_flags(cursor, def, attrs);
        read_case(cursor, def, "predicate", attrs);
        read_case(cursor, def, "bin_op", attrs);
        let mut new = match &def.name["llvm.".len()..] {
            "unreachable" | "fence" => def.with([]),
            "alloca" => return self.alloca(cursor, attrs),
            "getelementptr" => self.gep(cursor)?,
            "load" => {
                let ty = self.importer.ty(cursor)?;
                cursor.expect(',')?;
                def.with([self.typed_value(cursor)?]).result(ty)
            }
            "va_arg" => {
                let list = self.typed_value(cursor)?;
                cursor.expect(',')?;
                def.with([list]).result(self.importer.ty(cursor)?)
            }
            "shufflevector" => {
                let mut operands = self.operands(cursor)?;
                let mask = operands.pop().and_then(|mask| Some(mask.constant()?.lanes()));
                let mask = Attr::int_array(Type::i32(), mask.unwrap_or_default());
                def.with(self.values_of(operands)).attr("mask", mask)
            }
            _ if def.operands.first().is_some_and(|slot| slot.name == "lhs") => {
                let ty = self.importer.ty(cursor)?;
                let lhs = self.value(cursor, ty)?;
                cursor.expect(',')?;
                def.with([lhs, self.value(cursor, ty)?])
            }
            _ => {
                let operands = self.operands(cursor)?;
                def.with(self.values_of(operands))
            }
        };
        if cursor.eat_word("to") {
            new = new.result(self.importer.ty(cursor)?);
        }
        if def.prop("position").is_some() {
            let mut position = vec![cursor.number()?];
            while cursor.eat_operand_comma() {
                position.push(cursor.number()?);
            }
            new = new.attr("position", Attr::int_array(Type::i64(), position));
        }
        if cursor.eat_word("syncscope") {
            let scope = Cursor::new(cursor.parenthesised().unwrap_or_default()).string()?;
            attrs.push(("syncscope", Attr::string(scope)));
        }
        for name in ["ordering", "success_ordering", "failure_ordering"] {
            read_case(cursor, def, name, attrs);
        }
        read_alignment(cursor, attrs)?;
        Ok(new)
    }

    /// Reads typed operands between commas, up to any bare index.
    fn operands(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Vec<Operand>> {
        let mut operands = vec![self.typed_operand(cursor)?];
        while cursor.eat_operand_comma() && cursor.peek().parse::<u32>().is_err() {
            operands.push(self.typed_operand(cursor)?);
        }
        Ok(operands)
    }

    pub(super) fn values_of(&mut self, operands: Vec<Operand>) -> Values {
        operands.into_iter().map(|operand| self.value_of(operand)).collect()
    }

    fn alloca(&mut self, cursor: &mut Cursor<'t>, attrs: &mut Attrs) -> Fallible<NewOp> {
        let ty = self.importer.ty(cursor)?;
        let count = match cursor.eat_operand_comma() {
            true => self.typed_value(cursor)?,
            false => self.value_of(Operand::Constant(Constant::of(Type::i32(), Attr::i32(1)))),
        };
        read_alignment(cursor, attrs)?;
        if cursor.rest().starts_with(", addrspace") {
            cursor.eat(',');
        }
        let result = Type::pointer(address_space(cursor)?);
        Ok(llvm::ALLOCA.with([count]).attr("elem_type", ty).result(result))
    }

    fn gep(&mut self, cursor: &mut Cursor<'t>) -> Fallible<NewOp> {
        let element = self.importer.ty(cursor)?;
        cursor.expect(',')?;
        let mut operands = self.operands(cursor)?;
        let attrs = gep_attrs(element, &mut operands, |operand| operand.constant()?.attr());
        let values = self.values_of(operands);
        let ty = |value: &Value| value.ty(self.builder.ir);
        let pointer = ty(&values[0]).scalar();
        let shape = values.iter().map(ty).find(|ty| ty.shape().is_some());
        let new = llvm::GETELEMENTPTR.with(values).attrs(attrs.into_iter().collect());
        Ok(new.result(shape.map_or(pointer, |shape| shape.with_scalar(pointer))))
    }
}

/// A `getelementptr`'s properties. The indices that these hold are taken from `operands`.
pub(super) fn gep_attrs<T>(
    element: Type,
    operands: &mut Vec<T>,
    constant: impl Fn(&T) -> Option<Attr>,
) -> [(&'static str, Attr); 2] {
    let mut raw = Vec::new();
    let mut indices = operands.split_off(operands.len().min(1));
    indices.retain(|index| {
        let small = constant(index).and_then(Attr::as_i64).filter(|&n| i32::try_from(n).is_ok());
        raw.push(small.unwrap_or(llvm::DYNAMIC_INDEX));
        raw.last() == Some(&llvm::DYNAMIC_INDEX)
    });
    operands.append(&mut indices);
    [("elem_type", element.into()), ("rawConstantIndices", Attr::int_array(Type::i32(), raw))]
}

fn read_alignment(cursor: &mut Cursor, attrs: &mut Attrs) -> Fallible {
    if cursor.eat_clause("align") {
        attrs.push(("alignment", Attr::i64(cursor.number()?)));
    }
    Ok(())
}

/// Reads a case of an enum property, if `def` has the property and a case is next.
pub(super) fn read_case(cursor: &mut Cursor, def: &OpDef, name: &'static str, attrs: &mut Attrs) {
    let Some(kind) = def.prop(name).map(|prop| prop.kind) else { return };
    let case = |word| kind.attr_of_case(word).or_else(|| kind.attr_of_case(&format!("_{word}")));
    attrs.extend(cursor.eat_known(case).map(|case| (name, case)));
}

/// Reads the words that follow an instruction's name.
pub(super) fn read_flags(cursor: &mut Cursor, def: &OpDef, attrs: &mut Attrs) {
    let is_gep = def == &llvm::GETELEMENTPTR;
    let (mut bits, mut fastmath, mut others) = (0, Vec::new(), Vec::new());
    loop {
        match cursor.peek() {
            "nuw" => bits |= if is_gep { llvm::POINTER_NUW } else { llvm::NUW },
            "nsw" => bits |= llvm::NSW,
            "nusw" => bits |= llvm::NUSW,
            "inbounds" => bits |= llvm::INBOUNDS,
            word if FASTMATH_WORDS.contains(&word) && def.prop("fastmathFlags").is_some() => {
                fastmath.push(word);
            }
            word if FASTMATH_WORDS.contains(&word) || word == "samesign" => others.push(word),
            word => match INSTRUCTION_FLAGS.iter().find(|flag| flag.1 == word) {
                Some((name, _)) => attrs.push((name, Attr::unit())),
                None => break,
            },
        }
        cursor.word();
    }
    let wraps = if is_gep { "noWrapFlags" } else { "overflowFlags" };
    attrs.extend((bits != 0).then(|| (wraps, Attr::i32(bits))));
    attrs.extend((!fastmath.is_empty()).then(|| ("fastmathFlags", build::fastmath(&fastmath))));
    attrs.extend((!others.is_empty()).then(|| (llvm::FLAGS, build::passthrough(&others))));
}

/// The property of `def` that says the same as this metadata, if it has one.
fn as_property(def: &OpDef, kind: &str, node: Attr) -> Option<(&'static str, Attr)> {
    let property = match node.as_array()? {
        [tag, weights @ ..] if kind == "prof" && tag.as_str() == Some("branch_weights") => {
            let weights =
                weights.iter().map(|weight| weight.as_i64()).collect::<Option<Vec<_>>>()?;
            ("branch_weights", Attr::int_array(Type::i32(), weights))
        }
        _ => (METADATA_FLAGS.iter().find(|flag| flag.1 == kind)?.0, Attr::unit()),
    };
    def.prop(property.0).map(|_| property)
}
