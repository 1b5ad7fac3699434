//! How a `.func` takes and returns values. That depends only on their sizes, so that a
//! `.callprototype` gives the same LLVM type as the function.

use super::Result;
use super::emit::result_type;
use crate::declaration::Declared;
use crate::syntax::{Error, Locate, Prototype};
use crate::ty::Ty;
use oxide_dialects::llvm::build;
use oxide_ir::{Attr, AttrKind, Dict, Type, ensure};

/// Every slot of a `.param` that is not an integer has this alignment, and a multiple as its size.
pub(super) const SLOT_ALIGN: usize = 16;
pub(super) const MAX_PARAM_SIZE: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct Signature {
    pub(super) results: Vec<Formal>,
    pub(super) params: Vec<Formal>,
    pub(super) is_kernel: bool,
    pub(super) never_returns: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Formal {
    pub(super) ty: Ty,
    pub(super) lanes: usize,
    pub(super) is_array: bool,
    /// 0 for an array without a size, which is passed as the `.local` address of a copy.
    pub(super) size: usize,
}

impl Formal {
    pub(super) fn new(declared: &Declared) -> Result<Self> {
        let &Declared { ty, lanes, size, space, .. } = declared;
        ensure!(matches!(space, "reg" | "param"), "a parameter must be a .reg or a .param");
        ensure!(declared.declarator.count.is_none(), "a parameter has one name");
        ensure!(size <= MAX_PARAM_SIZE, "a .param holds at most {MAX_PARAM_SIZE} bytes");
        Ok(Self { ty, lanes, is_array: !declared.dimensions.is_empty(), size })
    }

    /// Whether an argument is a `byval` pointer.
    pub(super) fn is_in_memory(self) -> bool {
        value_type(self.size).int_width().is_none()
    }
}

/// The type of a value of `size` bytes.
pub(super) fn value_type(size: usize) -> Type {
    match size {
        0 => Type::i64(),
        1 | 2 | 4 | 8 => Type::int(8 * size as u32),
        _ => slot_type(size),
    }
}

pub(super) fn slot_type(size: usize) -> Type {
    Type::array(size.next_multiple_of(SLOT_ALIGN) as u64 / 8, Type::i64())
}

/// The `arg_attrs` of a function or call, given the type and alignment of each `byval` argument.
pub(super) fn byval_attrs(arguments: impl Iterator<Item = Option<(Type, usize)>>) -> Dict {
    let attrs = |(ty, align): (Type, usize)| {
        Dict::default().with("llvm.byval", ty).with("llvm.align", Attr::i64(align as i64))
    };
    let each: Vec<Dict> = arguments.map(|byval| byval.map(attrs).unwrap_or_default()).collect();
    if each.iter().all(|attrs| attrs.is_empty()) {
        return Dict::default();
    }
    let each = each.into_iter().map(|attrs| Attr::new(AttrKind::Dict(attrs)));
    Dict::default().with("arg_attrs", Attr::array(each))
}

impl Signature {
    pub(super) fn new(prototype: &Prototype, is_kernel: bool) -> Result<Self, Error> {
        let formals = |declarations, may_end_open: bool| {
            let all = Declared::all(declarations)?;
            let formal = |(position, declared): (usize, &Declared)| {
                let may_be_open = may_end_open && position + 1 == all.len();
                match declared.size {
                    0 if !may_be_open => Err("only the last parameter may lack a size".into()),
                    _ => Formal::new(declared),
                }
                .at(declared.declarator.at)
            };
            all.iter().enumerate().map(formal).collect::<Result<Vec<_>, _>>()
        };
        let (results, params) =
            (formals(&prototype.results, false)?, formals(&prototype.params, true)?);
        let mut never_returns = false;
        for directive in prototype.directives.iter().filter(|_| !is_kernel) {
            match (directive.name, directive.values.len()) {
                ("noreturn", 0) if results.is_empty() => never_returns = true,
                ("abi_preserve" | "abi_preserve_control", 1) => {}
                (name, _) => {
                    return Err(format!("this function cannot be '.{name}'")).at(directive.at);
                }
            }
        }
        Ok(Self { results, params, is_kernel, never_returns })
    }

    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let sizes = |formals: &[Formal]| formals.iter().map(|one| one.size).collect::<Vec<_>>();
        self.is_kernel == other.is_kernel
            && sizes(&self.results) == sizes(&other.results)
            && sizes(&self.params) == sizes(&other.params)
    }

    pub(super) fn result_type(&self) -> Option<Type> {
        result_type(&self.results.iter().map(|one| value_type(one.size)).collect::<Vec<_>>())
    }

    pub(super) fn function_type(&self) -> Type {
        let input =
            |one: &Formal| if one.is_in_memory() { Type::ptr() } else { value_type(one.size) };
        build::function_type(self.params.iter().map(input).collect::<Vec<_>>(), self.result_type())
    }

    pub(super) fn attrs(&self) -> Dict {
        let byval = |one: &Formal| one.is_in_memory().then(|| (slot_type(one.size), SLOT_ALIGN));
        byval_attrs(self.params.iter().map(byval))
    }
}
