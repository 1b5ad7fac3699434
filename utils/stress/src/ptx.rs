//! The property that any text must keep as PTX.

/// Panics unless `text` is raised to a valid module or refused at one of its lines. Says which.
pub fn exercise_ptx(text: &str) -> bool {
    let entries = oxide_ptx::read_entries("input", text);
    match oxide_ptx::read("input", text) {
        Ok(ptx) => {
            assert_eq!(entries.expect("the entries read too").len(), ptx.entries.len());
            true
        }
        Err(error) => {
            assert!(!error.message.starts_with("internal error"), "{error}");
            let line = error.loc.position().expect("an error has a place").line as usize;
            assert!((1..=text.split(['\n', '\r']).count()).contains(&line), "{error}");
            false
        }
    }
}
