//! What every item has: attributes, a visibility and a place in the source.

use crate::crates::crate_id;
use crate::tokens::{as_group, fill, is_punct, is_word, stream, string, ungrouped};
use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// An outer attribute of an item.
pub(crate) struct Attribute {
    /// The place of its brackets among the item's tokens.
    pub(crate) at: usize,
    /// What they hold.
    pub(crate) tokens: Vec<TokenTree>,
}

impl Attribute {
    pub(crate) fn all(item: &[TokenTree]) -> impl Iterator<Item = Self> {
        item.chunks_exact(2).enumerate().map_while(|(number, pair)| {
            let brackets =
                as_group(&pair[1], Delimiter::Bracket).filter(|_| is_punct(&pair[0], '#'));
            Some(Self { at: 2 * number + 1, tokens: ungrouped(brackets?.stream()) })
        })
    }

    /// The first whose path ends in `name`.
    pub(crate) fn find(item: &[TokenTree], name: &str) -> Option<Self> {
        Self::all(item).find(|attribute| attribute.is(name))
    }

    /// Those with any of these names, as they were written.
    pub(crate) fn copy(item: &[TokenTree], names: &[&str]) -> TokenStream {
        let wanted = Self::all(item).filter(|it| names.iter().any(|name| it.is(name)));
        wanted.map(|it| stream(&item[it.at - 1..=it.at])).collect()
    }

    fn is(&self, name: &str) -> bool {
        self.path().last().is_some_and(|word| is_word(word, name))
    }

    pub(crate) fn path(&self) -> &[TokenTree] {
        let is_part =
            |token: &&TokenTree| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':');
        &self.tokens[..self.tokens.iter().take_while(is_part).count()]
    }

    /// What is in its parentheses.
    pub(crate) fn arguments(&self) -> TokenStream {
        let group = self.tokens.last().and_then(|last| as_group(last, Delimiter::Parenthesis));
        group.map(Group::stream).unwrap_or_default()
    }
}

/// The visibility of an item or a field, and what follows that.
pub(crate) fn split_visibility(item: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let rest = &item[2 * Attribute::all(item).count()..];
    let is_scope = |token| {
        let first =
            as_group(token, Delimiter::Parenthesis).and_then(|it| it.stream().into_iter().next());
        first.is_some_and(|word| {
            ["crate", "self", "super", "in"].iter().any(|it| is_word(&word, it))
        })
    };
    rest.split_at(match rest {
        [word, scope, ..] if is_word(word, "pub") && is_scope(scope) => 2,
        [word, ..] if is_word(word, "pub") => 1,
        _ => 0,
    })
}

/// The visibility of what is generated for an item. The host's code is usually outside its module.
pub(crate) fn launcher_visibility(item: &[TokenTree]) -> TokenStream {
    match split_visibility(item).0 {
        [] => fill("pub(crate)", &[]),
        written => stream(written),
    }
}

/// An expression for the text that tells the item of this name from all others of that name in a
/// program. It is the same for the host and for the device.
pub(crate) fn origin(name: &TokenTree) -> TokenStream {
    let place = format!("{}.{}.{}.", crate_id(), name.span().line(), name.span().column());
    fill("::core::concat!($0, ::core::module_path!())", &[string(&place)])
}
