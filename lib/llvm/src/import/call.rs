//! Calls: of functions, of assembly, and of intrinsics, which become their ops where they have any.

use super::attributes::{convention, push_lists};
use super::body::{Body, Operand};
use super::cursor::Cursor;
use super::instruction::{op_named, read_case, read_flags};
use super::{Attrs, Fallible};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Block, Dict, NewOp, OpDef, Type, TypeKind, Value, Values};

/// All of a call but its callee.
#[derive(Default)]
struct Call {
    result: Option<Type>,
    /// The callee's type, where the call spells it out.
    variadic: Option<Type>,
    arguments: Vec<Operand>,
    argument_attrs: Vec<Dict>,
    result_attrs: Dict,
    bundled: Values,
    /// Where an `invoke` goes when its callee returns, and when it unwinds.
    destinations: Option<[Block; 2]>,
}

enum Callee {
    Assembly,
    Address(Operand),
}

impl<'t> Body<'_, 't> {
    pub(super) fn call(&mut self, cursor: &mut Cursor<'t>, attrs: &mut Attrs) -> Fallible<NewOp> {
        let mut tail = Attrs::new();
        read_case(cursor, &llvm::CALL, "TailCallKind", &mut tail);
        let is_invoke = cursor.word() == "invoke";
        read_flags(cursor, &llvm::CALL, attrs);
        let convention = convention(cursor).map(Attr::keyword);
        attrs.extend(convention.map(|name| ("CConv", Attr::dialect("llvm.cconv", [name]))));
        let mut call =
            Call { result_attrs: self.importer.parameter_attrs(cursor)?, ..Call::default() };
        call.result = self.importer.result_type(cursor)?;
        if let Some(TypeKind::LlvmFunction { result, .. }) = call.result.map(Type::kind) {
            call.variadic = std::mem::replace(&mut call.result, *result);
        }
        let callee = match cursor.eat_word("asm") {
            true => read_assembly(cursor, attrs).map(|()| Callee::Assembly)?,
            false => Callee::Address(self.operand(cursor, Type::ptr())?),
        };
        self.arguments(cursor, &mut call, attrs)?;
        self.importer.function_attrs(cursor, attrs)?;
        if cursor.eat('[') {
            self.bundles(cursor, &mut call, attrs)?;
        }
        attrs.extend(call.variadic.map(|ty| ("var_callee_type", ty.into())));
        call.destinations = is_invoke.then(|| self.destinations(cursor)).transpose()?;

        let new = match callee {
            Callee::Assembly if is_invoke => return Err("inline assembly cannot unwind".into()),
            Callee::Assembly => {
                attrs.extend(tail.pop().map(|(_, kind)| ("tail_call_kind", kind)));
                self.assembly(&mut call, attrs)?
            }
            Callee::Address(callee) => {
                let name = callee.constant().and_then(|callee| callee.symbol()?.as_symbol());
                match name.filter(|name| name.starts_with("llvm.")) {
                    Some(_) if is_invoke => return Err("an intrinsic cannot be invoked".into()),
                    Some(name) => self.intrinsic(name, &mut call, attrs),
                    None => {
                        attrs.append(&mut tail);
                        self.function_call(callee, name, &mut call)
                    }
                }
            }
        };
        push_lists(attrs, "arg_attrs", &call.argument_attrs);
        push_lists(attrs, "res_attrs", &[call.result_attrs]);
        Ok(call.result.into_iter().fold(new, NewOp::result))
    }

    fn arguments(
        &mut self,
        cursor: &mut Cursor<'t>,
        call: &mut Call,
        attrs: &mut Attrs,
    ) -> Fallible {
        let mut nodes = Vec::new();
        cursor.expect('(')?;
        cursor.list(')', |cursor| {
            if cursor.eat_word("metadata") {
                let node = self.importer.node(cursor)?.ok_or("it passes debug information")?;
                let position = Attr::i64((call.arguments.len() + nodes.len()) as i64);
                nodes.push(Attr::array([position, node]));
                return Ok(());
            }
            let ty = self.importer.ty(cursor)?;
            call.argument_attrs.push(self.importer.parameter_attrs(cursor)?);
            call.arguments.push(self.operand(cursor, ty)?);
            Ok(())
        })?;
        attrs.extend((!nodes.is_empty()).then(|| (llvm::METADATA_OPERANDS, Attr::array(nodes))));
        Ok(())
    }

    fn bundles(&mut self, cursor: &mut Cursor<'t>, call: &mut Call, attrs: &mut Attrs) -> Fallible {
        let mut sizes = Vec::new();
        let tags = cursor.list(']', |cursor| {
            let tag = Attr::string(cursor.string()?);
            cursor.expect('(')?;
            let values = cursor.list(')', |cursor| self.typed_value(cursor))?;
            sizes.push(values.len() as i64);
            call.bundled.extend(values);
            Ok(tag)
        })?;
        attrs.push(("op_bundle_tags", Attr::array(tags)));
        attrs.push(("op_bundle_sizes", Attr::int_array(Type::i32(), sizes)));
        Ok(())
    }

    fn argument_values(&mut self, call: &mut Call) -> Values {
        self.values_of(std::mem::take(&mut call.arguments))
    }

    fn assembly(&mut self, call: &mut Call, attrs: &mut Attrs) -> Fallible<NewOp> {
        if !call.bundled.is_empty() {
            return Err("inline assembly can have no operand bundles".into());
        }
        let unprefixed = |list: Dict| match list.get("llvm.elementtype") {
            Some(ty) => list.without("llvm.elementtype").with("elementtype", ty),
            None => list,
        };
        let lists: Vec<Dict> = call.argument_attrs.drain(..).map(unprefixed).collect();
        push_lists(attrs, "operand_attrs", &lists);
        Ok(llvm::INLINE_ASM.with(self.argument_values(call)))
    }

    /// A call by name, unless the callee is no function or is called as another type.
    fn function_call(
        &mut self,
        callee: Operand,
        name: Option<&'static str>,
        call: &mut Call,
    ) -> NewOp {
        let mut arguments = self.argument_values(call);
        let types: Vec<Type> = arguments.iter().map(|value| value.ty(self.builder.ir)).collect();
        let ty = call.variadic.unwrap_or_else(|| build::function_type(types, call.result));
        let name = name.filter(|name| self.importer.functions.get(name) == Some(&ty));
        if name.is_none() {
            arguments.insert(0, self.value_of(callee));
        }
        let new = match call.destinations {
            Some(blocks) => {
                llvm::INVOKE.with_slots(&[&arguments, &[], &[], &call.bundled]).successors(blocks)
            }
            None => llvm::CALL.with_slots(&[&arguments, &call.bundled]),
        };
        name.into_iter().fold(new, |new, name| new.attr("callee", Attr::symbol(name)))
    }

    fn intrinsic(&mut self, name: &'static str, call: &mut Call, attrs: &mut Attrs) -> NewOp {
        let def = intrinsic_op(name).filter(|&def| call.bundled.is_empty() || def == &llvm::ASSUME);
        if let Some(flag) = def.and_then(llvm::immediate_flag) {
            call.argument_attrs.pop();
            attrs.extend(
                call.arguments.pop().and_then(|last| Some((flag, last.constant()?.attr()?))),
            );
        }
        let arguments = self.argument_values(call);
        if let Some(def) = def {
            return def.with(arguments.into_iter().chain(call.bundled.iter().copied()));
        }
        self.gpu_op(name, &arguments, call, attrs).unwrap_or_else(|| {
            let new = llvm::CALL_INTRINSIC.with_slots(&[&arguments, &call.bundled]);
            new.attr("intrin", Attr::string(name))
        })
    }

    fn gpu_op(
        &self,
        name: &str,
        arguments: &[Value],
        call: &mut Call,
        attrs: &mut Attrs,
    ) -> Option<NewOp> {
        let new =
            nvvm::op_for(self.builder.ir, name, arguments).filter(|_| call.bundled.is_empty())?;
        if name.contains(".sreg.") {
            attrs.extend(call.result_attrs.get("llvm.range").map(|range| ("range", range)));
            call.result_attrs = call.result_attrs.without("llvm.range");
        }
        // The op has its result's type already, or can infer it.
        call.result = None;
        Some(new)
    }
}

/// The op for an intrinsic's name, which may end in the types that it is overloaded on.
fn intrinsic_op(name: &str) -> Option<&'static OpDef> {
    let mut stem = name.strip_prefix("llvm.")?;
    let is_type = |part: &str| {
        let digits = part.trim_start_matches(['v', 'i', 'p', 'b', 'f']);
        digits.len() < part.len() && digits.starts_with(|first: char| first.is_ascii_digit())
    };
    while let Some((shorter, _)) = stem.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        stem = shorter;
    }
    op_named(&format!("intr.{stem}"))
}

fn read_assembly(cursor: &mut Cursor, attrs: &mut Attrs) -> Fallible {
    for (word, name) in [("sideeffect", "has_side_effects"), ("alignstack", "is_align_stack")] {
        attrs.extend(cursor.eat_word(word).then(|| (name, Attr::unit())));
    }
    attrs.extend(cursor.eat_word("inteldialect").then(|| ("asm_dialect", Attr::i64(1))));
    attrs.push(("asm_string", Attr::string(cursor.string()?)));
    cursor.expect(',')?;
    attrs.push(("constraints", Attr::string(cursor.string()?)));
    Ok(())
}
