//! Finds the loads that are pieces of one copy in the source.
//!
//! ```text
//! let pair = TILE[t];    ──▶    %tag = llvm.load %p;  %rest = llvm.load %p + 4
//! ```
//!
//! A piece may be all padding, or the payload of a `None`, which nothing has written. Pieces come from
//! one place in the source, lie at constant distances, and are only moved on.

use oxide_dialects::llvm::{self, layout};
use oxide_ir::{Attr, Ir, Op, Position, Value};
use oxide_passes::llvm_ir::user_location;
use oxide_simt::abi::Access;
use rustc_hash::FxHashMap;

/// How far an address or a use is followed.
const MAX_DEPTH: u32 = 12;

/// An address, as values that are added or subtracted, and a constant.
#[derive(Default)]
struct Sum {
    terms: Vec<(Value, bool)>,
    constant: i64,
}

impl Sum {
    fn add(&mut self, ir: &Ir, value: Value, is_negative: bool, depth: u32) {
        let signed = |number: i64| if is_negative { number.wrapping_neg() } else { number };
        if let Some(number) = llvm::integer_constant(ir, value).and_then(Attr::as_i64) {
            self.constant = self.constant.wrapping_add(signed(number));
            return;
        }
        let Some(op) = value.op().filter(|_| depth < MAX_DEPTH) else {
            return self.terms.push((value, is_negative));
        };
        let (def, operands) = (op.def(ir), op.operands(ir));
        let is_offset = def == &llvm::GETELEMENTPTR;
        let casts =
            [&llvm::PTRTOINT, &llvm::INTTOPTR, &llvm::ADDRSPACECAST, &llvm::ZEXT, &llvm::TRUNC];
        if let Some(offset) = is_offset.then(|| layout::constant_offset(ir, op)).flatten() {
            self.constant = self.constant.wrapping_add(signed(offset));
        } else if def == &llvm::SUB
            || def == &llvm::ADD
            || is_offset
                && operands.len() == 2
                && llvm::element_type(ir, op).and_then(layout::size_of) == Some(1)
        {
            self.add(ir, operands[1], is_negative != (def == &llvm::SUB), depth + 1);
        } else if !(casts.contains(&def)
            || def == &llvm::AND && llvm::integer_constant(ir, operands[1]).is_some())
        {
            return self.terms.push((value, is_negative));
        }
        self.add(ir, operands[0], is_negative, depth + 1);
    }
}

/// Whether nothing computes with a value before it is stored, passed on or chosen from.
fn is_only_moved(ir: &Ir, value: Value, depth: u32) -> bool {
    value.users(ir).into_iter().all(|user| {
        let repacks = [
            &llvm::ZEXT,
            &llvm::TRUNC,
            &llvm::BITCAST,
            &llvm::FREEZE,
            &llvm::EXTRACTELEMENT,
            &llvm::INSERTELEMENT,
            &llvm::EXTRACTVALUE,
            &llvm::INSERTVALUE,
        ];
        match user.def(ir) {
            def if repacks.contains(&def) => {
                depth < MAX_DEPTH && is_only_moved(ir, user.result(ir, 0), depth + 1)
            }
            def if [&llvm::SELECT, &llvm::COND_BR, &llvm::SWITCH].contains(&def) => {
                user.operand(ir, 0) != value
            }
            def => [&llvm::STORE, &llvm::BR, &llvm::CALL, &llvm::RETURN].contains(&def),
        }
    })
}

/// The pieces among a function's ops, each with the reach of its copy.
pub(super) fn find(ir: &Ir, ops: &[Op]) -> FxHashMap<Op, Access> {
    type Copy = (Position, Vec<(Value, bool)>);
    let mut copies = FxHashMap::<Copy, Vec<(Op, i64)>>::default();
    for &load in ops.iter().filter(|op| op.is(ir, &llvm::LOAD)) {
        let Some(position) = user_location(load.loc(ir)).position() else { continue };
        let mut sum = Sum::default();
        sum.add(ir, load.operand(ir, 0), false, 0);
        copies.entry((position, sum.terms)).or_default().push((load, sum.constant));
    }
    let mut pieces = FxHashMap::default();
    for mut loads in copies.into_values() {
        loads.sort_by_key(|&(_, offset)| offset);
        let size = |load: Op| layout::size_of(load.result_type(ir, 0)).unwrap_or(0);
        // Fields may have padding between them, but an unrolled loop's elements lie further apart.
        let is_near = |a: &(Op, i64), b: &(Op, i64)| a.1.abs_diff(b.1) <= size(a.0).max(size(b.0));
        for run in loads.chunk_by(is_near) {
            let reach = run[0].1.abs_diff(run[run.len() - 1].1);
            let moved = run.iter().filter(|it| is_only_moved(ir, it.0.result(ir, 0), 0));
            pieces.extend(moved.map(|it| (it.0, Access::default().with_reach(reach))));
        }
    }
    pieces
}
