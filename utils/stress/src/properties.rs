//! What must hold of any text. Each function panics where it does not.

use fastrand::Rng;
use oxide_ir::{Diagnostic, Module, Registry, verify};
use oxide_parser::{ParseOptions, PrintOptions, Source, parse, print, render};
use std::sync::LazyLock;

static REGISTRY: LazyLock<Registry> = LazyLock::new(oxide_dialects::registry);

/// Parses and verifies `text`. An error is rendered, and must have a place.
pub fn read(text: &str) -> Result<Module, String> {
    let source = Source::new("input.mlir", text);
    let module = parse(&source, &REGISTRY, ParseOptions::default().allow_unregistered(true));
    let verified = module.and_then(|module| verify(&module.ir, module.root).map(|()| module));
    verified.map_err(|errors: Vec<Diagnostic>| {
        let is_placed = |error: &Diagnostic| error.loc.position().is_some();
        assert!(
            errors.first().is_some_and(is_placed) || text.contains("loc"),
            "unplaced: {errors:?}"
        );
        render(&errors, &[&source], false)
    })
}

/// Both printed forms read back as the same IR. Returns the custom one.
pub fn round_trip(module: &Module) -> String {
    let custom = |module: &Module| print(&module.ir, module.root, PrintOptions::default());
    let text = custom(module);
    let generic =
        print(&module.ir, module.root, PrintOptions::default().generic(true).locations(true));
    for printed in [&text, &generic] {
        let again =
            read(printed).unwrap_or_else(|error| panic!("{printed}\ndoes not read back:\n{error}"));
        assert!(custom(&again) == text, "{text}\nbecomes\n{}", custom(&again));
    }
    text
}

/// Up to `most` of Oxide's passes, in any order.
pub fn random_pipeline(rng: &mut Rng, most: usize) -> Vec<&'static str> {
    let passes = oxide_passes::passes();
    (0..rng.usize(1..=most)).map(|_| passes[rng.usize(..passes.len())].name).collect()
}

/// Runs each pass, which may refuse the module but must not leave it invalid.
pub fn after_passes(module: &mut Module, passes: &[&str]) -> Result<(), Diagnostic> {
    passes.iter().try_for_each(|pass| {
        oxide_passes::run(module, pass)?;
        if let Err(errors) = verify(&module.ir, module.root) {
            panic!("{pass} of {passes:?} left invalid IR: {}", errors[0]);
        }
        Ok(())
    })
}

/// Takes `text` as far as it goes: read, printed, and through passes that it picks itself.
/// Returns whether it was valid.
pub fn exercise(text: &str) -> bool {
    let Ok(mut module) = read(text) else { return false };
    round_trip(&module);
    let seed = text.bytes().fold(0u64, |seed, byte| seed.rotate_left(5) ^ u64::from(byte));
    let mut passes = random_pipeline(&mut Rng::with_seed(seed), 4);
    passes.push("lower-to-llvm");
    if after_passes(&mut module, &passes).is_ok() {
        round_trip(&module);
    }
    true
}
