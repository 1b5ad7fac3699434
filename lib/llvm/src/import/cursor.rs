//! The tokens of one line of LLVM IR, as LLVM prints it.

use super::Fallible;

/// The rest of a line. It never starts with a space or a `/* comment */`.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'t>(&'t str);

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$-+\\".contains(&byte)
}

impl<'t> Cursor<'t> {
    pub(super) fn new(line: &'t str) -> Self {
        let line = line.trim_ascii_start();
        match line.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            Some((_, rest)) => Self::new(rest),
            None => Self(line),
        }
    }

    pub(super) fn rest(self) -> &'t str {
        self.0
    }

    fn take(&mut self, len: usize) -> &'t str {
        let (taken, rest) = self.0.split_at(len);
        *self = Self::new(rest);
        taken
    }

    pub(super) fn unexpected<T>(self) -> Fallible<T> {
        let what = match self.peek() {
            "" => self.0.split(' ').next().unwrap_or_default(),
            word => word,
        };
        Err(format!("the llvm dialect has no place for '{what}'"))
    }

    pub(super) fn at(self, mark: char) -> bool {
        self.0.starts_with(mark)
    }

    /// Takes punctuation, if it is next.
    pub(super) fn eat(&mut self, mark: char) -> bool {
        let is_next = self.at(mark);
        if is_next {
            self.take(1);
        }
        is_next
    }

    pub(super) fn expect(&mut self, mark: char) -> Fallible {
        if self.eat(mark) { Ok(()) } else { self.unexpected() }
    }

    pub(super) fn expect_end(self) -> Fallible {
        if self.0.is_empty() || self.at(';') { Ok(()) } else { self.unexpected() }
    }

    /// The keyword, name or number that is next, or nothing.
    pub(super) fn peek(self) -> &'t str {
        let len = self.0.bytes().position(|byte| !is_word_byte(byte));
        &self.0[..len.unwrap_or(self.0.len())]
    }

    pub(super) fn word(&mut self) -> &'t str {
        self.take(self.peek().len())
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let is_next = self.peek() == word;
        if is_next {
            self.take(word.len());
        }
        is_next
    }

    /// Takes the next word if `meaning` has one for it.
    pub(super) fn eat_known<T>(&mut self, meaning: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let meaning = meaning(self.peek())?;
        self.word();
        Some(meaning)
    }

    /// Takes a comma that is followed by an operand, and not by an alignment or metadata.
    pub(super) fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = *self;
        ahead.eat(',')
            && !ahead.at('!')
            && !["align", "addrspace"].contains(&ahead.peek())
            && self.eat(',')
    }

    /// Takes `, word`.
    pub(super) fn eat_clause(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let is_next = ahead.eat(',') && ahead.eat_word(word);
        if is_next {
            *self = ahead;
        }
        is_next
    }

    pub(super) fn number<T: std::str::FromStr>(&mut self) -> Fallible<T> {
        self.eat_known(|word| word.parse().ok()).map_or_else(|| self.unexpected(), Ok)
    }

    /// A word, or a string with its quotes.
    pub(super) fn token(&mut self) -> &'t str {
        match self.0.strip_prefix('"').and_then(|inside| inside.find('"')) {
            Some(len) => self.take(len + 2),
            None => self.word(),
        }
    }

    /// The token after `sigil`.
    pub(super) fn name(&mut self, sigil: char) -> Fallible<&'t str> {
        self.expect(sigil)?;
        Ok(self.token())
    }

    /// The function and the label in `(@f, %label)`.
    pub(super) fn block_address(&mut self) -> Fallible<(&'t str, &'t str)> {
        let function = self.expect('(').and_then(|()| self.name('@'))?;
        let label = self.expect(',').and_then(|()| self.name('%'))?;
        self.expect(')').map(|()| (function, label))
    }

    pub(super) fn string(&mut self) -> Fallible<Vec<u8>> {
        if self.at('"') { Ok(unescape(self.token())) } else { self.unexpected() }
    }

    /// What is inside the parentheses that are next, if any are.
    pub(super) fn parenthesised(&mut self) -> Option<&'t str> {
        if !self.at('(') {
            return None;
        }
        let (mut depth, mut in_string) = (0, false);
        let close = self.0.bytes().position(|byte| {
            in_string ^= byte == b'"';
            depth += if in_string { 0 } else { i32::from(byte == b'(') - i32::from(byte == b')') };
            depth == 0
        })?;
        Some(&self.take(close + 1)[1..close])
    }

    /// Items between commas, up to and with `close`.
    pub(super) fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Fallible<T>,
    ) -> Fallible<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The value of `key: value` in a debug information node.
    pub(super) fn field(mut self, key: &str) -> Option<Self> {
        while let Some(first) = self.0.chars().next() {
            match self.token() {
                "" => drop(self.take(first.len_utf8())),
                word if word == key && self.eat(':') => return Some(self),
                _ => {}
            }
        }
        None
    }
}

/// The bytes that a token stands for.
pub(super) fn unescape(token: &str) -> Vec<u8> {
    let mut rest = token.trim_matches('"').as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    loop {
        let (byte, after) = match rest {
            [b'\\', b'\\', after @ ..] => (b'\\', after),
            [b'\\', high, low, after @ ..] => (digit(*high) << 4 | digit(*low), after),
            [byte, after @ ..] => (*byte, after),
            [] => return bytes,
        };
        bytes.push(byte);
        rest = after;
    }
}

/// The name that a token stands for.
pub(super) fn text_of(token: &str) -> Fallible<&'static str> {
    let text = String::from_utf8(unescape(token));
    Ok(oxide_ir::intern(&text.map_err(|_| format!("the name {token} is not UTF-8"))?))
}

/// The symbol for the token after `@`. LLVM numbers the globals that have no name.
pub(super) fn symbol_of(token: &str) -> Fallible<&'static str> {
    match token.starts_with(|first: char| first.is_ascii_digit()) {
        true => text_of(&format!("__unnamed_{token}")),
        false => text_of(token),
    }
}
