//! A dialect and a pass from outside the tree reach PTX through the library.

use oxide_compiler::{InputOptions, Program, PtxOptions, load, load_with};
use oxide_dialects::arith;
use oxide_ir::{Builder, Dialect, OpDef, Slot};
use oxide_passes::{Pass, Pipeline, Preserved, Runner};

static SQUARE: OpDef = OpDef::new("toy.square", "Multiplies a number by itself.")
    .operands(&[Slot::any("x")])
    .results(&[Slot::same("result", "x")])
    .format("%x {} : type(%x)")
    .pure();
static TOY: Dialect = Dialect::new("toy", "One op.", &[&SQUARE]);

static LOWER_TOY: Pass = Pass::function("lower-toy", "Multiplies.", &|ir, function, _| {
    for op in function.descendants(ir) {
        if op.is(ir, &SQUARE) {
            let product =
                arith::MULI.with([op.operand(ir, 0); 2]).value(&mut Builder::before(ir, op));
            op.replace(ir, &[product]);
        }
    }
    Ok(Preserved::Cfg)
});

const KERNEL: &str = "
func.func @k(%x: i32, %out: memref<i32>) attributes {gpu.kernel} {
  %y = toy.square %x : i32
  memref.store %y, %out[] : memref<i32>
  return
}";

#[test]
fn an_outside_op_reaches_ptx() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("toy.mlir");
    std::fs::write(&path, KERNEL).unwrap();
    assert!(load(&path, &InputOptions::default()).is_err());

    let registry = oxide_dialects::registry().with(&TOY);
    let mut input = load_with(registry.clone(), &path, &InputOptions::default()).unwrap();
    let pipeline = Pipeline::parse("lower-toy", &[&LOWER_TOY]).unwrap();
    Runner::new(&registry, &mut Vec::new()).run(&pipeline, &mut input.module).unwrap();
    let ptx = Program::new(input).unwrap().to_ptx(&PtxOptions::default()).unwrap();
    assert!(ptx.contains("mul.lo.s32"), "{ptx}");
}
