//! Shuffles and reductions among threads, in `nvvm` ops. A block's last warp may have fewer than 32 lanes.

use super::launch::WARP;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::{arith, memref, nvvm, scf};
use oxide_ir::{Attr, Builder, OpDef, Type, Value};

/// Combines two values of one type.
pub(super) type Combine<'a> = &'a dyn Fn(&mut Builder, [Value; 2]) -> Value;

fn int(b: &mut Builder, value: i64) -> Value {
    arith::constant(b, Attr::int(Type::i32(), value))
}

fn binary(b: &mut Builder, def: &'static OpDef, lhs: Value, rhs: i64) -> Value {
    def.with([lhs, int(b, rhs)]).value(b)
}

/// The lanes of a warp that take part, which are the first `width`.
pub(super) struct Lanes {
    own: Value,
    width: Value,
    mask: Value,
}

impl Lanes {
    pub(super) fn new(b: &mut Builder, width: Value) -> Self {
        let absent = arith::SUBI.with([int(b, WARP), width]).value(b);
        let mask = arith::SHRUI.with([int(b, -1), absent]).value(b);
        Self { own: nvvm::LANEID.with([]).value(b), width, mask }
    }

    /// What `gpu.shuffle` gives: the value of the lane that `mode` and `offset` name, and whether that takes part.
    pub(super) fn shuffle(
        &self,
        b: &mut Builder,
        value: Value,
        mode: &str,
        offset: Value,
    ) -> [Value; 2] {
        let source = match mode {
            "xor" => arith::XORI.with([self.own, offset]).value(b),
            "down" => arith::ADDI.with([self.own, offset]).value(b),
            "up" => arith::SUBI.with([self.own, offset]).value(b),
            _ => offset,
        };
        let is_valid = arith::compare(b, "ult", source, self.width);
        let source = arith::SELECT.with([is_valid, source, self.own]).value(b);
        [self.read(b, value, source), is_valid]
    }

    /// Another lane's value, 32 bits at a time.
    fn read(&self, b: &mut Builder, value: Value, source: Value) -> Value {
        let ty = value.ty(b.ir);
        let bits = ty.scalar().bit_width().expect("the type is a number or a vector")
            * ty.shape().map_or(1, |lanes| lanes[0] as u32);
        let (exact, wide) = (Type::int(bits), Type::int(bits.next_multiple_of(32)));
        let recast = |b: &mut Builder, value: Value, to: Type| {
            if value.ty(b.ir) == to {
                value
            } else {
                llvm::BITCAST.with([value]).result(to).value(b)
            }
        };
        let number = recast(b, value, exact);
        let (number, mut result) =
            (build::resize(b, number, wide, false), arith::constant(b, Attr::int(wide, 0)));
        for shift in (0..bits).step_by(32) {
            let shift = arith::constant(b, Attr::int(wide, shift));
            let word = arith::SHRUI.with([number, shift]).value(b);
            let word = build::resize(b, word, Type::i32(), false);
            let word = nvvm::SHFL_SYNC
                .with([self.mask, word, source, int(b, WARP - 1)])
                .case("kind", "idx")
                .value(b);
            let word = arith::SHLI.with([build::resize(b, word, wide, false), shift]).value(b);
            result = arith::ORI.with([result, word]).value(b);
        }
        let result = build::resize(b, result, exact, false);
        recast(b, result, ty)
    }

    /// Combines the values of each cluster of `size` lanes that are `stride` apart, and gives all of them the result.
    pub(super) fn reduce(
        &self,
        b: &mut Builder,
        mut value: Value,
        [size, stride]: [i64; 2],
        combine: Combine,
    ) -> Value {
        for step in 0..size.ilog2() {
            let offset = int(b, stride << step);
            let [other, exists] = self.shuffle(b, value, "down", offset);
            let both = combine(b, [value, other]);
            value = arith::SELECT.with([exists, both, value]).value(b);
        }
        let leader = binary(b, &arith::ANDI, self.own, !((size - 1) * stride));
        self.read(b, value, leader)
    }
}

/// A thread's place in its block.
pub(super) struct Place {
    pub lanes: Lanes,
    warp: Value,
    threads: Value,
}

impl Place {
    /// `known` is the size of the block, if the kernel states it.
    pub(super) fn new(b: &mut Builder, known: Option<i64>) -> Self {
        let [x, y, z, width, height, depth] =
            [&nvvm::TID_X, &nvvm::TID_Y, &nvvm::TID_Z, &nvvm::NTID_X, &nvvm::NTID_Y, &nvvm::NTID_Z]
                .map(|def| def.with([]).value(b));
        let index = [(height, y), (width, x)].into_iter().fold(z, |outer, (size, inner)| {
            arith::ADDI.with([arith::MULI.with([outer, size]).value(b), inner]).value(b)
        });
        let threads = match known {
            Some(threads) => int(b, threads),
            None => arith::MULI.with([arith::MULI.with([width, height]).value(b), depth]).value(b),
        };
        let lanes = if known.is_some_and(|threads| threads % WARP == 0) {
            int(b, WARP)
        } else {
            let left = arith::SUBI.with([threads, binary(b, &arith::ANDI, index, -WARP)]).value(b);
            binary(b, &arith::MINUI, left, WARP)
        };
        Self { lanes: Lanes::new(b, lanes), warp: binary(b, &arith::DIVUI, index, WARP), threads }
    }

    /// Combines the values of the whole block, through `partial`, which is shared and has an element for each warp.
    pub(super) fn reduce(
        &self,
        b: &mut Builder,
        value: Value,
        partial: Value,
        combine: Combine,
    ) -> Value {
        let of_warp = self.lanes.reduce(b, value, [WARP, 1], combine);
        let warps = binary(b, &arith::CEILDIVUI, self.threads, WARP);
        let [warp, warps] = [self.warp, warps]
            .map(|it| arith::INDEX_CASTUI.with([it]).result(Type::index()).value(b));
        let zero = int(b, 0);
        let is_leader = arith::compare(b, "eq", self.lanes.own, zero);
        scf::if_then(b, is_leader, |b| _ = memref::STORE.with([of_warp, partial, warp]).build(b));
        nvvm::BARRIER0.with([]).build(b);
        let [zero, one] = [0, 1].map(|it| arith::index(b, it));
        let first = memref::LOAD.with([partial, zero]).value(b);
        let total = scf::fold_loop(b, [one, warps, one], first, |b, at, total| {
            let next = memref::LOAD.with([partial, at]).value(b);
            combine(b, [total, next])
        });
        // The next run of this op, in a loop, writes the same buffer.
        nvvm::BARRIER0.with([]).build(b);
        total
    }
}
