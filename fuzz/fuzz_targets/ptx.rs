//! Any text is refused at one of its lines, or raised from PTX to valid IR.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    oxide_stress::exercise_ptx(text);
});
