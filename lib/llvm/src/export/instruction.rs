//! Instructions other than calls and branches. Each op has its instruction's name.

use super::body::Body;
use super::symbols::{alignment, write_case};
use super::{Exporter, Fallible, items, put, quoted};
use crate::vocabulary::INSTRUCTION_FLAGS;
use oxide_dialects::llvm::{self, Index, layout};
use oxide_ir::{Attr, Ir, Op, Type, Value};
use std::rc::Rc;

impl Body<'_, '_> {
    pub(super) fn instruction(&mut self, out: &mut String, op: Op) -> Fallible {
        let ir = self.ir;
        let word = match op.name(ir).strip_prefix("llvm.") {
            Some("br" | "cond_br" | "switch" | "indirectbr") => return self.branch(out, op),
            None | Some("call" | "invoke" | "call_intrinsic" | "inline_asm") => {
                return self.call(out, op);
            }
            Some(word) if word.contains('.') => return self.call(out, op),
            Some("return") => "ret",
            Some(word) => word,
        };
        let operands = op.operands(ir);
        let result = || op.result_type(ir, 0);
        let numbers = |name| op.attr(ir, name).and_then(Attr::as_ints).unwrap_or_default();
        out.push_str(word);
        if op.attr(ir, "ordering").is_some() && ["load", "store"].contains(&word) {
            out.push_str(" atomic");
        }
        write_flags(out, ir, op);
        match word {
            "add" | "sub" | "mul" | "sdiv" | "udiv" | "srem" | "urem" | "and" | "or" | "xor"
            | "shl" | "lshr" | "ashr" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "icmp"
            | "fcmp" => {
                write_case(out, ir, op, "predicate");
                put!(out, " {}, {}", self.typed(operands[0])?, self.name(operands[1])?);
            }
            "trunc" | "zext" | "sext" | "fptrunc" | "fpext" | "sitofp" | "uitofp" | "fptosi"
            | "fptoui" | "bitcast" | "addrspacecast" | "ptrtoint" | "inttoptr" => {
                verify_cast(word, operands[0].ty(ir), result())?;
                put!(out, " {} to {}", self.typed(operands[0])?, self.ty(result())?);
            }
            "ret" if operands.is_empty() => out.push_str(" void"),
            "ret" | "resume" | "unreachable" | "fneg" | "freeze" | "select" | "extractelement"
            | "insertelement" => self.operands(out, &operands)?,
            "extractvalue" | "insertvalue" => {
                if numbers("position").is_empty() {
                    return Err("LLVM needs at least one index".into());
                }
                self.operands(out, &operands)?;
                numbers("position").iter().for_each(|index| put!(out, ", {index}"));
            }
            "shufflevector" => {
                self.operands(out, &operands)?;
                let lane = |&lane: &i64| match lane {
                    0.. => format!("i32 {lane}"),
                    _ => "i32 poison".to_owned(),
                };
                let mask: Vec<String> = numbers("mask").iter().map(lane).collect();
                put!(out, ", <{} x i32> <{}>", mask.len(), mask.join(", "));
            }
            "getelementptr" => {
                put!(out, " {}, {}", self.exporter.element_type(op)?, self.typed(operands[0])?);
                for index in llvm::indices(ir, op) {
                    match index {
                        Index::Constant(index) => put!(out, ", i32 {index}"),
                        Index::Value(index) => put!(out, ", {}", self.typed(index)?),
                    }
                }
            }
            "alloca" => {
                put!(out, " {}", self.exporter.element_type(op)?);
                if llvm::integer_constant(ir, operands[0]).and_then(Attr::as_u64) != Some(1) {
                    put!(out, ", {}", self.typed(operands[0])?);
                }
                write_alignment(out, ir, op, llvm::element_type(ir, op).unwrap_or(Type::i8()))?;
                if let Some(space) = self.ty(result())?.strip_prefix("ptr ") {
                    put!(out, ", {space}");
                }
            }
            "load" => {
                put!(out, " {}, {}", self.ty(result())?, self.typed(operands[0])?);
                write_orderings(out, ir, op);
                write_alignment(out, ir, op, result())?;
            }
            "store" | "atomicrmw" | "cmpxchg" => {
                write_case(out, ir, op, "bin_op");
                self.operands(out, &operands)?;
                write_orderings(out, ir, op);
                write_alignment(out, ir, op, operands[usize::from(word != "store")].ty(ir))?;
            }
            "landingpad" => {
                put!(out, " {}", self.ty(result())?);
                out.push_str(if op.attr(ir, "cleanup").is_some() { " cleanup" } else { "" });
                for clause in operands {
                    let word = if clause.ty(ir).is_pointer() { "catch" } else { "filter" };
                    put!(
                        out,
                        " {word} {} {}",
                        self.ty(clause.ty(ir))?,
                        self.exporter.computed(clause)?
                    );
                }
            }
            "fence" => write_orderings(out, ir, op),
            "va_arg" => put!(out, " {}, {}", self.typed(operands[0])?, self.ty(result())?),
            _ => return Err(super::NOT_LOWERED.into()),
        }
        Ok(())
    }

    fn ty(&mut self, ty: Type) -> Fallible<Rc<str>> {
        self.exporter.types.text(ty)
    }

    /// Writes values with their types, after a space.
    pub(super) fn operands(&mut self, out: &mut String, values: &[Value]) -> Fallible {
        for (index, &value) in values.iter().enumerate() {
            put!(out, "{} {}", if index > 0 { "," } else { "" }, self.typed(value)?);
        }
        Ok(())
    }
}

impl Exporter<'_> {
    pub(super) fn element_type(&mut self, op: Op) -> Fallible<Rc<str>> {
        self.types.text(llvm::element_type(self.ir, op).ok_or("it has no element type")?)
    }
}

/// Refuses the casts that MLIR's verifier allows and LLVM does not.
fn verify_cast(word: &str, from: Type, to: Type) -> Fallible {
    let bits = |ty: Type| {
        let lanes = ty.shape().map_or(1, |shape| shape[0]);
        ty.scalar().bit_width().map(|width| i128::from(width) * i128::from(lanes))
    };
    let is_valid = match word {
        "trunc" | "fptrunc" => bits(from) > bits(to),
        "fpext" => bits(from) < bits(to),
        "bitcast" => bits(from) == bits(to),
        "addrspacecast" => from != to,
        _ => true,
    };
    if is_valid { Ok(()) } else { Err(format!("LLVM has no {word} from '{from}' to '{to}'")) }
}

/// Writes the words that follow an instruction's name.
pub(super) fn write_flags(out: &mut String, ir: &Ir, op: Op) {
    let attrs = op.attrs(ir);
    if attrs.is_empty() {
        return;
    }
    let declared = |name| attrs.get(name).filter(|_| op.def(ir).prop(name).is_some());
    for (_, word) in INSTRUCTION_FLAGS.iter().filter(|flag| declared(flag.0).is_some()) {
        put!(out, " {word}");
    }
    let bits = |name| declared(name).and_then(Attr::as_i64).unwrap_or(0) as i32;
    let (wraps, pointer) = (bits("overflowFlags"), bits("noWrapFlags"));
    let is_inbounds = pointer & llvm::INBOUNDS == llvm::INBOUNDS;
    for (is_set, word) in [
        (is_inbounds, " inbounds"),
        (!is_inbounds && pointer & llvm::NUSW != 0, " nusw"),
        (wraps & llvm::NUW != 0 || pointer & llvm::POINTER_NUW != 0, " nuw"),
        (wraps & llvm::NSW != 0, " nsw"),
    ] {
        out.push_str(if is_set { word } else { "" });
    }
    let on_floats = op.is(ir, &llvm::FCMP)
        || op.result_types(ir).first().is_some_and(|result| result.scalar().is_float());
    let fastmath = declared("fastmathFlags").filter(|_| on_floats);
    let fastmath = fastmath.and_then(|flags| flags.params_of("llvm.fastmath")).unwrap_or_default();
    let others = items(attrs.get(llvm::FLAGS)).iter().filter_map(|word| word.as_str());
    let others = others.filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
    for word in fastmath.iter().filter_map(|word| word.as_keyword()).chain(others) {
        put!(out, " {word}");
    }
}

fn write_orderings(out: &mut String, ir: &Ir, op: Op) {
    if let Some(scope) = op.attr(ir, "syncscope").and_then(Attr::as_bytes) {
        put!(out, " syncscope({})", quoted(scope));
    }
    for name in ["ordering", "success_ordering", "failure_ordering"] {
        write_case(out, ir, op, name);
    }
}

/// An alignment is always written, since LLVM would take a missing one from the data layout at the
/// time of reading, before a target is set.
fn write_alignment(out: &mut String, ir: &Ir, op: Op, ty: Type) -> Fallible {
    let natural = layout::align_of(ty).ok_or_else(|| format!("'{ty}' has no size"))?;
    put!(out, ", align {}", alignment(ir, op)?.unwrap_or(natural));
    Ok(())
}
