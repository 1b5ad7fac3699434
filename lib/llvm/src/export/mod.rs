//! The `llvm` and `nvvm` dialects as the text of LLVM IR. This needs no libLLVM.

mod attributes;
mod body;
mod call;
mod constants;
mod instruction;
mod metadata;
mod module_level;
mod symbols;
mod types;

use oxide_dialects::llvm;
use oxide_ir::{Attr, Diagnostic, Ir, Module, Op, SymbolTable, is_bare_name, write_string};
use std::collections::BTreeMap;

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($text:tt)*) => {{
        use std::fmt::Write as _;
        let _ = write!($out, $($text)*);
    }};
}
use put;

/// An error's text completes "'dialect.name' op cannot be exported: …".
type Fallible<T = ()> = Result<T, String>;

/// What [`export`] writes beside the program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Whether ops' locations become debug locations.
    pub line_tables: bool,
}

impl ExportOptions {
    #[must_use]
    pub fn line_tables(self, line_tables: bool) -> Self {
        Self { line_tables }
    }
}

/// The LLVM IR of a verified module of `llvm` and `nvvm` ops.
///
/// Blocks that nothing reaches are left out, and so are MLIR's own forms of optimisation hints and
/// debug information, such as `tbaa` and `loop_annotation`.
pub fn export(module: &Module, options: &ExportOptions) -> Result<String, Diagnostic> {
    let (ir, root) = (&module.ir, module.root);
    let mut exporter = Exporter {
        ir,
        symbols: SymbolTable::new(ir, root),
        types: types::Types::default(),
        metadata: metadata::Metadata::new(options.line_tables),
        comdats: BTreeMap::new(),
        selectors: Default::default(),
        tags: Default::default(),
        calls_vprintf: false,
    };
    let mut symbols = String::new();
    for op in module.body().ops(ir) {
        match op.def(ir) {
            def if def == &llvm::FUNC => exporter.function(&mut symbols, op)?,
            def if def == &llvm::GLOBAL || def == &llvm::ALIAS => {
                exporter.global(&mut symbols, op)?;
            }
            def if def == &llvm::GLOBAL_CTORS || def == &llvm::GLOBAL_DTORS => {
                exporter.structors(&mut symbols, op).map_err(|why| refusal(ir, op, &why))?;
            }
            def if def == &llvm::MODULE_FLAGS || def == &llvm::COMDAT => {}
            _ => return Err(refusal(ir, op, NOT_LOWERED)),
        }
    }
    if exporter.calls_vprintf && exporter.symbols.get("vprintf").is_none() {
        symbols.push_str("\ndeclare i32 @vprintf(ptr, ptr)\n");
    }
    let named = exporter.named_metadata(root).map_err(|why| refusal(ir, root, &why))?;

    let mut text = header(ir, root);
    text.push_str(exporter.types.definitions());
    for (name, kind) in &exporter.comdats {
        put!(text, "{} = comdat {kind}\n", identifier('$', name));
    }
    Ok(text + &symbols + &named + exporter.metadata.definitions())
}

struct Exporter<'a> {
    ir: &'a Ir,
    symbols: SymbolTable,
    types: types::Types,
    metadata: metadata::Metadata,
    comdats: BTreeMap<&'static str, &'static str>,
    selectors: module_level::Selectors,
    /// For each function whose blocks have been asked for: [`body::tags`].
    tags: rustc_hash::FxHashMap<Op, body::Tags>,
    calls_vprintf: bool,
}

const NOT_LOWERED: &str = "LLVM IR has nothing like it here; run `lower-to-llvm` first";

fn refusal(ir: &Ir, op: Op, why: &str) -> Diagnostic {
    op.error(ir, format_args!("cannot be exported: {why}"))
}

fn header(ir: &Ir, root: Op) -> String {
    let mut text = String::new();
    for (name, key) in [("llvm.data_layout", "datalayout"), ("llvm.target_triple", "triple")] {
        if let Some(value) = root.attr(ir, name).and_then(Attr::as_bytes) {
            put!(text, "target {key} = {}\n", quoted(value));
        }
    }
    for line in items(root.attr(ir, "llvm.module_asm")).iter().filter_map(|line| line.as_bytes()) {
        put!(text, "module asm {}\n", quoted(line));
    }
    text
}

pub(crate) fn quoted(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    write_string(&mut text, bytes.as_ref());
    text
}

fn identifier(sigil: char, name: &str) -> String {
    if is_bare_name(name) { format!("{sigil}{name}") } else { format!("{sigil}{}", quoted(name)) }
}

/// An array's items, and none for anything else.
fn items(array: Option<Attr>) -> &'static [Attr] {
    array.and_then(Attr::as_array).unwrap_or_default()
}

/// A type as LLVM writes it, for messages.
pub(crate) fn type_text(ty: oxide_ir::Type) -> String {
    types::Types::default().text(ty).map_or_else(|_| ty.to_string(), |text| text.to_string())
}
