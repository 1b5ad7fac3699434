//! Small cases with recorded exit codes. Where LLVM's FileCheck is installed, it must give them too.

mod cases;

use std::fs;
use std::process::Command;

use cases::Case;

const OURS: &str = env!("CARGO_BIN_EXE_oxide-filecheck");
const LLVMS: &str = "FileCheck-22";

fn assert_exit_codes(program: &str, cases: &[Case]) {
    let folder = tempfile::tempdir().unwrap();
    let mut wrong = Vec::new();
    for case @ &(code, checks, input, flags) in cases {
        fs::write(folder.path().join("checks"), checks).unwrap();
        fs::write(folder.path().join("input"), input).unwrap();
        let mut command = Command::new(program);
        command.args(["checks", "--input-file=input"]).args(flags.split_whitespace());
        let output = command.current_dir(&folder).output().unwrap();
        if output.status.code() != Some(code) {
            let messages = String::from_utf8_lossy(&output.stderr);
            wrong.push(format!("{program}: {case:?}: {}\n{messages}", output.status));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

macro_rules! same_as_llvm {
    ($($test:ident: $cases:ident),* $(,)?) => {$(
        #[test]
        fn $test() {
            assert_exit_codes(OURS, cases::$cases);
            if Command::new(LLVMS).arg("--version").output().is_ok() {
                assert_exit_codes(LLVMS, cases::$cases);
            }
        }
    )*};
}

same_as_llvm! {
    order: ORDER,
    exclusion: EXCLUSION,
    any_order: ANY_ORDER,
    labels: LABELS,
    spelling: SPELLING,
    regexes: REGEXES,
    strings: STRINGS,
    numbers: NUMBERS,
    flags: FLAGS,
}

#[test]
fn unlike_llvm() {
    assert_exit_codes(OURS, cases::UNLIKE_LLVM);
}
