//! Which values an op may use: those that dominate it, inside the nearest isolated op.

use crate::{Block, Diagnostic, DomTree, HandleSet, Ir, Op, Region, Traits, Value};

/// The regions around the op being checked, outermost first.
#[derive(Default)]
pub(super) struct Scopes {
    levels: Vec<Level>,
}

struct Level {
    region: Region,
    block: Option<Block>,
    /// The ops of `block` that come before the current one.
    passed: HandleSet<Op>,
    /// Absent when the region has one block.
    dominators: Option<DomTree>,
    is_isolated: bool,
    is_ordered: bool,
}

enum Fault {
    NotDominated,
    Outside,
}

impl Scopes {
    pub(crate) fn enter(&mut self, ir: &Ir, owner: Op, region: Region) {
        let has_branches = region.entry(ir).is_some_and(|entry| entry.next(ir).is_some());
        self.levels.push(Level {
            region,
            block: None,
            passed: HandleSet::default(),
            dominators: has_branches.then(|| DomTree::new(ir, region)),
            is_isolated: owner.has(ir, Traits::ISOLATED),
            is_ordered: has_branches || !owner.has(ir, Traits::GRAPH.and(Traits::UNREGISTERED)),
        });
    }

    pub(crate) fn leave(&mut self) {
        self.levels.pop();
    }

    pub(crate) fn begin_block(&mut self, block: Block) {
        if let Some(level) = self.levels.last_mut() {
            level.block = Some(block);
            // Clearing costs the capacity, which one large block would leave large for all.
            level.passed.clear();
            level.passed.shrink_to(64);
        }
    }

    pub(crate) fn define(&mut self, ir: &Ir, op: Op) {
        if let Some(level) =
            self.levels.last_mut().filter(|level| level.is_ordered && op.is_used(ir))
        {
            level.passed.insert(op);
        }
    }

    pub(crate) fn check_operands(&self, ir: &Ir, op: Op) -> Result<(), Diagnostic> {
        for index in 0..op.num_operands(ir) {
            let operand = op.operand(ir, index);
            let error = match self.check_use(ir, operand) {
                Ok(()) => continue,
                Err(Fault::Outside) => op.error(ir, "using value defined outside the region"),
                Err(Fault::NotDominated) => Diagnostic::error(
                    op.loc(ir),
                    format!("operand #{index} does not dominate this use"),
                ),
            };
            return Err(match operand.op() {
                Some(definition) => error.with_note(definition.loc(ir), "operand defined here"),
                None => error,
            });
        }
        Ok(())
    }

    fn check_use(&self, ir: &Ir, value: Value) -> Result<(), Fault> {
        if value.op().zip(self.levels.last()).is_some_and(|(op, it)| it.passed.contains(&op)) {
            return Ok(());
        }
        let home = value.block(ir).ok_or(Fault::NotDominated)?;
        let mut crossed_isolation = false;
        for level in self.levels.iter().rev() {
            if level.block == Some(home) || home.region(ir) == Some(level.region) {
                return match crossed_isolation {
                    true => Err(Fault::Outside),
                    false => level.sees(value, home).then_some(()).ok_or(Fault::NotDominated),
                };
            }
            crossed_isolation |= level.is_isolated;
        }
        // The value may come from around the op at which verification began.
        let root = self.levels.first().map(|level| level.region.parent(ir));
        let is_around = |root: Op| root.ancestors(ir).any(|outer| Some(outer) == home.parent(ir));
        match root.is_none_or(is_around) {
            true if crossed_isolation => Err(Fault::Outside),
            true => Ok(()),
            false => Err(Fault::NotDominated),
        }
    }
}

impl Level {
    fn sees(&self, value: Value, home: Block) -> bool {
        let is_local = self.block == Some(home);
        if is_local && value.op().is_none_or(|op| !self.is_ordered || self.passed.contains(&op)) {
            return true;
        }
        let Some((tree, block)) = self.dominators.as_ref().zip(self.block) else { return false };
        // As in MLIR, unreachable code may use anything.
        let Some(here) = tree.cfg().number(block) else { return true };
        !is_local && tree.cfg().number(home).is_some_and(|home| tree.dominates(home, here))
    }
}
