//! Gives a module's `.global` and `.const` variables their memory and initial values.

use std::ops::Range;

use oxide_ptx::{Relocation, space};
use oxide_simt::{Allocation, Settings};
use rustc_hash::FxHashMap;

use super::addresses::CONST_START;
use super::call_graph::CallGraph;
use super::layout::Layout;

pub(crate) struct Variable {
    pub(crate) name: String,
    /// In the generic space.
    pub(crate) address: u64,
    pub(crate) size: usize,
    pub(crate) is_managed: bool,
}

pub(super) struct Variables {
    /// Those of every space, less their initial values.
    pub(super) declared: Vec<oxide_ptx::Variable>,
    pub(super) in_device_memory: Vec<Variable>,
    /// Each one's address in its own space, and in the generic one.
    addresses: FxHashMap<String, (u64, u64)>,
    /// The generic addresses of the `.const` variables.
    pub(super) constant_bank: Range<u64>,
    _memory: [Allocation; 2],
}

impl Variables {
    /// Fails if there is no memory for them.
    pub(super) fn new(mut declared: Vec<oxide_ptx::Variable>, graph: &CallGraph) -> Option<Self> {
        let allocate = |space| {
            let mut layout = Layout::aligned_to(1);
            let members = declared.iter().filter(|variable| variable.space == space);
            // The sanitiser needs gaps. The constant bank has no room for them.
            let has_gaps = space == space::GLOBAL && Settings::get().sanitize;
            let room = |size: usize| if has_gaps { size.saturating_add(256) & !3 } else { size };
            members.for_each(|it| layout.add(&it.name, room(it.size), it.align));
            let memory = Allocation::zeroed(layout.bytes + layout.alignment.saturating_sub(256))?;
            let start = memory.address().next_multiple_of(layout.alignment as u64);
            Some((layout, start, memory))
        };
        let (globals, constants) = (allocate(space::GLOBAL)?, allocate(space::CONST)?);
        let mut addresses = FxHashMap::default();
        for ((layout, generic, _), start) in [(&globals, globals.1), (&constants, CONST_START)] {
            for (name, &offset) in &layout.offsets {
                let offset = offset as u64;
                addresses.insert(name.clone(), (start + offset, generic + offset));
            }
        }

        let mut in_device_memory = Vec::new();
        for variable in &mut declared {
            let Some(&(_, address)) = addresses.get(&variable.name) else { continue };
            // SAFETY: the variable lies in one of the two allocations, which nothing else uses yet.
            let memory = unsafe { std::slice::from_raw_parts_mut(address as _, variable.size) };
            memory[..variable.bytes.len()].copy_from_slice(&std::mem::take(&mut variable.bytes));
            for Relocation { offset, symbol, addend, generic, bytes } in &variable.relocations {
                let target = match addresses.get(symbol) {
                    Some(&(own, generic_address)) => {
                        if *generic {
                            generic_address
                        } else {
                            own
                        }
                    }
                    None => graph.address_of(symbol),
                };
                let target = target.wrapping_add_signed(*addend).to_le_bytes();
                memory[*offset..][..bytes.len()].copy_from_slice(&target[bytes.clone()]);
            }
            let (name, size, is_managed) =
                (variable.name.clone(), variable.size, variable.is_managed);
            oxide_simt::record_variable(address, size, &name);
            in_device_memory.push(Variable { name, address, size, is_managed });
        }
        Some(Self {
            declared,
            in_device_memory,
            addresses,
            constant_bank: constants.1..constants.1 + constants.0.bytes as u64,
            _memory: [globals.2, constants.2],
        })
    }

    /// A variable's address in its own space.
    pub(super) fn address_of(&self, name: &str) -> Option<u64> {
        self.addresses.get(name).map(|&(own, _)| own)
    }
}
