//! The generic form, `"dialect.name"(operands) … : (types) -> types`.

use super::Header;
use crate::read::strings::quoted_name;
use crate::read::syntax_error::unknown_op;
use crate::read::{Name, Read, Reader};
use oxide_ir::{Attr, AttrKind, Block, Dict, Op, OpDef, SEGMENTS, Traits, Type, TypeKind};

/// The generic form before its regions. Its operands' types come last.
pub(in crate::read) struct Generic<'s> {
    header: Header<'s>,
    operands: Vec<Name<'s>>,
    successors: Vec<Block>,
}

impl<'s> Reader<'s> {
    pub(in crate::read) fn generic_head(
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

    pub(in crate::read) fn generic_op(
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
            return Err(header.fault(format!(
                "has {} operands, but {} types",
                operands.len(),
                inputs.len()
            )));
        }
        header.operands = operands.into_iter().zip(inputs.iter().copied()).collect();
        header.results = results.clone();
        if !attrs.is_empty() {
            // As in MLIR, a property outranks an attribute of the same name.
            header.attrs = attrs.iter().chain(header.attrs.iter()).collect();
        }
        if header.def.has_segments() {
            header.attrs = with_current_segments(header.attrs);
        }
        self.create(header, successors, regions)
    }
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
