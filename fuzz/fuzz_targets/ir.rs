//! Any text is refused with a located error, or survives printing and passes.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    oxide_stress::exercise(text);
});
