//! Formats with regions and block arguments.

mod dialects;

use oxide_ir::{Module, verify};
use oxide_parser::{ParseOptions, PrintOptions, Source, parse, print};

fn read(text: &str) -> Result<Module, String> {
    let options = ParseOptions::default().allow_unregistered(true);
    let module = parse(&Source::new("test", text), &dialects::registry(), options);
    module.map_err(|errors| errors[0].message.clone())
}

fn printed(text: &str, is_generic: bool) -> String {
    let module = read(text).unwrap();
    print(&module.ir, module.root, PrintOptions::default().generic(is_generic))
}

/// Each line that holds IR, with `%` for every value.
fn without_names(text: &str) -> Vec<String> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric();
    let strip = |line: &str| {
        let parts: Vec<&str> = line.trim().split('%').collect();
        let rest = parts[1..].iter().map(|part| part.trim_start_matches(is_in_name));
        rest.fold(parts[0].to_owned(), |all, part| all + "%" + part)
    };
    text.lines().filter(|line| !line.starts_with("//")).map(strip).collect()
}

const CUSTOM: &str = include_str!("loops.mlir");
const GENERIC: &str = include_str!("loops-generic.mlir");

#[test]
fn custom_forms_read_as_mlir_reads_them() {
    assert_eq!(printed(CUSTOM, true), printed(GENERIC, true));
    let module = read(CUSTOM).unwrap();
    assert!(verify(&module.ir, module.root).is_ok());
}

#[test]
fn custom_forms_are_printed_and_read_back() {
    let custom = printed(GENERIC, false);
    assert_eq!(without_names(&custom), without_names(CUSTOM));
    assert_eq!(printed(&custom, true), printed(GENERIC, true));
}

/// `body` in a module where `%n`, `%c` and `%x` are an `index`, an `i1` and an `f32`.
fn with_values(body: &str) -> String {
    format!(
        "module {{\n%n = \"other.n\"() : () -> index\n%c = \"other.c\"() : () -> i1\n\
         %x = \"other.x\"() : () -> f32\n{body}\n}}"
    )
}

#[track_caller]
fn prints_as(body: &str, wanted: &str) {
    let (text, wanted) = (with_values(body), with_values(wanted));
    let custom = printed(&text, false);
    assert_eq!(without_names(&custom), without_names(&wanted));
    assert_eq!(printed(&custom, true), printed(&text, true));
}

#[test]
fn other_spellings_are_read() {
    prints_as("affine.for %i = 0 to %n step 1 {}", "affine.for %i = 0 to %n {\n}");
    prints_as(
        "%r = affine.for\n%i = 0 to 4 iter_args (%a = %x) -> f32 { affine.yield %a : f32 }",
        "%r = affine.for %i = 0 to 4 iter_args(%a = %x) -> (f32) {\naffine.yield %a : f32\n}",
    );
    prints_as("toy.if %c {} else {} {}", "toy.if %c {\n} else {\n}");
    prints_as("toy.isolated {} with %a = %x : f32 {}", "toy.isolated with %a = %x : f32 {\n}");
    let generic = "{indexing_maps = [], iterator_types = [], note}";
    let aliased = format!("#trait = {generic}\nlinalg.generic #trait {{ linalg.yield }}");
    assert!(printed(&aliased, false).contains("iterator_types = []} attrs = {note} {\n"));
}

#[test]
fn shapes_work_whatever_the_slots_are_called() {
    for body in [
        "%r = toy.for unsigned %i = %c to %c step %c iter_args(%a = %x) -> (f32) : i1 {\ntoy.yield %a : f32\n} {note}",
        "%r = toy.if %c -> (f32) {\ntoy.yield %x : f32\n} else {\ntoy.yield %x : f32\n}",
        "toy.while (%a = %x) : (f32) -> () {\ntoy.yield %a : f32\n} do {\n^bb0(%b: f32):\n} attributes {note}",
        "%r = toy.once -> f32 cold {\ntoy.yield %x : f32\n} {note}",
    ] {
        prints_as(body, body);
    }
}

#[test]
fn an_isolated_op_takes_operands_from_outside() {
    let body = "toy.isolated {note} with %x = %x, %b = %n : f32, index {\ntoy.yield %x : f32\n}";
    prints_as(body, body);
    let error = read(&with_values("toy.isolated with %a = %x : f32 { toy.yield %x : f32 }"));
    assert_eq!(error.err().unwrap(), "use of undeclared SSA value name '%x'");
}

#[test]
fn what_does_not_fit_is_printed_in_the_generic_form() {
    for body in [
        "\"toy.for\"(%n, %n, %n) ({\n^bb0(%i: index, %extra: f32):\n}) : (index, index, index) -> ()",
        "\"toy.while\"(%x) ({\n^bb0(%a: i1):\n}, {\n^bb0:\n}) : (f32) -> ()",
        "\"toy.if\"(%c) ({\n}, {\n}) : (i1) -> ()",
    ] {
        prints_as(body, body);
    }
}

#[test]
fn errors_say_what_is_wrong() {
    for (body, message) in [
        ("affine.for %i = 0 to {}", "expected a number, a value or a map"),
        ("affine.for %i = 0 to 4", "expected a region"),
        ("affine.for %i = 0 to 4 { affine.yeild }", "did you mean 'affine.yield'?"),
        ("affine.for %i = 0 to 4 {\n yield %x : f32 }", "custom op 'yield' is unknown"),
        ("affine.for %n = 0 to 4 {}", "redefinition of SSA value '%n'"),
        ("affine.for %i = 0 to affine_map<() -> (1, 2)>() {}", "needs 'min' before a map"),
        (
            "affine.for %i = 0 to 4 iter_args(%a = %x) -> (f32, f32) {}",
            "1 values here, but 2 types",
        ),
        ("affine.for %i = 0 to 4 { affine.yield } { affine.yield }", "does not take this"),
        ("linalg.generic {} attrs = { linalg.yield }", "expected a dictionary"),
        ("toy.late_type(%a = %x) { toy.yield } : f32", "gives '%a' no type before its region"),
        ("toy.late_name {}", "names '%inner' after its region"),
        ("toy.too_few {}", "does not have the regions that are declared"),
    ] {
        let error = read(&with_values(body)).err().expect(body);
        assert!(error.contains(message), "{body}: {error}");
    }
}

#[test]
fn declared_arguments_are_verified() {
    let bounds = "operandSegmentSizes = array<i32: 1, 1, 1, 0>";
    for (region, message) in [
        ("", "region #0 needs a block"),
        ("^bb0: scf.reduce", "has 0 block arguments, which do not fit 'counters'"),
        ("^bb0(%i: i32): scf.reduce", "'counters' and 'lower' differ in type #0: 'i32' != 'index'"),
    ] {
        let op = format!("\"scf.parallel\"(%n, %n, %n) <{{{bounds}}}> ({{{region}}})");
        let module = read(&with_values(&format!("{op} : (index, index, index) -> ()"))).unwrap();
        let errors = verify(&module.ir, module.root).unwrap_err();
        assert!(errors[0].message.contains(message), "{}", errors[0].message);
    }
}
