//! What names mean. A function's blocks nest within its parameters, and those within the module.

use super::Result;
use super::signature::Signature;
use super::value::Val;
use crate::ty::Ty;
use oxide_ir::{Block, ensure};
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone)]
pub(super) enum Symbol<'a> {
    Register(Register),
    Variable(Addressed<'a>),
    Param(Param<'a>),
    Function(&'a str),
    Label(Block),
    BranchTargets(Rc<[Block]>),
    Prototype(Rc<Signature>),
}

/// A register, or one lane of a vector register.
#[derive(Clone, Copy)]
pub(super) struct Register {
    pub(super) id: RegisterId,
    pub(super) ty: Ty,
    pub(super) lanes: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct RegisterId {
    /// The place of the declarator in the text.
    pub(super) declarator: usize,
    /// The number that ends a parameterised name.
    pub(super) index: u64,
    pub(super) lane: usize,
}

impl Register {
    pub(super) fn lane(self, lane: usize) -> Self {
        Self { id: RegisterId { lane, ..self.id }, lanes: 1, ..self }
    }
}

/// A variable that has an address.
#[derive(Clone, Copy)]
pub(super) struct Addressed<'a> {
    pub(super) place: Place<'a>,
    pub(super) space: u32,
    pub(super) stride: usize,
    /// Whether it stands for a `.param`, so that `ld.param` reads it whatever its space.
    pub(super) is_param: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    /// Its index among the module's variables.
    Global(usize),
    Pointer(Val<'a>),
    /// It is `.extern`.
    Undefined,
}

/// A `.param` that is only ever accessed at constant offsets.
#[derive(Clone, Copy)]
pub(super) struct Param<'a> {
    pub(super) slot: Val<'a>,
    pub(super) size: usize,
    /// Its size with the padding that its alignment implies, which an access may reach into.
    pub(super) capacity: usize,
    pub(super) is_input: bool,
}

#[derive(Default)]
struct Scope<'a> {
    names: FxHashMap<String, Symbol<'a>>,
    /// Registers declared as `prefix<count>`.
    runs: FxHashMap<&'a str, (u64, Register)>,
}

impl<'a> Scope<'a> {
    fn get(&self, name: &str) -> Option<Symbol<'a>> {
        let in_run = |split: usize| {
            let &(count, first) = self.runs.get(&name[..split])?;
            let index = name[split..].parse().ok().filter(|&index| index < count)?;
            Some(Symbol::Register(Register { id: RegisterId { index, ..first.id }, ..first }))
        };
        let digits = name.bytes().rev().take(20).take_while(u8::is_ascii_digit).count();
        self.names.get(name).cloned().or_else(|| (name.len() - digits..name.len()).find_map(in_run))
    }
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    outer: Vec<Scope<'a>>,
    innermost: Scope<'a>,
}

impl<'a> Scopes<'a> {
    pub(super) fn push(&mut self) {
        self.outer.push(std::mem::take(&mut self.innermost));
    }

    pub(super) fn pop(&mut self) {
        self.innermost = self.outer.pop().expect("a scope was pushed");
    }

    pub(super) fn is_module(&self) -> bool {
        self.outer.is_empty()
    }

    pub(super) fn get(&self, name: &str) -> Option<Symbol<'a>> {
        self.innermost.get(name).or_else(|| self.outer.iter().rev().find_map(|s| s.get(name)))
    }

    pub(super) fn find(&self, name: &str) -> Result<Symbol<'a>> {
        self.get(name).ok_or_else(|| format!("'{name}' is not declared"))
    }

    pub(super) fn declare(&mut self, name: &str, symbol: Symbol<'a>) -> Result {
        let is_undefined =
            |old| matches!(old, Symbol::Variable(Addressed { place: Place::Undefined, .. }));
        let is_free = name == "_" || self.innermost.get(name).is_none_or(is_undefined);
        ensure!(is_free, "'{name}' is declared twice");
        self.innermost.names.insert(name.into(), symbol);
        Ok(())
    }

    pub(super) fn declare_run(&mut self, prefix: &'a str, count: u64, first: Register) -> Result {
        let old = self.innermost.runs.insert(prefix, (count, first));
        ensure!(old.is_none(), "'{prefix}<>' is declared twice");
        Ok(())
    }
}
