//! A directive's pattern: text, `{{regex}}`, `[[NAME:regex]]`, `[[NAME]]` and `[[#numbers]]`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::cursor::Cursor;
use crate::expression::{Expression, NumericBlock};
use crate::format::Format;
use crate::regex::{Fragment, Haystack, Regex};
use crate::variables::{Declarations, Values, read_name};
use crate::{Fault, Verdict};

pub(crate) struct Pattern {
    pieces: Vec<Piece>,
}

struct Piece {
    /// As it stands in the directive; empty for a piece that an option adds.
    written: String,
    matches: Matches,
    defines: Option<Definition>,
}

enum Matches {
    Text(Vec<u8>),
    Regex(Fragment),
    /// What the piece with this index matched.
    SameAs(usize),
    String(String),
    Number(Expression, Format),
}

enum Definition {
    String(String),
    Number(String, Format),
}

/// The pieces of a pattern that define string variables, by name.
type DefinedHere = BTreeMap<String, usize>;

impl Pattern {
    pub(crate) fn literal(text: &[u8]) -> Self {
        Self { pieces: vec![Piece::new(text, Matches::Text(text.to_vec()))] }
    }

    /// The newline ahead of an empty line.
    pub(crate) fn empty_line() -> Self {
        Self { pieces: vec![Piece::implied("\n$")] }
    }

    pub(crate) fn on_whole_line(mut self, is_strict: bool) -> Self {
        self.pieces.insert(0, Piece::implied(if is_strict { "^" } else { "^ *" }));
        self.pieces.push(Piece::implied(if is_strict { "$" } else { " *$" }));
        for piece in &mut self.pieces {
            if let Matches::SameAs(index) = &mut piece.matches {
                *index += 1;
            }
        }
        self
    }

    /// `offset` is that of `text` in the check file.
    pub(crate) fn parse(
        text: &[u8],
        offset: usize,
        declarations: &mut Declarations,
    ) -> Result<Self, Fault> {
        let mut pieces = Vec::new();
        let mut defined = DefinedHere::new();
        let mut rest = Cursor(text);
        while !rest.is_empty() {
            let start = text.len() - rest.0.len();
            let fault = |message: String| Fault::at(offset + start, message);
            let (matches, defines) = if rest.eat("{{") {
                let regex =
                    rest.take_until("}}").ok_or_else(|| fault("`{{` has no `}}`".to_owned()))?;
                (Matches::Regex(Fragment::parse(regex).map_err(fault)?), None)
            } else if !rest.starts_with("[[[") && rest.eat("[[") {
                parse_block(take_block(&mut rest, offset + start)?, &defined, declarations)
                    .map_err(fault)?
            } else {
                let opens =
                    |&index: &usize| matches!(rest.0[index..], [b'{', b'{', ..] | [b'[', b'[', ..]);
                let length = (1..rest.0.len()).find(opens).unwrap_or(rest.0.len());
                (Matches::Text(rest.take(length).to_vec()), None)
            };
            if let Some(Definition::String(name)) = &defines {
                defined.insert(name.clone(), pieces.len());
            }
            pieces.push(Piece {
                defines,
                ..Piece::new(&text[start..text.len() - rest.0.len()], matches)
            });
        }
        Ok(Self { pieces })
    }

    /// As in FileCheck, a numeric variable that is only defined does not count.
    pub(crate) fn has_variables(&self) -> bool {
        self.pieces.iter().any(|piece| {
            matches!(piece.defines, Some(Definition::String(_)))
                || matches!(piece.matches, Matches::String(_) | Matches::Number(..))
        })
    }

    /// The first match within a range of the input. It sets the variables that the pattern defines.
    pub(crate) fn find(
        &self,
        input: &Haystack,
        range: Range<usize>,
        values: &mut Values,
    ) -> Result<Option<Range<usize>>, String> {
        let mut regex = Regex::new(input);
        for piece in &self.pieces {
            match &piece.matches {
                Matches::Regex(fragment) => regex.push_fragment(fragment)?,
                Matches::SameAs(index) => regex.push_same_as(*index),
                fixed => regex.push_text(&fixed.text(values)?.unwrap_or_default()),
            }
        }
        let Some(bounds) = regex.find(range)? else { return Ok(None) };
        for (piece, bounds) in self.pieces.iter().zip(bounds.windows(2)) {
            let text = &input.bytes[bounds[0]..bounds[1]];
            match &piece.defines {
                Some(Definition::String(name)) => {
                    _ = values.strings.insert(name.clone(), text.to_vec())
                }
                Some(Definition::Number(name, format)) => {
                    values.numbers.insert(name.clone(), format.read(text)?);
                }
                None => {}
            }
        }
        Ok(Some(bounds[0]..bounds[self.pieces.len()]))
    }

    /// The pattern with the values of its variables filled in.
    pub(crate) fn expected(&self, values: &Values) -> String {
        let shown = |piece: &Piece| piece.value(values).unwrap_or_else(|| piece.written.clone());
        self.pieces.iter().map(shown).collect()
    }

    /// Each variable or expression that is used, as written, with its value.
    pub(crate) fn substitutions(&self, values: &Values) -> Vec<(&str, String)> {
        let used = self.pieces.iter().filter(|piece| !matches!(piece.matches, Matches::Text(_)));
        used.filter_map(|piece| Some((piece.written.as_str(), piece.value(values)?))).collect()
    }

    /// The runs of text that any match holds.
    pub(crate) fn fixed_texts(&self, values: &Values) -> Vec<String> {
        self.pieces.iter().filter_map(|piece| piece.value(values)).collect()
    }
}

impl Piece {
    fn new(written: &[u8], matches: Matches) -> Self {
        Self { written: String::from_utf8_lossy(written).into_owned(), matches, defines: None }
    }

    fn implied(regex: &str) -> Self {
        Self::new(b"", Matches::Regex(Fragment::parse(regex.as_bytes()).expect("a valid regex")))
    }

    fn value(&self, values: &Values) -> Option<String> {
        Some(String::from_utf8_lossy(&self.matches.text(values).ok()??).into_owned())
    }
}

impl Matches {
    /// The one text that this matches, if it is known ahead of the search.
    fn text<'a>(&'a self, values: &'a Values) -> Result<Option<Cow<'a, [u8]>>, String> {
        Ok(match self {
            Self::Text(text) => Some(text.into()),
            Self::String(name) => Some(values.string(name)?.into()),
            Self::Number(expression, format) => {
                Some(format.spell(&expression.evaluate(values)?)?.into_bytes().into())
            }
            Self::Regex(_) | Self::SameAs(_) => None,
        })
    }
}

/// Takes what stands ahead of the `]]` that closes a block, whose regex may hold brackets of its own.
fn take_block<'a>(rest: &mut Cursor<'a>, offset: usize) -> Result<&'a [u8], Fault> {
    let whole = rest.0;
    let mut depth = 0_usize;
    loop {
        if depth == 0 && rest.eat("]]") {
            return Ok(&whole[..whole.len() - rest.0.len() - 2]);
        }
        match rest.take_byte() {
            Some(b'\\') => _ = rest.take_byte(),
            Some(b'[') => depth += 1,
            Some(b']') if depth > 0 => depth -= 1,
            Some(b']') => {
                // FileCheck exits with 1 for this fault alone.
                let fault = Fault::at(offset, "a `]` between `[[` and `]]` has no `[`");
                return Err(Fault { verdict: Verdict::Mismatch, ..fault });
            }
            Some(_) => {}
            None => return Err(Fault::at(offset, "`[[` has no `]]`")),
        }
    }
}

fn parse_block(
    block: &[u8],
    defined: &DefinedHere,
    declarations: &mut Declarations,
) -> Result<(Matches, Option<Definition>), String> {
    let mut rest = Cursor(block);
    if rest.eat("#") {
        return numeric(NumericBlock::parse(rest.0, declarations)?);
    }
    let name =
        read_name(&mut rest).map_err(|message| message + "; for `[[` itself, use {LITERAL}")?;
    if rest.eat(":") {
        declarations.define_string(&name)?;
        let regex = (!rest.is_empty()).then(|| Fragment::parse(rest.0)).transpose()?;
        return Ok((
            regex.map_or(Matches::Text(Vec::new()), Matches::Regex),
            Some(Definition::String(name)),
        ));
    }
    if name.starts_with('@') && !block.contains(&b' ') && !block.contains(&b'\t') {
        return numeric(NumericBlock::parse_line_offset(block, declarations)?);
    }
    if !rest.is_empty() {
        return Err(format!("unexpected `{}` after {name}", rest.shown()));
    }
    Ok((defined.get(&name).map_or(Matches::String(name), |&index| Matches::SameAs(index)), None))
}

fn numeric(block: NumericBlock) -> Result<(Matches, Option<Definition>), String> {
    let NumericBlock { format, defines, expression } = block;
    let matches = match expression {
        Some(expression) => Matches::Number(expression, format),
        None => Matches::Regex(Fragment::parse(format.regex().as_bytes())?),
    };
    Ok((matches, defines.map(|name| Definition::Number(name, format))))
}
