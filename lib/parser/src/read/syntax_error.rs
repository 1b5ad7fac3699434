//! Turns the parser's complaints into messages, on the line that MLIR would name.

use super::fault::{code_len, starts_line};
use super::lexemes::Lexeme;
use super::token::Token;
use super::{Fault, Name, Reader};
use crate::short_names;
use lalrpop_util::ParseError;
use oxide_ir::Registry;

const MOST_ALTERNATIVES: usize = 5;
const LONGEST_QUOTED: usize = 40;

/// The fault, and the place from which to look for more.
pub(super) fn explain(
    reader: &Reader,
    error: ParseError<usize, Token, Fault>,
    is_recovering: bool,
) -> (Fault, usize) {
    let (at, token, end, expected) = match error {
        ParseError::User { error } => {
            let stopped_at = reader.scopes.progress().max(error.0.at + 1);
            return (error, stopped_at);
        }
        ParseError::UnrecognizedEof { location, expected } => {
            let message = format!("expected {}, but the text ends", describe(&unquoted(&expected)));
            return (Fault::new(location, message), reader.text.len());
        }
        ParseError::InvalidToken { location } => {
            return (Fault::new(location, "invalid token"), location);
        }
        ParseError::UnrecognizedToken { token: (at, token, end), expected } => {
            (at, token, end, expected)
        }
        ParseError::ExtraToken { token: (at, token, end) } => (at, token, end, Vec::new()),
    };
    let expected = unquoted(&expected);
    let has = |name: &str| expected.contains(&name);
    let op_may_start = has("format op");
    let ends_lost_region =
        matches!(token, Token::Label(_) | Token::Punctuation(Lexeme::CloseBrace));
    let fault = match token {
        _ if is_recovering && op_may_start && ends_lost_region => Fault::new(at, ""),
        Token::Word(word) if op_may_start && starts_line(reader.text, at) => {
            Fault::new(at, unknown_op(reader.registry, word))
        }
        Token::Value(_)
        | Token::Successor(_)
        | Token::Symbol(_)
        | Token::Results(_)
        | Token::Op(..)
            if expected.len() == 3
                && has("=")
                && let Some(word) = first_word_in_braces(&reader.text[..at]) =>
        {
            word.fault(unknown_op(reader.registry, word.text))
        }
        _ => {
            let found =
                &reader.text[at..reader.text.floor_char_boundary(end.min(at + LONGEST_QUOTED))];
            let fault =
                Fault::new(at, format!("expected {}, but found '{found}'", describe(&expected)));
            let wants_name = expected == ["word"] || (has("@symbol") && !has("memref<"));
            let is_next_op = matches!(token, Token::Results(_) | Token::Op(..));
            match op_may_start {
                true => fault.before_statement(reader.text),
                false if wants_name && !is_next_op => fault,
                false => fault.after_previous_token(reader.text),
            }
        }
    };
    (fault, at)
}

/// The word that ends `text`, if a `{` is before it. The grammar takes that for a dictionary's key.
fn first_word_in_braces(text: &str) -> Option<Name<'_>> {
    let text = text.trim_end();
    let before = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let word = Name { text: &text[before.len()..], at: before.len() };
    let last_code =
        before.lines().rev().map(|line| &line[..code_len(line)]).find(|code| !code.is_empty());
    (!word.text.is_empty() && last_code?.ends_with('{')).then_some(word)
}

pub(super) fn unknown_op(registry: &Registry, name: &str) -> String {
    const LONGEST_COMPARED: usize = 64;
    let known = registry.dialects().iter().flat_map(|dialect| dialect.ops).map(|def| def.name);
    let known = known.chain(short_names::COMMON).filter(|_| name.len() <= LONGEST_COMPARED);
    let nearest = known.map(|known| (strsim::damerau_levenshtein(known, name), known)).min();
    match nearest.filter(|&(distance, _)| (1..=2).contains(&distance)) {
        Some((_, known)) => format!("custom op '{name}' is unknown; did you mean '{known}'?"),
        None => format!("custom op '{name}' is unknown"),
    }
}

/// lalrpop puts the names of terminals in quotes.
fn unquoted(terminals: &[String]) -> Vec<&str> {
    terminals.iter().map(|name| name.trim_matches('"')).collect()
}

/// Sums up the grammar's terminals.
fn describe(names: &[&str]) -> String {
    let has = |name: &str| names.contains(&name);
    if has("format op") {
        return if has("}") { "an operation or '}'" } else { "an operation" }.to_owned();
    }
    if has("memref<") {
        return if has("affine_map") { "an attribute" } else { "a type" }.to_owned();
    }
    let describe_one = |&name: &&str| match name {
        "word" => "a name".to_owned(),
        "%value" => "a value".to_owned(),
        "^block" => "a block".to_owned(),
        "@symbol" => "a symbol".to_owned(),
        "integer" => "an integer".to_owned(),
        "string" | "float" | "type" => format!("a {name}"),
        _ => format!("'{name}'"),
    };
    let names = names.iter().filter(|&&name| name != "lone -" && name != "kernel");
    let mut choices: Vec<String> = names.take(MOST_ALTERNATIVES).map(describe_one).collect();
    match choices.pop() {
        Some(last) if choices.is_empty() => last,
        Some(last) => format!("{} or {last}", choices.join(", ")),
        None => "the end of the text".to_owned(),
    }
}
