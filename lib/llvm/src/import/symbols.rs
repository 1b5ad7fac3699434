//! The lines that declare functions, globals and aliases.

use super::attributes::{convention, push_lists};
use super::body::Function;
use super::cursor::{Cursor, symbol_of, text_of};
use super::instruction::read_case;
use super::types::{address_space, function_type};
use super::{Attrs, Fallible, Importer, metadata};
use crate::vocabulary::{COMDAT, TLS_MODEL};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Builder, OpDef};

impl<'t> Importer<'t> {
    /// Reads the rest of a line that starts with `define` or `declare`.
    pub(super) fn function(
        &mut self,
        builder: &mut Builder,
        cursor: &mut Cursor<'t>,
        is_defined: bool,
    ) -> Fallible<Option<Function<'t>>> {
        let mut attached = self.attachments(cursor)?;
        let mut attrs = linkage(cursor, &llvm::FUNC);
        match convention(cursor) {
            Some("ptx_kernelcc") => attrs.push((nvvm::KERNEL, Attr::unit())),
            Some(name) => attrs.push(("CConv", Attr::dialect("llvm.cconv", [Attr::keyword(name)]))),
            None => {}
        }
        if !is_defined && cursor.rest().contains(" @llvm.") {
            // An intrinsic's calls become ops, and its name says the rest.
            *cursor = Cursor::new("");
            return Ok(None);
        }
        push_lists(&mut attrs, "res_attrs", &[self.parameter_attrs(cursor)?]);
        let result = self.result_type(cursor)?;
        let token = cursor.name('@')?;
        cursor.expect('(')?;
        let (mut lists, mut parameters) = (Vec::new(), Vec::new());
        let inputs = cursor.list(')', |cursor| {
            if cursor.eat_word("...") {
                return Ok(None);
            }
            let ty = self.ty(cursor)?;
            lists.push(self.parameter_attrs(cursor)?);
            parameters.extend(cursor.name('%'));
            Ok(Some(ty))
        })?;
        push_lists(&mut attrs, "arg_attrs", &lists);
        read_case(cursor, &llvm::FUNC, "unnamed_addr", &mut attrs);
        self.function_attrs(cursor, &mut attrs)?;
        self.placement(cursor, token, &mut attrs)?;
        if cursor.eat_word("gc") {
            attrs.push(("garbageCollector", Attr::string(cursor.string()?)));
        }
        if cursor.eat_word("personality") {
            let personality = self.typed_constant(cursor)?.symbol();
            attrs.push(("personality", personality.ok_or("its personality is not a function")?));
        }
        attached.extend(self.attachments(cursor)?);
        metadata::attach(&mut attrs, attached);
        cursor.eat('{');

        let (name, ty) = (symbol_of(token)?, function_type(&inputs, result));
        self.functions.insert(name, ty);
        let op = llvm::build::function(name, ty).attrs(attrs.into_iter().collect()).build(builder);
        Ok(Some(Function { op, name: token, parameters }))
    }

    /// Reads a global or an alias.
    pub(super) fn global(&mut self, builder: &mut Builder, cursor: &mut Cursor<'t>) -> Fallible {
        let token = cursor.name('@')?;
        cursor.expect('=')?;
        let is_declaration = ["external", "extern_weak"].contains(&cursor.peek());
        let mut attrs = linkage(cursor, &llvm::GLOBAL);
        let is_local = attrs.iter().any(|attr| attr.0 == "linkage");
        attrs.push(("sym_name", Attr::string(symbol_of(token)?)));
        if cursor.eat_word("thread_local") {
            attrs.push(("thread_local_", Attr::unit()));
            attrs.extend(cursor.parenthesised().map(|model| (TLS_MODEL, Attr::string(model))));
        }
        read_case(cursor, &llvm::GLOBAL, "unnamed_addr", &mut attrs);
        let space = address_space(cursor)?;
        attrs.extend((space != 0).then(|| ("addr_space", Attr::i32(space as i32))));
        for flag in ["externally_initialized", "constant"] {
            attrs.extend(cursor.eat_word(flag).then(|| (flag, Attr::unit())));
        }
        cursor.eat_word("global");

        let (def, mut value) = if cursor.eat_word("alias") {
            attrs.push(("alias_type", self.ty(cursor)?.into()));
            cursor.expect(',')?;
            // LLVM leaves out the type before an expression.
            cursor.eat_word("ptr");
            (&llvm::ALIAS, Some(self.constant(cursor, oxide_ir::Type::ptr())?))
        } else {
            let ty = self.ty(cursor)?;
            attrs.push(("global_type", ty.into()));
            (&llvm::GLOBAL, (!is_declaration).then(|| self.constant(cursor, ty)).transpose()?)
        };
        value.take_if(|value| is_local && value.is_undefined());
        attrs
            .extend(value.take_if(|v| v.attr().is_some()).and_then(|v| Some(("value", v.attr()?))));
        self.placement(cursor, token, &mut attrs)?;
        let attached = self.attachments(cursor)?;
        metadata::attach(&mut attrs, attached);

        let op = def.with([]).attrs(attrs.into_iter().collect()).build(builder);
        if let Some(value) = value {
            let block = op.region(builder.ir, 0).add_block(builder.ir, &[]);
            let inner = &mut Builder::at_end(builder.ir, block, builder.loc);
            llvm::RETURN.with([value.build(inner)]).build(inner);
        }
        Ok(())
    }

    /// Reads the section, comdat and alignment, which in a global each follow a comma.
    fn placement(&self, cursor: &mut Cursor<'t>, own_name: &'t str, attrs: &mut Attrs) -> Fallible {
        let eat = |cursor: &mut Cursor, word| cursor.eat_word(word) || cursor.eat_clause(word);
        if eat(cursor, "section") {
            attrs.push(("section", Attr::string(cursor.string()?)));
        }
        if eat(cursor, "comdat") {
            let name = cursor.parenthesised().map_or(own_name, |name| name.trim_start_matches('$'));
            let mut definition = self.definition('$', name)?;
            definition.eat_word("comdat");
            attrs
                .push((COMDAT, Attr::array([text_of(name)?, definition.word()].map(Attr::string))));
        }
        if eat(cursor, "align") {
            attrs.push(("alignment", Attr::i64(cursor.number()?)));
        }
        Ok(())
    }
}

fn linkage(cursor: &mut Cursor, def: &OpDef) -> Attrs {
    let mut attrs = Attrs::new();
    read_case(cursor, def, "linkage", &mut attrs);
    attrs.extend(cursor.eat_word("dso_local").then(|| ("dso_local", Attr::unit())));
    read_case(cursor, def, "visibility_", &mut attrs);
    attrs
}
