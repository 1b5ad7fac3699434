//! Random `linalg` and `affine` programs give one result before and after each transform, and on the virtual GPU.

mod nests;
mod tensors;

use fastrand::Rng;
use oxide_compiler::{Compilation, virtual_gpu};
use oxide_runtime::{Gpu, Launch};
use oxide_stress::{read, round_trip, seeds};

/// The text after a pipeline, which must leave valid IR.
fn after(text: &str, passes: &str) -> String {
    let mut module = read(text).unwrap_or_else(|error| panic!("{text}\n{error}"));
    oxide_passes::run(&mut module, passes)
        .unwrap_or_else(|error| panic!("{text}\n{passes}: {error}"));
    oxide_ir::verify(&module.ir, module.root)
        .unwrap_or_else(|errors| panic!("{text}\n{passes}: {}", errors[0]));
    round_trip(&module)
}

fn run(text: &str, function: &str, gpu: Option<Gpu>) -> i32 {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program.mlir");
    std::fs::write(&path, text).unwrap();
    let (mut input, mut reports) =
        (oxide_compiler::load(&path, &Default::default()).unwrap(), Vec::new());
    let program =
        Compilation::new(&mut input, &mut reports).host_program(function, gpu, &Default::default());
    let program = program.unwrap_or_else(|error| panic!("{text}\n{error}"));
    let (finished, _) =
        program.run(&Launch::default(), []).unwrap_or_else(|error| panic!("{text}\n{error}"));
    finished.result.unwrap().get().unwrap()
}

fn check(text: &str, expected: i32, pipelines: &[&str]) {
    for passes in pipelines {
        assert_eq!(run(&after(text, passes), "work", None), expected, "{text}\nafter {passes}");
    }
    assert_eq!(
        run(&after(text, "offload"), "work", Some(virtual_gpu().unwrap())),
        expected,
        "{text}\non the virtual GPU"
    );
}

/// How many more buffers a bufferized program allocates than it frees.
fn leaks(text: &str) -> i32 {
    let counted = text.lines().map(|line| match line {
        _ if line.contains("memref.alloc(") => {
            format!("{line}\nfunc.call @allocated() : () -> ()\n")
        }
        _ if line.contains("memref.dealloc") => format!("{line}\nfunc.call @freed() : () -> ()\n"),
        _ => format!("{line}\n"),
    });
    let counter = |(name, op)| {
        format!(
            "func.func @{name}() {{
              %live = memref.get_global @live : memref<i32>
              %one = arith.constant 1 : i32
              %old = memref.load %live[] : memref<i32>
              %new = arith.{op} %old, %one : i32
              memref.store %new, %live[] : memref<i32>
              return
            }}\n"
        )
    };
    let more = r#"memref.global "private" @live : memref<i32> = dense<0>
        func.func @leaks() -> i32 {
          %ignored = call @work() : () -> i32
          %live = memref.get_global @live : memref<i32>
          %count = memref.load %live[] : memref<i32>
          return %count : i32
        }"#;
    let functions = [("allocated", "addi"), ("freed", "subi")].map(counter).concat() + more;
    run(
        &counted.collect::<String>().replacen("module {", &format!("module {{\n{functions}"), 1),
        "leaks",
        None,
    )
}

#[test]
fn programs_on_tensors_keep_their_result_and_free_their_buffers() {
    for seed in seeds(8) {
        println!("seed {seed}");
        let (text, expected) = tensors::program(&mut Rng::with_seed(seed));
        let pipelines = [
            "one-shot-bufferize",
            "convert-tensor-to-linalg,linalg-fuse-elementwise-ops",
            "cse,canonicalize,linalg-tile{tile-size=2}",
            "inline,linalg-generalize-named-ops,one-shot-bufferize,linalg-tile{tile-size=4},canonicalize,cse",
            "one-shot-bufferize,convert-linalg-to-affine-loops,affine-loop-fusion,affine-loop-tile{tile-size=3}",
        ];
        check(&text, expected, &pipelines);
        assert_eq!(leaks(&after(&text, "one-shot-bufferize")), 0, "{text}");
    }
}

#[test]
fn nests_of_loops_keep_their_result() {
    for seed in seeds(12) {
        println!("seed {seed}");
        let text = nests::program(&mut Rng::with_seed(seed));
        let pipelines = [
            "affine-loop-fusion",
            "affine-loop-tile{tile-size=3},loop-invariant-code-motion",
            "affine-loop-fusion,affine-loop-tile{tile-size=2},affine-parallelize",
        ];
        check(&text, run(&text, "work", None), &pipelines);
    }
}
