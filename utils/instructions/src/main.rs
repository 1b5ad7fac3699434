//! Runs a table of instruction cases through `oxide-run`, and lists the results that differ.
//!
//! `oxide-instructions TABLE FOLDER` leaves the kernel in `FOLDER/cases.ptx`.

use oxide_instructions::{BLOCK, Latitude, ROW_WORDS, kernel, parse, results, rows};
use std::error::Error;
use std::fs;
use std::process::Command;

/// The host's math library may round an approximation's last place either way.
const MAX_ULPS: u64 = 1;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, table, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: oxide-instructions TABLE FOLDER".into());
    };
    let forms = parse(&fs::read_to_string(table)?)?;
    let inputs = rows(&forms);
    let count = inputs.len() / ROW_WORDS;
    fs::create_dir_all(folder)?;
    let [ptx, before, after] =
        ["cases.ptx", "before.npy", "after.npy"].map(|name| format!("{folder}/{name}"));
    fs::write(&ptx, kernel(&forms))?;
    fs::write(&before, npy(&inputs))?;

    let status = Command::new("oxide-run")
        .args([&ptx, "--kernel=cases", "--quiet", &format!("--save=rows={after}")])
        .args([format!("--grid={}", count.div_ceil(BLOCK)), format!("--block={BLOCK}")])
        .args([format!("--arg=@{before}"), format!("--arg=u32:{count}")])
        .status()?;
    if !status.success() {
        return Err(format!("oxide-run failed: {status}").into());
    }
    let saved = fs::read(after)?;
    let data =
        &saved[saved.len().checked_sub(8 * inputs.len()).ok_or("the result is cut short")?..];
    let outputs: Vec<u64> =
        data.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect();

    let mut wrong = 0;
    for (form, case, result) in results(&forms, &outputs) {
        let tolerance = if case.latitude == Latitude::Approximate { MAX_ULPS } else { 0 };
        if result.abs_diff(case.expected) > tolerance {
            let (line, inputs, expected) = (case.line, &case.inputs, case.expected);
            println!(
                "{table}:{line}: {} of {inputs:x?} is {result:x}, not {expected:x}",
                form.text
            );
            wrong += 1;
        }
    }
    println!("{count} cases of {} forms, {wrong} wrong", forms.len());
    if wrong > 0 { Err("some results are wrong".into()) } else { Ok(()) }
}

fn npy(words: &[u64]) -> Vec<u8> {
    let header =
        format!("{{'descr': '<u8', 'fortran_order': False, 'shape': ({},), }}", words.len());
    let header = format!("{header:117}\n");
    let data: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &data]
        .concat()
}
