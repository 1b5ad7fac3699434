//! Which tensors share memory, whether an op may overwrite it, and when it is freed.

use crate::loops::{end_of, holder_in};
use oxide_dialects::affine::Index;
use oxide_dialects::linalg::Structured;
use oxide_dialects::memref::{self, Slice};
use oxide_dialects::{bufferization, tensor};
use oxide_ir::{Block, Builder, DYNAMIC, Effects, Ir, Op, Traits, Type, Value};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Where a tensor's elements are.
#[derive(Clone, PartialEq)]
pub(super) struct Buffer {
    /// It has the tensor's shape, and any strided layout.
    pub memref: Value,
    pub storage: usize,
    /// Whether it is all of its storage, in row-major order.
    pub is_whole: bool,
    /// The slices that led here: each one's source tensor, and its subview.
    pub slices: Vec<(Value, Slice, Value)>,
}

/// One allocation, or memory that is borrowed.
struct Storage {
    root: Value,
    /// The tensors in it that may still be read.
    tensors: Vec<Value>,
    /// The one scope that may write to it. Each trip of a loop is a scope, so it changes nothing that the next reads.
    writer: Option<usize>,
    /// The block that must free it.
    owner: Option<Block>,
    /// Whether the program holds a memref of it.
    is_exposed: bool,
}

/// A use of a tensor's contents.
struct Read {
    position: usize,
    operand: usize,
    /// The part that it does not read, as the destination of an `insert_slice`.
    except: Option<Slice>,
}

#[derive(Default)]
pub(super) struct Buffers {
    of_tensors: FxHashMap<Value, Buffer>,
    storages: Vec<Storage>,
    owned: FxHashMap<Block, Vec<usize>>,
    /// Each op's position in the function, up to that of the next op that it does not hold.
    spans: FxHashMap<Op, Range<usize>>,
    /// In order.
    reads: FxHashMap<Value, Vec<Read>>,
    pub scope: usize,
    scopes: usize,
    /// The positions of the branches that do not run if this one does.
    pub other_branches: Vec<Range<usize>>,
    pub allocations: usize,
    pub copies: usize,
}

impl Buffers {
    pub(super) fn new(ir: &Ir, function: Op) -> Self {
        let mut buffers = Self::default();
        buffers.number(ir, function, &mut 0);
        buffers
    }

    fn number(&mut self, ir: &Ir, op: Op, next: &mut usize) {
        let (position, def, structured) = (*next, op.def(ir), Structured::of(ir, op));
        *next += 1;
        for (operand, value) in
            op.operands(ir).into_iter().enumerate().filter(|(_, it)| it.ty(ir).is_tensor())
        {
            let is_read = match &structured {
                Some(structured) => reads_operand(ir, structured, operand),
                None if def == &bufferization::MATERIALIZE_IN_DESTINATION => operand == 0,
                None => def != &tensor::DIM && def != &tensor::RANK,
            };
            let inserts = operand == 1
                && (def == &tensor::INSERT_SLICE || def == &tensor::PARALLEL_INSERT_SLICE);
            if is_read {
                let except = inserts.then(|| Slice::of(ir, op));
                self.reads.entry(value).or_default().push(Read { position, operand, except });
            }
        }
        op.children(ir).into_iter().for_each(|child| self.number(ir, child, next));
        self.spans.insert(op, position..*next);
    }

    pub(super) fn span(&self, op: Op) -> Range<usize> {
        self.spans[&op].clone()
    }

    /// Starts a scope, and gives the one that it replaces.
    pub(super) fn enter_scope(&mut self) -> usize {
        self.scopes += 1;
        std::mem::replace(&mut self.scope, self.scopes)
    }

    pub(super) fn has(&self, tensor: Value) -> bool {
        self.of_tensors.contains_key(&tensor)
    }

    pub(super) fn get(&self, tensor: Value) -> Buffer {
        self.of_tensors[&tensor].clone()
    }

    pub(super) fn memref(&self, tensor: Value) -> Value {
        self.of_tensors[&tensor].memref
    }

    pub(super) fn bind(&mut self, tensor: Value, buffer: Buffer) {
        self.storages[buffer.storage].tensors.push(tensor);
        self.of_tensors.insert(tensor, buffer);
    }

    /// Memory that something else frees.
    pub(super) fn borrow(&mut self, memref: Value, is_writable: bool) -> Buffer {
        let writer = is_writable.then_some(self.scope);
        self.storages.push(Storage {
            root: memref,
            tensors: Vec::new(),
            writer,
            owner: None,
            is_exposed: false,
        });
        Buffer { memref, storage: self.storages.len() - 1, is_whole: false, slices: Vec::new() }
    }

    /// An allocation that `block` must free or hand on.
    pub(super) fn own(&mut self, memref: Value, block: Block) -> Buffer {
        let buffer = Buffer { is_whole: true, ..self.borrow(memref, true) };
        self.give(buffer.storage, block);
        buffer
    }

    pub(super) fn give(&mut self, storage: usize, block: Block) {
        self.storages[storage].owner = Some(block);
        self.owned.entry(block).or_default().push(storage);
    }

    /// Takes a storage from `block`, and gives its memref, if that block owns it.
    pub(super) fn release(&mut self, storage: usize, block: Block) -> Option<Value> {
        let storage = &mut self.storages[storage];
        storage.owner.take_if(|owner| *owner == block).map(|_| storage.root)
    }

    /// Records that the program has a memref of it, so no tensor op may write to it or hand it on.
    pub(super) fn expose(&mut self, buffer: &Buffer) {
        (self.storages[buffer.storage].writer, self.storages[buffer.storage].is_exposed) =
            (None, true);
    }

    pub(super) fn allocate(&mut self, b: &mut Builder, ty: Type, sizes: &[Value]) -> Buffer {
        self.allocations += 1;
        let memref =
            memref::ALLOC.with(sizes.iter().copied()).result(super::buffer_type(ty)).value(b);
        self.own(memref, b.block())
    }

    /// A new buffer of the shape of `source`, and if it `is_read` with its contents.
    pub(super) fn duplicate(&mut self, b: &mut Builder, source: Value, is_read: bool) -> Buffer {
        let (shape, element) = (tensor::shape_of(b.ir, source), tensor::element_of(b.ir, source));
        let dynamic = (0..shape.len()).filter(|&dim| shape[dim] == DYNAMIC);
        let sizes: Vec<Index> = dynamic.map(|dim| memref::size(b, source, dim)).collect();
        let new = self.allocate(b, Type::memref(shape, element), &memref::dynamic(&sizes));
        if is_read {
            self.copy(b, source, new.memref);
        }
        new
    }

    pub(super) fn copy(&mut self, b: &mut Builder, source: Value, target: Value) {
        if source != target {
            self.copies += 1;
            memref::COPY.with([source, target]).build(b);
        }
    }

    /// The buffer of `tensor` if that is in row-major order, and otherwise a copy.
    pub(super) fn contiguous(&mut self, b: &mut Builder, tensor: Value) -> Buffer {
        let buffer = self.get(tensor);
        match memref::type_of(b.ir, buffer.memref).layout {
            None => buffer,
            Some(_) => self.duplicate(b, buffer.memref, true),
        }
    }

    /// Whether `op` may overwrite `tensor`. `tolerates` says which of its own operands it may do that under.
    pub(super) fn may_overwrite(
        &mut self,
        op: Op,
        tensor: Value,
        tolerates: &dyn Fn(usize) -> bool,
    ) -> bool {
        let (span, buffer) = (self.span(op), &self.of_tensors[&tensor]);
        let Storage { tensors, writer, .. } = &mut self.storages[buffer.storage];
        if *writer != Some(self.scope) {
            return false;
        }
        let reads_from_here = |tensor: &Value| {
            let all = self.reads.get(tensor).map_or(&[][..], Vec::as_slice);
            &all[all.partition_point(|read| read.position < span.start)..]
        };
        tensors.retain(|other| !reads_from_here(other).is_empty());
        let is_harmless = |other: Value, read: &Read| match read.position == span.start {
            true => tolerates(read.operand),
            false => {
                self.other_branches.iter().any(|branch| branch.contains(&read.position))
                    || buffer.slices.iter().any(|(source, slice, _)| {
                        *source == other && Some(slice) == read.except.as_ref()
                    })
            }
        };
        tensors
            .iter()
            .all(|other| reads_from_here(other).iter().all(|read| is_harmless(*other, read)))
    }

    /// A buffer with the contents of an operand of `op`, which that op may write to.
    pub(super) fn writable(&mut self, b: &mut Builder, op: Op, operand: usize) -> Buffer {
        let tensor = op.operand(b.ir, operand);
        match self.may_overwrite(op, tensor, &|other| other == operand) {
            true => self.get(tensor),
            false => self.duplicate(b, self.memref(tensor), true),
        }
    }

    /// An allocation with the contents of an operand of `op`, which `block` no longer frees.
    pub(super) fn hand_over(
        &mut self,
        b: &mut Builder,
        block: Block,
        (op, operand): (Op, usize),
        tensor: Value,
    ) -> Value {
        let (buffer, is_last) = (self.get(tensor), op.has(b.ir, Traits::TERMINATOR));
        let is_movable =
            buffer.is_whole && self.may_overwrite(op, tensor, &|other| is_last || other == operand);
        if is_movable && self.release(buffer.storage, block).is_some() {
            return buffer.memref;
        }
        let copy = self.duplicate(b, buffer.memref, true);
        self.release(copy.storage, b.block());
        copy.memref
    }

    /// Frees each allocation that `block` still owns, after the last op that uses it.
    pub(super) fn free_owned(&mut self, ir: &mut Ir, block: Block) {
        let Some(owned) = self.owned.remove(&block) else { return };
        let (positions, end) =
            (FxHashMap::from_iter(block.ops(ir).zip(0usize..)), end_of(ir, block));
        for storage in owned {
            let Some(root) = self.release(storage, block) else { continue };
            let users = users_through_views(ir, root);
            if self.storages[storage].is_exposed && users.iter().any(|&user| may_keep(ir, user)) {
                continue;
            }
            let holders =
                users.into_iter().chain(root.op()).filter_map(|user| holder_in(ir, user, block));
            let b = &mut match holders.max_by_key(|holder| positions.get(holder)) {
                Some(last) if last == end => Builder::before(ir, end),
                Some(last) => Builder::after(ir, last),
                None => Builder::at_start(ir, block, end.loc(ir)),
            };
            memref::DEALLOC.with([root]).build(b);
        }
    }
}

/// Whether the result of a structured op depends on what an operand held.
pub(super) fn reads_operand(ir: &Ir, op: &Structured, operand: usize) -> bool {
    op.reads(ir, operand) || (operand >= op.num_inputs && !op.is_one_to_one(operand))
}

/// The ops that use a memref or a view of it.
pub(super) fn users_through_views(ir: &Ir, memref: Value) -> Vec<Op> {
    let (mut users, mut next) = (memref.users(ir), 0);
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(&user) = users.get(next) {
        next += 1;
        if is_view(ir, user) && seen.insert(user) {
            let views =
                user.results(ir).into_iter().filter(|result| memref::is_memref(result.ty(ir)));
            users.extend(views.flat_map(|view| view.users(ir)));
        }
    }
    users
}

fn is_view(ir: &Ir, op: Op) -> bool {
    op.num_regions(ir) == 0 && op.effects(ir).without(Effects::PARTIAL) == Effects::NONE
}

/// Whether an op frees a memref that it is given, or may let it outlive its block.
fn may_keep(ir: &Ir, user: Op) -> bool {
    let gives_memref = user.result_types(ir).into_iter().any(memref::is_memref);
    user.has(ir, Traits::TERMINATOR)
        || user.is(ir, &memref::DEALLOC)
        || (gives_memref && !is_view(ir, user))
        || (user.is(ir, &memref::STORE) && memref::is_memref(user.operand(ir, 0).ty(ir)))
}
