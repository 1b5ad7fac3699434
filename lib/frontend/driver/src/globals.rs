//! Statics, vtables and the memory of constants, as globals of bytes and pointers.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write;
use std::rc::Rc;

use rustc_hir::def::DefKind;
use rustc_middle::ty::{self, Ty};
use rustc_public::CrateDef;
use rustc_public::mir::Mutability;
use rustc_public::mir::alloc::{AllocId, GlobalAlloc};
use rustc_public::mir::mono::StaticDef;
use rustc_public::rustc_internal::{internal, stable};
use rustc_public::ty::Allocation;
use rustc_span::def_id::DefId;

use crate::errors::{self, Site};
use crate::host_rules::Refusal;
use crate::markers;
use crate::module::Module;
use crate::parameters::is_device_type;
use crate::text::{self, quote};

/// What a pointer in a constant points into.
#[derive(Clone)]
pub struct Target {
    pub symbol: Rc<str>,
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Globals {
    targets: HashMap<AllocId, Option<Target>>,
    constants: HashMap<Allocation, Rc<str>>,
    /// Globals that have a name but no text yet. A queue, since statics form long chains and cycles.
    pending: VecDeque<(Rc<str>, Allocation, Site)>,
    pub text: String,
}

/// The little-endian integer in `size` bytes, if all of them are initialised.
pub fn read_bits(memory: &Allocation, offset: usize, size: usize) -> Option<u128> {
    let bytes = memory.bytes.get(offset..offset + size)?;
    bytes.iter().rev().try_fold(0, |bits, &byte| Some(bits << 8 | u128::from(byte?)))
}

impl<'tcx> Module<'tcx> {
    /// The symbol behind a pointer's provenance; none where the pointer is only its bits.
    pub fn target(&mut self, id: AllocId) -> Option<Target> {
        if let Some(known) = self.globals.targets.get(&id) {
            return known.clone();
        }
        let plain = |symbol| Target { symbol, is_shared: false };
        let target = match GlobalAlloc::from(id) {
            GlobalAlloc::Function(instance) => {
                self.function_address(internal(self.tcx, instance)).map(plain)
            }
            GlobalAlloc::Memory(memory) => Some(plain(self.constant_global(memory))),
            GlobalAlloc::Static(definition) => self.static_global(definition),
            vtable @ GlobalAlloc::VTable(..) => self.target(vtable.vtable_allocation()?),
            GlobalAlloc::TypeId { .. } => None,
        };
        self.globals.targets.insert(id, target.clone());
        target
    }

    /// A global with these contents, shared with equal constants.
    pub fn constant_global(&mut self, mut memory: Allocation) -> Rc<str> {
        memory.mutability = Mutability::Not;
        if let Some(known) = self.globals.constants.get(&memory) {
            return known.clone();
        }
        let symbol: Rc<str> = format!("const.{}", self.globals.constants.len()).into();
        self.globals.constants.insert(memory.clone(), symbol.clone());
        self.globals.pending.push_back((symbol.clone(), memory, self.site));
        symbol
    }

    fn static_global(&mut self, definition: StaticDef) -> Option<Target> {
        let (tcx, id) = (self.tcx, internal(self.tcx, definition.def_id()));
        if tcx.is_foreign_item(id) {
            return self.foreign_static(id);
        }
        let exported = tcx.codegen_fn_attrs(id).symbol_name.map(|name| name.to_string());
        let exported = exported.filter(|name| markers::is_host_variable(name));
        let symbol = exported.map_or_else(|| self.symbol(id), Rc::from);
        let memory = definition.eval_initializer().ok()?;
        let is_shared = matches!(tcx.def_kind(id), DefKind::Static { nested: false, .. })
            && self.holds_shared_array(
                ty::Instance::mono(tcx, id).ty(tcx, self.types.cx().typing_env),
            );
        if is_shared && memory.bytes.iter().any(Option::is_some) {
            self.reject(Refusal::initialised_shared_static());
            return None;
        }
        if is_shared {
            self.write_global(&symbol, &memory, ", mutable, addrspace = 3");
        } else {
            self.globals.pending.push_back((symbol.clone(), memory, self.site));
        }
        Some(Target { symbol, is_shared })
    }

    /// Queues the statics that the host sets and reads, whether or not a kernel uses them.
    pub fn keep_host_variables(&mut self) {
        for (symbol, definition) in crate::foreign::named_statics(self.tcx) {
            if markers::is_host_variable(&symbol) {
                let id = internal(self.tcx, definition.def_id());
                self.target(stable(self.tcx.reserve_and_set_static_alloc(id)));
            }
        }
    }

    /// A static that an `extern` block declares, which some crate must define.
    fn foreign_static(&mut self, id: DefId) -> Option<Target> {
        let tcx = self.tcx;
        let symbol = tcx.symbol_name(ty::Instance::mono(tcx, id)).name;
        let Some(definition) = self.exported_as(symbol).filter(|&id| tcx.is_static(id)) else {
            self.reject(Refusal::foreign_static(&errors::path(tcx, id)));
            return None;
        };
        self.target(stable(tcx.reserve_and_set_static_alloc(definition)))
    }

    fn holds_shared_array(&self, ty: Ty<'tcx>) -> bool {
        let layout = self.types.layout(ty);
        is_device_type(self.tcx, ty, "SharedArray")
            || match *ty.kind() {
                ty::Array(element, _) => self.holds_shared_array(element),
                ty::Adt(..) | ty::Tuple(_) => (0..layout.fields.count())
                    .any(|index| self.holds_shared_array(self.types.field(layout, index).ty)),
                _ => false,
            }
    }

    /// Writes one global that is waiting, if there is one.
    pub fn define_next_global(&mut self) -> bool {
        let Some((symbol, memory, site)) = self.globals.pending.pop_front() else { return false };
        self.site = site;
        let mut pointers = Vec::new();
        // rustc_public also lists a pointer that begins just past the end of a constant.
        for &(offset, provenance) in &memory.provenance.ptrs {
            if offset < memory.bytes.len()
                && let Some(target) = self.target(provenance.0)
            {
                if target.is_shared {
                    let help = "each block has its own copy: take the address inside the kernel";
                    self.reject(Refusal::new(
                        "keep the address of shared memory in a static or constant",
                        help,
                    ));
                }
                pointers.push(format!("[{offset}, @{}]", quote(&target.symbol)));
            }
        }
        let used = memory.bytes.iter().rposition(|byte| byte.is_some_and(|byte| byte != 0));
        let mut properties = String::from(", bytes = \"");
        for byte in &memory.bytes[..used.map_or(0, |last| last + 1)] {
            write!(properties, "{:02x}", byte.unwrap_or(0)).unwrap();
        }
        properties.push('"');
        if !pointers.is_empty() {
            write!(properties, ", pointers = [{}]", text::list(pointers)).unwrap();
        }
        if memory.mutability == Mutability::Mut {
            properties += ", mutable";
        }
        self.write_global(&symbol, &memory, &properties);
        true
    }

    fn write_global(&mut self, symbol: &str, memory: &Allocation, properties: &str) {
        let (symbol, size, align) = (quote(symbol), memory.bytes.len(), memory.align);
        let all = format!("sym_name = {symbol}, size = {size}, align = {align}{properties}");
        writeln!(self.globals.text, "  \"mir.global\"() <{{{all}}}> : () -> ()").unwrap();
    }
}
