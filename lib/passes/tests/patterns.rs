//! Patterns that a dialect or a pass adds to another dialect's ops.

use oxide_dialects::arith;
use oxide_dialects::interfaces::Rewrites;
use oxide_ir::{Attr, Builder, Dialect, Op, OpDef, Slot, verify};
use oxide_parser::{Source, parse, print};
use oxide_passes::{Pass, Pipeline, Runner, apply_patterns};

static SQUARE: OpDef = OpDef::new("toy.square", "Multiplies an integer by itself.")
    .operands(&[Slot::any("value")])
    .results(&[Slot::same("result", "value")])
    .format("%value {} : type(%value)")
    .pure();

static TOY: Dialect = Dialect::new("toy", "An example.", &[&SQUARE])
    .implements(&[&Rewrites(&[(&arith::MULI, make_square)])]);

fn make_square(b: &mut Builder, op: Op) -> bool {
    let [lhs, rhs] = [0, 1].map(|at| op.operand(b.ir, at));
    if lhs == rhs {
        let square = SQUARE.with([lhs]).value(b);
        op.replace(b.ir, &[square]);
    }
    lhs == rhs
}

/// Changes a constant in place, by which the driver's table of constants could go stale.
static ONE_TO_TWO: Pass = Pass::function("one-to-two", "", &|ir, function, context| {
    let rewrite = |b: &mut Builder, op: Op| {
        let is_one = op.attr(b.ir, "value") == Some(Attr::i32(1));
        if is_one {
            op.set_attr(b.ir, "value", Attr::i32(2));
        }
        is_one
    };
    apply_patterns(ir, function, context, &[(&arith::CONSTANT, rewrite)])
});

static RESTLESS: Pass = Pass::function("restless", "", &|ir, function, context| {
    apply_patterns(ir, function, context, &[(&arith::MULI, |_, _| true)])
});

/// The lines of a function of `%x` that ends by returning `%r`, after `pipeline`.
fn after(pipeline: &str, body: &str) -> Result<Vec<String>, String> {
    let registry = oxide_dialects::registry().with(&TOY);
    let text = format!("func.func @f(%x: i32) -> i32 {{ {body}\n return %r : i32 }}");
    let mut module = parse(&Source::new("test", text), &registry, Default::default()).unwrap();
    let passes = [oxide_passes::passes(), &[&ONE_TO_TWO, &RESTLESS]].concat();
    let pipeline = Pipeline::parse(pipeline, &passes).unwrap();
    let ran = Runner::new(&registry, &mut Vec::new()).run(&pipeline, &mut module);
    ran.map_err(|error| error.message)?;
    assert!(verify(&module.ir, module.root).is_ok());
    let text = print(&module.ir, module.root, Default::default());
    let ops = text.lines().filter(|line| line.contains(" = "));
    Ok(ops.map(|line| line.trim().to_owned()).collect())
}

#[test]
fn canonicalize_applies_a_dialects_rewrites_after_folds() {
    let body = "%zero = arith.constant 0 : i32
                %same = arith.addi %x, %zero : i32
                %square = arith.muli %x, %same : i32
                %r = arith.muli %square, %x : i32";
    let wanted = ["%0 = toy.square %arg0 : i32", "%1 = arith.muli %0, %arg0 : i32"];
    assert_eq!(after("canonicalize", body).unwrap(), wanted);
}

#[test]
fn a_pass_applies_only_its_own_patterns_even_to_constants() {
    let body = "%square = arith.muli %x, %x : i32
                %one = arith.constant 1 : i32
                %sum = arith.addi %square, %one : i32
                %again = arith.constant 1 : i32
                %r = arith.xori %sum, %again : i32";
    let wanted = [
        "%0 = arith.constant 2 : i32",
        "%1 = arith.muli %arg0, %arg0 : i32",
        "%2 = arith.addi %1, %0 : i32",
        "%3 = arith.xori %2, %0 : i32",
    ];
    assert_eq!(after("one-to-two", body).unwrap(), wanted);
}

#[test]
fn patterns_that_never_stop_are_an_error() {
    let error = after("restless", "%r = arith.muli %x, %x : i32").unwrap_err();
    assert!(error.contains("does not settle under these patterns"), "{error}");
}
