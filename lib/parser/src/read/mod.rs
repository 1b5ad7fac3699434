//! Text to IR.
//!
//! After an error the parser starts again at the next line that begins an op, so that one run
//! reports several. Names from before that line are forgotten, and no longer checked.

mod affine;
mod attrs;
mod cursor;
mod elements;
mod fault;
mod inference;
mod items;
mod lexemes;
mod lexer;
mod locations;
mod matcher;
mod numbers;
mod opaque;
mod plans;
mod regions;
mod resources;
mod scopes;
mod shapes;
mod shortcuts;
mod strings;
mod subscripts;
mod syntax_error;
mod token;
mod types;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, private_interfaces, unused_imports)]
    grammar,
    "/read/grammar.rs"
);

pub use lexemes::{Lexeme, lexemes};
pub(crate) use lexer::scalar_type;
pub use resources::{reproducer_footer, reproducer_pipeline};

use crate::Source;
use crate::format::Formats;
use fault::{Fault, Name, Read, within_nesting_limit};
use items::Items;
use lexer::Lexer;
use numbers::Number;
use oxide_ir::{
    AffineExpr, Attr, Diagnostic, Ir, Loc, LocKind, Module, Op, Registry, Type, Types, builtin,
};
use plans::Plans;
use resources::Resources;
use rustc_hash::{FxHashMap, FxHashSet};
use scopes::Scopes;
use shortcuts::Shortcuts;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use token::Token;

const MOST_ERRORS: usize = 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions {
    allow_unregistered: bool,
}

impl ParseOptions {
    /// Carries unknown generic ops, types and attributes through instead of refusing them.
    #[must_use]
    pub fn allow_unregistered(self, allow_unregistered: bool) -> Self {
        Self { allow_unregistered }
    }
}

/// Reads `source` into a module, adding one around its ops if it has none. It does not verify.
pub fn parse(
    source: &Source,
    registry: &Registry,
    options: ParseOptions,
) -> Result<Module, Vec<Diagnostic>> {
    read(Reader::new(source, registry, options))
}

/// Where a value is named, and the type of each value that the name stands for.
type NamedValues = Vec<(Loc, Types)>;

/// As [`parse`], for an editor: each op's location is its place in `source`, whatever `loc(…)`
/// says, and `values` gets the names that were read, even in a text with errors.
pub fn parse_for_editor(
    source: &Source,
    registry: &Registry,
    options: ParseOptions,
    values: &mut NamedValues,
) -> Result<Module, Vec<Diagnostic>> {
    read(Reader { named_values: Some(values), ..Reader::new(source, registry, options) })
}

fn read(mut reader: Reader) -> Result<Module, Vec<Diagnostic>> {
    let (source, registry) = (reader.source, reader.registry);
    if u32::try_from(source.text().len()).is_err() {
        return Err(vec![Diagnostic::error(
            Loc::file(source.name(), 1, 1),
            "text is limited to 4 GiB",
        )]);
    }
    let mut errors = Vec::new();
    let mut start = Some(0);
    while let Some(from) = start.filter(|_| errors.len() < MOST_ERRORS) {
        let tokens =
            Lexer::new(reader.text, from, registry).with_shortcuts(Rc::clone(&reader.shortcuts));
        let Err(error) = grammar::FileParser::new().parse(&mut reader, tokens) else { break };
        let is_recovering = from > 0;
        let (fault, stopped_at) = syntax_error::explain(&reader, error, is_recovering);
        errors.extend(reader.report(fault));
        start = reader.restart(stopped_at.max(from + 1));
    }
    if errors.is_empty() && start == Some(0) {
        return reader.finish();
    }
    errors.sort_by_key(|error| error.loc.position());
    Err(errors)
}

/// The state that the grammar's actions share.
struct Reader<'s> {
    source: &'s Source,
    text: &'s str,
    file: Attr,
    /// That of the last location made.
    last_line: Cell<u32>,
    registry: &'s Registry,
    options: ParseOptions,
    ir: Ir,
    scopes: Scopes<'s>,
    formats: Formats,
    /// By name with its sigil; a type is held as a type attribute.
    aliases: FxHashMap<&'s str, Attr>,
    has_failed: bool,
    /// Ops whose location is an alias that the file defines later, as MLIR prints them.
    late_locations: Vec<(Op, Name<'s>)>,
    /// The ops that the one being read implies, such as a terminator. They share its location.
    implied: Vec<Op>,
    named_structs: FxHashMap<&'static str, Type>,
    recursive_structs: FxHashSet<&'static str>,
    shortcuts: Rc<RefCell<Shortcuts<'s>>>,
    affine_names: FxHashMap<&'s str, AffineExpr>,
    items: Items<'s>,
    plans: Plans<'s>,
    /// The numbers of the `dense<…>` being read.
    elements: Vec<Number<'s>>,
    resources: Option<Resources>,
    named_values: Option<&'s mut NamedValues>,
}

impl<'s> Reader<'s> {
    fn new(source: &'s Source, registry: &'s Registry, options: ParseOptions) -> Self {
        Self {
            source,
            text: source.text(),
            file: Attr::string(source.name()),
            last_line: Cell::new(1),
            registry,
            options,
            ir: Ir::default(),
            scopes: Scopes::new(),
            formats: Formats::default(),
            aliases: FxHashMap::default(),
            has_failed: false,
            late_locations: Vec::new(),
            implied: Vec::new(),
            named_structs: FxHashMap::default(),
            recursive_structs: FxHashSet::default(),
            shortcuts: Rc::default(),
            affine_names: FxHashMap::default(),
            items: Items::default(),
            plans: Plans::default(),
            elements: Vec::new(),
            resources: None,
            named_values: None,
        }
    }

    fn loc(&self, at: usize) -> Loc {
        let (line, column) = self.source.line_and_column(at, self.last_line.get());
        self.last_line.set(line);
        Loc::new(LocKind::File { file: self.file, line, column })
    }

    fn report(&self, Fault(fault): Fault) -> Option<Diagnostic> {
        let error = Diagnostic::error(self.loc(fault.at), fault.message);
        let error = match fault.note {
            Some((at, note)) => error.with_note(self.loc(at), note),
            None => error,
        };
        (!error.message.is_empty()).then_some(error)
    }

    /// Forgets what was being read, and finds the first line from `from` on that begins an op.
    fn restart(&mut self, from: usize) -> Option<usize> {
        self.has_failed = true;
        self.scopes = Scopes::new();
        self.items.clear();
        self.shortcuts.borrow_mut().first_items.clear();
        self.elements.clear();
        self.implied.clear();
        let from = self.text.ceil_char_boundary(from);
        let line_start =
            self.text[..from].trim_end_matches([' ', '\t']).ends_with('\n').then_some(from);
        let later_starts = self.text[from..].match_indices('\n').map(|(at, _)| from + at + 1);
        line_start.into_iter().chain(later_starts).find(|&start| {
            let line = self.text[start..].lines().next().unwrap_or("");
            let mut tokens =
                Lexer::new(line, 0, self.registry).map(|token| token.map(|token| token.1));
            match tokens.next() {
                Some(Ok(Token::Results(_))) => !matches!(tokens.next(), Some(Ok(Token::Value(_)))),
                Some(Ok(Token::Op(..) | Token::GenericName(_))) => true,
                Some(Ok(Token::DefineType(_) | Token::DefineAttr(_))) => true,
                Some(Ok(_)) | None => false,
                Some(Err(_)) => line.trim_start().starts_with(|c: char| c.is_ascii_alphabetic()),
            }
        })
    }

    fn finish(mut self) -> Result<Module, Vec<Diagnostic>> {
        let blocks = self.resolve_late_locations().and_then(|()| self.close_region());
        let blocks = blocks.map_err(|fault| Vec::from_iter(self.report(fault)))?;
        let loc = self.loc(0);
        let mut ir = self.ir;
        let only =
            blocks.first().and_then(|body| body.first(&ir).filter(|op| op.next(&ir).is_none()));
        if let Some(root) = only.filter(|op| op.is(&ir, &builtin::MODULE)) {
            root.detach(&mut ir);
            return Ok(Module { ir, root });
        }
        let root = builtin::MODULE.with([]).at(loc).create(&mut ir);
        let region = root.region(&ir, 0);
        match blocks.first() {
            Some(body) => body.move_to_end(&mut ir, region),
            None => _ = region.add_block(&mut ir, &[]),
        }
        Ok(Module { ir, root })
    }
}
