//! An item's generic parameters and its `where` clause.

use crate::item::Attribute;
use crate::tokens::{List, angle_depths, commas, fill, is_punct, is_word, split_list, stream};
use proc_macro::{TokenStream, TokenTree};

pub(crate) struct Generics {
    /// Each with its bounds, but without its default.
    parameters: Vec<Vec<TokenTree>>,
    predicates: Vec<Vec<TokenTree>>,
}

enum Parameter<'a> {
    Lifetime(&'a [TokenTree]),
    Type(&'a [TokenTree]),
    Const { name: &'a [TokenTree], declaration: &'a [TokenTree] },
}

impl Generics {
    /// Reads the angle brackets that `tokens` may start with, and a `where` clause that they may end
    /// with. Also returns what is between the two.
    pub(crate) fn parse(tokens: &[TokenTree]) -> (Self, &[TokenTree]) {
        let depths = angle_depths(tokens, List::Types);
        let has_brackets = tokens.first().is_some_and(|first| is_punct(first, '<'));
        let after = (1..tokens.len()).find(|&at| depths[at] == 0).unwrap_or(tokens.len());
        let (inside, rest) = if has_brackets {
            (&tokens[1..after - 1], &tokens[after..])
        } else {
            (&[][..], tokens)
        };
        let clause = rest.iter().position(|token| is_word(token, "where"));
        let (between, clause) = rest.split_at(clause.unwrap_or(rest.len()));

        let mut parameters = split_list(stream(inside), List::Types);
        for parameter in &mut parameters {
            parameter.drain(..2 * Attribute::all(parameter).count());
            let depths = angle_depths(parameter, List::Types);
            let default =
                (0..depths.len()).find(|&at| depths[at] == 0 && is_punct(&parameter[at], '='));
            parameter.truncate(default.unwrap_or(depths.len()));
        }
        let predicates = split_list(stream(clause.get(1..).unwrap_or_default()), List::Types);
        (Self { parameters, predicates }, between)
    }

    /// The parameters with their bounds, to go between angle brackets.
    pub(crate) fn declaration(&self) -> TokenStream {
        commas(self.parameters.iter().map(|parameter| stream(parameter)))
    }

    /// Every predicate ends with a comma, so that more can follow.
    pub(crate) fn where_clause(&self) -> TokenStream {
        fill("where $0", &[commas(self.predicates.iter().map(|predicate| stream(predicate)))])
    }

    /// The names of all parameters, as a type takes them.
    pub(crate) fn type_arguments(&self) -> TokenStream {
        commas(
            self.each().map(|parameter| {
                let (Parameter::Lifetime(name)
                | Parameter::Type(name)
                | Parameter::Const { name, .. }) = parameter;
                stream(name)
            }),
        )
    }

    /// The names of the types and constants, as a call takes them.
    pub(crate) fn call_arguments(&self) -> TokenStream {
        commas(self.each().filter_map(|parameter| match parameter {
            Parameter::Lifetime(_) => None,
            Parameter::Type(name) | Parameter::Const { name, .. } => Some(stream(name)),
        }))
    }

    /// Whether the item has several instances, which lifetimes do not give it.
    pub(crate) fn has_instances(&self) -> bool {
        !self.call_arguments().is_empty()
    }

    pub(crate) fn type_names(&self) -> impl Iterator<Item = &TokenTree> {
        self.each()
            .filter_map(|it| if let Parameter::Type(name) = it { name.first() } else { None })
    }

    /// Whether a type parameter is bound by `Fn` or its kin.
    pub(crate) fn is_callable(&self, name: &TokenTree) -> bool {
        let is_call =
            |word: &TokenTree| ["Fn", "FnMut", "FnOnce"].iter().any(|it| is_word(word, it));
        let mut bounds = self.parameters.iter().chain(&self.predicates);
        bounds.any(|it| {
            it.first().is_some_and(|first| is_word(first, &name.to_string()))
                && it.iter().any(is_call)
        })
    }

    /// What follows the name of a struct that has these parameters and no data.
    pub(crate) fn marker_struct(&self) -> TokenStream {
        let (parameters, fields): (Vec<_>, Vec<_>) = (self.each())
            .map(|parameter| match parameter {
                Parameter::Lifetime(name) => (stream(name), Some(fill("&$0 ()", &[stream(name)]))),
                Parameter::Type(name) => (
                    fill("$0: ?::core::marker::Sized", &[stream(name)]),
                    Some(fill("*const $0", &[stream(name)])),
                ),
                Parameter::Const { declaration, .. } => (stream(declaration), None),
            })
            .unzip();
        let parts = [commas(parameters), commas(fields.into_iter().flatten())];
        fill("<$0>(::core::marker::PhantomData<($1)>);", &parts)
    }

    fn each(&self) -> impl Iterator<Item = Parameter<'_>> {
        self.parameters.iter().filter_map(|tokens| match &tokens[..] {
            [quote, _, ..] if is_punct(quote, '\'') => Some(Parameter::Lifetime(&tokens[..2])),
            [word, _, ..] if is_word(word, "const") => {
                Some(Parameter::Const { name: &tokens[1..2], declaration: tokens })
            }
            other => other.get(..1).map(Parameter::Type),
        })
    }
}
