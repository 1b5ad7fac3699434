//! Metadata nodes as attributes, and debug locations as locations.

use super::cursor::{Cursor, text_of};
use super::{Attrs, Fallible, Importer};
use crate::vocabulary::DEBUG_FLAGS;
use oxide_dialects::llvm;
use oxide_ir::{Attr, Dict, Loc, LocKind, MAX_NESTING};

/// Adds [`llvm::METADATA`] with these entries, if there are any.
pub(super) fn attach(attrs: &mut Attrs, entries: Attrs) {
    if !entries.is_empty() {
        attrs.push((llvm::METADATA, entries.into_iter().collect::<Dict>().into()));
    }
}

impl<'t> Importer<'t> {
    /// Reads any number of `!kind !0`, each after a comma or not. Debug information is passed over.
    pub(super) fn attachments(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Attrs> {
        let mut entries = Attrs::new();
        loop {
            let mut ahead = *cursor;
            ahead.eat(',');
            let Ok(kind) = ahead.name('!') else { return Ok(entries) };
            let node =
                if kind == "dbg" { ahead.name('!').map(|_| None) } else { self.node(&mut ahead) };
            if let Some(node) = node? {
                let kind = text_of(kind)?;
                if entries.iter().any(|entry| entry.0 == kind) {
                    return Err(format!("it has two '!{kind}' nodes, and can keep only one"));
                }
                entries.push((kind, node));
            }
            *cursor = ahead;
        }
    }

    /// Reads `!name = !{!0, !1}`.
    pub(super) fn named_nodes(&mut self, cursor: &mut Cursor<'t>) -> Fallible {
        let name = text_of(cursor.name('!')?)?;
        "=!{".chars().try_for_each(|mark| cursor.expect(mark))?;
        let describes_debug = |node: &Attr| {
            let flag = node.as_array().and_then(|parts| parts.get(1)?.as_str());
            flag.is_some_and(|flag| DEBUG_FLAGS.contains(&flag))
        };
        let nodes = cursor.list('}', |cursor| self.node(cursor))?.into_iter().flatten();
        let nodes: Vec<Attr> = nodes.filter(|node| !describes_debug(node)).collect();
        self.named_metadata.extend((!nodes.is_empty()).then(|| (name, Attr::array(nodes))));
        Ok(())
    }

    /// Reads anything that a node can hold; `None` for debug information. See [`llvm::METADATA`].
    pub(super) fn node(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Option<Attr>> {
        if cursor.eat_word("null") {
            return Ok(Some(Attr::unit()));
        }
        if !cursor.eat('!') {
            let constant = self.typed_constant(cursor)?;
            let value =
                constant.attr().filter(|value| value.ty().and_then(|ty| ty.bit_width()).is_some());
            return Ok(Some(value.or(constant.symbol()).ok_or("its metadata holds an aggregate")?));
        }
        if cursor.at('"') {
            return Ok(Some(Attr::string(cursor.string()?)));
        }
        let id = cursor.word();
        if let Some(known) = self.nodes.get(id) {
            return known.map(Some).ok_or_else(|| "its metadata has a cycle".into());
        }
        let mut definition = self.definition('!', id)?;
        let is_distinct = definition.eat_word("distinct");
        if !(definition.eat('!') && definition.eat('{')) {
            return Ok(None);
        }
        self.nodes.insert(id, None);
        let itself = Dict::default().with("id", Attr::i64(Cursor::new(id).number()?));
        let operands = definition.list('}', |cursor| {
            let mut ahead = *cursor;
            match is_distinct && ahead.name('!') == Ok(id) {
                true => cursor.name('!').map(|_| Some(itself.into())),
                false => self.node(cursor),
            }
        })?;
        let operands = Attr::array(operands.into_iter().flatten());
        let node = if is_distinct { itself.with("operands", operands).into() } else { operands };
        if node.depth() > MAX_NESTING / 2 {
            return Err("its metadata nests too deeply".into());
        }
        self.nodes.insert(id, Some(node));
        Ok(Some(node))
    }

    /// The location in a line's `!dbg`.
    pub(super) fn location_of(&mut self, line: &'t str) -> Loc {
        let id = line.rfind(" !dbg !").and_then(|at| Cursor::new(&line[at + 6..]).name('!').ok());
        id.map_or(Loc::UNKNOWN, |id| self.location(id))
    }

    /// The location of a `DILocation` or a `DISubprogram`.
    fn location(&mut self, id: &'t str) -> Loc {
        if let Some(&known) = self.locations.get(id) {
            return known;
        }
        self.locations.insert(id, Loc::UNKNOWN);
        let number = |key| self.field(id, key).and_then(|mut value| value.number().ok());
        let (line, column) = (number("line").unwrap_or(0), number("column").unwrap_or(1));
        let file = self.file(id).filter(|_| line > 0);
        let own = file.map(|file| Loc::new(LocKind::File { file, line, column }));
        let caller = self.reference(id, "inlinedAt").map(|caller| self.location(caller));
        let loc = match (own, caller.filter(|&caller| caller != Loc::UNKNOWN)) {
            (Some(callee), Some(caller)) if caller.depth() < MAX_NESTING / 2 => {
                Loc::new(LocKind::CallSite { callee, caller })
            }
            (own, caller) => caller.or(own).unwrap_or_default(),
        };
        self.locations.insert(id, loc);
        loc
    }

    /// The name of the file that a node, or else its scope, is in.
    fn file(&mut self, id: &'t str) -> Option<Attr> {
        if let Some(&known) = self.files.get(id) {
            return known;
        }
        self.files.insert(id, None);
        let name = match self.reference(id, "file") {
            Some(file) => Attr::string(self.field(file, "filename")?.string().ok()?),
            None => self.file(self.reference(id, "scope")?)?,
        };
        self.files.insert(id, Some(name));
        Some(name)
    }

    fn field(&self, id: &'t str, key: &str) -> Option<Cursor<'t>> {
        self.definitions.get(&('!', id))?.field(key)
    }

    fn reference(&self, id: &'t str, key: &str) -> Option<&'t str> {
        self.field(id, key)?.name('!').ok()
    }
}
