//! Any check file gets a verdict on any input. A NUL byte divides the two; without one, a file is
//! checked against itself.

#![no_main]

use oxide_filecheck::{File, Options, check};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let checks = parts.next().unwrap_or_default();
    let input = parts.next().unwrap_or(checks);
    let flag = |bit: usize| bytes.len() >> bit & 1 == 1;
    let mut options = Options::default();
    options.match_full_lines = flag(0);
    options.strict_whitespace = flag(1);
    options.ignore_case = flag(2);
    options.enable_var_scope = flag(3);
    check(File::new("checks", checks), File::new("input", input), &options);
});
