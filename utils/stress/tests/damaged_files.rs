use fastrand::Rng;
use oxide_filecheck::{File, Options, Verdict, check};
use oxide_stress::{exercise, mutate, seeds};
use std::path::Path;

/// The IR in the corpus and the lit tests, one case to a string.
fn samples(folder: &Path) -> Vec<String> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let cases = |path: &Path| match path.extension().and_then(|suffix| suffix.to_str()) {
        _ if path.is_dir() => samples(path),
        Some("mlir" | "mir") => {
            std::fs::read_to_string(path).unwrap().split("// -----").map(str::to_owned).collect()
        }
        _ => Vec::new(),
    };
    paths.iter().flat_map(|path| cases(path)).collect()
}

fn all_samples() -> Vec<String> {
    samples(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test"))
}

#[test]
fn damaged_ir_is_refused_with_a_place_or_survives_printing_and_passes() {
    let without_comments = |text: &String| {
        text.lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let samples: Vec<String> = all_samples().iter().map(without_comments).collect();
    let (mut valid, mut failed) = (0, Vec::new());
    for seed in seeds(3000) {
        let mut rng = Rng::with_seed(seed);
        let sample = &samples[rng.usize(..samples.len())];
        let text = mutate(&mut rng, sample);
        match std::panic::catch_unwind(|| exercise(&text)) {
            Ok(is_valid) => valid += u32::from(is_valid),
            Err(_) => {
                let path =
                    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("damaged-{seed}.mlir"));
                std::fs::write(&path, text).unwrap();
                failed.push(path);
            }
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
    assert!(valid > 0, "no damaged file reached the passes");
}

#[test]
fn damaged_check_files_get_a_verdict_that_is_explained() {
    let samples: Vec<String> =
        all_samples().into_iter().filter(|text| text.contains("CHECK")).collect();
    for seed in seeds(300) {
        let mut rng = Rng::with_seed(seed);
        let sample = &samples[rng.usize(..samples.len())];
        let checks = mutate(&mut rng, sample);
        let (checks, input) =
            (File::new("checks", checks.as_bytes()), File::new("input", sample.as_bytes()));
        let report = check(checks, input, &Options::default());
        assert!(
            report.verdict == Verdict::Match || report.messages.contains("error"),
            "seed {seed}"
        );
    }
}
