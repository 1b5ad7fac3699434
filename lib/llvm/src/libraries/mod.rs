//! `link-libraries`: defines the math functions of `lower-math`, and the few of C's library that
//! compiled Rust and lowered MLIR call.
//!
//! Math comes from NVIDIA's libdevice, or from the `libm` crate's bitcode, which this program
//! carries. Only the functions that a module reaches are read from either.

mod libdevice;

use std::path::PathBuf;

use oxide_dialects::llvm;
use oxide_ir::{Diagnostic, Ir, Op};
use oxide_passes::gpu::{MATH_PREFIX, REPORT_PANIC, trap_instead_of};
use oxide_passes::llvm_ir::{
    Symbols, error_at, has_attribute, is_declaration, link, name_of, symbols_of,
};
use oxide_passes::{Context, Pass, PassOption, PassResult, Preserved, quoted};

pub use libdevice::find_libdevice;

use crate::edit::{Linkage, Value};
use crate::{Error, Module, Result};

pub(crate) static PASS: Pass = Pass::module(
    "link-libraries",
    "Links in the math and C functions that the module calls.",
    &run,
)
.options(&[LIBDEVICE]);

pub(crate) const LIBDEVICE: PassOption = PassOption::text(
    "libdevice",
    "auto",
    "The path of libdevice.10.bc; `auto` seeks it, and `none` is the built-in library.",
);

const LIBM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/math.bc"));
const LIBDEVICE_PREFIX: &str = "__nv_";
/// That of the functions in math.ll.
const OWN_PREFIX: &str = "__oxide_own_";
/// The functions in libc.ll.
const LIBC: [&str; 7] = ["memcmp", "bcmp", "strlen", "memcpy", "memmove", "memset", "puts"];

/// Where `exp`, `sin` and the rest come from in PTX.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MathLibrary {
    /// libdevice if [`find_libdevice`] finds it, and otherwise the built-in library.
    #[default]
    Auto,
    /// The `libm` crate, with smaller versions of the commonest functions of `f32`.
    BuiltIn,
    /// NVIDIA's `libdevice.10.bc` at this path.
    Libdevice(PathBuf),
}

impl MathLibrary {
    /// The value of the option [`LIBDEVICE`].
    pub(crate) fn option(&self) -> String {
        match self {
            Self::Auto => "auto".into(),
            Self::BuiltIn => "none".into(),
            Self::Libdevice(path) if path == "auto" || path == "none" => {
                format!("./{}", path.display())
            }
            Self::Libdevice(path) => quoted(&path.to_string_lossy()),
        }
    }
}

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = Symbols::new(ir, module);
    let mut imports = symbols.imports(ir);
    let is_known =
        |name: &str| name.starts_with(MATH_PREFIX) || LIBC.contains(&name) || name == REPORT_PANIC;
    imports.retain(|&it| is_known(name_of(ir, it)));
    if imports.is_empty() {
        return Ok(Preserved::All);
    }
    let libdevice = match context.text("libdevice") {
        "auto" => find_libdevice(),
        "none" => None,
        path => Some(path.into()),
    };
    let named = |&import: &Op| (import, library_name(name_of(ir, import), libdevice.is_some()));
    let names: Vec<(Op, String)> = imports.iter().map(named).collect();
    let defined =
        names.iter().filter_map(|it| symbols.get(&it.1)).find(|&it| !is_declaration(ir, it));
    if let Some(own) = defined {
        return Err(error_at(
            ir,
            own,
            format!("`{}` is a name that the math library needs", name_of(ir, own)),
        ));
    }
    let wanted: Vec<&str> = names.iter().map(|it| it.1.as_str()).collect();
    let library = for_gpu(&extract(&wanted, libdevice)?)?;
    let is_taken = |name: &str| symbols.get(name).is_some();
    let (merged, renamed): (Vec<_>, Vec<_>) = names.into_iter().partition(|it| is_taken(&it.1));
    let mut symbols = symbols;
    merged.iter().for_each(|(import, name)| symbols.redirect(ir, name_of(ir, *import), name));
    symbols.rename_all(ir, renamed);
    link(ir, module, library);
    Ok(Preserved::Nothing)
}

fn library_name(import: &str, has_libdevice: bool) -> String {
    match import.strip_prefix(MATH_PREFIX) {
        Some(name @ ("powi" | "powif")) => format!("{OWN_PREFIX}{name}"),
        Some(name) if has_libdevice => format!("{LIBDEVICE_PREFIX}{name}"),
        Some(name @ ("expf" | "exp2f" | "logf" | "powf" | "tanhf")) => {
            format!("{OWN_PREFIX}{name}")
        }
        _ => import.to_owned(),
    }
}

/// A module of these functions, and of all that they need.
fn extract(wanted: &[&str], libdevice: Option<PathBuf>) -> Result<Module> {
    let declaration = |name: &&str| format!("declare void @{}()\n", crate::export::quoted(name));
    let mut module =
        Module::parse(String::from_iter(wanted.iter().map(declaration)).as_bytes(), "<imports>")?;
    let context = module.context().clone();
    let wants = |prefix: &str| wanted.iter().any(|name| name.starts_with(prefix));
    let math = match libdevice.filter(|_| wants(LIBDEVICE_PREFIX)) {
        Some(path) => {
            let name = path.display().to_string();
            log::info!("linking {name}");
            let bitcode = std::fs::read(&path)
                .map_err(|error| Error::Library(format!("cannot read {name}: {error}")))?;
            Some(context.parse_lazily(&bitcode, &name)?)
        }
        None if wants(MATH_PREFIX) => {
            log::info!("linking the built-in math library");
            Some(context.parse_lazily(LIBM, "the built-in math library")?)
        }
        None => None,
    };
    for function in math.iter().flat_map(Module::functions).filter(|it| !it.is_declaration()) {
        if [LIBDEVICE_PREFIX, MATH_PREFIX].iter().any(|prefix| function.name().starts_with(prefix))
        {
            function.set_linkage(Linkage::LinkOnce);
        }
    }
    let own = wants(OWN_PREFIX)
        .then(|| context.parse(include_bytes!("math.ll"), "math.ll"))
        .transpose()?;
    let libc = context.parse(include_bytes!("libc.ll"), "libc.ll")?;
    let panic = wants(REPORT_PANIC).then(|| context.parse(include_bytes!("panic.ll"), "panic.ll"));
    for library in math.into_iter().chain(own).chain(panic.transpose()?).chain([libc]) {
        library.take_target_of(&module);
        module.link(library)?;
    }
    module.functions().into_iter().for_each(Value::remove_personality);
    Ok(module)
}

fn for_gpu(library: &Module) -> std::result::Result<oxide_ir::Module, Diagnostic> {
    let mut library = crate::import(library)?;
    let (ir, root) = (&mut library.ir, library.root);
    let symbols = Symbols::new(ir, root);
    for function in symbols_of(ir, root) {
        if has_attribute(ir, function, "noreturn") {
            trap_instead_of(ir, &symbols.calls(ir, name_of(ir, function)));
        }
    }
    // libm raises floating-point flags through volatile locals. A GPU has no flags, and the locals
    // would cost a stack. Metadata has numbers that would clash with the other module's.
    for op in root.descendants(ir) {
        ["volatile_", llvm::METADATA].into_iter().for_each(|name| op.remove_attr(ir, name));
    }
    Ok(library)
}
