//! The syntax tree. An `at` is a byte offset in the text, and a dotted word is held without its dot.

use super::Constant;

pub(crate) struct File<'s> {
    pub(crate) version: (usize, &'s str),
    pub(crate) items: Vec<Item<'s>>,
}

pub(crate) enum Item<'s> {
    Target {
        at: usize,
        words: Vec<&'s str>,
    },
    AddressSize {
        at: usize,
        bits: u64,
    },
    Variables(Declaration<'s>),
    Function(Function<'s>),
    Alias {
        at: usize,
        alias: &'s str,
        aliasee: &'s str,
    },
    /// `.file`, with the strings of its path as they are written.
    File {
        number: u64,
        path: Vec<&'s str>,
    },
}

/// The number of a `.file`, a line and a column.
pub(crate) type SourceLine = [u64; 3];

pub(crate) struct Function<'s> {
    pub(crate) at: usize,
    pub(crate) linkage: Vec<Specifier<'s>>,
    pub(crate) is_kernel: bool,
    pub(crate) name: &'s str,
    pub(crate) prototype: Prototype<'s>,
    /// The statements, and the place of the closing brace.
    pub(crate) body: Option<(Vec<Statement<'s>>, usize)>,
}

/// Each parameter and result is a declaration of one name.
pub(crate) struct Prototype<'s> {
    pub(crate) results: Vec<Declaration<'s>>,
    pub(crate) params: Vec<Declaration<'s>>,
    pub(crate) directives: Vec<Directive<'s>>,
}

/// Such as `.maxntid 16, 16` or `.noreturn`.
pub(crate) struct Directive<'s> {
    pub(crate) at: usize,
    pub(crate) name: &'s str,
    pub(crate) values: Vec<u64>,
}

pub(crate) struct Declaration<'s> {
    pub(crate) specifiers: Vec<Specifier<'s>>,
    pub(crate) declarators: Vec<Declarator<'s>>,
}

pub(crate) enum Specifier<'s> {
    Word(&'s str),
    Align(u64),
    Attributes(Vec<&'s str>),
}

pub(crate) struct Declarator<'s> {
    pub(crate) at: usize,
    pub(crate) name: &'s str,
    /// `name<count>`
    pub(crate) count: Option<u64>,
    pub(crate) dimensions: Vec<Option<u64>>,
    pub(crate) initializer: Option<Operand<'s>>,
}

pub(crate) enum Statement<'s> {
    Instruction(Instruction<'s>),
    Variables(Declaration<'s>),
    Block(Vec<Statement<'s>>),
    Label {
        at: usize,
        name: &'s str,
        of: Labelled<'s>,
    },
    /// `.loc`
    Line {
        own: SourceLine,
        inlined_at: Option<SourceLine>,
    },
}

pub(crate) enum Labelled<'s> {
    Code,
    /// Each is a label, or with a count a run of them.
    BranchTargets(Vec<(&'s str, Option<u64>)>),
    CallTargets(Vec<&'s str>),
    CallPrototype(Prototype<'s>),
}

pub(crate) struct Instruction<'s> {
    pub(crate) at: usize,
    pub(crate) guard: Option<Operand<'s>>,
    pub(crate) opcode: &'s str,
    pub(crate) modifiers: Vec<&'s str>,
    pub(crate) operands: Vec<Operand<'s>>,
}

/// `%r1`, `%tid.x` or `%r1.b0`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Name<'s> {
    pub(crate) text: &'s str,
    pub(crate) selector: Option<&'s str>,
}

/// An instruction's operand, or an initialiser.
#[derive(Clone, Debug)]
pub(crate) enum Operand<'s> {
    Constant(Constant),
    Name(Name<'s>),
    /// `_`
    Sink,
    /// `!p`
    Not(Name<'s>),
    /// `-a`
    Negated(Name<'s>),
    /// `a + 4`
    Offset(Name<'s>, i64),
    /// `a[i]`
    Element(&'s str, Box<Operand<'s>>),
    /// `a|b`
    Pair(Box<[Operand<'s>; 2]>),
    /// `{a, b}`
    Vector(Vec<Operand<'s>>),
    /// `(a, b)`
    List(Vec<Operand<'s>>),
    /// `[a + 4]` or `[map, {x, y}]`
    Address(Vec<Operand<'s>>),
    /// `generic(a) + 4`
    Generic(&'s str, i64),
    /// `0xff00(a)`, with the number of the byte that the mask picks.
    Byte(usize, Box<Operand<'s>>),
}

impl<'s> Operand<'s> {
    pub(crate) fn named(text: &'s str) -> Self {
        Self::Name(Name { text, selector: None })
    }

    /// The name, if this is one without a selector.
    pub(crate) fn name(&self) -> Option<&'s str> {
        match self {
            Self::Name(Name { text, selector: None }) => Some(text),
            _ => None,
        }
    }

    /// The parts of `a` or `a + 4`.
    pub(crate) fn base_and_offset(&self) -> Option<(Name<'s>, i64)> {
        match *self {
            Self::Name(name) => Some((name, 0)),
            Self::Offset(name, offset) => Some((name, offset)),
            _ => None,
        }
    }

    /// The value of an integer constant.
    pub(crate) fn integer(&self) -> Result<i64, String> {
        match self {
            Self::Constant(Constant::Integer { bits, .. }) => Ok(*bits as i64),
            _ => Err("expected an integer constant".into()),
        }
    }

    /// The halves of `a|b`, or else this operand alone.
    pub(crate) fn pair(&self) -> (&Self, Option<&Self>) {
        match self {
            Self::Pair(pair) => (&pair[0], Some(&pair[1])),
            _ => (self, None),
        }
    }
}

pub(crate) fn for_each_instruction<'s>(
    statements: &'s [Statement<'s>],
    visit: &mut impl FnMut(&'s Instruction<'s>),
) {
    for statement in statements {
        match statement {
            Statement::Instruction(instruction) => visit(instruction),
            Statement::Block(inner) => for_each_instruction(inner, visit),
            Statement::Variables(_) | Statement::Label { .. } | Statement::Line { .. } => {}
        }
    }
}
