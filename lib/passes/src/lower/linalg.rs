//! `convert-linalg-to-loops`: one `scf.for` for each of an op's loops, around loads of the operands'
//! elements, a copy of its region, and a store.

use super::{Lowerer, Lowering};
use crate::Pass;
use crate::linalg::{decompose, trip};
use oxide_dialects::affine::Index;
use oxide_dialects::linalg::{self, Structured};
use oxide_dialects::scf;
use oxide_ir::{Op, Value, Values};

pub(crate) static PASS: Pass = Pass::function(
    "convert-linalg-to-loops",
    "Rewrites linalg ops as scf loops around loads and stores.",
    &|ir, function, context| LOWERING.run_alone(ir, function, context),
);

macro_rules! patterns {
    ($($name:ident)*) => {
        Lowering::new(&[(&linalg::SOFTMAX, softmax), $((&linalg::$name, to_loops)),*])
    };
}

pub(super) static LOWERING: Lowering = patterns! {
    GENERIC MATMUL BATCH_MATMUL MATVEC VECMAT DOT QUANTIZED_MATMUL
    CONV_2D CONV_2D_NHWC_HWCF CONV_2D_NCHW_FCHW DEPTHWISE_CONV_2D_NHWC_HWC DEPTHWISE_CONV_2D_NCHW_CHW
    POOLING_NHWC_MAX POOLING_NHWC_SUM POOLING_NCHW_MAX POOLING_NCHW_SUM
    FILL COPY ADD SUB MUL DIV MAX MIN EXP MAP REDUCE BROADCAST TRANSPOSE
};

fn softmax(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    if op.num_results(lower.ir) == 0 {
        decompose::softmax(lower, op);
        op.erase(lower.ir);
    }
    Ok(())
}

fn to_loops(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let Some(structured) =
        Structured::of(lower.ir, op).filter(|it| trip::is_on_buffers(lower.ir, it))
    else {
        return Ok(());
    };
    let extents = structured.extents(lower);
    let counters = enter_loops(lower, extents.into_iter());
    trip::run(lower, &structured, &counters);
    lower.replace(op, &[])
}

/// Builds nested loops from 0 to each extent, moves into the innermost, and gives their counters.
pub(super) fn enter_loops(lower: &mut Lowerer, extents: impl Iterator<Item = Index>) -> Values {
    let enter = |extent: Index| -> Value {
        let bounds = [lower.index(0), lower.index(extent), lower.index(1)];
        let op = scf::for_loop(lower, bounds, |_, _| {});
        let body = op.region(lower.ir, 0).entry(lower.ir).expect("the loop has a body");
        let end = body.last(lower.ir).expect("the body has a terminator");
        lower.set_before(end);
        body.argument(lower.ir, 0)
    };
    extents.map(enter).collect()
}
