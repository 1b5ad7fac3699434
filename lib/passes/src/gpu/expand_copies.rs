//! `expand-copies`: writes copies and fills as accesses of the widest unit that alignment allows.
//!
//! ```text
//! llvm.intr.memcpy(%to, %from, %bytes), both aligned to 4
//!     ──▶    %split = both are aligned to 16 ? %bytes & -16 : 0
//!            a loop over 0..%split in units of 16 bytes, and one over %split..%bytes in units of 4
//! ```
//!
//! NVPTX would make a loop of single bytes, and move at most 8 at a time of a short constant length.
//! With `early`, it leaves those of constant length, from which LLVM's optimiser can still learn, but
//! for a move within a local array, which would keep that in memory.

use crate::checks::support::hints::disable_unrolling;
use crate::checks::support::linear::LinearExpr;
use crate::llvm_ir::{Emit, param_attrs};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::llvm::{self, Index, build};
use oxide_ir::{Attr, Builder, Ir, Op, Type, Value};

pub(super) static PASS: Pass = Pass::function(
    "expand-copies",
    "Writes copies and fills as accesses of the widest unit that alignment allows.",
    &run,
)
.options(&[PassOption::flag(
    "early",
    "Leave those of constant length, but for moves within a local.",
)]);

/// The bytes of a GPU's widest access.
const WIDEST: u64 = 16;
/// Up to this length, no loop is made.
const MAX_STRAIGHT_BYTES: u64 = 128;
/// The same for a local, which might then live in registers.
const MAX_LOCAL_BYTES: u64 = 512;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let mut expanded = 0;
    for op in function.descendants(ir).into_iter().rev() {
        let Some(transfer) = Transfer::of(ir, op) else { continue };
        let length = llvm::integer_constant(ir, op.operand(ir, 2)).and_then(Attr::as_u64);
        let b = &mut Builder::before(ir, op);
        match length {
            Some(length @ ..=MAX_LOCAL_BYTES) if is_within_local(b.ir, op) => {
                transfer.straight(b, length, transfer.align.min(4));
            }
            Some(_) if context.flag("early") => continue,
            Some(length @ ..=MAX_STRAIGHT_BYTES)
                if transfer.align == WIDEST && length >= WIDEST =>
            {
                transfer.straight(b, length, WIDEST);
            }
            Some(..=MAX_STRAIGHT_BYTES) => continue,
            _ => transfer.loops(b, op.operand(b.ir, 2), op.is(b.ir, &llvm::MEMMOVE)),
        }
        op.erase(ir);
        expanded += 1;
    }
    context.count("copies expanded", expanded);
    Ok(Preserved::Nothing.if_changed(expanded > 0))
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Value,
    /// A pointer, or the byte to fill with.
    from: Value,
    is_fill: bool,
    /// What both pointers are known to be aligned to, up to [`WIDEST`].
    align: u64,
}

/// The units from `start` up to `end`, counted from the pointers.
#[derive(Clone, Copy)]
struct Run {
    unit: u64,
    start: Value,
    end: Value,
    /// Whether it is only what a run of wider units leaves.
    is_short: bool,
}

impl Transfer {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        let is_fill = op.is(ir, &llvm::MEMSET);
        let is_transfer = is_fill || op.is(ir, &llvm::MEMCPY) || op.is(ir, &llvm::MEMMOVE);
        (is_transfer && op.attr(ir, "isVolatile") != Some(Attr::bool(true))).then(|| {
            let align = |at| param_attrs(ir, op, at).get("llvm.align").and_then(Attr::as_u64);
            let aligns = (0..2 - usize::from(is_fill)).map(|at| align(at).unwrap_or(1));
            let align = aligns.fold(WIDEST, u64::min);
            Self { to: op.operand(ir, 0), from: op.operand(ir, 1), is_fill, align }
        })
    }

    /// All is read before anything is written, so the two sides may overlap.
    fn straight(self, b: &mut Builder, length: u64, widest: u64) {
        let (mut pieces, mut offset) = (Vec::new(), 0);
        while offset < length {
            let unit = widest.min(1 << (length - offset).ilog2());
            let index = b.i64(offset / unit);
            pieces.push((unit, index, self.read(b, unit, index)));
            offset += unit;
        }
        pieces.into_iter().for_each(|(unit, index, value)| self.write(b, unit, index, value));
    }

    fn loops(self, b: &mut Builder, length: Value, may_overlap: bool) {
        let narrow = self.align.min(known_divisor(b.ir, length));
        let rest = b.split(&[]);
        let (zero, length) = (b.i64(0), b.resize(length, 64));
        let units = |b: &mut Builder, unit: u64| b.with_constant(&llvm::LSHR, length, unit.ilog2());
        let mut wide = Run { unit: WIDEST, start: zero, end: units(b, WIDEST), is_short: false };
        if self.align < WIDEST {
            let is_aligned = self.is_aligned_now(b);
            wide.end = b.select(is_aligned, wide.end, zero);
        }
        let tail = (narrow < WIDEST).then(|| Run {
            unit: narrow,
            start: b.with_constant(&llvm::MUL, wide.end, WIDEST / narrow),
            end: units(b, narrow),
            is_short: self.align == WIDEST,
        });
        let runs = Vec::from_iter([wide].into_iter().chain(tail));
        if may_overlap {
            let [to, from] = [self.to, self.from].map(|pointer| generic_address(b, pointer));
            let is_above = b.compare("ugt", to, from);
            let (forwards, backwards) = (b.new_block(&[]), b.new_block(&[]));
            b.branch(is_above, (backwards, &[]), (forwards, &[]));
            b.set_at_end(backwards);
            runs.iter().rev().for_each(|&run| self.one_loop(b, run, true));
            b.jump(rest, &[]);
            b.set_at_end(forwards);
        }
        runs.into_iter().for_each(|run| self.one_loop(b, run, false));
        b.jump(rest, &[]);
    }

    fn is_aligned_now(self, b: &mut Builder) -> Value {
        let mut bits = generic_address(b, self.to);
        if !self.is_fill {
            let from = generic_address(b, self.from);
            bits = b.binary(&llvm::OR, bits, from);
        }
        let low = b.with_constant(&llvm::AND, bits, WIDEST - 1);
        b.compare_constant("eq", low, 0)
    }

    /// Leaves the builder in a new block after the loop.
    fn one_loop(self, b: &mut Builder, run: Run, is_backwards: bool) {
        let (done, body) = (b.new_block(&[]), b.new_block(&[Type::i64()]));
        let has_any = b.compare("ult", run.start, run.end);
        b.branch(has_any, (body, &[if is_backwards { run.end } else { run.start }]), (done, &[]));
        b.set_at_end(body);
        let counter = body.argument(b.ir, 0);
        let next = b.with_constant(&llvm::ADD, counter, if is_backwards { -1 } else { 1 });
        let index = if is_backwards { next } else { counter };
        let value = self.read(b, run.unit, index);
        self.write(b, run.unit, index, value);
        let [low, high] = if is_backwards { [run.start, next] } else { [next, run.end] };
        let has_more = b.compare("ult", low, high);
        b.branch(has_more, (body, &[next]), (done, &[]));
        if let Some(latch) = body.last(b.ir).filter(|_| run.is_short) {
            disable_unrolling(b.ir, latch);
        }
        b.set_at_end(done);
    }

    fn read(self, b: &mut Builder, unit: u64, index: Value) -> Value {
        let ty = unit_type(unit);
        if !self.is_fill {
            let address = build::gep(b, self.from, ty, &[Index::Value(index)], llvm::INBOUNDS);
            return build::load(ty, address, unit).value(b);
        }
        let bits = unit.min(4) as u32 * 8;
        let byte = b.resize(self.from, bits);
        let word = b.with_constant(&llvm::MUL, byte, 0x0101_0101u32 >> (32 - bits));
        b.map_lanes(ty, &[], |_, _| word)
    }

    fn write(self, b: &mut Builder, unit: u64, index: Value, value: Value) {
        let ty = unit_type(unit);
        let address = build::gep(b, self.to, ty, &[Index::Value(index)], llvm::INBOUNDS);
        build::store(value, address, unit).build(b);
    }
}

fn is_within_local(ir: &Ir, op: Op) -> bool {
    let slot = |at| match LinearExpr::of(ir, op.operand(ir, at))?.terms[..] {
        [(base, 1)] => base.op().filter(|it| it.is(ir, &llvm::ALLOCA)),
        _ => None,
    };
    op.is(ir, &llvm::MEMMOVE) && slot(0).is_some() && slot(0) == slot(1)
}

fn unit_type(bytes: u64) -> Type {
    if bytes > 4 {
        Type::vector([bytes as i64 / 4], Type::i32())
    } else {
        Type::int(bytes as u32 * 8)
    }
}

/// The greatest power of two, up to [`WIDEST`], that is sure to divide `length`.
fn known_divisor(ir: &Ir, length: Value) -> u64 {
    let Some(sum) = LinearExpr::of(ir, length) else { return 1 };
    let bits = sum.terms.iter().fold(sum.constant | WIDEST as i64, |bits, term| bits | term.1);
    1 << bits.trailing_zeros()
}

fn generic_address(b: &mut Builder, pointer: Value) -> Value {
    let generic = b.cast(&llvm::ADDRSPACECAST, pointer, Type::ptr());
    b.bits_of(generic)
}
