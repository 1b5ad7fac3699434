//! From the syntax tree to the llvm and nvvm dialects.
//!
//! A register becomes a stack slot, which `mem2reg` later promotes. An instruction loads its
//! sources, computes with LLVM's ops or a call of the runtime, and stores its result. The code has
//! no poison: shifts are clamped, divisors checked and registers initialised.

mod atomic;
mod bits;
mod call;
mod compare;
mod control;
mod convert;
mod emit;
mod float;
mod float_value;
mod function;
mod header;
mod hints;
mod inline;
mod instruction;
mod integer;
mod lines;
mod memory;
mod moves;
mod operands;
mod requirements;
mod scope;
mod signature;
mod special;
mod sync;
mod units;
mod value;
mod variables;
mod video;
mod warp;

pub use inline::read_inline;
pub use requirements::{Target, least_version, targets_needed};
pub use special::RESERVED_SHARED;

use crate::declaration::Declared;
use crate::syntax::{Error, File, Function, Item, Locate, Source};
use crate::{Entry, Ptx, Variable};
use emit::Emitter;
use function::Frame;
use header::Header;
use lines::Lines;
use oxide_ir::{Diagnostic, Module, ensure};
use rustc_hash::FxHashMap;
use scope::{Scopes, Symbol};
use signature::Signature;
use std::rc::Rc;

/// The caller gives an error its place.
type Result<T = (), E = String> = std::result::Result<T, E>;

struct Raiser<'a> {
    emit: &'a Emitter,
    source: &'a Source<'a>,
    /// Inline PTX has none.
    header: Option<Header>,
    lines: Lines,
    scopes: Scopes<'a>,
    /// For each function with a body and each alias of one, the function.
    definitions: FxHashMap<&'a str, &'a Function<'a>>,
    signatures: FxHashMap<&'a str, Rc<Signature>>,
    variables: Vec<Variable>,
    /// The space of each variable, by the name of its global.
    spaces: FxHashMap<String, u32>,
    const_size: usize,
    /// The bytes that all initialisers hold.
    initialized: usize,
    /// The function that is being raised.
    frame: Frame<'a>,
}

pub(crate) fn module(source: &Source, file: &File) -> Result<Ptx, Diagnostic> {
    let header = Header::new(file).map_err(|error| source.diagnose(error))?;
    let emit = Emitter::default();
    let mut raiser = Raiser::new(&emit, source, Some(header));
    raiser.items(&file.items).map_err(|error| source.diagnose(error))?;
    let entries = Entry::all(file).map_err(|error| source.diagnose(error))?;
    let (variables, Header { version, target, .. }) = (raiser.variables, header);
    Ok(Ptx { module: verified(&emit)?, entries, variables, version, target })
}

fn verified(emit: &Emitter) -> Result<Module, Diagnostic> {
    let module = emit.module.take();
    match oxide_ir::verify(&module.ir, module.root) {
        Ok(()) => Ok(module),
        Err(mut errors) => {
            let Diagnostic { loc, message, .. } = errors.swap_remove(0);
            Err(Diagnostic::error(
                loc,
                format!("internal error: the raised IR is invalid: {message}"),
            ))
        }
    }
}

impl<'a> Raiser<'a> {
    fn new(emit: &'a Emitter, source: &'a Source<'a>, header: Option<Header>) -> Self {
        Self {
            emit,
            source,
            header,
            lines: Lines::default(),
            scopes: Scopes::default(),
            definitions: FxHashMap::default(),
            signatures: FxHashMap::default(),
            variables: Vec::new(),
            spaces: FxHashMap::default(),
            const_size: 0,
            initialized: 0,
            frame: Frame::default(),
        }
    }

    fn locate(&self, at: usize) {
        self.emit.loc.set(self.lines.with_source(self.source.loc(at)));
    }

    fn items(&mut self, items: &'a [Item<'a>]) -> Result<(), Error> {
        self.find_definitions(items)?;
        self.lines = Lines::new(items);
        for item in items {
            match item {
                Item::Target { .. }
                | Item::AddressSize { .. }
                | Item::Alias { .. }
                | Item::File { .. } => {}
                Item::Variables(declaration) => {
                    for declared in Declared::all(std::slice::from_ref(declaration))? {
                        self.declare(&declared).at(declared.declarator.at)?;
                    }
                }
                Item::Function(function) => {
                    self.declare_function(function)?;
                    self.define_function(function)?;
                }
            }
        }
        Ok(())
    }

    /// A function may be called before its body, or the `.alias` that gives it one. A variable may
    /// be used between an `.extern` declaration and its definition.
    fn find_definitions(&mut self, items: &'a [Item<'a>]) -> Result<(), Error> {
        for item in items {
            if let Item::Function(function) = item
                && function.body.is_some()
            {
                self.add_definition(function.name, function).at(function.at)?;
            } else if let Item::Variables(declaration) = item {
                for declared in Declared::all(std::slice::from_ref(declaration))? {
                    let is_defined = !declared.is_extern && declared.declarator.count.is_none();
                    let space = instruction::space_of(declared.space).filter(|_| is_defined);
                    self.spaces.extend(space.map(|space| (declared.declarator.name.into(), space)));
                }
            }
        }
        for item in items {
            if let Item::Alias { at, alias, aliasee } = *item {
                let function = self.definitions.get(aliasee).filter(|found| !found.is_kernel);
                let missing = || format!("'{aliasee}' is not a .func with a body");
                self.add_definition(alias, function.ok_or_else(missing).at(at)?).at(at)?;
            }
        }
        Ok(())
    }

    fn add_definition(&mut self, name: &'a str, function: &'a Function<'a>) -> Result {
        ensure!(self.definitions.insert(name, function).is_none(), "'{name}' is defined twice");
        Ok(())
    }

    fn declare_function(&mut self, function: &'a Function<'a>) -> Result<(), Error> {
        let (name, at) = (function.name, function.at);
        let signature = Signature::new(&function.prototype, function.is_kernel)?;
        if !self.signatures.contains_key(name) {
            let first = self.definitions.get(name).copied().unwrap_or(function);
            self.signatures.insert(name, Signature::new(&first.prototype, first.is_kernel)?.into());
            self.scopes.declare(name, Symbol::Function(name)).at(at)?;
        }
        if !self.signatures[name].agrees_with(&signature) {
            return Err(format!("the declarations of '{name}' differ")).at(at);
        }
        Ok(())
    }
}
