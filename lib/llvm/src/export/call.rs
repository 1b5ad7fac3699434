//! Every op that is a call in LLVM IR. Intrinsics need no declaration there.

use super::attributes::{write_convention, write_function_attrs};
use super::body::Body;
use super::instruction::write_flags;
use super::types::suffix;
use super::{Fallible, NOT_LOWERED, identifier, items, put, quoted};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Ir, Op, Value};

impl Body<'_, '_> {
    pub(super) fn call(&mut self, out: &mut String, op: Op) -> Fallible {
        let (ir, def) = (self.ir, op.def(self.ir));
        if let Some(call) = def.interface() {
            return self.listed_intrinsic(out, op, call);
        }
        let is_invoke = def == &llvm::INVOKE;
        let operands = match is_invoke {
            true => ["callee_operands", "op_bundle_operands"]
                .into_iter()
                .flat_map(|it| op.slot(ir, it))
                .collect(),
            false => op.operands(ir),
        };
        let bundle_sizes =
            op.attr(ir, "op_bundle_sizes").and_then(Attr::as_ints).unwrap_or_default();
        let bundled = bundle_sizes.iter().map(|&size| size as usize).fold(0, usize::saturating_add);
        let (mut arguments, bundled) = operands.split_at(operands.len().saturating_sub(bundled));
        let callee = match callee(ir, op)? {
            Some(callee) => callee,
            None => self.name(*arguments.split_off_first().ok_or("it has no callee")?)?.to_string(),
        };
        self.exporter.calls_vprintf |= def == &nvvm::VPRINTF;

        let tail = op.case(ir, "TailCallKind").or(op.case(ir, "tail_call_kind"));
        if let Some(tail) = tail.filter(|&tail| tail != "none") {
            put!(out, "{tail} ");
        }
        out.push_str(if is_invoke { "invoke" } else { "call" });
        write_flags(out, ir, op);
        write_convention(out, ir, op);
        self.exporter.parameter_attrs(out, op, "res_attrs", 0)?;
        if let Some(range) = op.attr(ir, "range").filter(|_| def.prop("range").is_some()) {
            self.exporter.parameter_attr(out, "range", range)?;
        }
        let variadic = op.attr(ir, "var_callee_type").and_then(Attr::as_type);
        let types = variadic.map_or_else(|| op.result_types(ir), |ty| [ty].into_iter().collect());
        put!(
            out,
            " {} {callee}({})",
            self.exporter.types.result(&types)?,
            self.arguments(op, arguments)?
        );
        write_function_attrs(out, ir, op)?;
        self.bundles(out, op, bundle_sizes, bundled)?;
        if is_invoke {
            put!(out, " to label {} unwind label {}", self.target(op, 0), self.target(op, 1));
        }
        Ok(())
    }

    fn listed_intrinsic(
        &mut self,
        out: &mut String,
        op: Op,
        call: &llvm::IntrinsicCall,
    ) -> Fallible {
        let (ir, def) = (self.ir, op.def(self.ir));
        let (mut types, mut texts) = (Vec::new(), Vec::new());
        for mark in call.arguments.bytes() {
            let (ty, text) = if mark.is_ascii_digit() {
                let operand = op.operand(ir, usize::from(mark - b'0'));
                (operand.ty(ir), self.name(operand)?.to_string())
            } else {
                let value = op.attr(ir, def.props[usize::from(mark - b'a')].name);
                let (value, ty) = value.zip(value.and_then(Attr::ty)).ok_or("it lacks a number")?;
                (ty, self.exporter.constant(value, ty)?)
            };
            texts.push(format!("{} {text}", self.exporter.types.text(ty)?));
            types.push(ty);
        }
        let results = op.result_types(ir);
        let overloads = call.overloads.bytes().flat_map(|mark| match mark {
            b'r' => &results[..],
            b'f' => llvm::fields(results[0]).unwrap_or_default(),
            digit => std::slice::from_ref(&types[usize::from(digit - b'0')]),
        });
        let name = if call.name.is_empty() { &def.name["llvm.intr.".len()..] } else { call.name };
        let name = overloads.fold(format!("llvm.{name}"), |name, &ty| name + "." + &suffix(ty));
        out.push_str("call");
        write_flags(out, ir, op);
        put!(
            out,
            " {} {}({})",
            self.exporter.types.result(&results)?,
            identifier('@', &name),
            texts.join(", ")
        );
        Ok(())
    }

    fn arguments(&mut self, op: Op, values: &[Value]) -> Fallible<String> {
        let (ir, def) = (self.ir, op.def(self.ir));
        let list = if def == &llvm::INLINE_ASM { "operand_attrs" } else { "arg_attrs" };
        let mut texts = Vec::with_capacity(values.len());
        for (index, &value) in values.iter().enumerate() {
            let typed = self.typed(value)?;
            let mut text = typed.0.to_string();
            self.exporter.parameter_attrs(&mut text, op, list, index)?;
            put!(text, " {}", typed.1);
            texts.push(text);
        }
        if let Some(flag) = llvm::immediate_flag(def).and_then(|name| op.attr(ir, name)) {
            texts.push(format!("i1 {flag}"));
        }
        if values.is_empty() && (def == &nvvm::BARRIER0 || def == &nvvm::BARRIER) {
            texts.push("i32 0".into());
        }
        for pair in items(op.attr(ir, llvm::METADATA_OPERANDS)) {
            let &[position, node] = items(Some(*pair)) else {
                return Err(format!("{pair} is not a position and a node"));
            };
            let position = position.as_u64().map_or(usize::MAX, |position| position as usize);
            texts.insert(
                position.min(texts.len()),
                format!("metadata {}", self.exporter.node(node)?),
            );
        }
        Ok(texts.join(", "))
    }

    fn bundles(
        &mut self,
        out: &mut String,
        op: Op,
        sizes: &[i64],
        mut values: &[Value],
    ) -> Fallible {
        let tags = items(op.attr(self.ir, "op_bundle_tags"));
        for (index, (tag, &size)) in tags.iter().zip(sizes).enumerate() {
            let tag = quoted(tag.as_bytes().unwrap_or_default());
            put!(out, "{} {tag}(", if index == 0 { " [" } else { "," });
            self.operands(out, values.split_off(..size as usize).unwrap_or_default())?;
            out.push_str(if index + 1 == tags.len() { ") ]" } else { ")" });
        }
        Ok(())
    }
}

/// What the op calls; `None` if that is its first operand.
fn callee(ir: &Ir, op: Op) -> Fallible<Option<String>> {
    let def = op.def(ir);
    let text = |name| op.attr(ir, name).and_then(Attr::as_bytes).unwrap_or_default();
    let name = if def == &llvm::CALL || def == &llvm::INVOKE {
        return Ok(op
            .attr(ir, "callee")
            .and_then(Attr::as_symbol)
            .map(|name| identifier('@', name)));
    } else if def == &llvm::INLINE_ASM {
        let word = |is_set, word| if is_set { word } else { "" };
        return Ok(Some(format!(
            "asm{}{}{} {}, {}",
            word(op.attr(ir, "has_side_effects").is_some(), " sideeffect"),
            word(op.attr(ir, "is_align_stack").is_some(), " alignstack"),
            word(op.case(ir, "asm_dialect") == Some("intel"), " inteldialect"),
            quoted(text("asm_string")),
            quoted(text("constraints")),
        )));
    } else if def == &llvm::CALL_INTRINSIC {
        String::from_utf8_lossy(text("intrin")).into_owned()
    } else if let Some(name) = def.name.strip_prefix("llvm.intr.") {
        overloaded_name(ir, op, name)?
    } else {
        nvvm::intrinsic_of(ir, op).ok_or(NOT_LOWERED)?
    };
    Ok(Some(identifier('@', &name)))
}

fn overloaded_name(ir: &Ir, op: Op, name: &str) -> Fallible<String> {
    let is_slot = |value: Value| value.op().is_some_and(|slot| slot.is(ir, &llvm::ALLOCA));
    let is_poison = |value: Value| value.op().is_some_and(|op| op.is(ir, &llvm::POISON));
    if name.starts_with("lifetime") && !op.operands(ir).iter().all(|&v| is_slot(v) || is_poison(v))
    {
        return Err("LLVM marks the lifetime only of an 'llvm.alloca'".into());
    }
    let overloads: &[usize] = match name {
        "memcpy" | "memmove" => &[0, 1, 2],
        "memset" => &[0, 2],
        "assume" | "trap" => &[],
        _ => &[0],
    };
    let types = op.operand_types(ir);
    let suffixes = overloads.iter().filter_map(|&index| types.get(index));
    Ok(suffixes.fold(format!("llvm.{name}"), |name, &ty| name + "." + &suffix(ty)))
}
