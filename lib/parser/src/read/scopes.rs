//! The names of values and blocks, which may be used before they are defined.

use super::lexemes::Lexeme;
use super::locations::WrittenLoc;
use super::{Fault, Name, Read, Reader, within_nesting_limit};
use logos::Logos;
use oxide_ir::{Block, Op, Type, Value, builtin};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::hash_map::Entry;

/// Room for this many names spares most functions the growing of their table.
const USUAL_VALUES: usize = 56;

pub(super) struct Scopes<'s> {
    /// One for the file, and one for each isolated region that is open.
    values: Vec<ValueScope<'s>>,
    regions: Vec<OpenRegion<'s>>,
    /// What a header has said of the region that follows it.
    next_arguments: Vec<(Name<'s>, Type)>,
    next_is_isolated: bool,
    progress: usize,
}

#[derive(Default)]
struct ValueScope<'s> {
    defined: FxHashMap<&'s str, Definition>,
    /// Stand-ins for values that are used but not yet defined, by name and result number.
    forward: FxHashMap<(&'s str, usize), (Value, usize)>,
}

/// A name for `count` results in a row, or for one argument. It is small, since a function may have a million.
#[derive(Clone, Copy)]
struct Definition {
    first: Value,
    count: u32,
    at: u32,
}

#[derive(Default)]
struct OpenRegion<'s> {
    blocks: Vec<Block>,
    labels: FxHashMap<&'s str, Label>,
    /// The names to forget when it closes, unless it has a scope of its own.
    names: Vec<&'s str>,
    is_isolated: bool,
    has_named_arguments: bool,
}

struct Label {
    block: Block,
    first_use: usize,
    is_defined: bool,
}

impl<'s> Scopes<'s> {
    pub(crate) fn new() -> Self {
        Self {
            values: vec![ValueScope::default()],
            regions: vec![OpenRegion { is_isolated: true, ..OpenRegion::default() }],
            next_arguments: Vec::new(),
            next_is_isolated: false,
            progress: 0,
        }
    }

    /// Describes the next region to open.
    pub(crate) fn expect_region(&mut self, arguments: Vec<(Name<'s>, Type)>, is_isolated: bool) {
        (self.next_arguments, self.next_is_isolated) = (arguments, is_isolated);
    }

    /// A place past the start of every op made so far.
    pub(crate) fn progress(&self) -> usize {
        self.progress
    }

    pub(crate) fn note_op_at(&mut self, at: usize) {
        self.progress = self.progress.max(at + 1);
    }

    fn region(&mut self) -> &mut OpenRegion<'s> {
        self.regions.last_mut().expect("the file's region stays open")
    }

    fn scope(&mut self) -> &mut ValueScope<'s> {
        self.values.last_mut().expect("the file's scope stays open")
    }
}

impl<'s> Reader<'s> {
    pub(super) fn open_region(&mut self, at: usize) -> Read<()> {
        within_nesting_limit(at, self.scopes.regions.len() as u32)?;
        let arguments = std::mem::take(&mut self.scopes.next_arguments);
        let is_isolated = std::mem::take(&mut self.scopes.next_is_isolated);
        if is_isolated {
            let defined = FxHashMap::with_capacity_and_hasher(USUAL_VALUES, Default::default());
            self.scopes.values.push(ValueScope { defined, ..ValueScope::default() });
        }
        let has_named_arguments = !arguments.is_empty();
        self.scopes.regions.push(OpenRegion {
            is_isolated,
            has_named_arguments,
            ..OpenRegion::default()
        });
        if has_named_arguments {
            let entry = self.current_block();
            self.define_arguments(entry, &arguments)?;
        }
        Ok(())
    }

    pub(super) fn close_region(&mut self) -> Read<Vec<Block>> {
        let region = self.scopes.regions.pop().unwrap_or_default();
        let undefined = region.labels.iter().filter(|(_, label)| !label.is_defined);
        if let Some((at, name)) = undefined.map(|(name, label)| (label.first_use, name)).min() {
            return Err(Fault::new(at, format!("reference to an undefined block '{name}'")));
        }
        if !region.is_isolated {
            let scope = self.scopes.scope();
            region.names.iter().for_each(|name| _ = scope.defined.remove(name));
            return Ok(region.blocks);
        }
        let forward = self.scopes.values.pop().unwrap_or_default().forward;
        match forward.iter().map(|(&(name, _), &(_, at))| (at, name)).min() {
            Some((at, name)) => {
                Err(Fault::new(at, format!("use of undeclared SSA value name '{name}'")))
            }
            None => Ok(region.blocks),
        }
    }

    /// The block that ops now go in. An entry block needs no label.
    fn current_block(&mut self) -> Block {
        let blocks = &mut self.scopes.region().blocks;
        if blocks.is_empty() {
            blocks.push(Block::new(&mut self.ir, &[]));
        }
        blocks[blocks.len() - 1]
    }

    fn label(&mut self, name: Name<'s>) -> &mut Label {
        self.scopes.region().labels.entry(name.text).or_insert_with(|| Label {
            block: Block::new(&mut self.ir, &[]),
            first_use: name.at,
            is_defined: false,
        })
    }

    pub(super) fn successor(&mut self, name: Name<'s>) -> Block {
        self.label(name).block
    }

    pub(super) fn begin_block(
        &mut self,
        name: Name<'s>,
        arguments: &[(Name<'s>, Type)],
    ) -> Read<()> {
        let region = self.scopes.region();
        if region.has_named_arguments
            && matches!(region.blocks[..], [only] if only.first(&self.ir).is_none())
        {
            return Err(name.fault("invalid block name in region with named arguments"));
        }
        let label = self.label(name);
        if std::mem::replace(&mut label.is_defined, true) {
            return Err(name.fault(format!("redefinition of block '{}'", name.text)));
        }
        let block = label.block;
        self.scopes.region().blocks.push(block);
        self.define_arguments(block, arguments)
    }

    fn define_arguments(&mut self, block: Block, arguments: &[(Name<'s>, Type)]) -> Read<()> {
        arguments.iter().try_for_each(|&(name, ty)| {
            let argument = block.add_argument(&mut self.ir, ty);
            self.define(name, &[argument])
        })
    }

    fn define(&mut self, name: Name<'s>, values: &[Value]) -> Read<()> {
        if name.text.bytes().any(|byte| byte == b'#') {
            return Err(name.fault("a definition takes no result number"));
        }
        if self.named_values.is_some() {
            self.record(name, values);
        }
        let region = self.scopes.region();
        if !region.is_isolated {
            region.names.push(name.text);
        }
        let scope = self.scopes.scope();
        match scope.defined.entry(name.text) {
            Entry::Vacant(entry) => {
                _ = entry.insert(Definition {
                    first: values[0],
                    count: values.len() as u32,
                    at: name.at as u32,
                })
            }
            Entry::Occupied(entry) => {
                let fault = name.fault(format!("redefinition of SSA value '{}'", name.text));
                return Err(fault.with_note(entry.get().at as usize, "previously defined here"));
            }
        }
        if scope.forward.is_empty() {
            return Ok(());
        }
        for (number, &value) in values.iter().enumerate() {
            let Some((stand_in, used_at)) = scope.forward.remove(&(name.text, number)) else {
                continue;
            };
            let (used, defined) = (stand_in.ty(&self.ir), value.ty(&self.ir));
            if used != defined {
                let message = format!(
                    "definition of SSA value '{}' has type '{defined}', but it is used as '{used}'",
                    name.text
                );
                return Err(name.fault(message).with_note(used_at, "previously used here"));
            }
            stand_in.op().expect("a stand-in is a result").replace(&mut self.ir, &[value]);
        }
        Ok(())
    }

    #[cold]
    fn record(&mut self, name: Name, values: &[Value]) {
        let named = (self.loc(name.at), values.iter().map(|value| value.ty(&self.ir)).collect());
        self.named_values.as_mut().expect("an editor asked for them").push(named);
    }

    /// The value that `name` stands for. Without `ty`, it must be defined already.
    pub(super) fn operand(&mut self, name: Name<'s>, ty: Option<Type>) -> Read<Value> {
        let (text, number) = match name.text.bytes().position(|byte| byte == b'#') {
            Some(at) => (&name.text[..at], name.text[at + 1..].parse().unwrap_or(usize::MAX)),
            None => (name.text, 0),
        };
        let scope = self.scopes.scope();
        let (value, first_at) = match (scope.defined.get(text), ty) {
            (Some(&Definition { first, at, .. }), _) if number == 0 => (first, at as usize),
            (Some(&Definition { first, count, at }), _) => {
                let op = first.op().filter(|_| number < count as usize);
                let op = op.ok_or_else(|| name.fault("reference to invalid result number"))?;
                (op.result(&self.ir, first.index(&self.ir) + number), at as usize)
            }
            (None, Some(ty)) => *scope.forward.entry((text, number)).or_insert_with(|| {
                let stand_in =
                    builtin::UNREALIZED_CONVERSION_CAST.with([]).result(ty).create(&mut self.ir);
                (stand_in.result(&self.ir, 0), name.at)
            }),
            (None, None) if self.has_failed => return Err(name.fault("")),
            (None, None) => {
                return Err(name.fault(format!(
                    "'{text}' must be defined before this use, which gives it no type"
                )));
            }
        };
        match (ty, value.ty(&self.ir)) {
            (Some(wanted), found) if wanted != found => {
                let message = format!(
                    "use of value '{}' expects different type than prior uses: '{wanted}' vs '{found}'",
                    name.text
                );
                Err(name.fault(message).with_note(first_at, "prior use here"))
            }
            _ => Ok(value),
        }
    }

    /// Puts a finished op in the current block, and names its results.
    pub(super) fn finish_op(
        &mut self,
        op: Op,
        results: Option<Name<'s>>,
        loc: Option<WrittenLoc<'s>>,
    ) -> Read<()> {
        let block = self.current_block();
        op.move_to_end(&mut self.ir, block);
        if let Some(loc) = loc.filter(|_| self.named_values.is_none()) {
            for &op in self.implied.iter().chain([&op]) {
                match loc {
                    WrittenLoc::Known(loc) => op.set_loc(&mut self.ir, loc),
                    WrittenLoc::Late(alias) => self.late_locations.push((op, alias)),
                }
            }
        }
        self.implied.clear();
        let Some(list) = results else { return Ok(()) };
        let values = op.results(&self.ir);
        let names = result_names(list)?;
        let named = names.iter().fold(0usize, |sum, name| sum.saturating_add(name.1));
        if named != values.len() {
            let defined = values.len();
            return Err(list.fault(format!(
                "operation defines {defined} results but was provided {named} to bind"
            )));
        }
        let mut rest = &values[..];
        names.into_iter().try_for_each(|(name, count)| {
            self.define(name, rest.split_off(..count).unwrap_or_default())
        })
    }
}

/// Each name in `%a, %b:2`, with how many results it covers.
fn result_names(list: Name<'_>) -> Read<SmallVec<[(Name<'_>, usize); 2]>> {
    let mut names: SmallVec<[(Name, usize); 2]> = SmallVec::new();
    if !list.text.bytes().any(|byte| matches!(byte, b',' | b':' | b'/')) {
        names.push((Name { text: list.text.trim_ascii_end(), ..list }, 1));
        return Ok(names);
    }
    let mut lexer = Lexeme::lexer(list.text);
    while let Some(lexeme) = lexer.next() {
        let name = Name { text: lexer.slice(), at: list.at + lexer.span().start };
        match (lexeme, names.last_mut()) {
            (Ok(Lexeme::Value), _) => names.push((name, 1)),
            (Ok(Lexeme::Comma), _) => {}
            (Ok(Lexeme::Colon), Some((_, count))) => {
                let written = lexer
                    .next()
                    .and_then(|_| lexer.slice().parse().ok())
                    .filter(|&count| count > 0);
                *count = written
                    .ok_or_else(|| name.fault("expected a number of results, at least 1"))?;
            }
            _ => return Err(name.fault("expected the name of a result")),
        }
    }
    Ok(names)
}
