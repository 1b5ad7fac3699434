//! Loads and stores.

use super::instruction::Inst;
use super::scope::Symbol;
use super::value::Val;
use super::{Raiser, Result};
use crate::space::{CLUSTER, CONST, GENERIC, GLOBAL, LOCAL, PARAM, SHARED};
use crate::syntax::Operand;
use crate::ty::{STORED, Ty};
use oxide_dialects::llvm::build;
use oxide_ir::{Attr, NewOp, Type, ensure};

pub(super) const SCOPES: &[&str] = &["cta", "cluster", "gpu", "sys"];

/// Gives an atomic op or a fence LLVM's name for one of the [`SCOPES`].
pub(super) fn in_scope(new: NewOp, scope: &str) -> NewOp {
    let name = match scope {
        "cta" => "block",
        "gpu" | "gl" => "device",
        "sys" => return new,
        same => same,
    };
    new.attr("syncscope", Attr::string(name))
}

const EVICTIONS: &[&str] = &[
    "L1::evict_normal",
    "L1::evict_unchanged",
    "L1::evict_first",
    "L1::evict_last",
    "L1::no_allocate",
];

/// What the modifiers of `ld`, `ldu` or `st` say.
struct Access<'a> {
    ty: Ty,
    lanes: usize,
    space: u32,
    /// `.param::entry`
    names_kernel: bool,
    /// `weak`, `volatile`, `relaxed`, `acquire` or `release`.
    semantics: &'a str,
    scope: &'a str,
}

impl Access<'_> {
    fn size(&self) -> usize {
        self.ty.size() * self.lanes
    }

    fn ir(&self) -> Type {
        if self.lanes == 1 { self.ty.ir() } else { Type::vector([self.lanes as i64], self.ty.ir()) }
    }

    /// LLVM has no atomic vectors, so those are volatile, and their callers add fences.
    fn order(&self, new: NewOp) -> NewOp {
        match self.semantics {
            "weak" => new,
            "relaxed" if self.lanes == 1 => in_scope(new.case("ordering", "monotonic"), self.scope),
            "acquire" | "release" if self.lanes == 1 => {
                in_scope(new.case("ordering", self.semantics), self.scope)
            }
            _ => new.attr("volatile_", Attr::unit()),
        }
    }
}

impl<'a> Raiser<'a> {
    pub(super) fn ld(&mut self, inst: &mut Inst<'a>) -> Result {
        let access = self.access(inst)?;
        let [d, address] = inst.operands()?;
        let elements = self.vector(d, access.lanes)?;
        let (pointer, align) = self.accessed(address, &access, false)?;
        let loaded = self.emit.value(access.order(build::load(access.ir(), pointer.raw, align)));
        if access.lanes > 1 && access.semantics == "acquire" {
            self.llvm_fence("acquire", access.scope);
        }
        elements.iter().enumerate().try_for_each(|(lane, element)| {
            let value = if access.lanes == 1 { loaded } else { loaded.lane(lane) };
            self.write_to(element, access.ty, value, true)
        })
    }

    pub(super) fn st(&mut self, inst: &mut Inst<'a>) -> Result {
        let access = self.access(inst)?;
        let [address, b] = inst.operands()?;
        let elements = self.vector(b, access.lanes)?.into_iter();
        let values =
            elements.map(|b| self.read_from(&b, access.ty, true)).collect::<Result<Vec<_>>>()?;
        let value = if let [only] = values[..] { only } else { self.emit.vector(&values) };
        let (pointer, align) = self.accessed(address, &access, true)?;
        if access.lanes > 1 && access.semantics == "release" {
            self.llvm_fence("release", access.scope);
        }
        self.emit.op(access.order(build::store(value.raw, pointer.raw, align)));
        Ok(())
    }

    fn access(&mut self, inst: &mut Inst<'a>) -> Result<Access<'a>> {
        let (lanes, ty, is_load) = (inst.lanes(), inst.ty(STORED)?, inst.opcode != "st");
        ensure!(
            lanes * ty.size() <= 16,
            "an access of more than 128 bits is not supported: it needs sm_100"
        );
        let names_kernel = inst.has("param::entry");
        let opcode = inst.opcode;
        let space = match opcode {
            "ldu" => inst.space(&[GLOBAL]),
            _ if inst.flag("param::func") => PARAM,
            "ld" => inst.space(&[GLOBAL, SHARED, CLUSTER, LOCAL, PARAM, CONST]),
            _ => inst.space(&[GLOBAL, SHARED, CLUSTER, LOCAL, PARAM]),
        };
        let mut access = Access { ty, lanes, space, names_kernel, semantics: "weak", scope: "sys" };
        if inst.opcode == "ldu" {
            return Ok(access);
        }
        let is_global = matches!(space, GENERIC | GLOBAL);
        let is_noncoherent = is_load && space == GLOBAL && inst.flag("nc");
        access.semantics = match space {
            _ if is_noncoherent => None,
            CONST | PARAM => inst.choice(&["weak"]),
            LOCAL => inst.choice(&["weak", "volatile"]),
            _ => inst.choice(&[
                "weak",
                "volatile",
                "relaxed",
                if is_load { "acquire" } else { "release" },
            ]),
        }
        .unwrap_or("weak");
        if !matches!(access.semantics, "weak" | "volatile") {
            access.scope = inst.require(SCOPES)?;
            if is_global
                && (access.semantics, access.scope, lanes) == ("relaxed", "sys", 1)
                && inst.flag("mmio")
            {
                return Ok(access);
            }
        }
        if is_load && is_global {
            inst.choice(&["L2::64B", "L2::128B", "L2::256B"]);
        }
        if access.semantics == "volatile" {
            return Ok(access);
        }
        let operator = inst.choice(match (access.semantics, is_load) {
            _ if is_noncoherent => &["ca", "cg", "cs"],
            ("weak", true) => &["ca", "cg", "cs", "lu", "cv"],
            ("weak", false) => &["wb", "cg", "cs", "wt"],
            _ => &[],
        });
        match operator {
            // These pass the first cache by, so programs poll with them.
            Some("cg" | "cv" | "wt") if is_global && !is_noncoherent => {
                access.semantics = "volatile"
            }
            None if is_global => drop(inst.choice(EVICTIONS)),
            _ => {}
        }
        self.cache_hint(inst, space)?;
        Ok(access)
    }

    /// Takes `.L2::cache_hint` and its operand.
    pub(super) fn cache_hint(&mut self, inst: &mut Inst<'a>, space: u32) -> Result {
        let has_hint = matches!(space, GENERIC | GLOBAL) && inst.flag("L2::cache_hint");
        inst.trailing(has_hint)?.map_or(Ok(()), |policy| self.read(policy, Ty::B64).map(drop))
    }

    /// The pointer that an access uses, and the alignment that it demands.
    fn accessed(
        &mut self,
        address: &Operand<'a>,
        access: &Access,
        is_store: bool,
    ) -> Result<(Val<'a>, u64)> {
        let size = access.size();
        if access.space != PARAM {
            return Ok((self.address(address, access.space)?, size as u64));
        }
        let inside = match address {
            Operand::Address(parts) if parts.len() == 1 => &parts[0],
            _ => address,
        };
        if let Some((name, offset)) = inside.base_and_offset()
            && let Some(Symbol::Param(param)) = self.scopes.get(name.text)
        {
            ensure!(
                !is_store || !param.is_input,
                "'{}' is an input, so it is read-only",
                name.text
            );
            let fits = usize::try_from(offset).is_ok_and(|offset| offset + size <= param.capacity);
            ensure!(fits, "the access is outside '{}', which has {} bytes", name.text, param.size);
            return Ok((param.slot.offset(offset), 1));
        }
        // The address of a `.func`'s parameter is that of its `.local` copy.
        let space = match self.variable_in(inside) {
            Some((_, variable)) if variable.is_param => variable.space,
            None if !self.frame.is_kernel && !access.names_kernel && self.header.is_some() => LOCAL,
            _ => PARAM,
        };
        ensure!(!is_store || space == LOCAL, "a kernel's parameters are read-only");
        Ok((self.address(address, space)?, size as u64))
    }
}
