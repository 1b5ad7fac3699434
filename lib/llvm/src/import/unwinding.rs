//! `invoke`'s edges and `landingpad`.

use super::body::Body;
use super::cursor::Cursor;
use super::{Attrs, Fallible};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Block, NewOp};

impl<'t> Body<'_, 't> {
    /// Reads `to label %next unwind label %pad`.
    pub(super) fn destinations(&mut self, cursor: &mut Cursor<'t>) -> Fallible<[Block; 2]> {
        let mut after =
            |word| if cursor.eat_word(word) { self.block(cursor) } else { cursor.unexpected() };
        Ok([after("to")?, after("unwind")?])
    }

    pub(super) fn landing_pad(
        &mut self,
        cursor: &mut Cursor<'t>,
        attrs: &mut Attrs,
    ) -> Fallible<NewOp> {
        cursor.word();
        let (ty, mut clauses) = (self.importer.ty(cursor)?, Vec::new());
        attrs.extend(cursor.eat_word("cleanup").then(|| ("cleanup", Attr::unit())));
        while cursor.eat_word("catch") || cursor.eat_word("filter") {
            clauses.push(self.typed_value(cursor)?);
        }
        Ok(llvm::LANDINGPAD.with(clauses).result(ty))
    }
}
