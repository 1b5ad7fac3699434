//! LLVM IR into the `llvm` and `nvvm` dialects.
//!
//! libLLVM reads and upgrades the input, and this reads the regular text that libLLVM prints of it.
//! The text shows everything that a module holds, which the C API does not, so whatever is not
//! understood here is left over on its line and becomes an error.

mod attributes;
mod body;
mod call;
mod constants;
mod cursor;
mod floats;
mod instruction;
mod metadata;
mod symbols;
mod types;
mod unwinding;

use cursor::Cursor;
use oxide_ir::{Attr, Builder, Diagnostic, Dict, Loc, Module, Type, verify};
use rustc_hash::FxHashMap;

/// An error's text says what has no counterpart.
type Fallible<T = ()> = Result<T, String>;
/// An op's attributes, while they are gathered.
type Attrs = Vec<(&'static str, Attr)>;

/// Translates a verified module of LLVM's.
///
/// Of debug information, the source lines are kept. Anything else that the dialects cannot hold,
/// such as `callbr`, is an error.
pub fn import(module: &crate::Module) -> Result<Module, Diagnostic> {
    let text = module.to_text();
    let mut importer = Importer::default();
    let items = importer.index(&text)?;
    let mut module = Module::default();
    let (root, body) = (module.root, module.body());
    let builder = &mut Builder::at_end(&mut module.ir, body, Loc::UNKNOWN);

    // A call needs its callee's type, so all functions are declared before any body is read.
    let mut definitions = Vec::new();
    for Item { line, body } in &items {
        builder.loc = importer.location_of(line);
        let outcome = importer.item(builder, line);
        let function = outcome.map_err(|why| refusal(builder.loc, line, &why))?;
        definitions.extend(function.map(|function| (function, body)));
    }
    for (function, lines) in definitions {
        body::read(&mut importer, builder.ir, function, lines)?;
    }
    root.set_attrs(builder.ir, importer.module_attrs());
    verify(&module.ir, root).map_err(|mut errors| errors.swap_remove(0))?;
    Ok(module)
}

/// A line that stands for something in the module, with a function's instructions and labels.
struct Item<'t> {
    line: &'t str,
    body: Vec<&'t str>,
}

#[derive(Default)]
struct Importer<'t> {
    /// What is defined apart from its uses, by its sigil and name: `%type`, `#0`, `!0`, `$comdat`.
    definitions: FxHashMap<(char, &'t str), Cursor<'t>>,
    structs: FxHashMap<&'t str, Type>,
    attribute_groups: FxHashMap<&'t str, Attrs>,
    /// `None` while a node is being read.
    nodes: FxHashMap<&'t str, Option<Attr>>,
    locations: FxHashMap<&'t str, Loc>,
    files: FxHashMap<&'t str, Option<Attr>>,
    functions: FxHashMap<&'static str, Type>,
    /// The number of each block whose address is taken, by its function and its label.
    block_tags: FxHashMap<(&'t str, &'t str), u64>,
    target: Attrs,
    assembly: Vec<Attr>,
    named_metadata: Attrs,
}

impl<'t> Importer<'t> {
    /// Records the definitions that others refer to, and gives the other lines.
    fn index(&mut self, text: &'t str) -> Result<Vec<Item<'t>>, Diagnostic> {
        for (at, word) in text.match_indices(" blockaddress") {
            if let Ok(block) = Cursor::new(&text[at + word.len()..]).block_address() {
                let next = self.block_tags.len() as u64;
                self.block_tags.entry(block).or_insert(next);
            }
        }
        let mut items = Vec::new();
        let mut rest = text;
        while let Some(line) = next_line(&mut rest) {
            let mut cursor = Cursor::new(line);
            cursor.eat_word("attributes");
            match cursor.rest().chars().next() {
                None | Some(';') => {}
                Some(sigil @ ('%' | '#' | '$' | '!'))
                    if sigil != '!' || line[1..].starts_with(|c: char| c.is_ascii_digit()) =>
                {
                    let name =
                        cursor.name(sigil).and_then(|name| cursor.expect('=').map(|()| name));
                    let name = name.map_err(|why| refusal(Loc::UNKNOWN, line, &why))?;
                    self.definitions.insert((sigil, name), cursor);
                }
                Some(_) if line.starts_with("define") => {
                    let lines = std::iter::from_fn(|| next_line(&mut rest));
                    items
                        .push(Item { line, body: lines.take_while(|&line| line != "}").collect() });
                }
                Some(_) => items.push(Item { line, body: Vec::new() }),
            }
        }
        Ok(items)
    }

    fn definition(&self, sigil: char, name: &'t str) -> Fallible<Cursor<'t>> {
        let found = self.definitions.get(&(sigil, name)).copied();
        found.ok_or_else(|| format!("'{sigil}{name}' is not defined"))
    }

    /// Reads a line outside functions. Gives the function that it begins, if it does.
    fn item(
        &mut self,
        builder: &mut Builder,
        line: &'t str,
    ) -> Fallible<Option<body::Function<'t>>> {
        let cursor = &mut Cursor::new(line);
        let mut function = None;
        match cursor.word() {
            "define" => function = self.function(builder, cursor, true)?,
            "declare" => drop(self.function(builder, cursor, false)?),
            "source_filename" => return Ok(None),
            "target" => {
                let is_triple = cursor.word() == "triple";
                cursor.expect('=')?;
                let name = if is_triple { "llvm.target_triple" } else { "llvm.data_layout" };
                self.target.push((name, Attr::string(cursor.string()?)));
            }
            // LLVM 23 puts each string on a line of its own.
            "module" if cursor.eat_word("asm") && cursor.rest().is_empty() => {}
            "module" | "" if cursor.at('"') => self.assembly.push(Attr::string(cursor.string()?)),
            "" if cursor.at('@') => self.global(builder, cursor)?,
            "" if cursor.at('!') => self.named_nodes(cursor)?,
            _ => return Cursor::new(line).unexpected(),
        }
        cursor.expect_end().map(|()| function)
    }

    fn module_attrs(mut self) -> Dict {
        if !self.assembly.is_empty() {
            self.target.push(("llvm.module_asm", Attr::array(self.assembly)));
        }
        metadata::attach(&mut self.target, self.named_metadata);
        self.target.into_iter().collect()
    }
}

/// Takes a line, or all the lines of a `switch`, an `invoke` or a `landingpad`.
fn next_line<'t>(rest: &mut &'t str) -> Option<&'t str> {
    let last_line = if rest.starts_with("  switch ") { rest.find("\n  ]")? + 1 } else { 0 };
    let mut end = last_line + rest[last_line..].find('\n')?;
    while rest[end + 1..].starts_with("          ") {
        end += 1 + rest[end + 1..].find('\n')?;
    }
    let line = &rest[..end];
    *rest = &rest[end + 1..];
    Some(line)
}

fn refusal(loc: Loc, line: &str, why: &str) -> Diagnostic {
    const LONGEST_EXCERPT: usize = 200;
    let line = line.trim_start();
    let excerpt = &line[..line.floor_char_boundary(LONGEST_EXCERPT)];
    Diagnostic::error(loc, format!("cannot import this LLVM IR: {why}"))
        .with_note(Loc::UNKNOWN, format!("in: {excerpt}"))
}
