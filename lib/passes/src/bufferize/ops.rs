//! The ops that make, view, read and update tensors.

use super::storage::{Buffer, reads_operand, users_through_views};
use super::{Bufferizer, Fallible, buffer_type, refuse};
use crate::loops::alias::root_of;
use crate::loops::build::{reshape, to_values};
use oxide_dialects::affine::Index;
use oxide_dialects::linalg::Structured;
use oxide_dialects::memref::{self, Slice};
use oxide_dialects::{arith, bufferization, tensor, ub};
use oxide_ir::{Attr, Builder, DYNAMIC, Dict, Effects, Ir, MemRefType, Op, Type, Value, Values};
use std::iter::once;

impl Bufferizer<'_> {
    /// Rewrites an op without regions that takes or gives a tensor.
    pub(super) fn plain_op(&mut self, b: &mut Builder, op: Op) -> Fallible {
        let def = op.def(b.ir);
        let reader = [
            (&tensor::EXTRACT, &memref::LOAD),
            (&tensor::DIM, &memref::DIM),
            (&tensor::RANK, &memref::RANK),
        ];
        if let Some((_, reader)) = reader.into_iter().find(|pair| pair.0 == def) {
            op.set_operand(b.ir, 0, self.buffers.memref(op.operand(b.ir, 0)));
            op.morph(b.ir, reader, Dict::default());
            return Ok(());
        }
        self.replaced.push(op);
        if def == &bufferization::TO_BUFFER {
            return self.expose(b, op);
        }
        if op.num_results(b.ir) == 0 && def == &bufferization::MATERIALIZE_IN_DESTINATION {
            self.buffers.copy(b, self.buffers.memref(op.operand(b.ir, 0)), op.operand(b.ir, 1));
            return Ok(());
        }
        let buffer = self.make(b, op).or_else(|| self.view(b, op)).or_else(|| self.update(b, op));
        let buffer = buffer
            .ok_or_else(|| refuse(b.ir, op, "it is not known what it does to its tensors"))?;
        self.buffers.bind(op.result(b.ir, 0), buffer);
        Ok(())
    }

    fn make(&mut self, b: &mut Builder, op: Op) -> Option<Buffer> {
        let (def, operands) = (op.def(b.ir), op.operands(b.ir));
        let ty = op.result_types(b.ir).first().copied()?;
        Some(match def {
            _ if def == &tensor::EMPTY => self.buffers.allocate(b, ty, &operands),
            _ if def == &ub::POISON && !ty.shape()?.contains(&DYNAMIC) => {
                self.buffers.allocate(b, ty, &[])
            }
            _ if def == &bufferization::ALLOC_TENSOR => match op.slot(b.ir, "copy")[..] {
                [source] => self.buffers.duplicate(b, self.buffers.memref(source), true),
                _ => self.buffers.allocate(b, ty, &op.slot(b.ir, "sizes")),
            },
            _ if def == &tensor::FROM_ELEMENTS => {
                let (buffer, shape) = (self.buffers.allocate(b, ty, &[]), ty.shape()?);
                for (position, element) in (0..).zip(operands) {
                    let index = |dim: usize| {
                        Index::Static(
                            position / shape[dim + 1..].iter().product::<i64>() % shape[dim],
                        )
                    };
                    let indices = to_values(b, &Vec::from_iter((0..shape.len()).map(index)));
                    memref::STORE
                        .with([element, buffer.memref].into_iter().chain(indices))
                        .build(b);
                }
                buffer
            }
            _ if def == &arith::CONSTANT => {
                let name = self.global(b.ir, op.attr(b.ir, "value")?, buffer_type(ty));
                let global = memref::GET_GLOBAL
                    .with([])
                    .attr("name", Attr::symbol(name))
                    .result(buffer_type(ty));
                self.buffers.borrow(global.value(b), false)
            }
            _ if def == &bufferization::TO_TENSOR => match stays_as_it_is(b.ir, op) {
                true => self.buffers.borrow(operands[0], op.attr(b.ir, "writable").is_some()),
                false => self.buffers.duplicate(b, operands[0], true),
            },
            _ => return None,
        })
    }

    fn global(&mut self, ir: &mut Ir, value: Attr, ty: Type) -> &'static str {
        let (function, symbols) = (self.function, &mut self.globals.symbols);
        self.globals.constants.entry(value).or_insert_with(|| {
            let name = symbols.fresh_name("constant");
            let global = memref::GLOBAL
                .with([])
                .attr("sym_name", Attr::string(name))
                .attr("sym_visibility", Attr::string("private"))
                .attr("constant", Attr::unit())
                .attr("type", ty)
                .attr("initial_value", value)
                .build(&mut Builder::before(ir, function));
            symbols.insert(ir, global);
            name
        })
    }

    fn view(&mut self, b: &mut Builder, op: Op) -> Option<Buffer> {
        let (def, &source) =
            (op.def(b.ir), op.operands(b.ir).first().filter(|&&it| self.buffers.has(it))?);
        let shape = op.result_types(b.ir).first()?.shape()?;
        let mut buffer = self.buffers.get(source);
        let from = memref::type_of(b.ir, buffer.memref);
        if def == &tensor::EXTRACT_SLICE {
            let slice = Slice::of(b.ir, op);
            buffer.memref =
                slice.reduced_subview(b, buffer.memref, &tensor::kept_dims(&slice, shape)?);
            buffer.slices.push((source, slice, buffer.memref));
            buffer.is_whole = false;
        } else if def == &tensor::CAST
            || (from.shape.len() == shape.len() && def != &tensor::RESHAPE && is_regrouping(def))
        {
            buffer.memref =
                cast(b, buffer.memref, MemRefType { shape: shape.to_vec(), ..*from }.into());
        } else if def == &tensor::RESHAPE {
            buffer = self.buffers.contiguous(b, source);
            let (list, ty) =
                (self.buffers.memref(op.operand(b.ir, 1)), Type::memref(shape, from.element));
            buffer.memref = reshape(b, buffer.memref, list, ty);
        } else if is_regrouping(def) {
            let (groups, expands) = (memref::groups(b.ir, op), def == &tensor::EXPAND_SHAPE);
            let joins = |group: &std::ops::Range<usize>| {
                from.shape[group.clone()].iter().filter(|&&size| size != 1).count() > 1
            };
            if !expands && groups.iter().any(joins) {
                buffer = self.buffers.contiguous(b, source);
            }
            let ty = memref::reshaped(memref::type_of(b.ir, buffer.memref), shape, &groups)?;
            let new = match expands {
                true => {
                    let mut sizes = memref::mixed(b.ir, op, "output_shape", "static_output_shape");
                    sizes
                        .iter_mut()
                        .zip(shape)
                        .filter(|pair| *pair.1 != DYNAMIC)
                        .for_each(|(size, &known)| *size = known.into());
                    let new = memref::EXPAND_SHAPE
                        .with(once(buffer.memref).chain(memref::dynamic(&sizes)));
                    new.attr(
                        "static_output_shape",
                        Attr::int_array(Type::i64(), memref::known(&sizes)),
                    )
                }
                false => memref::COLLAPSE_SHAPE.with([buffer.memref]),
            };
            buffer.memref =
                new.attr("reassociation", op.attr(b.ir, "reassociation")?).result(ty).value(b);
            buffer.is_whole &= ty.as_memref()?.layout.is_none();
        } else {
            return None;
        }
        Some(buffer)
    }

    fn update(&mut self, b: &mut Builder, op: Op) -> Option<Buffer> {
        let (def, operands) = (op.def(b.ir), op.operands(b.ir));
        if def == &tensor::INSERT {
            let buffer = self.buffers.writable(b, op, 1);
            memref::STORE
                .with([operands[0], buffer.memref].into_iter().chain(operands[2..].iter().copied()))
                .build(b);
            Some(buffer)
        } else if def == &tensor::INSERT_SLICE {
            if self.is_in_place(b.ir, op) {
                return Some(self.buffers.get(operands[1]));
            }
            let buffer = self.buffers.writable(b, op, 1);
            self.insert(b, op, buffer.memref);
            Some(buffer)
        } else if def == &bufferization::MATERIALIZE_IN_DESTINATION {
            let (source, target) =
                (self.buffers.memref(operands[0]), self.buffers.memref(operands[1]));
            let buffer =
                match source == target || self.buffers.may_overwrite(op, operands[1], &|_| false) {
                    true => self.buffers.get(operands[1]),
                    false => self.buffers.duplicate(b, target, false),
                };
            self.buffers.copy(b, source, buffer.memref);
            Some(buffer)
        } else {
            None
        }
    }

    /// Whether the source of an insertion already lies where it is to go.
    pub(super) fn is_in_place(&self, ir: &Ir, insert: Op) -> bool {
        let (part, whole) =
            (self.buffers.get(insert.operand(ir, 0)), self.buffers.memref(insert.operand(ir, 1)));
        part.slices.last().is_some_and(|(source, slice, subview)| {
            *subview == part.memref
                && self.buffers.memref(*source) == whole
                && *slice == Slice::of(ir, insert)
        })
    }

    pub(super) fn insert(&mut self, b: &mut Builder, insert: Op, whole: Value) {
        let (part, slice) = (self.buffers.memref(insert.operand(b.ir, 0)), Slice::of(b.ir, insert));
        let kept =
            tensor::kept_dims(&slice, tensor::shape_of(b.ir, part)).expect("the op is verified");
        let target = slice.reduced_subview(b, whole, &kept);
        self.buffers.copy(b, part, target);
    }

    fn expose(&mut self, b: &mut Builder, op: Op) -> Fallible {
        let (source, result) = (op.operand(b.ir, 0), op.result(b.ir, 0));
        let is_written = op.attr(b.ir, "read_only").is_none();
        let buffer = match is_written && !self.buffers.may_overwrite(op, source, &|_| true) {
            true => self.buffers.duplicate(b, self.buffers.memref(source), true),
            false => self.buffers.contiguous(b, source),
        };
        self.buffers.expose(&buffer);
        if !memref::can_cast(buffer.memref.ty(b.ir), result.ty(b.ir)) {
            return Err(refuse(
                b.ir,
                op,
                "a tensor's buffer is in row-major order, in the default memory space",
            ));
        }
        // Always a new value, since the buffer may be one that still stands for a tensor.
        let memref = memref::CAST.with([buffer.memref]).result(result.ty(b.ir)).value(b);
        result.replace_uses(b.ir, memref);
        Ok(())
    }

    /// Puts memrefs in the place of a structured op's tensors.
    pub(super) fn structured(&mut self, b: &mut Builder, op: &Structured) {
        let memref_of =
            |value: Value| if self.buffers.has(value) { self.buffers.memref(value) } else { value };
        let before: Values = op.operands.iter().map(|&operand| memref_of(operand)).collect();
        let (mut memrefs, mut written) = (before.clone(), Vec::new());
        for output in (op.num_inputs..op.operands.len())
            .filter(|&at| self.buffers.has(op.operands[at]))
            .collect::<Vec<_>>()
        {
            // Each trip reads an element before it writes it, and no other trip has that element.
            let tolerates = |other: usize| {
                let is_same = before[other] == before[output] && op.maps[other] == op.maps[output];
                other == output || (is_same && op.is_one_to_one(output))
            };
            let mut buffer = self.buffers.get(op.operands[output]);
            let is_taken = written.iter().any(|other: &Buffer| other.storage == buffer.storage);
            if is_taken || !self.buffers.may_overwrite(op.op, op.operands[output], &tolerates) {
                buffer = self.buffers.duplicate(b, buffer.memref, reads_operand(b.ir, op, output));
            }
            memrefs[output] = buffer.memref;
            written.push(buffer);
        }
        op.op.set_operands(b.ir, &memrefs);
        op.op
            .results(b.ir)
            .into_iter()
            .zip(written)
            .for_each(|(result, buffer)| self.stand_in(result, buffer));
    }
}

fn is_regrouping(def: &oxide_ir::OpDef) -> bool {
    def == &tensor::EXPAND_SHAPE || def == &tensor::COLLAPSE_SHAPE
}

fn cast(b: &mut Builder, memref: Value, ty: Type) -> Value {
    if memref.ty(b.ir) == ty { memref } else { memref::CAST.with([memref]).result(ty).value(b) }
}

/// Whether the memref of a `to_tensor` can serve as the tensor's buffer: it is promised to have no other
/// name, and nothing after the op may write to it or free it.
fn stays_as_it_is(ir: &Ir, op: Op) -> bool {
    let (source, block) = (op.operand(ir, 0), op.block(ir).expect("the op is in a block"));
    let (ty, root) = (memref::type_of(ir, source), root_of(ir, source));
    let earlier = rustc_hash::FxHashSet::from_iter(std::iter::successors(op.previous(ir), |it| {
        it.previous(ir)
    }));
    let is_harmless = |user: Op| {
        crate::loops::holder_in(ir, user, block).is_some_and(|holder| earlier.contains(&holder))
            || !user.effects(ir).has(Effects::WRITE)
    };
    op.attr(ir, "restrict").is_some()
        && ty.space.is_none()
        && memref::Layout::of(ty).is_some()
        && users_through_views(ir, root).into_iter().all(is_harmless)
}
