//! The special registers.

use super::operands::lane_of;
use super::value::Val;
use super::{Raiser, Result};
use crate::syntax::Name;
use crate::ty::Ty::{self, *};
use crate::{Variable, space};
use oxide_ir::{Type, ensure};

/// The global that stands for the shared memory which the system reserves in each block.
pub const RESERVED_SHARED: &str = "ptx.reserved_smem";
const RESERVED_SIZE: u32 = 1024;

/// Where a register's value comes from.
#[derive(Clone, Copy)]
enum Special {
    /// The intrinsics `x`, `y` and `z` under its own name, and a `w` of 0.
    Vector,
    /// The intrinsic under its own name.
    Scalar(Ty),
    /// A half of a 64-bit intrinsic.
    Half(&'static str, u32),
    Zero(Ty),
    Reserved(u32),
    ReservedSize,
    AggregateSize,
    Predicate,
}

fn classify(name: &str) -> Option<Special> {
    let name = name.strip_prefix('%')?;
    let is_numbered = |text: &str, prefix, count| {
        (0..count).any(|n| text.strip_prefix(prefix) == Some(&n.to_string()))
    };
    Some(match name {
        "tid" | "ntid" | "ctaid" | "nctaid" | "clusterid" | "nclusterid" | "cluster_ctaid"
        | "cluster_nctaid" => Special::Vector,
        "laneid" | "warpid" | "nwarpid" | "smid" | "nsmid" | "gridid" | "clock"
        | "cluster_ctarank" | "cluster_nctarank" | "lanemask_eq" | "lanemask_le"
        | "lanemask_lt" | "lanemask_ge" | "lanemask_gt" | "dynamic_smem_size"
        | "total_smem_size" => Special::Scalar(U32),
        "clock64" | "globaltimer" => Special::Scalar(U64),
        "clock_hi" => Special::Half("clock64", 32),
        "globaltimer_lo" => Special::Half("globaltimer", 0),
        "globaltimer_hi" => Special::Half("globaltimer", 32),
        "is_explicit_cluster" => Special::Predicate,
        "current_graph_exec" => Special::Zero(U64),
        "aggr_smem_size" => Special::AggregateSize,
        "reserved_smem_offset_begin" | "reserved_smem_offset_0" => Special::Reserved(0),
        "reserved_smem_offset_1" => Special::Reserved(RESERVED_SIZE / 4),
        "reserved_smem_offset_end" => Special::Reserved(RESERVED_SIZE),
        "reserved_smem_offset_cap" => Special::ReservedSize,
        _ if is_numbered(name, "envreg", 32) => Special::Scalar(U32),
        _ if is_numbered(name, "pm", 8) => Special::Zero(U32),
        _ if is_numbered(name.strip_suffix("_64")?, "pm", 8) => Special::Zero(U64),
        _ => return None,
    })
}

pub(super) fn exists(name: &str) -> bool {
    classify(name).is_some()
}

pub(super) fn is_vector(name: &str) -> bool {
    matches!(classify(name), Some(Special::Vector))
}

impl<'a> Raiser<'a> {
    pub(super) fn read_special(
        &mut self,
        Name { text, selector }: Name,
        ty: Ty,
        wider: bool,
    ) -> Result<Val<'a>> {
        let special = classify(text).ok_or("expected a special register")?;
        let intrinsic = text[1..].replace("cluster_", "cluster.").replace("lanemask_", "lanemask.");
        let value = match (special, selector.map(lane_of)) {
            (Special::Vector, Some(Some(3))) => self.emit.int(32, 0),
            (Special::Vector, Some(Some(lane))) => {
                self.sreg(&format!("{intrinsic}.{}", ["x", "y", "z"][lane]), U32)
            }
            (Special::Vector, _) => return Err(format!("{text} needs .x, .y or .z")),
            (_, Some(_)) => return Err(format!("{text} is not a vector")),
            (Special::Scalar(own), None) => self.sreg(&intrinsic, own),
            (Special::Half(whole, start), None) => self.sreg(whole, U64).field(start, 32),
            (Special::Zero(own), None) => self.emit.int(own.bits(), 0),
            (Special::Reserved(offset), None) => self.reserved_shared() + offset,
            (Special::ReservedSize, None) => self.emit.int(32, RESERVED_SIZE),
            (Special::AggregateSize, None) => self.sreg("total_smem_size", U32) + RESERVED_SIZE,
            (Special::Predicate, None) => {
                self.emit.nvvm("is_explicit_cluster", &[], &[Type::i1()])[0]
            }
        };
        // Old code reads these at the widths that they once had.
        let had_other_widths =
            text == "%gridid" || matches!(special, Special::Vector) && ty.bits() == 16;
        let fits =
            ty.bits() == value.bits() || had_other_widths || wider && ty.bits() < value.bits();
        ensure!(
            fits && !ty.is_float() && (ty == Pred) == (value.bits() == 1),
            "{text} is not a {ty}"
        );
        Ok(value.width(ty.bits()))
    }

    pub(super) fn sreg(&self, name: &str, ty: Ty) -> Val<'a> {
        self.emit.nvvm(&format!("read.ptx.sreg.{name}"), &[], &[ty.ir()])[0]
    }

    /// Cooperative groups keeps the scratch space of large tiles there.
    fn reserved_shared(&mut self) -> Val<'a> {
        if self.spaces.insert(RESERVED_SHARED.into(), space::SHARED).is_none() {
            let variable = Variable {
                name: RESERVED_SHARED.into(),
                space: space::SHARED,
                size: RESERVED_SIZE as usize,
                align: 16,
                is_dynamic: false,
                is_managed: false,
                bytes: Vec::new(),
                relocations: Vec::new(),
            };
            self.define_global(&variable);
            self.variables.push(variable);
        }
        self.emit.address_of(RESERVED_SHARED, space::SHARED).address(32)
    }
}
