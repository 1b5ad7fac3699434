//! A position among an op's items, and the small things that can be read there: words, values,
//! types and properties. It remembers the furthest mismatch, which is the one worth reporting.

use super::items::{Item, Items};
use super::lexemes::skip_trivia;
use super::numbers::Number;
use super::syntax_error::unknown_op;
use super::{Fault, Name};
use crate::format::as_stored;
use oxide_ir::{
    Attr, AttrKind, Dict, MAX_NESTING, OpDef, Prop, PropKind, Registry, Type, TypeKind, Types,
};

pub(super) struct Cursor<'s, 'i> {
    items: &'i Items<'s>,
    registry: &'s Registry,
    pub position: usize,
    furthest: Option<(usize, Miss)>,
    depth: u32,
}

enum Miss {
    Text(&'static str),
    Kind(&'static str),
    Prop(&'static Prop),
    Region,
    /// Not a matter of syntax, so the text completes "'name' op …".
    Rule(String),
}

impl<'s, 'i> Cursor<'s, 'i> {
    pub(crate) fn new(items: &'i Items<'s>, registry: &'s Registry) -> Self {
        Self { items, registry, position: 0, furthest: None, depth: 0 }
    }

    fn miss<T>(&mut self, miss: Miss) -> Option<T> {
        let outranks = |(position, old): &(usize, Miss)| {
            *position < self.position
                || (*position == self.position && !matches!(old, Miss::Rule(_)))
        };
        if self.furthest.as_ref().is_none_or(outranks) {
            self.furthest = Some((self.position, miss));
        }
        None
    }

    pub(crate) fn miss_prop<T>(&mut self, prop: &'static Prop) -> Option<T> {
        self.miss(Miss::Prop(prop))
    }

    pub(crate) fn miss_kind<T>(&mut self, description: &'static str) -> Option<T> {
        self.miss(Miss::Kind(description))
    }

    pub(crate) fn fail<T>(&mut self, message: String) -> Option<T> {
        self.miss(Miss::Rule(message))
    }

    /// The error for an op that ends at `end`. If `is_whole`, the format matched and items are left over.
    pub(crate) fn fault(&mut self, def: &OpDef, is_whole: bool, text: &str, end: usize) -> Fault {
        let furthest =
            self.furthest.take().filter(|(position, _)| !is_whole || *position > self.position);
        let place = |position: usize| self.items.names.get(position).map_or(end, |name| name.at);
        let Some((position, miss)) = furthest else {
            return Fault::of_op(def, place(self.position), "does not take this")
                .before_statement(text);
        };
        let expected = |what: &str| Fault::of_op(def, place(position), format!("expected {what}"));
        match miss {
            Miss::Rule(rule) => Fault::of_op(def, place(position.saturating_sub(1)), rule),
            // MLIR blames whatever stands in a keyword's place.
            Miss::Text(word) if word.starts_with(char::is_alphabetic) => {
                expected(&format!("'{word}'"))
            }
            Miss::Text(mark) => expected(&format!("'{mark}'")).after_previous_token(text),
            Miss::Kind(kind) => expected(kind).after_previous_token(text),
            Miss::Region => match self.items.kinds.get(position) {
                // A region of one misspelt word reads as a dictionary.
                Some(Item::Dict(dict))
                    if let [(word, value)] = dict.entries()
                        && *value == Attr::unit()
                        && self.registry.op(word).is_none() =>
                {
                    let inside = skip_trivia(&text[place(position) + 1..]);
                    Fault::new(text.len() - inside.len(), unknown_op(self.registry, word))
                }
                _ => expected("a region").after_previous_token(text),
            },
            Miss::Prop(Prop { name, kind, .. }) => {
                expected(&format!("its '{name}' ({})", kind.description()))
                    .after_previous_token(text)
            }
        }
    }

    pub(crate) fn peek_placed(&self) -> Option<(usize, Item<'s>)> {
        Some((self.items.names.get(self.position)?.at, self.items.kinds[self.position]))
    }

    pub(crate) fn peek(&self) -> Option<Item<'s>> {
        self.peek_placed().map(|item| item.1)
    }

    fn take<T>(&mut self, convert: impl FnOnce(usize, Item<'s>) -> Option<T>) -> Option<T> {
        let (at, item) = self.peek_placed()?;
        let taken = convert(at, item)?;
        self.position += 1;
        Some(taken)
    }

    pub(crate) fn eat(&mut self, text: &str) -> bool {
        let is_text = |item| match item {
            Item::Word(word) => word == text,
            Item::Punctuation(first) => text.as_bytes().first() == Some(&first),
            _ => false,
        };
        self.take(|_, item| is_text(item).then_some(())).is_some()
    }

    pub(crate) fn expect(&mut self, text: &'static str) -> Option<()> {
        if self.eat(text) { Some(()) } else { self.miss(Miss::Text(text)) }
    }

    /// Takes a comma only if it continues a list, since a format may put its own after one.
    pub(crate) fn eat_comma_before(&mut self, continues: fn(&Item<'s>) -> bool) -> bool {
        self.items.kinds.get(self.position + 1).is_some_and(continues) && self.eat(",")
    }

    /// Takes a value, and returns its position.
    pub(crate) fn value(&mut self) -> Option<usize> {
        self.name(Item::Value, "a value")
    }

    /// Takes a block, and returns its position.
    pub(crate) fn successor(&mut self) -> Option<usize> {
        self.name(Item::Successor, "a block")
    }

    fn name(&mut self, kind: Item, description: &'static str) -> Option<usize> {
        let position = self.position;
        self.take(|_, item| (item == kind).then_some(position))
            .or_else(|| self.miss(Miss::Kind(description)))
    }

    pub(crate) fn take_number(&mut self) -> Option<(usize, Number<'s>)> {
        self.take(
            |at, item| if let Item::Number(number) = item { Some((at, number)) } else { None },
        )
    }

    pub(crate) fn take_attr(&mut self, accepts: impl FnOnce(Attr) -> bool) -> Option<Attr> {
        self.take(|_, item| {
            if let Item::Attr(attr) = item {
                Some(attr).filter(|&attr| accepts(attr))
            } else {
                None
            }
        })
    }

    /// Empty if there is none.
    pub(crate) fn dict(&mut self) -> Dict {
        self.take(|_, item| if let Item::Dict(dict) = item { Some(dict) } else { None })
            .unwrap_or_default()
    }

    /// A dictionary, or an alias of one.
    pub(crate) fn required_dict(&mut self) -> Option<Dict> {
        let dict = self.take(|_, item| match item {
            Item::Dict(dict) => Some(dict),
            Item::Attr(attr) => attr.as_dict(),
            _ => None,
        });
        dict.or_else(|| self.miss(Miss::Kind("a dictionary")))
    }

    /// Takes a region, and returns its position.
    pub(crate) fn region(&mut self) -> Option<usize> {
        let position = self.position;
        self.take(|_, item| item.may_be_region().then_some(position))
            .or_else(|| self.miss(Miss::Region))
    }

    /// Whether this is a `{}` that fewer than `wanted` regions follow.
    pub(crate) fn is_needed_as_region(&self, wanted: usize) -> bool {
        let Some((first, rest)) = self.items.kinds[self.position..].split_first() else {
            return false;
        };
        first.may_be_region() && rest.iter().filter(|item| item.may_be_region()).count() < wanted
    }

    /// The place and the text of the item at `position`.
    pub(crate) fn name_at(&self, position: usize) -> Name<'s> {
        self.items.names[position]
    }

    pub(crate) fn integer(&mut self, ty: Type) -> Option<Attr> {
        let (at, number) = self.take_number()?;
        number
            .typed(at, Some(ty))
            .map_or_else(|fault| self.fail(format!("has a bad number: {}", fault.0.message)), Some)
    }

    /// `[a, b]` or `(a, b)`.
    pub(crate) fn list<T>(
        &mut self,
        [open, close]: [&'static str; 2],
        mut read: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.expect(open)?;
        self.nested(|own| {
            let mut items = Vec::new();
            while !own.eat(close) {
                if !items.is_empty() {
                    own.expect(",")?;
                }
                items.push(read(own)?);
            }
            Some(items)
        })
    }

    pub(crate) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_NESTING {
            return self.fail(format!("is limited to {MAX_NESTING} levels of nesting"));
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }
}

/// Types. The grammar leaves a function type in pieces, since `(` has many uses among items.
impl Cursor<'_, '_> {
    fn plain_type(&mut self) -> Option<Type> {
        let ty = self.take(|_, item| if let Item::Type(ty) = item { Some(ty) } else { None });
        ty.or_else(|| self.miss(Miss::Kind("a type")))
    }

    pub(crate) fn ty(&mut self) -> Option<Type> {
        if !matches!(self.peek(), Some(Item::Punctuation(b'('))) {
            return self.plain_type();
        }
        let inputs = self.list(["(", ")"], Self::ty)?;
        self.expect("->")?;
        Some(Type::function(inputs, self.arrow_types()?))
    }

    /// What follows a function's `->`: one type, or any number in parentheses.
    pub(crate) fn arrow_types(&mut self) -> Option<Vec<Type>> {
        match self.peek() {
            Some(Item::Punctuation(b'(')) => self.list(["(", ")"], Self::ty),
            _ => Some(vec![self.plain_type()?]),
        }
    }

    /// As many types as there are, between commas.
    pub(crate) fn types(&mut self) -> Option<Types> {
        let starts_type = |item: &Item| matches!(item, Item::Type(_) | Item::Punctuation(b'('));
        let mut types = Types::new();
        let mut has_more = self.peek().as_ref().is_some_and(starts_type);
        while has_more {
            types.push(self.ty()?);
            has_more = self.eat_comma_before(starts_type);
        }
        Some(types)
    }

    pub(crate) fn function_type(&mut self) -> Option<(&'static [Type], &'static [Type])> {
        match self.ty()?.kind() {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            _ => self.fail("expected a function type".to_owned()),
        }
    }

    /// `(i32 {attrs}, f32)`
    pub(crate) fn attributed_types(&mut self) -> Option<Vec<(Type, Dict)>> {
        self.list(["(", ")"], |own| Some((own.ty()?, own.dict())))
    }
}

/// Properties.
impl<'s> Cursor<'s, '_> {
    /// A bare or quoted word that `convert` accepts.
    fn word<T>(&mut self, convert: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        self.take(|_, item| match item {
            Item::Word(word) => convert(word),
            Item::Attr(attr) => convert(attr.as_str()?),
            Item::Type(ty) if *ty.kind() == TypeKind::None => convert("none"),
            _ => None,
        })
    }

    /// The parameters of `keyword<…>`.
    fn tagged(&mut self, keyword: &str) -> Option<&'static [Attr]> {
        self.take(|_, item| match item {
            Item::Attr(attr) => match attr.kind() {
                AttrKind::Tagged(tag, params) if *tag == keyword => Some(&params[..]),
                _ => None,
            },
            _ => None,
        })
    }

    pub(crate) fn prop(&mut self, kind: PropKind) -> Option<Attr> {
        match kind {
            PropKind::Flag(word) => self.eat(word).then(Attr::unit),
            PropKind::Int(width) => self.integer(Type::int(width)),
            PropKind::Index => self.integer(Type::index()),
            PropKind::Word(words) => {
                self.word(|word| words.contains(&word).then(|| Attr::string(word)))
            }
            PropKind::SymbolName => {
                self.take_attr(|attr| attr.as_symbol().is_some())?.as_symbol().map(Attr::string)
            }
            PropKind::Type => self.ty().map(Attr::from),
            PropKind::Ints(width) => {
                let values =
                    self.list(["[", "]"], |own| own.integer(Type::int(width))?.as_i64())?;
                Some(Attr::int_array(Type::int(width), values))
            }
            PropKind::Enum { .. } | PropKind::DialectEnum { .. } => {
                self.word(|word| kind.attr_of_case(word))
            }
            PropKind::DialectFlags { attr, keyword } => self.dialect_flags(attr, keyword),
            PropKind::Bits { cases, keyword } => {
                self.bits(cases, keyword).map(|bits| Attr::int(Type::i32(), bits))
            }
            _ => self.attr().map(|attr| as_stored(kind, attr)).filter(|&attr| kind.accepts(attr)),
        }
    }

    pub(crate) fn attr(&mut self) -> Option<Attr> {
        match self.peek()? {
            Item::Punctuation(b'[') => self.list(["[", "]"], Self::element).map(Attr::array),
            _ => self.take(|at, item| match item {
                Item::Attr(attr) => Some(attr),
                Item::Type(ty) => Some(ty.into()),
                Item::Dict(dict) => Some(dict.into()),
                Item::Number(number) => number.typed(at, None).ok(),
                Item::Word(text) => super::attrs::word_attr(Name { text, at }).ok(),
                _ => None,
            }),
        }
    }

    /// In a list, a number may have its type.
    fn element(&mut self) -> Option<Attr> {
        let Some((at, number)) = self.take_number() else { return self.attr() };
        let ty = if self.eat(":") { Some(self.plain_type()?) } else { None };
        number.typed(at, ty).ok()
    }

    /// `<key = value, other = <…>>`
    fn named_params(&mut self) -> Option<Vec<Attr>> {
        self.list(["<", ">"], |own| {
            let key = own.word(|key| Some(oxide_ir::intern(key)))?;
            own.expect("=")?;
            let value = match own.peek()? {
                Item::Punctuation(b'<') => Attr::new(AttrKind::Tagged("", own.named_params()?)),
                _ => own.attr()?,
            };
            Some(Attr::named(key, value))
        })
    }

    fn dialect_flags(&mut self, name: &'static str, keyword: &str) -> Option<Attr> {
        let mut params =
            if keyword.is_empty() { self.named_params()? } else { self.tagged(keyword)?.to_vec() };
        let def = self.registry.dialect(name)?.attrs.iter().find(|def| def.name == name)?;
        match (def.read)(&mut params) {
            Ok(()) => Some(Attr::dialect(name, params)),
            Err(fault) => self.fail(format!("has an invalid '{keyword}': {fault}")),
        }
    }

    fn bits(&mut self, cases: &[(&str, i64)], keyword: &str) -> Option<i64> {
        let bits_of = |word: &str| match word {
            "none" => Some(0),
            _ => cases.iter().find(|case| case.0 == word).map(|case| case.1),
        };
        if !keyword.is_empty() {
            let words =
                self.tagged(keyword)?.iter().map(|word| word.as_keyword().and_then(bits_of));
            let bits = words.into_iter().try_fold(0, |all, bits| Some(all | bits?));
            return bits.or_else(|| self.fail(format!("has an unknown flag in '{keyword}'")));
        }
        let mut bits = self.word(bits_of)?;
        while self.eat("|") {
            bits |= self.word(bits_of).or_else(|| self.miss(Miss::Kind("a flag")))?;
        }
        Some(bits)
    }
}
