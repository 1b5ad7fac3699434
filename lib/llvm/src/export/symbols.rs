//! The lines that declare functions, globals and aliases.

use super::attributes::{write_convention, write_function_attrs};
use super::body::Body;
use super::{Exporter, Fallible, identifier, items, put, quoted, refusal};
use crate::vocabulary::{COMDAT, TLS_MODEL};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Diagnostic, Ir, Op, TypeKind};

const TLS_MODELS: &[&str] = &["localdynamic", "initialexec", "localexec"];

impl Exporter<'_> {
    pub(super) fn function(&mut self, out: &mut String, op: Op) -> Result<(), Diagnostic> {
        let ir = self.ir;
        let is_defined = op.region(ir, 0).entry(ir).is_some();
        self.function_header(out, op, is_defined).map_err(|why| refusal(ir, op, &why))?;
        if is_defined {
            out.push_str(" {\n");
            Body::write(self, out, op.region(ir, 0))?;
            out.push('}');
        }
        out.push('\n');
        Ok(())
    }

    fn function_header(&mut self, out: &mut String, op: Op, is_defined: bool) -> Fallible {
        let ir = self.ir;
        let ty = op.attr(ir, "function_type").and_then(Attr::as_type);
        let Some(TypeKind::LlvmFunction { inputs, result, variadic }) = ty.map(|ty| ty.kind())
        else {
            return Err("it has no function type".into());
        };
        out.push_str(if is_defined { "\ndefine" } else { "\ndeclare" });
        if !is_defined {
            self.attached_metadata(out, op, "")?;
        }
        write_linkage(out, ir, op);
        write_convention(out, ir, op);
        self.parameter_attrs(out, op, "res_attrs", 0)?;
        put!(out, " {} {}(", self.types.result(result.as_slice())?, name(ir, op)?);
        for (index, &input) in inputs.iter().enumerate() {
            put!(out, "{}{}", if index > 0 { ", " } else { "" }, self.types.text(input)?);
            self.parameter_attrs(out, op, "arg_attrs", index)?;
            if is_defined {
                put!(out, " %{index}");
            }
        }
        if *variadic {
            out.push_str(if inputs.is_empty() { "..." } else { ", ..." });
        }
        out.push(')');
        write_case(out, ir, op, "unnamed_addr");
        write_function_attrs(out, ir, op)?;
        self.placement(out, op, "")?;
        if let Some(collector) = op.attr(ir, "garbageCollector").and_then(Attr::as_bytes) {
            put!(out, " gc {}", quoted(collector));
        }
        if let Some(personality) = op.attr(ir, "personality").and_then(Attr::as_symbol) {
            put!(out, " personality ptr {}", identifier('@', personality));
        }
        if is_defined {
            self.attached_metadata(out, op, "")?;
            let name = op.symbol_name(ir).unwrap_or_default();
            if let Some(subprogram) = self.metadata.begin_function(name, op.loc(ir)) {
                put!(out, " !dbg !{subprogram}");
            }
        }
        Ok(())
    }

    /// Writes a global or an alias.
    pub(super) fn global(&mut self, out: &mut String, op: Op) -> Result<(), Diagnostic> {
        let ir = self.ir;
        let computed = op.region(ir, 0).entry(ir).map(|block| self.initialiser(block));
        self.global_line(out, op, computed.transpose()?).map_err(|why| refusal(ir, op, &why))
    }

    fn global_line(&mut self, out: &mut String, op: Op, computed: Option<String>) -> Fallible {
        let ir = self.ir;
        let has = |name| op.attr(ir, name).is_some();
        let ty = op.attr(ir, "global_type").or(op.attr(ir, "alias_type")).and_then(Attr::as_type);
        let ty = ty.ok_or("it has no type")?;
        let linkage = op.case(ir, "linkage").unwrap_or_default();
        let value = match op.attr(ir, "value") {
            Some(value) => Some(self.constant(value, ty)?),
            None if ["external", "extern_weak"].contains(&linkage) => computed,
            None => computed.or_else(|| Some("undef".into())),
        };
        put!(out, "{} =", name(ir, op)?);
        if value.is_none() && linkage == "external" {
            out.push_str(" external");
        }
        write_linkage(out, ir, op);
        if has("thread_local_") {
            out.push_str(" thread_local");
            let model = op.attr(ir, TLS_MODEL).and_then(Attr::as_str);
            if let Some(model) = model.filter(|model| TLS_MODELS.contains(model)) {
                put!(out, "({model})");
            }
        }
        write_case(out, ir, op, "unnamed_addr");
        if let Some(space) = op.attr(ir, "addr_space").and_then(Attr::as_u64) {
            put!(out, " addrspace({space})");
        }
        if has("externally_initialized") {
            out.push_str(" externally_initialized");
        }
        let ty = self.types.text(ty)?;
        match (op.is(ir, &llvm::ALIAS), has("constant")) {
            (true, _) => put!(out, " alias {ty}, ptr"),
            (_, true) => put!(out, " constant {ty}"),
            _ => put!(out, " global {ty}"),
        }
        if let Some(value) = value {
            put!(out, " {value}");
        }
        self.placement(out, op, ",")?;
        self.attached_metadata(out, op, ",")?;
        out.push('\n');
        Ok(())
    }

    /// Writes the section, comdat and alignment, each after `separator`.
    fn placement(&mut self, out: &mut String, op: Op, separator: &str) -> Fallible {
        let ir = self.ir;
        if let Some(section) = op.attr(ir, "section").and_then(Attr::as_bytes) {
            put!(out, "{separator} section {}", quoted(section));
        }
        let comdat = match items(op.attr(ir, COMDAT)) {
            [name, kind] => Some(
                name.as_str().zip(kind.as_str().filter(|kind| llvm::COMDAT_KINDS.contains(kind))),
            ),
            _ => op.attr(ir, "comdat").map(|reference| self.selected_comdat(reference)),
        };
        if let Some(comdat) = comdat {
            let (name, kind) = comdat.ok_or("LLVM has no such comdat")?;
            self.comdats.insert(name, kind);
            put!(out, "{separator} comdat({})", identifier('$', name));
        }
        if let Some(align) = alignment(ir, op)? {
            put!(out, "{separator} align {align}");
        }
        Ok(())
    }
}

/// The op's `alignment`, unless it is absent or 0.
pub(super) fn alignment(ir: &Ir, op: Op) -> Fallible<Option<u64>> {
    match op.attr(ir, "alignment").and_then(Attr::as_u64) {
        None | Some(0) => Ok(None),
        Some(align) if align.is_power_of_two() && align <= 1 << 32 => Ok(Some(align)),
        Some(align) => Err(format!("its alignment, {align}, is not a power of 2 up to 2^32")),
    }
}

fn name(ir: &Ir, symbol: Op) -> Fallible<String> {
    let name = symbol.symbol_name(ir).filter(|name| !name.is_empty() && !name.contains('\0'));
    Ok(identifier('@', name.ok_or("LLVM allows no empty name, and no NUL in one")?))
}

fn write_linkage(out: &mut String, ir: &Ir, op: Op) {
    write_case(out, ir, op, "linkage");
    if op.attr(ir, "dso_local").is_some() {
        out.push_str(" dso_local");
    }
    write_case(out, ir, op, "visibility_");
}

/// Writes an enum property's case, unless it is the default.
pub(super) fn write_case(out: &mut String, ir: &Ir, op: Op, name: &str) {
    if let Some(case) = op.attr(ir, name).and_then(|_| op.case(ir, name)) {
        // An underscore keeps a case such as `_and` apart from a keyword of MLIR's.
        put!(out, " {}", case.trim_start_matches('_'));
    }
}
