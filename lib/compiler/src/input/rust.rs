//! The two front ends, which end in the same kernels with the same parameter lists.

use std::path::{Path, PathBuf};

use oxide_cli::{Error, Result};
use oxide_dialects::kernel_params::{self, ATTRIBUTE, Kind, Param};
use oxide_frontend::program::{self, Invocation};
use oxide_frontend::{Bitcode, MirToolchain};
use oxide_ir::{Diagnostic, Loc, Module, SymbolTable};
use oxide_llvm::{HostOnly, RustCrates, RustParameter};
use oxide_parser::Source;
use oxide_runtime::Location;

use super::{Frontend, Input, InputOptions, import, parse, report};

const NOTICE: &str =
    "note: using the llvm front end; `oxide-translate --setup` installs the MIR one\n";
const HANDLER_NOTE: &str = "note: Oxide handles a kernel's panics itself: put #[cfg(not(oxide))] on the #[panic_handler]\n";

pub(super) fn load(path: &Path, options: &InputOptions) -> Result<Input> {
    if path.is_file() {
        // rustc would say only that the file is not UTF-8.
        oxide_cli::read_text(path)?;
    }
    let toolchain = match options.frontend {
        Frontend::Auto => MirToolchain::find(),
        Frontend::Mir => Some(mir_toolchain()?),
        Frontend::Llvm => None,
    };
    let for_rustc = options.for_rustc();
    let module = match &toolchain {
        Some(toolchain) => {
            from_mir(oxide_frontend::to_mir_text(path, &for_rustc, toolchain).map_err(from_rustc)?)?
        }
        None => {
            let bitcode = oxide_frontend::to_bitcode(path, &for_rustc).map_err(from_rustc)?;
            from_bitcode(&bitcode, options.drop_panic_messages)?
        }
    };
    check_kernels(&module, path, options)?;
    let fell_back = toolchain.is_none() && options.frontend == Frontend::Auto;
    Ok(Input { notice: fell_back.then_some(NOTICE), ..Input::new(module, None) })
}

/// The kernels of a program that cargo is building, and the files that only they read.
pub(crate) fn load_program(root: &Invocation, frontend: Frontend) -> Result<(Input, Vec<PathBuf>)> {
    let (module, sources) = if frontend == Frontend::Mir {
        let compiled = program::to_mir_text(root, &mir_toolchain()?).map_err(from_rustc)?;
        (from_mir(compiled.output)?, compiled.device_sources)
    } else {
        let compiled = program::to_bitcode(root).map_err(from_rustc)?;
        (from_bitcode(&compiled.output, true)?, compiled.device_sources)
    };
    Ok((Input::new(module, None).verified()?, sources))
}

/// The MIR front end, or how to get it.
pub fn mir_toolchain() -> Result<MirToolchain> {
    let missing = "the MIR front end is not installed: run `oxide-translate --setup`, or pass --frontend=llvm";
    MirToolchain::find().ok_or_else(|| Error::input(missing))
}

fn from_mir(text: String) -> Result<Module> {
    let mut module = parse(&Source::new("<driver>", text), &oxide_dialects::registry())?;
    oxide_dialects::mir::resolve_device_calls(&mut module);
    Ok(module)
}

fn from_bitcode(bitcode: &Bitcode, drop_panic_messages: bool) -> Result<Module> {
    oxide_llvm::Library::prefer_sysroot(bitcode.rustc.sysroot());
    let crates = RustCrates {
        kernels: &bitcode.kernels,
        dependencies: &bitcode.dependencies,
        device: &bitcode.device,
        core: &bitcode.core,
        drop_panic_messages,
    };
    let (linked, kernels) = oxide_llvm::link_rust(&crates).map_err(from_llvm)?;
    let mut module = import(&linked)?;
    let symbols = SymbolTable::new(&module.ir, module.root);
    for (op, kernel) in kernels.iter().filter_map(|it| Some((symbols.get(&it.name)?, it))) {
        op.set_attr(
            &mut module.ir,
            ATTRIBUTE,
            kernel_params::write(kernel.parameters.iter().flat_map(describe)),
        );
        op.set_loc(&mut module.ir, loc(Some(&kernel.location)));
    }
    Ok(module)
}

fn describe(parameter: &RustParameter) -> impl Iterator<Item = Param> {
    let kind = Kind::named(parameter.kind.name()).expect("these are some of the same kinds");
    let param = Param {
        align: Some(parameter.align),
        element: parameter.element.clone(),
        writable: parameter.writable,
        ..Param::new(&parameter.name, &parameter.type_name, kind, parameter.size)
    };
    [param].into_iter().chain(parameter.has_row_width.then(|| Param::row_width(&parameter.name)))
}

fn check_kernels(module: &Module, path: &Path, options: &InputOptions) -> Result {
    let (ir, path) = (&module.ir, path.display());
    let ops = module.root.children(ir).into_iter().filter(|op| op.attr(ir, ATTRIBUTE).is_some());
    let kernels: Vec<_> = ops.filter_map(|op| op.symbol_name(ir)).collect();
    if let Some(missing) = options.instantiate.iter().find(|it| !kernels.contains(&&*it.symbol())) {
        return Err(Error::input(format!("{path} has no generic kernel `{}`", missing.kernel())));
    }
    if kernels.is_empty() {
        return Err(Error::input(format!(
            "{path} has no kernel: mark a function with #[kernel], and if it is generic, give its \
             arguments, as in --instantiate 'scale::<f32>'"
        )));
    }
    Ok(())
}

fn from_rustc(error: oxide_frontend::Error) -> Error {
    match error {
        oxide_frontend::Error::Rejected(messages) => {
            let has_handler = messages.contains("E0152") && messages.contains("`panic_impl`");
            Error::rendered(messages + if has_handler { HANDLER_NOTE } else { "" })
        }
        other => other.into(),
    }
}

fn from_llvm(error: oxide_llvm::Error) -> Error {
    match error {
        oxide_llvm::Error::HostOnly(host_only) => report(explain(&host_only)),
        oxide_llvm::Error::Unsupported { location, message } => {
            report(Diagnostic::error(loc(location.as_ref()), message))
        }
        other => other.into(),
    }
}

/// An error at the last of the user's lines on the way, with a note at each earlier one.
fn explain(host_only: &HostOnly) -> Diagnostic {
    const MOST_LIBRARY_CALLS: usize = 8;
    let chain = &host_only.chain;
    let last = chain.iter().rposition(|call| call.location.is_some()).unwrap_or(0);
    let at = loc(chain.get(last).and_then(|call| call.location.as_ref()));
    let mut error = Diagnostic::error(at, host_only.to_string());
    for pair in chain.windows(2).take(last).rev().filter(|pair| pair[0].location.is_some()) {
        let note = format!("`{}` reaches `{}` here", pair[0].function, pair[1].function);
        error = error.with_note(loc(pair[0].location.as_ref()), note);
    }
    let listed = chain.iter().take(last + 1 + MOST_LIBRARY_CALLS);
    let mut calls: Vec<_> = listed.map(|call| format!("`{}`", call.function)).collect();
    calls.extend((calls.len() < chain.len()).then(|| "...".to_owned()));
    error =
        error.with_note(Loc::UNKNOWN, format!("the calls from the kernel: {}", calls.join(" -> ")));
    if host_only.help.is_empty() { error } else { error.with_note(Loc::UNKNOWN, host_only.help) }
}

fn loc(location: Option<&Location>) -> Loc {
    location.map_or(Loc::UNKNOWN, |at| Loc::file(&at.file, at.line, at.column))
}
