//! Modules, functions and globals.

use super::Header;
use crate::read::elements::Elements;
use crate::read::{Name, Read, Reader};
use oxide_ir::{Attr, AttrKind, Block, Dict, Op, OpDef, Shape, Type, TypeKind};

pub(in crate::read) enum Argument<'s> {
    Named(Name<'s>, Type, Dict),
    Unnamed(Type, Dict),
    Ellipsis,
}

/// One of the parts between a function's results and its body.
pub(in crate::read) enum Clause<'s> {
    Attributes(Name<'s>, Dict),
    Range(Name<'s>, u32, u32),
    Arguments(Name<'s>, Vec<(Name<'s>, Type)>),
    Comdat(Attr),
    Kernel,
}

/// What follows the `=` of a memref's global.
pub(in crate::read) enum InitialValue<'s> {
    Typed(Attr),
    /// With their place. They take their type from the memref.
    Untyped(usize, Box<Elements<'s>>),
}

impl<'s> Reader<'s> {
    /// The header of `words @name`.
    fn symbol_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        name: Option<&str>,
        attrs: Dict,
    ) -> Read<Header<'s>> {
        let words = self.leading_words(def, at)?;
        let name = name.map(|name| ("sym_name", Attr::string(name)));
        Ok(Header::new(def, at, Vec::new(), Vec::new())
            .with(attrs.iter().chain(words.iter()).chain(name)))
    }

    pub(in crate::read) fn module_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        name: Option<&str>,
        attrs: Dict,
    ) -> Read<Header<'s>> {
        self.scopes.expect_region(Vec::new(), true);
        self.symbol_header(def, at, name, attrs)
    }

    pub(in crate::read) fn symbol_op(&mut self, header: Header<'s>, body: Vec<Block>) -> Read<Op> {
        self.create(header, Vec::new(), vec![body])
    }

    pub(in crate::read) fn function_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        name: &str,
        mut arguments: Vec<Argument<'s>>,
        results: &[(Type, Dict)],
        clauses: impl IntoIterator<Item = Box<Clause<'s>>>,
    ) -> Read<Header<'s>> {
        let (attrs, attributions) = read_clauses(def, clauses)?;
        let header = self.symbol_header(def, at, Some(name), attrs)?;
        let is_llvm = matches!(def.shape, Shape::LlvmFunction(_));
        let variadic =
            arguments.pop_if(|last| is_llvm && matches!(last, Argument::Ellipsis)).is_some();
        let (mut named, mut typed) = (Vec::new(), Vec::new());
        for argument in arguments {
            match argument {
                Argument::Named(name, ty, attrs) => {
                    named.push((name, ty));
                    typed.push((ty, attrs));
                }
                Argument::Unnamed(ty, attrs) => typed.push((ty, attrs)),
                Argument::Ellipsis => return Err(header.fault("cannot take '...' here")),
            }
        }
        if !named.is_empty() && named.len() != typed.len() {
            return Err(header.fault("must name all of its arguments, or none"));
        }
        let inputs = typed.iter().map(|input| input.0).collect();
        let result_types: Vec<Type> = results.iter().map(|result| result.0).collect();
        let kind = match result_types[..] {
            _ if !is_llvm => TypeKind::Function { inputs, results: result_types },
            [_, _, ..] => return Err(header.fault("expected zero or one function result")),
            _ => {
                let result =
                    result_types.first().copied().filter(|ty| *ty.kind() != TypeKind::Void);
                TypeKind::LlvmFunction { inputs, result, variadic }
            }
        };
        named.extend(attributions);
        self.scopes.expect_region(named, true);
        let ty = ("function_type", self.ty(at, kind)?.into());
        Ok(header.with(signature_attrs(&typed, results).into_iter().chain([ty])))
    }

    pub(in crate::read) fn function_op(
        &mut self,
        header: Header<'s>,
        body: Option<Vec<Block>>,
    ) -> Read<Op> {
        self.scopes.expect_region(Vec::new(), false);
        // In MLIR, an LLVM function with `{}` is a declaration.
        let is_llvm = matches!(header.def.shape, Shape::LlvmFunction(_));
        if !is_llvm && body.as_ref().is_some_and(Vec::is_empty) {
            return Err(header.fault("expected non-empty function body"));
        }
        self.symbol_op(header, body.unwrap_or_default())
    }

    pub(in crate::read) fn global_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        name: &str,
        value: Option<Attr>,
        attrs: Dict,
    ) -> Read<Header<'s>> {
        Ok(self
            .symbol_header(def, at, Some(name), attrs)?
            .with(value.map(|value| ("value", value))))
    }

    pub(in crate::read) fn global_op(
        &mut self,
        header: Header<'s>,
        ty: Option<Type>,
        body: Vec<Block>,
    ) -> Read<Op> {
        let of_string =
            || Some(Type::array(header.attrs.get("value")?.as_bytes()?.len() as u64, Type::i8()));
        let ty = ty
            .or_else(of_string)
            .ok_or_else(|| header.fault("needs a type, unless it is a string"))?;
        self.symbol_op(header.with([("global_type", ty.into())]), body)
    }

    pub(in crate::read) fn memref_global_op(
        &mut self,
        def: &'static OpDef,
        at: usize,
        name: &str,
        ty: Type,
        value: Option<InitialValue>,
        attrs: Dict,
    ) -> Read<Op> {
        let header = self.symbol_header(def, at, Some(name), attrs)?;
        let memref =
            ty.as_memref().ok_or_else(|| header.fault("type should be a static shaped memref"))?;
        let tensor =
            Type::new(TypeKind::Tensor { shape: memref.shape.clone(), element: memref.element });
        let value = value.map(|value| match value {
            InitialValue::Typed(value) => Ok(value),
            InitialValue::Untyped(at, elements) => self.elements_attr(at, *elements, tensor),
        });
        let value = value.transpose()?.map(|value| ("initial_value", value));
        self.create(
            header.with(value.into_iter().chain([("type", ty.into())])),
            Vec::new(),
            Vec::new(),
        )
    }
}

/// `arg_attrs` and `res_attrs`, each only if it says anything.
pub(in crate::read) fn signature_attrs(
    inputs: &[(Type, Dict)],
    results: &[(Type, Dict)],
) -> Vec<(&'static str, Attr)> {
    let lists = [("arg_attrs", inputs), ("res_attrs", results)].into_iter();
    let lists = lists.filter(|(_, typed)| typed.iter().any(|(_, attrs)| !attrs.is_empty()));
    lists
        .map(|(name, typed)| (name, Attr::array(typed.iter().map(|&(_, attrs)| attrs.into()))))
        .collect()
}

/// The attributes that a function's clauses stand for, and the arguments that they add to its body.
fn read_clauses<'s>(
    def: &OpDef,
    clauses: impl IntoIterator<Item = Box<Clause<'s>>>,
) -> Read<(Dict, Vec<(Name<'s>, Type)>)> {
    let (mut attrs, mut arguments) = (Dict::default(), Vec::new());
    let is_gpu = def.shape == Shape::GpuFunction;
    if is_gpu {
        attrs = attrs.with("workgroup_attributions", Attr::i64(0));
    }
    for clause in clauses {
        match *clause {
            Clause::Attributes(word, more) => {
                word.expect("attributes")?;
                attrs = attrs.iter().chain(more.iter()).collect();
            }
            // It is carried as its attribute.
            Clause::Range(word, least, most) => {
                word.expect("vscale_range")?;
                let body = vec![Attr::keyword(&format!(
                    "<minRange = {least} : i32, maxRange = {most} : i32>"
                ))];
                attrs = attrs.with(
                    "vscale_range",
                    Attr::new(AttrKind::Opaque { name: "#llvm.vscale_range", body }),
                );
            }
            Clause::Arguments(word, more) => {
                if is_gpu && word.text == "workgroup" && arguments.is_empty() {
                    attrs = attrs.with("workgroup_attributions", Attr::i64(more.len() as i64));
                } else {
                    word.expect(if is_gpu { "private" } else { "attributes" })?;
                }
                arguments.extend(more);
            }
            Clause::Comdat(group) => attrs = attrs.with("comdat", group),
            Clause::Kernel => attrs = attrs.with("gpu.kernel", Attr::unit()),
        }
    }
    Ok((attrs, arguments))
}
