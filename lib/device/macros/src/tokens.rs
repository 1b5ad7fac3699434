//! The little of `syn` and `quote` that these macros need.

use proc_macro::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) struct Error {
    message: String,
    span: Span,
}

impl Error {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { message: message.into(), span }
    }

    /// An error at the first of `tokens`, or else at the macro's call.
    pub(crate) fn at(tokens: &[TokenTree], message: impl Into<String>) -> Self {
        Self::new(tokens.first().map_or_else(Span::call_site, TokenTree::span), message)
    }

    pub(crate) fn into_tokens(self) -> TokenStream {
        located(fill("compile_error! { $0 }", &[string(&self.message)]), self.span)
    }

    /// Keeps the item, so that its users do not fail too.
    pub(crate) fn beside(self, item: TokenStream) -> TokenStream {
        TokenStream::from_iter([self.into_tokens(), item])
    }
}

/// Parses `template`, with `parts[n]` for each `$n`. The parts keep their places in the source.
pub(crate) fn fill(template: &str, parts: &[TokenStream]) -> TokenStream {
    substitute(template.parse().expect("a template is made of Rust's tokens"), parts)
}

fn substitute(template: TokenStream, parts: &[TokenStream]) -> TokenStream {
    let mut filled = TokenStream::new();
    let mut tokens = template.into_iter();
    while let Some(token) = tokens.next() {
        filled.extend([match token {
            TokenTree::Group(group) => {
                TokenTree::from(Group::new(group.delimiter(), substitute(group.stream(), parts)))
                    .into()
            }
            dollar if is_punct(&dollar, '$') => {
                let number = tokens.next().and_then(|token| token.to_string().parse().ok());
                let number: usize = number.expect("a number follows each $ of a template");
                parts[number].clone()
            }
            other => other.into(),
        }]);
    }
    filled
}

/// The tokens, with errors in them reported at `span`.
pub(crate) fn located(tokens: TokenStream, span: Span) -> TokenStream {
    let locate = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.into_iter().map(locate).collect()
}

pub(crate) fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

/// The group with other tokens in it.
pub(crate) fn with_stream(group: &Group, tokens: TokenStream) -> TokenTree {
    let mut changed = Group::new(group.delimiter(), tokens);
    changed.set_span(group.span());
    changed.into()
}

/// The items, each followed by a comma.
pub(crate) fn commas(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    items.into_iter().map(|item| fill("$0,", &[item])).collect()
}

pub(crate) fn ident(name: &str, span: Span) -> TokenStream {
    TokenTree::from(Ident::new(name, span)).into()
}

/// An identifier's name, without `r#`.
pub(crate) fn plain_name(ident: &TokenTree) -> String {
    ident.to_string().trim_start_matches("r#").to_owned()
}

/// The tokens, with those that `macro_rules` passed on as one taken out of their invisible brackets.
pub(crate) fn ungrouped(tokens: impl IntoIterator<Item = TokenTree>) -> Vec<TokenTree> {
    let open = |token: TokenTree| match as_group(&token, Delimiter::None) {
        Some(group) => ungrouped(group.stream()),
        None => vec![token],
    };
    tokens.into_iter().flat_map(open).collect()
}

pub(crate) fn string(text: &str) -> TokenStream {
    TokenTree::from(Literal::string(text)).into()
}

pub(crate) fn is_punct(token: &TokenTree, punct: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == punct)
}

pub(crate) fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(found) if found.to_string() == word)
}

/// Whether any of these words is among the tokens, at any depth.
pub(crate) fn mentions(tokens: &[TokenTree], names: &[String]) -> bool {
    tokens.iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&Vec::from_iter(group.stream()), names),
        word => names.iter().any(|name| is_word(word, name)),
    })
}

pub(crate) fn as_group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// What a comma-separated list holds, which decides whether `<` opens a bracket.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum List {
    Types,
    Expressions,
}

/// For each token, how many angle brackets are open before it.
pub(crate) fn angle_depths(tokens: &[TokenTree], list: List) -> Vec<usize> {
    let mut depth = 0usize;
    let mut depths = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        depths.push(depth);
        let follows = |punct| at > 0 && is_punct(&tokens[at - 1], punct);
        if is_punct(token, '<') && (list == List::Types || depth > 0 || follows(':')) {
            depth += 1;
        } else if is_punct(token, '>') && !follows('-') {
            depth = depth.saturating_sub(1);
        }
    }
    depths
}

/// Splits at the outermost commas. A last comma is optional.
pub(crate) fn split_list(tokens: TokenStream, list: List) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut items = Vec::new();
    let mut item = Vec::new();
    for (depth, token) in angle_depths(&tokens, list).into_iter().zip(tokens) {
        if depth == 0 && is_punct(&token, ',') {
            items.push(std::mem::take(&mut item));
        } else {
            item.push(token);
        }
    }
    items.extend((!item.is_empty()).then_some(item));
    items
}

/// The value and place of the string literal that `tokens` are, if they are one.
pub(crate) fn string_value(tokens: &[TokenTree]) -> Option<(String, Span)> {
    match tokens {
        [TokenTree::Literal(literal)] => Some((unquote(&literal.to_string())?, literal.span())),
        // What `macro_rules` passes on as a `$name:expr` comes in invisible brackets.
        [token] => string_value(&Vec::from_iter(as_group(token, Delimiter::None)?.stream())),
        _ => None,
    }
}

fn unquote(literal: &str) -> Option<String> {
    fn inside(quoted: &str) -> Option<&str> {
        quoted.strip_prefix('"')?.strip_suffix('"')
    }
    if let Some(raw) = literal.strip_prefix('r') {
        return inside(raw.trim_matches('#')).map(str::to_owned);
    }
    let mut rest = inside(literal)?;
    let mut text = String::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let (kind, after) = escape.split_at_checked(1)?;
        let (digits, after) = match kind {
            "x" => after.split_at_checked(2)?,
            "u" => after.strip_prefix('{')?.split_once('}')?,
            "\n" => ("", after.trim_start_matches([' ', '\t', '\n', '\r'])),
            _ => ("", after),
        };
        match kind {
            "x" | "u" => {
                text.push(char::from_u32(u32::from_str_radix(&digits.replace('_', ""), 16).ok()?)?)
            }
            "n" => text.push('\n'),
            "r" => text.push('\r'),
            "t" => text.push('\t'),
            "0" => text.push('\0'),
            "\n" => {}
            itself => text.push_str(itself),
        }
        rest = after;
    }
    Some(text + rest)
}
