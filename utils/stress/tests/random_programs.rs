use fastrand::Rng;
use oxide_runtime::Launch;
use oxide_stress::{Program, after_passes, random_pipeline, read, round_trip, seeds};

fn run(text: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program.mlir");
    std::fs::write(&path, text).unwrap();
    let program = oxide_compiler::Program::load(&path, &Default::default()).unwrap();
    let main = program.cpu_function("main").unwrap();
    main.launch(&Launch::new(1, 1).unwrap(), []).unwrap().result.unwrap().to_string()
}

#[test]
fn programs_keep_their_text_and_their_result_under_any_pipeline() {
    for seed in seeds(40) {
        let mut rng = Rng::with_seed(seed);
        let program = Program::random(&mut rng);
        let (text, mut passes) = (program.to_mlir(), random_pipeline(&mut rng, 10));
        // These two take kernels for the only entry points, and would erase or rename `main`.
        passes.retain(|pass| !["internalize", "legalize-symbols"].contains(pass));
        // `random_loops` has the passes that make kernels.
        passes.retain(|pass| *pass != "offload" && !pass.ends_with("-to-gpu"));
        println!("seed {seed}: -passes={}", passes.join(","));
        let mut module = read(&text).unwrap_or_else(|error| panic!("{text}\n{error}"));
        round_trip(&module);
        after_passes(&mut module, &passes).unwrap_or_else(|error| panic!("{text}\n{error}"));
        assert_eq!(run(&round_trip(&module)), program.result().to_string(), "{text}");
    }
}
