//! Any compiler's PTX as an input: raised to IR, or loaded as it is.

use std::path::Path;

use oxide_cli::{Error, Result};
use oxide_dialects::kernel_params::{self, ATTRIBUTE, Kind, Param};
use oxide_ir::{Diagnostic, SymbolTable};
use oxide_parser::Source;
use oxide_ptx::{Entry, EntryParam};
use oxide_runtime::{Gpu, Kernel, Signature};

use super::{Input, render};
use crate::{compilation, params};

pub(super) fn raise(path: &Path) -> Result<Input> {
    let source = read(path)?;
    let ptx = oxide_ptx::read(source.name(), source.text());
    let oxide_ptx::Ptx { mut module, entries, .. } = ptx.map_err(|error| report(&source, error))?;
    let symbols = SymbolTable::new(&module.ir, module.root);
    for entry in entries {
        if let Some(kernel) = symbols.get(&entry.name) {
            kernel.set_attr(
                &mut module.ir,
                ATTRIBUTE,
                kernel_params::write(entry.params.iter().map(describe)),
            );
        }
    }
    Ok(Input::new(module, Some(source)))
}

/// Loads a kernel of a PTX file onto a GPU. It takes one argument for each `.param`.
pub fn ptx_kernel(gpu: &Gpu, path: &Path, name: &str) -> Result<Kernel> {
    let source = read(path)?;
    if let Some((before, _)) = source.text().trim_end_matches('\0').split_once('\0') {
        let (file, line) = (source.name(), before.split('\n').count());
        let why = "a NUL byte, where a driver stops reading PTX";
        return Err(Error::input(format!("line {line} of {file} holds {why}")));
    }
    // The virtual GPU would say the same, but without showing the line.
    let entries = match gpu.is_virtual() {
        true => oxide_ptx::read(source.name(), source.text()).map(|ptx| ptx.entries),
        false => oxide_ptx::read_entries(source.name(), source.text()),
    };
    let entries = entries.map_err(|error| report(&source, error))?;
    let Some(entry) = entries.iter().find(|entry| entry.name == name) else {
        let kernels: Vec<_> = entries.iter().map(|entry| signature(entry).to_string()).collect();
        return Err(compilation::not_found("kernel", name, kernels.into_iter()));
    };
    // SAFETY: the signature was made from this entry.
    Ok(unsafe { gpu.load_file(path, signature(entry)) }?)
}

fn read(path: &Path) -> Result<Source> {
    oxide_cli::read_text(path).map(|file| Source::new(file.name, file.content))
}

fn report(source: &Source, error: Diagnostic) -> Error {
    Error::rendered(render(&[error], Some(source)))
}

fn signature(entry: &Entry) -> Signature {
    let params = params::for_runtime(entry.params.iter().map(describe).collect());
    let params = params.expect("an element is f32 or f64");
    let mut signature = Signature::new(&entry.name, params);
    let bounds = entry.required_threads.or(entry.max_threads);
    signature.max_threads = bounds.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    signature.may_recurse = entry.may_recurse;
    signature
}

/// Compilers declare any number as bits, and a pointer as a number.
fn describe(EntryParam { name, ty, is_array, size, .. }: &EntryParam) -> Param {
    let is_float = ["f32", "f64"].contains(&ty.as_str());
    let (kind, text) = match (is_array, size) {
        (true, _) => (Kind::Value, format!("{size} bytes")),
        (_, 8) if !is_float => (Kind::ScalarOrPointer, format!(".{ty}")),
        _ => (Kind::Scalar, format!(".{ty}")),
    };
    Param {
        element: (kind == Kind::Scalar && is_float).then(|| ty.clone()),
        writable: kind == Kind::ScalarOrPointer,
        ..Param::new(name, &text, kind, *size as u64)
    }
}
