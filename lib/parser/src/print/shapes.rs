//! The custom form of each shape. Each checks that the op fits before it prints a region, so that
//! falling back to the generic form never prints one twice.

use super::{Entry, Printer};
use crate::format::Format;
use crate::short_names;
use oxide_ir::{Attr, AttrKind, Count, Op, OpDef, Shape, Type, TypeKind, Value, write_symbol};

impl Printer<'_> {
    /// `None` if the op does not fit its shape.
    pub(super) fn custom(&mut self, op: Op, def: &'static OpDef) -> Option<()> {
        let ir = self.ir;
        let has_its_regions = match def.regions {
            Count::Exactly(count) => op.num_regions(ir) == count,
            Count::AtLeast(count) => op.num_regions(ir) >= count,
        };
        let format = self.formats.get(def).ok().filter(|_| has_its_regions)?;
        self.text(short_names::printed(ir, op, def.name));
        match def.shape {
            Shape::Format(_) | Shape::For | Shape::If | Shape::While | Shape::Region(_) => {
                self.formatted(op, def, &format)
            }
            Shape::Constant => self.constant(op),
            Shape::TypedConstant => self.typed_constant(op),
            Shape::Module => self.module(op),
            Shape::Function(_) | Shape::LlvmFunction(_) | Shape::GpuFunction => {
                self.function(op, &format)
            }
            Shape::Global(_) => self.global(op, &format),
            Shape::MemRefGlobal(_) => self.memref_global(op, &format),
            Shape::Transpose => self.transpose(op),
            Shape::IndexSwitch => self.index_switch(op),
            _ => None,
        }
    }

    fn attr(&mut self, attr: Attr) {
        self.speller.attr(&mut self.out, attr);
    }

    fn spaced_region(&mut self, op: Op, index: usize, entry: Entry) {
        self.text(" ");
        self.region(op.region(self.ir, index), entry);
    }

    fn only_result(&self, op: Op) -> Option<Type> {
        (op.num_results(self.ir) == 1).then(|| op.result_type(self.ir, 0))
    }

    fn constant(&mut self, op: Op) -> Option<()> {
        let ty = self.only_result(op)?;
        let value = op.attr(self.ir, "value").filter(|value| value.ty() == Some(ty))?;
        self.other_attrs(" ", op, &["value"]);
        self.text(" ");
        self.attr(value);
        Some(())
    }

    fn typed_constant(&mut self, op: Op) -> Option<()> {
        self.text("(");
        self.attr(op.attr(self.ir, "value")?);
        self.text(")");
        self.other_attrs(" ", op, &["value"]);
        self.text(" : ");
        self.ty(self.only_result(op)?);
        Some(())
    }

    fn transpose(&mut self, op: Op) -> Option<()> {
        let [source] = op.operands(self.ir)[..] else { return None };
        self.text(" ");
        self.value(source);
        self.text(&format!(" {}", op.attr(self.ir, "permutation")?.as_map()?));
        self.other_attrs(" ", op, &["permutation"]);
        self.text(" : ");
        self.ty(source.ty(self.ir));
        self.text(" to ");
        self.ty(self.only_result(op)?);
        Some(())
    }
}

/// Modules, functions and globals.
impl Printer<'_> {
    /// `words @name`
    fn symbol_header(&mut self, op: Op, format: &Format) -> Option<()> {
        self.formatted(op, op.def(self.ir), format)?;
        self.text(" ");
        write_symbol(&mut self.out, op.symbol_name(self.ir)?);
        Some(())
    }

    fn symbol_attrs(&mut self, before: &str, op: Op, format: &Format, spelt: &[&str]) {
        self.other_attrs(before, op, &[&format.spelt[..], spelt, &["sym_name"]].concat());
    }

    fn module(&mut self, op: Op) -> Option<()> {
        op.region(self.ir, 0).entry(self.ir)?;
        if let Some(name) = op.attr(self.ir, "sym_name") {
            self.text(" ");
            write_symbol(&mut self.out, name.as_str()?);
        }
        self.other_attrs(" attributes ", op, &["sym_name"]);
        self.spaced_region(op, 0, Entry::Plain);
        Some(())
    }

    fn function(&mut self, op: Op, format: &Format) -> Option<()> {
        let ir = self.ir;
        let ty = op.attr(ir, "function_type")?.as_type()?;
        let (inputs, results) = ty.signature()?;
        let entry = op.region(ir, 0).entry(ir);
        let is_gpu = op.def(ir).shape == Shape::GpuFunction;
        let fits = |types: &[Type]| types == inputs || (is_gpu && types.starts_with(inputs));
        if entry.is_some_and(|entry| !fits(&entry.argument_types(ir))) {
            return None;
        }
        self.symbol_header(op, format)?;
        self.text("(");
        self.attributed(inputs, op.attr(ir, "arg_attrs"), |own, position, ty| match entry {
            Some(entry) => own.typed_value(entry.argument(ir, position)),
            None => own.ty(ty),
        })?;
        if matches!(ty.kind(), TypeKind::LlvmFunction { variadic: true, .. }) {
            self.text(if inputs.is_empty() { "..." } else { ", ..." });
        }
        self.text(")");
        if !results.is_empty() {
            self.text(" -> ");
            self.attributed_results(results, op.attr(ir, "res_attrs"))?;
        }
        const SPELT: [&str; 5] =
            ["function_type", "arg_attrs", "res_attrs", "workgroup_attributions", "gpu.kernel"];
        if is_gpu {
            self.gpu_clauses(op, &entry?.arguments(ir)[inputs.len()..])?;
        }
        self.symbol_attrs(" attributes ", op, format, &SPELT[..if is_gpu { 5 } else { 3 }]);
        if entry.is_some() {
            self.spaced_region(op, 0, Entry::Declared);
        }
        Some(())
    }

    fn gpu_clauses(&mut self, op: Op, attributions: &[Value]) -> Option<()> {
        let count = op.attr(self.ir, "workgroup_attributions").map_or(Some(0), Attr::as_u64)?;
        let (workgroup, private) = attributions.split_at_checked(count as usize)?;
        for (word, values) in [(" workgroup(", workgroup), (" private(", private)] {
            if !values.is_empty() {
                self.text(word);
                self.list(values.iter().copied(), Self::typed_value);
                self.text(")");
            }
        }
        self.text(if op.attr(self.ir, "gpu.kernel").is_some() { " kernel" } else { "" });
        Some(())
    }

    fn global(&mut self, op: Op, format: &Format) -> Option<()> {
        let (ty, value) = (op.attr(self.ir, "global_type")?.as_type()?, op.attr(self.ir, "value"));
        self.symbol_header(op, format)?;
        self.text("(");
        value.into_iter().for_each(|value| self.attr(value));
        self.text(")");
        self.symbol_attrs(" ", op, format, &["global_type", "value"]);
        let has_body = op.region(self.ir, 0).entry(self.ir).is_some();
        let of_string =
            value.and_then(Attr::as_bytes).map(|bytes| Type::array(bytes.len() as u64, Type::i8()));
        if has_body || of_string != Some(ty) {
            self.text(" : ");
            self.ty(ty);
        }
        if has_body {
            self.spaced_region(op, 0, Entry::Plain);
        }
        Some(())
    }

    fn memref_global(&mut self, op: Op, format: &Format) -> Option<()> {
        let ty = op.attr(self.ir, "type")?.as_type()?;
        self.symbol_header(op, format)?;
        self.text(" : ");
        self.ty(ty);
        match op.attr(self.ir, "initial_value").map(Attr::kind) {
            None => {}
            Some(AttrKind::Unit) => self.text(" = uninitialized"),
            Some(AttrKind::Dense(dense))
                if (dense.ty().shape(), dense.ty().element()) == (ty.shape(), ty.element()) =>
            {
                self.text(" = ");
                self.speller.untyped_dense(&mut self.out, dense);
            }
            Some(_) => return None,
        }
        self.symbol_attrs(" ", op, format, &["type", "initial_value"]);
        Some(())
    }
}

/// `Shape::IndexSwitch`.
impl Printer<'_> {
    fn index_switch(&mut self, op: Op) -> Option<()> {
        let ir = self.ir;
        let [index] = op.operands(ir)[..] else { return None };
        let cases = op
            .attr(ir, "cases")?
            .as_ints()
            .filter(|cases| cases.len() + 1 == op.num_regions(ir))?;
        self.text(" ");
        self.value(index);
        self.other_attrs(" ", op, &["cases"]);
        if op.num_results(ir) > 0 {
            self.text(" -> ");
            self.types(&op.result_types(ir));
        }
        for (region, case) in (1..).zip(cases) {
            self.new_line();
            self.text(&format!("case {case}"));
            self.spaced_region(op, region, Entry::Plain);
        }
        self.new_line();
        self.text("default");
        self.spaced_region(op, 0, Entry::Plain);
        Some(())
    }
}
