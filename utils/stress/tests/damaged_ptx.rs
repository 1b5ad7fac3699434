use fastrand::Rng;
use oxide_stress::{exercise_ptx, mutate, seeds};
use std::path::{Path, PathBuf};

fn tests() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test/lit")
}

/// The small PTX modules in the lit tests, whether files or parts of one.
fn samples(path: &Path) -> Vec<String> {
    if path.is_dir() {
        let mut paths: Vec<_> =
            path.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        return paths.iter().flat_map(|path| samples(path)).collect();
    }
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let parts = text.split("//--- ").filter_map(|part| {
        Some(&part[part.find("\n.version").or(part.starts_with(".version").then_some(0))?..])
    });
    parts.filter(|part| part.len() < 8000).map(str::to_owned).collect()
}

#[test]
fn damaged_ptx_is_refused_at_a_line_or_raised_to_valid_ir() {
    let samples = samples(&tests());
    let table =
        std::fs::read_to_string(tests().join("ptx-reader/Inputs/instructions.txt")).unwrap();
    let forms = oxide_instructions::parse(&table).unwrap();
    let (mut valid, mut failed) = (0, Vec::new());
    for seed in seeds(2000) {
        let mut rng = Rng::with_seed(seed);
        let sample = match rng.bool() {
            true => samples[rng.usize(..samples.len())].clone(),
            false => oxide_instructions::kernel(
                &[(); 8].map(|()| forms[rng.usize(..forms.len())].clone()),
            ),
        };
        // With a space before each dot, a modifier is a token of its own.
        let sample =
            if rng.bool() { sample } else { sample.replace('.', " .").replacen(" .", ".", 2) };
        let text = mutate(&mut rng, &sample);
        match std::panic::catch_unwind(|| exercise_ptx(&text)) {
            Ok(is_valid) => valid += u32::from(is_valid),
            Err(_) => {
                let path =
                    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("damaged-{seed}.ptx"));
                std::fs::write(&path, text).unwrap();
                failed.push(path);
            }
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
    assert!(valid > 0, "no damaged module was raised");
}

#[test]
fn a_kernel_that_is_cut_short_is_refused() {
    let text = std::fs::read_to_string(tests().join("ptx-reader/Inputs/variables.ptx")).unwrap();
    assert!(exercise_ptx(&text));
    for end in text.find(".entry").unwrap()..text.rfind('}').unwrap() {
        assert!(!exercise_ptx(&text[..end]), "cut at byte {end}");
    }
}
