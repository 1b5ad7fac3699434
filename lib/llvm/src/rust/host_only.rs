//! Finds what only a host can do, and the shortest chain of calls by which a kernel reaches it.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::fmt;

use oxide_runtime::Location;
use rustc_hash::FxHashMap;

use super::debug_types::Node;
use super::host_rules::{self, Refusal};
use super::{RustKernel, path_in_std, path_of};
use oxide_passes::llvm_ir::is_library;

use crate::edit::{Kind, Value};
use crate::{Error, Module, Result};

/// Something that a kernel reaches but cannot do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostOnly {
    /// What follows "a kernel cannot".
    pub what: String,
    /// What to do instead, or nothing.
    pub help: &'static str,
    /// The functions that lead there, from the kernel on.
    pub chain: Vec<Call>,
}

/// One function of a chain of calls.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    pub function: String,
    /// Where it calls the next one, if that is in the user's own code.
    pub location: Option<Location>,
}

impl fmt::Display for HostOnly {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a kernel cannot {}", self.what)
    }
}

/// What a symbol or constant was first reached from: an instruction, or another constant.
type Parents = FxHashMap<Value, Option<Value>>;

pub(super) fn check(module: &Module, kernels: &[RustKernel]) -> Result<()> {
    let mut work: VecDeque<_> = kernels.iter().filter_map(|it| module.function(&it.name)).collect();
    let mut parents: Parents = work.iter().map(|&kernel| (kernel, None)).collect();
    while let Some(value) = work.pop_front() {
        let users = if value.is(Kind::Function) { value.instructions() } else { vec![value] };
        for user in users {
            let is_interesting = |it: &Value| it.is(Kind::Constant) || it.is(Kind::InlineAsm);
            for operand in user.operands().into_iter().filter(is_interesting) {
                let Entry::Vacant(parent) = parents.entry(operand) else { continue };
                parent.insert(Some(user));
                if let Some(Refusal { what, help }) = refusal(operand) {
                    let chain = chain(operand, &parents);
                    return Err(Error::HostOnly(Box::new(HostOnly { what, help, chain })));
                }
                if operand.is(Kind::Constant) {
                    work.push_back(operand);
                }
            }
        }
    }
    Ok(())
}

fn refusal(value: Value) -> Option<Refusal> {
    if value.is(Kind::InlineAsm) {
        return Some(Refusal::assembly());
    }
    if value.is(Kind::Variable) && value.is_thread_local() {
        return Some(Refusal::thread_local());
    }
    if !value.is(Kind::Symbol) || !value.is_declaration() {
        return None;
    }
    let path = path_of(value);
    let starts = |starts: &[&str]| {
        starts.iter().any(|start| path.trim_start_matches('<').starts_with(start))
    };
    let is_portable_intrinsic = starts(&["llvm."]) && !starts(&["llvm.x86.", "llvm.aarch64."]);
    if starts(&["alloc::"]) {
        Some(Refusal::heap())
    } else if let Some(within) = path_in_std(&path) {
        Some(Refusal::system(within, &path))
    } else if !value.is(Kind::Function) {
        Some(Refusal::foreign_static(&path))
    } else if is_portable_intrinsic || host_rules::is_supplied(&path) {
        None
    } else {
        Some(Refusal::foreign_function(&path))
    }
}

fn chain(end: Value, parents: &Parents) -> Vec<Call> {
    let mut frames = Vec::new();
    let mut reached = end;
    while let Some(&Some(user)) = parents.get(&reached) {
        reached = user;
        if user.is(Kind::Instruction) {
            reached = user.function();
            frames.extend(Node::inlined_functions(user).into_iter().zip(user.locations()));
        }
    }
    frames.retain(|((_, function), _)| function != "__oxide_entry");
    let own_crate = frames.last().map(|((name, _), _)| name.clone());
    let calls = frames.into_iter().rev().map(|((of_crate, function), at)| {
        let is_dependency = !is_library(&at.file) && Some(&of_crate) != own_crate.as_ref();
        let function = if is_dependency { format!("{of_crate}::{function}") } else { function };
        let is_users = !is_library(&at.file) && !at.file.contains("/registry/src/");
        Call { function, location: is_users.then_some(at) }
    });
    let last = end.is(Kind::Symbol).then(|| Call { function: path_of(end), location: None });
    calls.chain(last).collect()
}
