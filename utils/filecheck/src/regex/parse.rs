//! The syntax of POSIX extended regular expressions, as strict as LLVM's.

use crate::cursor::Cursor;

const MAX_DEPTH: usize = 100;
const MAX_REPEATS: usize = 255;

type Result<T> = std::result::Result<T, &'static str>;

/// One regex within a pattern.
pub(crate) struct Fragment(pub(super) Node);

pub(super) enum Node {
    Byte(Class),
    Anchor(Anchor),
    Sequence(Vec<Node>),
    Either(Vec<Node>),
    /// At least so many times, and at most so many.
    Repeat(Box<Node>, usize, Option<usize>),
    /// Numbered from 1.
    Group(usize, Box<Node>),
    BackReference(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Anchor {
    pub(super) fn holds(self, text: &[u8], position: usize) -> bool {
        let (before, after) = (text[..position].last(), text.get(position));
        let is_word =
            |byte: Option<&u8>| byte.is_some_and(|&b| b.is_ascii_alphanumeric() || b == b'_');
        match self {
            Self::LineStart => matches!(before, None | Some(b'\n')),
            Self::LineEnd => matches!(after, None | Some(b'\n')),
            Self::WordStart => !is_word(before) && is_word(after),
            Self::WordEnd => is_word(before) && !is_word(after),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    pub(super) fn contains(&self, byte: u8) -> bool {
        self.0[byte as usize / 64] >> (byte % 64) & 1 == 1
    }

    fn extend(&mut self, bytes: impl IntoIterator<Item = u8>) {
        for byte in bytes {
            self.0[byte as usize / 64] |= 1 << (byte % 64);
        }
    }
}

/// A bracket expression, a dot or a single byte.
#[derive(Default)]
pub(super) struct Class {
    listed: ByteSet,
    is_negated: bool,
}

impl Class {
    fn of(byte: u8) -> Self {
        let mut class = Self::default();
        class.listed.extend([byte]);
        class
    }

    /// A negated class never matches a newline.
    pub(super) fn bytes(&self, ignore_case: bool) -> ByteSet {
        let mut set = self.listed;
        if ignore_case {
            set.extend(
                (b'a'..=b'z').filter(|letter| self.listed.contains(letter.to_ascii_uppercase())),
            );
        }
        if self.is_negated {
            set.extend([b'\n']);
            set = ByteSet(set.0.map(|bits| !bits));
        }
        set
    }
}

impl Fragment {
    pub(crate) fn parse(text: &[u8]) -> std::result::Result<Self, String> {
        let mut parser = Parser { rest: Cursor(text), is_group_closed: Vec::new() };
        match parser.alternatives(0) {
            Ok(node) if parser.rest.is_empty() => Ok(Self(node)),
            Ok(_) => Err("invalid regex: `)` has no `(`".to_owned()),
            Err(why) => Err(format!("invalid regex: {why}")),
        }
    }
}

struct Parser<'a> {
    rest: Cursor<'a>,
    is_group_closed: Vec<bool>,
}

impl Parser<'_> {
    fn alternatives(&mut self, depth: usize) -> Result<Node> {
        let mut alternatives = vec![self.sequence(depth)?];
        while self.rest.eat("|") {
            alternatives.push(self.sequence(depth)?);
        }
        Ok(if alternatives.len() == 1 {
            alternatives.remove(0)
        } else {
            Node::Either(alternatives)
        })
    }

    fn sequence(&mut self, depth: usize) -> Result<Node> {
        let mut nodes = Vec::new();
        while !matches!(self.rest.peek(), None | Some(b'|' | b')')) {
            let atom = self.atom(depth)?;
            nodes.push(match self.repetition()? {
                Some(_) if matches!(atom, Node::Anchor(Anchor::LineStart)) => {
                    return Err("`^` is repeated");
                }
                Some((least, most)) => Node::Repeat(Box::new(atom), least, most),
                None => atom,
            });
        }
        if nodes.is_empty() {
            Err("it is empty, or has an empty alternative")
        } else {
            Ok(Node::Sequence(nodes))
        }
    }

    fn repetition(&mut self) -> Result<Option<(usize, Option<usize>)>> {
        let rest = &mut self.rest;
        let bounds = match rest.0 {
            [b'*', ..] => (0, None),
            [b'+', ..] => (1, None),
            [b'?', ..] => (0, Some(1)),
            [b'{', b'0'..=b'9', ..] => {
                rest.take(1);
                let count = |rest: &mut Cursor| {
                    rest.take_number()
                        .filter(|&n| n <= MAX_REPEATS)
                        .ok_or("a count must be from 0 to 255")
                };
                let least = count(rest)?;
                let most = match rest.eat(",") {
                    true if rest.peek().is_some_and(|byte| byte.is_ascii_digit()) => {
                        Some(count(rest)?)
                    }
                    true => None,
                    false => Some(least),
                };
                if !rest.starts_with("}") {
                    return Err(
                        "`{` has no `}`; to end a regex with a count, put it in parentheses",
                    );
                }
                if most.is_some_and(|most| most < least) {
                    return Err("its counts are in the wrong order");
                }
                (least, most)
            }
            _ => return Ok(None),
        };
        rest.take(1);
        Ok(Some(bounds))
    }

    fn atom(&mut self, depth: usize) -> Result<Node> {
        if self.repetition()?.is_some() {
            return Err("a repetition has nothing to repeat");
        }
        Ok(match self.rest.take_byte().ok_or("it ends too soon")? {
            b'(' => self.group(depth + 1)?,
            b'^' => Node::Anchor(Anchor::LineStart),
            b'$' => Node::Anchor(Anchor::LineEnd),
            b'.' => Node::Byte(Class { is_negated: true, ..Class::default() }),
            b'[' if self.rest.eat("[:<:]]") => Node::Anchor(Anchor::WordStart),
            b'[' if self.rest.eat("[:>:]]") => Node::Anchor(Anchor::WordEnd),
            b'[' => Node::Byte(bracket_expression(&mut self.rest)?),
            b'\\' => match self.rest.take_byte().ok_or("it ends with a backslash")? {
                digit @ b'1'..=b'9' => self.back_reference(usize::from(digit - b'0'))?,
                byte => Node::Byte(Class::of(byte)),
            },
            byte => Node::Byte(Class::of(byte)),
        })
    }

    fn group(&mut self, depth: usize) -> Result<Node> {
        if depth > MAX_DEPTH {
            return Err("its parentheses nest too deep");
        }
        self.is_group_closed.push(false);
        let number = self.is_group_closed.len();
        let inner = if self.rest.starts_with(")") {
            Node::Sequence(Vec::new())
        } else {
            self.alternatives(depth)?
        };
        if !self.rest.eat(")") {
            return Err("`(` has no `)`");
        }
        self.is_group_closed[number - 1] = true;
        Ok(Node::Group(number, Box::new(inner)))
    }

    fn back_reference(&self, number: usize) -> Result<Node> {
        match self.is_group_closed.get(number - 1) {
            Some(true) => Ok(Node::BackReference(number)),
            _ => Err("a back-reference has no group ahead of it"),
        }
    }
}

/// Reads what follows a `[`. A backslash is an ordinary byte here.
fn bracket_expression(rest: &mut Cursor) -> Result<Class> {
    let mut class = Class { is_negated: rest.eat("^"), ..Class::default() };
    class.listed.extend([b']', b'-'].into_iter().find(|&byte| rest.peek() == Some(byte)));
    let _ = rest.eat("]") || rest.eat("-");
    while !rest.eat("]") {
        if rest.eat("-]") {
            class.listed.extend([b'-']);
            break;
        } else if rest.eat("[:") {
            let is_member = named_class(rest.take_until(":]").unwrap_or_default())?;
            class.listed.extend((0..=127).filter(is_member));
        } else if rest.eat("[=") {
            class.listed.extend([single_byte(rest.take_until("=]"))?]);
        } else if rest.starts_with("-") {
            return Err("a `-` in brackets must be first, last or in a range");
        } else {
            let first = range_end(rest)?;
            let last =
                if !rest.starts_with("-]") && rest.eat("-") { range_end(rest)? } else { first };
            if last < first {
                return Err("a range in brackets runs backwards");
            }
            class.listed.extend(first..=last);
        }
    }
    Ok(class)
}

fn range_end(rest: &mut Cursor) -> Result<u8> {
    if rest.eat("[.") {
        single_byte(rest.take_until(".]"))
    } else {
        rest.take_byte().ok_or("`[` has no `]`")
    }
}

fn single_byte(name: Option<&[u8]>) -> Result<u8> {
    match name {
        Some(&[byte]) => Ok(byte),
        Some(b"newline") => Ok(b'\n'),
        Some(b"space") => Ok(b' '),
        Some(b"tab") => Ok(b'\t'),
        _ => Err("an unknown collating element"),
    }
}

fn named_class(name: &[u8]) -> Result<fn(&u8) -> bool> {
    Ok(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return Err("an unknown class between `[:` and `:]`"),
    })
}
