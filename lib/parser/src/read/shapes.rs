//! Builds the generic form, and the ops whose shapes have a production of their own.

use super::attrs::{Literal, quoted_name};
use super::scopes::Name;
use super::{Fault, Read, Reader, unknown_op};
use oxide_ir::{
    Attr, AttrKind, Block, Builder, Dict, NewOp, Op, OpDef, SEGMENTS, Shape, Traits, Type,
    TypeKind, Values,
};

/// An op as far as it is known before its regions.
pub(super) struct Header<'s> {
    def: &'static OpDef,
    at: usize,
    operands: Vec<(Name<'s>, Type)>,
    results: Vec<Type>,
    attrs: Dict,
}

impl<'s> Header<'s> {
    pub fn new(
        def: &'static OpDef,
        at: usize,
        operands: Vec<(Name<'s>, Type)>,
        results: Vec<Type>,
    ) -> Self {
        Self { def, at, operands, results, attrs: Dict::default() }
    }

    fn with(self, attrs: impl IntoIterator<Item = (&'static str, Attr)>) -> Self {
        Self { attrs: self.attrs.iter().chain(attrs).collect(), ..self }
    }

    fn fault(&self, message: &str) -> Fault {
        Fault::new(self.at, format!("'{}' op {message}", self.def.name))
    }
}

/// The generic form before its regions. Its operands' types come last.
pub(super) struct Generic<'s> {
    header: Header<'s>,
    operands: Vec<Name<'s>>,
    successors: Vec<Block>,
}

pub(super) enum Argument<'s> {
    Named(Name<'s>, Type, Dict),
    Unnamed(Type, Dict),
    Ellipsis,
}

/// `iter_args(%a = %x) -> (types)`
pub(super) type Carried<'s> = (Vec<(Name<'s>, Name<'s>)>, Vec<Type>);
/// `case 1 {…}` or `default {…}`
pub(super) type SwitchCase<'s> = (Name<'s>, Option<i64>, Vec<Block>);

/// Building.
impl<'s> Reader<'s> {
    fn create(
        &mut self,
        header: Header<'s>,
        successors: Vec<Block>,
        regions: Vec<Vec<Block>>,
    ) -> Read<Op> {
        self.scopes.note_op_at(header.at);
        let operands = header.operands.iter().map(|&(name, ty)| self.operand(name, Some(ty)));
        let new = NewOp::new(header.def, operands.collect::<Read<Values>>()?)
            .results(header.results)
            .attrs(header.attrs)
            .successors(successors)
            .regions(regions.len());
        let op = new.at(self.loc(header.at)).create(&mut self.ir);
        for (region, blocks) in op.regions(&self.ir).into_iter().zip(regions) {
            blocks.into_iter().for_each(|block| block.move_to_end(&mut self.ir, region));
        }
        Ok(op)
    }

    pub(super) fn generic_head(
        &mut self,
        name: Name<'s>,
        operands: Vec<Name<'s>>,
        successors: Vec<Name<'s>>,
        props: Option<Attr>,
    ) -> Read<Generic<'s>> {
        let def = match self.registry.op(name.text.trim_matches('"')) {
            Some(def) => def,
            None => self.escaped_or_unregistered(name)?,
        };
        let attrs = match props {
            None => Dict::default(),
            Some(props) if def.has(Traits::UNREGISTERED) => {
                Dict::default().with(OpDef::UNREGISTERED_PROPS, props)
            }
            Some(props) => {
                props.as_dict().ok_or_else(|| name.fault("expected a dictionary of properties"))?
            }
        };
        let successors = successors.into_iter().map(|name| self.successor(name)).collect();
        let header = Header { attrs, ..Header::new(def, name.at, Vec::new(), Vec::new()) };
        Ok(Generic { header, operands, successors })
    }

    fn escaped_or_unregistered(&self, quoted: Name) -> Read<&'static OpDef> {
        let name = quoted_name(quoted)?;
        let carrier = || self.options.allow_unregistered.then(|| OpDef::unregistered(name));
        self.registry.op(name).or_else(carrier).ok_or_else(|| {
            let unknown = unknown_op(self.registry, name).replacen("custom op", "op", 1);
            quoted.fault(format!(
                "{unknown} (--allow-unregistered-dialect carries unknown ops through)"
            ))
        })
    }

    pub(super) fn generic_op(
        &mut self,
        generic: Generic<'s>,
        regions: Vec<Vec<Block>>,
        attrs: Dict,
        ty: Type,
    ) -> Read<Op> {
        let Generic { mut header, operands, successors } = generic;
        let TypeKind::Function { inputs, results } = ty.kind() else {
            return Err(header.fault("expected a function type"));
        };
        if inputs.len() != operands.len() {
            return Err(header.fault(&format!(
                "has {} operands, but {} types",
                operands.len(),
                inputs.len()
            )));
        }
        header.operands = operands.into_iter().zip(inputs.iter().copied()).collect();
        header.results = results.clone();
        if !attrs.is_empty() {
            header = header.with(attrs.iter());
        }
        if header.def.has_segments() {
            header.attrs = with_current_segments(header.attrs);
        }
        self.create(header, successors, regions)
    }

    pub(super) fn constant_op(
        &mut self,
        def: &'static OpDef,
        at: usize,
        attrs: Dict,
        value: Attr,
        ty: Option<Type>,
    ) -> Read<Op> {
        let header = Header::new(def, at, Vec::new(), ty.or(value.ty()).into_iter().collect());
        if header.results.is_empty() {
            return Err(header.fault("needs a value that has a type"));
        }
        self.create(header.with(attrs.iter().chain([("value", value)])), Vec::new(), Vec::new())
    }

    pub(super) fn transpose_op(
        &mut self,
        def: &'static OpDef,
        at: usize,
        source: (Name<'s>, Type),
        attrs: Dict,
        result: Type,
    ) -> Read<Op> {
        self.create(
            Header::new(def, at, vec![source], vec![result]).with(attrs.iter()),
            Vec::new(),
            Vec::new(),
        )
    }
}

/// Modules, functions and globals.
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

    pub(super) fn module_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        name: Option<&str>,
        attrs: Dict,
    ) -> Read<Header<'s>> {
        self.scopes.expect_region(Vec::new(), true);
        self.symbol_header(def, at, name, attrs)
    }

    pub(super) fn symbol_op(&mut self, header: Header<'s>, body: Vec<Block>) -> Read<Op> {
        self.create(header, Vec::new(), vec![body])
    }

    pub(super) fn function_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        name: &str,
        mut arguments: Vec<Argument<'s>>,
        results: &[(Type, Dict)],
        attrs: Dict,
    ) -> Read<Header<'s>> {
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
        self.scopes.expect_region(named, true);
        let ty = ("function_type", self.ty(at, kind)?.into());
        Ok(header.with(signature_attrs(&typed, results).into_iter().chain([ty])))
    }

    pub(super) fn function_op(&mut self, header: Header<'s>, body: Option<Vec<Block>>) -> Read<Op> {
        self.scopes.expect_region(Vec::new(), false);
        if body.as_ref().is_some_and(Vec::is_empty) {
            return Err(header.fault("expected non-empty function body"));
        }
        self.symbol_op(header, body.unwrap_or_default())
    }

    pub(super) fn global_header(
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

    pub(super) fn global_op(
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

    /// A `value` of `Some(None)` is `uninitialized`.
    pub(super) fn memref_global_op(
        &mut self,
        def: &'static OpDef,
        at: usize,
        name: &str,
        ty: Type,
        value: Option<Option<Literal>>,
        attrs: Dict,
    ) -> Read<Op> {
        let header = self.symbol_header(def, at, Some(name), attrs)?;
        let memref =
            ty.as_memref().ok_or_else(|| header.fault("type should be a static shaped memref"))?;
        let tensor =
            Type::new(TypeKind::Tensor { shape: memref.shape.clone(), element: memref.element });
        let value = value.map(|literal| {
            literal.map_or(Ok(Attr::unit()), |literal| self.dense_attr(literal, tensor))
        });
        let value = value.transpose()?.map(|value| ("initial_value", value));
        self.create(
            header.with(value.into_iter().chain([("type", ty.into())])),
            Vec::new(),
            Vec::new(),
        )
    }
}

/// Structured control flow.
impl<'s> Reader<'s> {
    pub(super) fn region_op(
        &mut self,
        header: Header<'s>,
        regions: Vec<Vec<Block>>,
        attrs: Dict,
    ) -> Read<Op> {
        let (def, loc) = (header.def, self.loc(header.at));
        let op = self.create(header.with(attrs.iter()), Vec::new(), regions)?;
        let Some(terminator) = def.implicit_terminator else { return Ok(op) };
        for region in op.regions(&self.ir) {
            let Some(block) = region.blocks(&self.ir).last() else { continue };
            if !block.last(&self.ir).is_some_and(|last| last.has(&self.ir, Traits::TERMINATOR)) {
                terminator.with([]).build(&mut Builder::at_end(&mut self.ir, block, loc));
            }
        }
        Ok(op)
    }

    pub(super) fn region_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        results: Vec<Type>,
    ) -> Read<Header<'s>> {
        Ok(Header::new(def, at, Vec::new(), results).with(self.leading_words(def, at)?.iter()))
    }

    pub(super) fn for_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        unsigned: Option<Name>,
        [index, bounds @ ..]: [Name<'s>; 4],
        ty: Option<Type>,
        carried: Option<Box<Carried<'s>>>,
    ) -> Read<Header<'s>> {
        let unsigned =
            unsigned.map(|word| word.expect("unsigned").map(|()| ("unsignedCmp", Attr::unit())));
        let (pairs, types) = *carried.unwrap_or_default();
        let ty = ty.unwrap_or_else(Type::index);
        let header = Header::new(def, at, bounds.map(|bound| (bound, ty)).into(), types.clone());
        self.carry(header.with(unsigned.transpose()?), vec![(index, ty)], &pairs, &types)
    }

    pub(super) fn while_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        pairs: &[(Name<'s>, Name<'s>)],
        ty: Type,
    ) -> Read<Header<'s>> {
        let mut header = Header::new(def, at, Vec::new(), Vec::new());
        let TypeKind::Function { inputs, results } = ty.kind() else {
            return Err(header.fault("expected a function type"));
        };
        header.results = results.clone();
        self.carry(header, Vec::new(), pairs, inputs)
    }

    /// Adds each `%argument = %initial` to the next region's arguments and to the operands.
    fn carry(
        &mut self,
        mut header: Header<'s>,
        mut arguments: Vec<(Name<'s>, Type)>,
        pairs: &[(Name<'s>, Name<'s>)],
        types: &[Type],
    ) -> Read<Header<'s>> {
        if pairs.len() != types.len() {
            return Err(header.fault(&format!(
                "has {} loop-carried values, but {} types",
                pairs.len(),
                types.len()
            )));
        }
        for (&(argument, initial), &ty) in pairs.iter().zip(types) {
            arguments.push((argument, ty));
            header.operands.push((initial, ty));
        }
        self.scopes.expect_region(arguments, false);
        Ok(header)
    }

    pub(super) fn index_switch_op(
        &mut self,
        def: &'static OpDef,
        at: usize,
        index: Name<'s>,
        attrs: Dict,
        results: Vec<Type>,
        cases: Vec<SwitchCase<'s>>,
    ) -> Read<Op> {
        let (last, mut values, mut regions) = (cases.len() - 1, Vec::new(), Vec::new());
        for (position, (word, value, blocks)) in cases.into_iter().enumerate() {
            word.expect(if position == last { "default" } else { "case" })?;
            if value.is_some() == (position == last) {
                return Err(word.fault("each case takes a value, and the default none"));
            }
            values.extend(value);
            regions.push(blocks);
        }
        regions.rotate_right(1);
        let header = Header::new(def, at, vec![(index, Type::index())], results);
        self.region_op(
            header.with([("cases", Attr::int_array(Type::i64(), values))]),
            regions,
            attrs,
        )
    }
}

/// `arg_attrs` and `res_attrs`, each only if it says anything.
pub(super) fn signature_attrs(
    inputs: &[(Type, Dict)],
    results: &[(Type, Dict)],
) -> Vec<(&'static str, Attr)> {
    let lists = [("arg_attrs", inputs), ("res_attrs", results)].into_iter();
    let lists = lists.filter(|(_, typed)| typed.iter().any(|(_, attrs)| !attrs.is_empty()));
    lists
        .map(|(name, typed)| (name, Attr::array(typed.iter().map(|&(_, attrs)| attrs.into()))))
        .collect()
}

/// The one clause that MLIR writes after a function's results. It is carried as its attribute.
pub(super) fn with_vscale_range(attrs: Dict, least: u32, most: u32) -> Dict {
    let body = vec![Attr::keyword(&format!("<minRange = {least} : i32, maxRange = {most} : i32>"))];
    attrs.with("vscale_range", Attr::new(AttrKind::Opaque { name: "#llvm.vscale_range", body }))
}

/// Older MLIR wrote `operand_segment_sizes`, and older still as `dense<…>`.
fn with_current_segments(attrs: Dict) -> Dict {
    const OLD_NAME: &str = "operand_segment_sizes";
    const MOST_SEGMENTS: usize = 64;
    let Some(sizes) = attrs.get(OLD_NAME) else { return attrs };
    let sizes = match sizes.kind() {
        AttrKind::Dense(dense) => Attr::int_array(
            Type::i32(),
            dense.numbers().take(MOST_SEGMENTS).filter_map(Attr::as_i64),
        ),
        _ => sizes,
    };
    attrs.without(OLD_NAME).with(SEGMENTS, sizes)
}
