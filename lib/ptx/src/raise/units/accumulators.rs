//! Faults on a read of a `wgmma`'s accumulator before the `wgmma.wait_group` that covers it.
//!
//! The runtime computes a product at once, so such a read would pass unnoticed. Here a function
//! counts the groups that it has committed and those that it has waited for, and marks each
//! accumulator with the number of the group that will write it. Another `wgmma` may read it early,
//! and so may `mov`, which compilers put there and ptxas removes.

use crate::raise::scope::{Register, RegisterId, Symbol};
use crate::raise::value::Val;
use crate::raise::{Raiser, Result};
use crate::syntax::{self, Operand, Statement};
use oxide_ir::Type;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(in crate::raise) struct Accumulators<'a> {
    names: Vec<&'a str>,
    /// The slot of each one's group. Groups count from 1, so 0 is never in flight.
    marks: FxHashMap<RegisterId, Val<'a>>,
    /// The slots of the numbers of groups that are committed, and that are complete.
    counters: Option<[Val<'a>; 2]>,
    /// Whether the current instruction may read an accumulator that is in flight.
    pub(in crate::raise) is_exempt: bool,
}

impl<'a> Accumulators<'a> {
    /// A function that calls another is not checked, since the wait may be there.
    pub(in crate::raise) fn new(body: &'a [Statement<'a>]) -> Self {
        let (mut names, mut has_call) = (Vec::new(), false);
        syntax::for_each_instruction(body, &mut |instruction| {
            has_call |= instruction.opcode == "call";
            if let ("wgmma", [Operand::Vector(registers), ..]) =
                (instruction.opcode, &instruction.operands[..])
            {
                names.extend(registers.iter().filter_map(Operand::name));
            }
        });
        names.sort_unstable();
        names.dedup();
        Self { names: if has_call { Vec::new() } else { names }, ..Self::default() }
    }
}

impl<'a> Raiser<'a> {
    /// Gives a mark to each accumulator that has just been declared.
    pub(in crate::raise) fn mark_accumulators(&mut self) {
        let emit = self.emit;
        let counter = || {
            let slot = emit.slot(Type::i64(), 0);
            emit.in_entry(|| slot.store(emit.int(64, 0), 0));
            slot
        };
        let Accumulators { names, marks, counters, .. } = &mut self.frame.accumulators;
        for name in names {
            if let Some(Symbol::Register(register)) = self.scopes.get(name) {
                marks.entry(register.id).or_insert_with(counter);
                counters.get_or_insert_with(|| [counter(), counter()]);
            }
        }
    }

    /// Comes before every read of a register.
    pub(in crate::raise) fn check_accumulator(&self, register: Register) {
        let Accumulators { ref marks, counters, is_exempt, .. } = self.frame.accumulators;
        if let (Some([_, complete]), false) = (counters, is_exempt)
            && let Some(&mark) = marks.get(&register.id)
        {
            let ready = self.emit.new_block(&[]);
            self.emit.branch_if(count(mark).icmp("sle", count(complete)), ready);
            self.emit.fault("accumulator");
            self.emit.enter(ready);
        }
    }

    /// Comes with every write of a register, which then holds a new value.
    pub(in crate::raise) fn clear_accumulator(&self, register: Register) {
        if let Some(mark) = self.frame.accumulators.marks.get(&register.id) {
            mark.store(self.emit.int(64, 0), 0);
        }
    }

    /// Follows a `wgmma` instruction that has these `words` in its name.
    pub(super) fn track_wgmma(&self, words: &[&str], operands: &[Operand<'a>]) -> Result {
        let Accumulators { ref marks, counters, .. } = self.frame.accumulators;
        let Some([committed, complete]) = counters else { return Ok(()) };
        if words.contains(&"commit_group") {
            committed.store(count(committed) + 1, 0);
        } else if words.contains(&"wait_group") {
            let covered = count(committed) - operands[0].integer()?;
            complete.store(count(complete).max(covered, true), 0);
        } else if let Some(Operand::Vector(registers)) = operands.first() {
            let group = count(committed) + 1;
            for name in registers.iter().filter_map(Operand::name) {
                if let Some(Symbol::Register(register)) = self.scopes.get(name)
                    && let Some(mark) = marks.get(&register.id)
                {
                    mark.store(group, 0);
                }
            }
        }
        Ok(())
    }
}

fn count(slot: Val) -> Val {
    slot.load(Type::i64(), 0)
}
