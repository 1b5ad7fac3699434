//! Numeric blocks, `[[#%FORMAT, NAME: == EXPRESSION]]`, in which every part may be left out.

use num_bigint::BigInt;

use crate::cursor::Cursor;
use crate::format::{Format, MAX_DIGITS, WrittenFormat, read_digits};
use crate::variables::{Declarations, Values, read_name};

const MAX_DEPTH: usize = 100;

type Result<T> = std::result::Result<T, String>;

pub(crate) struct NumericBlock {
    pub(crate) format: Format,
    pub(crate) defines: Option<String>,
    pub(crate) expression: Option<Expression>,
}

impl NumericBlock {
    /// Reads what follows the `#`.
    pub(crate) fn parse(text: &[u8], declarations: &mut Declarations) -> Result<Self> {
        let mut rest = Cursor(text);
        let has_format = text.iter().find(|byte| b",(".contains(byte)) == Some(&b',');
        let written = if has_format { rest.take_until(",") } else { None };
        let written = written.map(WrittenFormat::parse).transpose()?.unwrap_or_default();
        let definition = rest.take_until(":");
        let is_constrained = rest.skip_blanks().eat("==");

        let mut parser = Parser { rest, declarations, terms: Vec::new(), formats: Vec::new() };
        if is_constrained || !parser.rest.is_empty() {
            parser.sum(0)?;
        }
        let Parser { rest, terms, formats, .. } = parser;
        if !rest.is_empty() {
            return Err(format!("expected + or - ahead of `{}`", rest.shown()));
        }
        let format = match (written.explicit, formats.first()) {
            (Some(format), _) => format,
            (None, None) => written.fallback(),
            (None, Some(&first)) => match formats.iter().find(|&&other| other != first) {
                Some(other) => {
                    return Err(format!(
                        "the operands' formats are {first} and {other}; choose one"
                    ));
                }
                None => first,
            },
        };
        let defines = definition.map(|text| define(text, format, declarations)).transpose()?;
        Ok(Self { format, defines, expression: (!terms.is_empty()).then_some(Expression(terms)) })
    }

    /// Reads the older spelling without a `#`, which allows only `@LINE`, `@LINE+n` and `@LINE-n`.
    pub(crate) fn parse_line_offset(text: &[u8], declarations: &Declarations) -> Result<Self> {
        let mut rest = Cursor(text);
        let mut terms = vec![pseudo_variable(&read_name(&mut rest)?, declarations)?];
        if let Some(operator) = Operator::read_sign(&mut rest) {
            let is_negative = rest.skip_blanks().eat("-");
            let offset = read_digits(rest.take_while(|byte| byte.is_ascii_digit()), 10)?;
            terms.extend([
                Term::Number(if is_negative { -offset } else { offset }),
                Term::Apply(operator),
            ]);
        }
        if !rest.skip_blanks().is_empty() {
            return Err(format!(
                "unexpected `{}`; write [[#@LINE…]] for an expression",
                rest.shown()
            ));
        }
        Ok(Self { format: Format::UNSIGNED, defines: None, expression: Some(Expression(terms)) })
    }
}

fn define(text: &[u8], format: Format, declarations: &mut Declarations) -> Result<String> {
    let mut rest = Cursor(text);
    let name = read_name(rest.skip_blanks())?;
    if !rest.skip_blanks().is_empty() {
        return Err(format!("unexpected `{}` after {name}", rest.shown()));
    }
    declarations.define_number(&name, format)?;
    Ok(name)
}

/// In postfix order.
pub(crate) struct Expression(Vec<Term>);

enum Term {
    Number(BigInt),
    Variable(String),
    Apply(Operator),
}

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

impl Expression {
    pub(crate) fn evaluate(&self, values: &Values) -> Result<BigInt> {
        let mut stack = Vec::new();
        let pop = |stack: &mut Vec<BigInt>| stack.pop().expect("the parser puts operands first");
        for term in &self.0 {
            let value = match term {
                Term::Number(number) => number.clone(),
                Term::Variable(name) => values.number(name)?.clone(),
                Term::Apply(operator) => {
                    let right = pop(&mut stack);
                    operator.apply(pop(&mut stack), right)?
                }
            };
            stack.push(value);
        }
        Ok(pop(&mut stack))
    }
}

impl Operator {
    fn read_sign(rest: &mut Cursor) -> Option<Self> {
        let signs = [("+", Self::Add), ("-", Self::Sub)];
        signs
            .into_iter()
            .find(|(sign, _)| rest.skip_blanks().eat(sign))
            .map(|(_, operator)| operator)
    }

    fn named(function: &str) -> Result<Self> {
        Ok(match function {
            "add" => Self::Add,
            "sub" => Self::Sub,
            "mul" => Self::Mul,
            "div" => Self::Div,
            "min" => Self::Min,
            "max" => Self::Max,
            _ => return Err(format!("{function} is not one of add, sub, mul, div, min and max")),
        })
    }

    fn apply(self, left: BigInt, right: BigInt) -> Result<BigInt> {
        let result = match self {
            Self::Add => left + right,
            Self::Sub => left - right,
            Self::Mul => left * right,
            Self::Div => left.checked_div(&right).ok_or("division by zero")?,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        };
        if result.bits() > 4 * MAX_DIGITS as u64 {
            return Err("the result is too large".to_owned());
        }
        Ok(result)
    }
}

struct Parser<'a> {
    rest: Cursor<'a>,
    declarations: &'a mut Declarations,
    terms: Vec<Term>,
    /// Those of the variables used.
    formats: Vec<Format>,
}

impl Parser<'_> {
    fn sum(&mut self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(format!("an expression may nest at most {MAX_DEPTH} deep"));
        }
        self.operand(depth)?;
        while let Some(operator) = Operator::read_sign(&mut self.rest) {
            self.operand(depth)?;
            self.terms.push(Term::Apply(operator));
        }
        Ok(())
    }

    fn operand(&mut self, depth: usize) -> Result<()> {
        if self.rest.skip_blanks().eat("(") {
            self.sum(depth + 1)?;
            return self.expect(")");
        }
        let term = match self.rest.peek() {
            Some(b'-' | b'0'..=b'9') => Term::Number(self.literal()?),
            Some(_) => self.call_or_variable(depth)?,
            None => return Err("an operand is missing".to_owned()),
        };
        self.terms.push(term);
        Ok(())
    }

    fn call_or_variable(&mut self, depth: usize) -> Result<Term> {
        let name = read_name(&mut self.rest)?;
        if self.rest.skip_blanks().eat("(") {
            let operator = Operator::named(&name)?;
            for separator in [",", ")"] {
                self.sum(depth + 1)?;
                self.expect(separator)?;
            }
            Ok(Term::Apply(operator))
        } else if name.starts_with('@') {
            self.formats.push(Format::UNSIGNED);
            pseudo_variable(&name, self.declarations)
        } else {
            self.formats.push(self.declarations.use_number(&name)?);
            Ok(Term::Variable(name))
        }
    }

    /// As in C, a leading zero means octal.
    fn literal(&mut self) -> Result<BigInt> {
        let rest = &mut self.rest;
        let is_negative = rest.eat("-");
        let prefixes = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0o", 8)];
        let radix = match prefixes.into_iter().find(|(prefix, _)| rest.eat(prefix)) {
            Some((_, radix)) => radix,
            None if rest.starts_with("0") => 8,
            None => 10,
        };
        let value = read_digits(rest.take_while(|byte| char::from(byte).is_digit(radix)), radix)?;
        Ok(if is_negative { -value } else { value })
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.rest.skip_blanks().eat(token) { Ok(()) } else { Err(format!("expected `{token}`")) }
    }
}

fn pseudo_variable(name: &str, declarations: &Declarations) -> Result<Term> {
    match (name, declarations.line) {
        ("@LINE", Some(line)) => Ok(Term::Number(line.into())),
        ("@LINE", None) => Err("@LINE has no value on the command line".to_owned()),
        _ => Err(format!("{name} is unknown; the only name with an `@` is @LINE")),
    }
}
