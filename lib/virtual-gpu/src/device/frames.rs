//! Puts `.local` variables on a stack of the thread's own, apart from the machine's, and of the
//! size that CUDA would give it.

use std::mem::offset_of;

use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Ir, Op, Type, Value};
use oxide_ptx::space;
use oxide_simt::abi::Registers;

use super::addresses::{LOCAL_START, space_of};
use super::emitter::{self, Emitter};
use super::layout::Layout;

/// Only ptxas knows how many registers a call saves. This is about what it takes for a small function.
const CALL_BYTES: usize = 48;
/// Every frame starts and ends at a multiple of this.
const FRAME_ALIGNMENT: usize = 8;

/// A function's `.local` memory.
pub(super) struct Frame {
    layout: Layout,
    /// The cast that stands for each variable, and its offset.
    variables: Vec<(Op, usize)>,
    /// The casts of what PTX's `alloca` gives.
    dynamic: Vec<Op>,
    is_called: bool,
}

impl Frame {
    pub(super) fn of(ir: &Ir, function: Op) -> Self {
        let entry = function.region(ir, 0).entry(ir);
        let mut frame = Self {
            layout: Layout::aligned_to(FRAME_ALIGNMENT),
            variables: Vec::new(),
            dynamic: Vec::new(),
            is_called: entry.is_some() && !nvvm::is_kernel(ir, function),
        };
        function.walk(ir, &mut |cast| {
            let Some(alloca) = allocation(ir, cast) else { return };
            let count = llvm::integer_constant(ir, alloca.operand(ir, 0)).and_then(Attr::as_u64);
            let (size, align) = element_size_and_alignment(ir, alloca);
            match count.filter(|_| alloca.block(ir) == entry) {
                Some(count) => {
                    let offset =
                        frame.layout.reserve(size.saturating_mul(count) as usize, align as usize);
                    frame.variables.push((cast, offset));
                }
                None => frame.dynamic.push(cast),
            }
        });
        frame
    }

    fn bytes(&self) -> usize {
        let saved = if self.is_called { CALL_BYTES } else { 0 };
        self.layout.bytes.next_multiple_of(FRAME_ALIGNMENT) + saved
    }

    /// The most stack that one call takes.
    pub(super) fn charge(&self) -> usize {
        self.bytes() + if self.is_called { self.layout.alignment - FRAME_ALIGNMENT } else { 0 }
    }

    /// `first` is the function's first op, and `ops` are all of them.
    pub(super) fn lower(self, e: &mut Emitter, first: Op, ops: &[Op]) {
        e.before(first);
        let is_own = |op: &Op| {
            let callee = op.attr(e.b.ir, "callee").and_then(Attr::as_symbol);
            op.is(e.b.ir, &llvm::CALL) && callee.is_none_or(|name| !name.starts_with("ptx."))
        };
        let moves_top = |op: &Op| stack_intrinsic(e.b.ir, *op).is_some() || is_own(op);
        let (old_top, base) = if self.is_called {
            let (old_top, bytes) = (top(e), e.int(self.bytes() as u64));
            (Some(old_top), push(e, old_top, bytes, self.layout.alignment as u64))
        } else {
            if !self.dynamic.is_empty() || ops.iter().any(moves_top) {
                let bytes = e.int(self.bytes() as u64);
                set_top(e, bytes);
            }
            (None, e.int(0))
        };
        for &op in ops {
            e.before(op);
            match (stack_intrinsic(e.b.ir, op), old_top) {
                (Some("save"), _) => {
                    let (local, top) = (e.read(emitter::LOCAL), top(e));
                    let address = e.binary(&llvm::ADD, local, top);
                    e.replace_pointer(op, address);
                }
                (Some(_), _) => {
                    let (saved, local) =
                        (e.address_in(op.operand(e.b.ir, 0)), e.read(emitter::LOCAL));
                    let top = e.binary(&llvm::SUB, saved, local);
                    set_top(e, top);
                    op.erase(e.b.ir);
                }
                (_, Some(old_top)) if op.is(e.b.ir, &llvm::RETURN) => set_top(e, old_top),
                _ => {}
            }
        }
        for (cast, offset) in self.variables {
            e.before(cast);
            place(e, cast, base, offset);
        }
        for cast in self.dynamic {
            e.before(cast);
            let alloca = allocation(e.b.ir, cast).expect("it was found by that");
            let (size, align) = element_size_and_alignment(e.b.ir, alloca);
            let (count, top) = (e.resize(alloca.operand(e.b.ir, 0), 64), top(e));
            let bytes = e.with_constant(&llvm::MUL, count, size);
            let bytes = round_up(e, bytes, FRAME_ALIGNMENT as u64);
            let start = push(e, top, bytes, align);
            place(e, cast, start, 0);
        }
    }
}

/// The `alloca` that this op casts to the local space, if it does.
fn allocation(ir: &Ir, op: Op) -> Option<Op> {
    let is_local =
        op.is(ir, &llvm::ADDRSPACECAST) && space_of(op.result_type(ir, 0)) == space::LOCAL;
    is_local.then(|| op.operand(ir, 0).op())?.filter(|source| source.is(ir, &llvm::ALLOCA))
}

fn element_size_and_alignment(ir: &Ir, alloca: Op) -> (u64, u64) {
    let size = llvm::element_type(ir, alloca).and_then(llvm::layout::size_of).unwrap_or(1);
    (size, alloca.attr(ir, "alignment").and_then(Attr::as_u64).unwrap_or(1))
}

fn stack_intrinsic(ir: &Ir, op: Op) -> Option<&'static str> {
    op.attr(ir, "intrin")?.as_str()?.strip_prefix("llvm.stack")?.split('.').next()
}

fn place(e: &mut Emitter, cast: Op, base: Value, offset: usize) {
    let alloca = allocation(e.b.ir, cast);
    let address = e.with_constant(&llvm::ADD, base, LOCAL_START + offset as u64);
    e.replace_pointer(cast, address);
    if let Some(alloca) = alloca.filter(|alloca| !alloca.is_used(e.b.ir)) {
        alloca.erase(e.b.ir);
    }
}

fn top(e: &mut Emitter) -> Value {
    let address = e.register_at(offset_of!(Registers, thread.local_top));
    let top = build::load(Type::i32(), address, 0).value(&mut e.b);
    e.resize(top, 64)
}

fn set_top(e: &mut Emitter, top: Value) {
    let (top, address) =
        (e.resize(top, 32), e.register_at(offset_of!(Registers, thread.local_top)));
    build::store(top, address, 0).build(&mut e.b);
}

fn round_up(e: &mut Emitter, value: Value, align: u64) -> Value {
    let more = e.with_constant(&llvm::ADD, value, align - 1);
    e.with_constant(&llvm::AND, more, !(align - 1))
}

/// Takes `bytes` above `top`, and returns where they start.
fn push(e: &mut Emitter, top: Value, bytes: Value, align: u64) -> Value {
    let start = round_up(e, top, align);
    let (end, limit) = (e.binary(&llvm::UADD_SAT, start, bytes), e.read(emitter::LOCAL_BYTES));
    let fits = e.compare("ule", end, limit);
    e.require(fits, "stack", limit);
    set_top(e, end);
    start
}
