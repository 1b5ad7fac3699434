//! Variables: their kinds and formats, known once the check file is read, and their values, which
//! matches give them.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigInt;

use crate::Fault;
use crate::cursor::Cursor;
use crate::expression::NumericBlock;
use crate::format::Format;

type Result<T, E = String> = std::result::Result<T, E>;

/// Reads a name, with its `$` (global) or `@` (built in).
pub(crate) fn read_name(rest: &mut Cursor) -> Result<String> {
    let whole = *rest;
    let sigil = ["$", "@"].into_iter().find(|sigil| rest.eat(sigil)).unwrap_or_default();
    if !rest.peek().is_some_and(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
        return Err(format!("expected a variable's name, not `{}`", whole.shown()));
    }
    let name = Cursor(rest.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
    Ok(format!("{sigil}{}", name.shown()))
}

#[derive(Default)]
pub(crate) struct Declarations {
    /// The line of the check file that is being read.
    pub(crate) line: Option<usize>,
    strings: BTreeSet<String>,
    numbers: BTreeMap<String, Number>,
}

struct Number {
    format: Format,
    /// Where it was first named, if that defined it.
    line: Option<usize>,
}

impl Declarations {
    pub(crate) fn define_string(&mut self, name: &str) -> Result<()> {
        check_definable(name, self.numbers.contains_key(name), "numeric")?;
        self.strings.insert(name.to_owned());
        Ok(())
    }

    pub(crate) fn define_number(&mut self, name: &str, format: Format) -> Result<()> {
        check_definable(name, self.strings.contains(name), "string")?;
        let earlier =
            self.numbers.entry(name.to_owned()).or_insert(Number { format, line: self.line });
        if earlier.format != format {
            return Err(format!("{name} already has the format {}, not {format}", earlier.format));
        }
        Ok(())
    }

    pub(crate) fn use_number(&mut self, name: &str) -> Result<Format> {
        let undefined = Number { format: Format::UNSIGNED, line: None };
        let number = self.numbers.entry(name.to_owned()).or_insert(undefined);
        if number.line.is_some() && number.line == self.line {
            return Err(format!(
                "the numeric variable {name} cannot be used on the line that defines it"
            ));
        }
        Ok(number.format)
    }
}

fn check_definable(name: &str, is_taken: bool, other_kind: &str) -> Result<()> {
    if name.starts_with('@') {
        return Err(format!("{name} cannot be defined"));
    }
    if is_taken { Err(format!("{name} is already a {other_kind} variable")) } else { Ok(()) }
}

#[derive(Default)]
pub(crate) struct Values {
    pub(crate) strings: BTreeMap<String, Vec<u8>>,
    pub(crate) numbers: BTreeMap<String, BigInt>,
}

impl Values {
    pub(crate) fn from_defines(
        defines: &[String],
        declarations: &mut Declarations,
    ) -> Result<Self, Fault> {
        let mut values = Self::default();
        for define in defines {
            let fault = |message| Fault::new(format!("-D{}: {message}", define.escape_debug()));
            values.define(define, declarations).map_err(fault)?;
        }
        Ok(values)
    }

    fn define(&mut self, define: &str, declarations: &mut Declarations) -> Result<()> {
        let (name, value) = define.split_once('=').ok_or("expected NAME=VALUE")?;
        if let Some(name) = name.strip_prefix('#') {
            let block = NumericBlock::parse(format!("{name}:{value}").as_bytes(), declarations)?;
            let (name, expression) =
                block.defines.zip(block.expression).ok_or("expected #NAME=EXPRESSION")?;
            self.numbers.insert(name, expression.evaluate(self)?);
        } else if read_name(&mut Cursor(name.as_bytes()))? == name {
            declarations.define_string(name)?;
            // As in FileCheck, the first of two definitions holds.
            self.strings.entry(name.to_owned()).or_insert(value.into());
        } else {
            return Err("a name is letters, digits and `_`".to_owned());
        }
        Ok(())
    }

    pub(crate) fn string(&self, name: &str) -> Result<&[u8]> {
        self.strings
            .get(name)
            .map(Vec::as_slice)
            .ok_or_else(|| format!("undefined variable {name}"))
    }

    pub(crate) fn number(&self, name: &str) -> Result<&BigInt> {
        self.numbers.get(name).ok_or_else(|| format!("undefined numeric variable {name}"))
    }

    pub(crate) fn forget_locals(&mut self) {
        self.strings.retain(|name, _| name.starts_with('$'));
        self.numbers.retain(|name, _| name.starts_with('$'));
    }
}
