//! The verifier: one walk that checks each op against its declaration, and each use against
//! dominance, in time linear in the IR.

mod declaration;
mod scopes;

use crate::{Block, Diagnostic, Ir, Op, Region, SymbolTable, Traits};
use scopes::Scopes;

/// Checks `op` and all that it holds, and reports the first error in each function or global.
///
/// Uses of symbols are checked only inside a symbol table, so not when `op` is a function.
pub fn verify(ir: &Ir, op: Op) -> Result<(), Vec<Diagnostic>> {
    let (scopes, passed, symbol_users, errors) = Default::default();
    let mut verifier = Verifier { ir, scopes, passed, symbol_users, errors };
    verifier.op(op).map_err(|Reported| verifier.errors)
}

/// An error has been recorded.
struct Reported;

struct Verifier<'a> {
    ir: &'a Ir,
    scopes: Scopes,
    passed: declaration::Passed,
    symbol_users: Vec<Op>,
    errors: Vec<Diagnostic>,
}

impl Verifier<'_> {
    fn report(&mut self, error: Diagnostic) -> Reported {
        self.errors.push(error);
        Reported
    }

    fn fail(&mut self, op: Op, message: impl std::fmt::Display) -> Reported {
        self.report(op.error(self.ir, message))
    }

    fn op(&mut self, op: Op) -> Result<(), Reported> {
        let (ir, def) = (self.ir, op.def(self.ir));
        declaration::check(ir, op, &mut self.passed).map_err(|message| self.fail(op, message))?;
        self.scopes.check_operands(ir, op).map_err(|error| self.report(error))?;
        let outer_users = self.symbol_users.len();
        for region in (0..op.num_regions(ir)).map(|index| op.region(ir, index)) {
            self.scopes.enter(ir, op, region);
            let verdict = self.region(op, region);
            self.scopes.leave();
            verdict?;
        }
        if let Some(verify) = def.verify {
            verify(ir, op).map_err(|message| self.fail(op, message))?;
        }
        if def.has(Traits::SYMBOL_TABLE) {
            let users = self.symbol_users.split_off(outer_users);
            self.symbols(op, &users)?;
        }
        if def.verify_symbols.is_some() {
            self.symbol_users.push(op);
        }
        Ok(())
    }

    fn region(&mut self, owner: Op, region: Region) -> Result<(), Reported> {
        let ir = self.ir;
        let Some(entry) = region.entry(ir) else { return Ok(()) };
        if entry.num_incoming(ir) > 0 {
            return Err(self.fail(owner, "has an entry block with predecessors"));
        }
        let is_single = entry.next(ir).is_none();
        if !is_single && owner.has(ir, Traits::SINGLE_BLOCK) {
            return Err(self.fail(owner, "expects each region to have 0 or 1 blocks"));
        }
        let may_be_graph = is_single && owner.has(ir, Traits::GRAPH.and(Traits::UNREGISTERED));
        for block in region.blocks(ir) {
            self.scopes.begin_block(block);
            self.block(owner, block)?;
            if !may_be_graph && block.terminator(ir).is_none() {
                return Err(self.report(missing_terminator(ir, owner, block)));
            }
        }
        Ok(())
    }

    fn block(&mut self, owner: Op, block: Block) -> Result<(), Reported> {
        let goes_on_after_error = owner.has(self.ir, Traits::SYMBOL_TABLE);
        let mut verdict = Ok(());
        for op in block.ops(self.ir) {
            if self.op(op).is_err() {
                verdict = Err(Reported);
                if !goes_on_after_error {
                    break;
                }
            }
            self.scopes.define(self.ir, op);
        }
        verdict
    }

    fn symbols(&mut self, owner: Op, users: &[Op]) -> Result<(), Reported> {
        let ir = self.ir;
        let table = SymbolTable::new(ir, owner);
        for op in owner.children(ir) {
            let Some(name) = op.symbol_name(ir) else { continue };
            if let Some(first) = table.get(name).filter(|&first| first != op) {
                let error =
                    Diagnostic::error(op.loc(ir), format!("redefinition of symbol named '{name}'"));
                return Err(self.report(
                    error.with_note(first.loc(ir), "see existing symbol definition here"),
                ));
            }
        }
        for &user in users {
            if let Some(verify) = user.def(ir).verify_symbols {
                verify(ir, user, &table).map_err(|message| self.fail(user, message))?;
            }
        }
        Ok(())
    }
}

/// As in MLIR, an op of single blocks whose terminators must be written answers for them itself.
fn missing_terminator(ir: &Ir, owner: Op, block: Block) -> Diagnostic {
    let Some(last) = block.last(ir) else {
        return Diagnostic::error(owner.loc(ir), "empty block: expect at least a terminator");
    };
    let def = owner.def(ir);
    if def.has(Traits::SINGLE_BLOCK) && def.implicit_terminator.is_none() {
        let error = owner.error(ir, "has a block with no terminator");
        return error.with_note(last.loc(ir), "the block ends here");
    }
    Diagnostic::error(last.loc(ir), "block with no terminator")
}
