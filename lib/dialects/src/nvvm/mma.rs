//! A warp's matrix multiply on the tensor cores, for `f16` matrices.

use super::sync::EXCHANGES;
use crate::llvm::one_of;
use oxide_ir::{Attr, Ir, NewOp, Op, OpDef, ParamDef, Prop, PropKind, Slot, Type, Value, ensure};

const LAYOUTS: &[&str] = &["row", "col"];
const ELEMENTS: &[&str] = &["f16"];

pub(super) static LAYOUT: ParamDef =
    ParamDef::new("nvvm.mma_layout", "How a matrix is laid out.", |word| one_of(word, LAYOUTS));
pub(super) static ELEMENT: ParamDef =
    ParamDef::new("nvvm.mma_type", "A matrix's element.", |params| {
        // `f16` is read as a type.
        params.iter_mut().for_each(|param| *param = Attr::keyword(&param.to_string()));
        one_of(params, ELEMENTS)
    });
pub(super) static SHAPE: ParamDef = ParamDef::new(
    "nvvm.shape",
    "`<m = 16, n = 8, k = 16>`: an m by k and a k by n matrix.",
    |all| {
        ensure!(sizes(all).is_some(), "expected the sizes m, n and k");
        Ok(())
    },
);

const fn layout(name: &'static str) -> Prop {
    Prop::required(name, PropKind::DialectEnum { attr: "nvvm.mma_layout", cases: LAYOUTS })
}

const fn element(name: &'static str) -> Prop {
    let kind = PropKind::DialectEnum { attr: "nvvm.mma_type", cases: ELEMENTS };
    Prop::defaulted(name, kind, || Attr::dialect("nvvm.mma_type", [Attr::keyword("f16")]))
}

fn pair() -> Type {
    Type::vector([2], Type::f16())
}

pub static MMA_SYNC: OpDef =
    OpDef::new("nvvm.mma.sync", "`A * B + C` on matrices that are spread over a warp.")
        .operands(&[
            Slot::fixed("operandA", pair).many(),
            Slot::fixed("operandB", pair).many(),
            Slot::any("operandC").many(),
        ])
        .results(&[Slot::any("res")])
        .props(&[
            Prop::required("shape", PropKind::Other("a #nvvm.shape", |a| shape_sizes(a).is_some())),
            layout("layoutA"),
            layout("layoutB"),
            element("multiplicandAPtxType"),
            element("multiplicandBPtxType"),
        ])
        .format(
            "A[%operandA] B[%operandB] C[%operandC] {} \
             : (one_type(%operandA), one_type(%operandB), one_type(%operandC)) -> type(%res)",
        )
        .effects(EXCHANGES)
        .verify(|ir, op| {
            ensure!(
                variant(ir, op).is_some(),
                "must be m16n8k8 or m16n8k16, row by col, with k/4 registers of A, k/8 of B, \
                 and four f32 or two vector<2xf16> in C and in the result"
            );
            Ok(())
        });

/// `A * B + C`, row by col, for m = 16 and n = 8. `a` has 2 registers for k = 8, and 4 for k = 16.
pub fn mma_sync(ir: &Ir, a: &[Value], b: &[Value], c: &[Value]) -> NewOp {
    let sizes = [("m", 16), ("n", 8), ("k", 4 * a.len() as i64)];
    let shape = sizes.map(|(name, size)| Attr::named(name, Attr::i64(size)));
    let result: Vec<Type> = c.iter().map(|value| value.ty(ir)).collect();
    (MMA_SYNC.with_slots(&[a, b, c]).result(Type::structure(result, false)))
        .attr("shape", Attr::dialect("nvvm.shape", shape))
        .case("layoutA", "row")
        .case("layoutB", "col")
}

/// One of the multiplies that the op can be.
#[derive(Clone, Copy)]
pub(super) struct Variant {
    k: usize,
    accumulates_f32: bool,
}

impl Variant {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        [8, 16].into_iter().flat_map(|k| [true, false].map(|f| Self { k, accumulates_f32: f }))
    }

    pub(super) fn intrinsic(self) -> String {
        let element = if self.accumulates_f32 { "f32" } else { "f16" };
        format!("llvm.nvvm.mma.m16n8k{}.row.col.{element}.{element}", self.k)
    }

    /// The op for the intrinsic's arguments.
    pub(super) fn op(self, ir: &Ir, arguments: &[Value]) -> Option<NewOp> {
        let (a, rest) = arguments.split_at_checked(self.k / 4)?;
        let (b, c) = rest.split_at_checked(self.k / 8)?;
        Some(mma_sync(ir, a, b, c))
    }
}

pub(super) fn variant(ir: &Ir, op: Op) -> Option<Variant> {
    let sizes = shape_sizes(op.attr(ir, "shape")?)?;
    let layouts = (op.case(ir, "layoutA")?, op.case(ir, "layoutB")?);
    let counts = (op.slot(ir, "operandA").len(), op.slot(ir, "operandB").len());
    let c: Vec<Type> = op.slot(ir, "operandC").iter().map(|value| value.ty(ir)).collect();
    Variant::all().find(|&Variant { k, accumulates_f32 }| {
        c == if accumulates_f32 { vec![Type::f32(); 4] } else { vec![pair(); 2] }
            && (sizes, layouts, counts) == ([16, 8, k as i64], ("row", "col"), (k / 4, k / 8))
            && op.result_type(ir, 0) == Type::structure(c.clone(), false)
    })
}

fn shape_sizes(shape: Attr) -> Option<[i64; 3]> {
    sizes(shape.params_of("nvvm.shape")?)
}

fn sizes(params: &[Attr]) -> Option<[i64; 3]> {
    let size = |name| Attr::find_named(params, name)?.as_i64();
    Some([size("m")?, size("n")?, size("k")?])
}
