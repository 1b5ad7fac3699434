//! Arguments as a command line writes them.

use std::path::PathBuf;
use std::str::FromStr;

use crate::buffer::byte_size;
use crate::{Argument, Buffer, Element, Error, Result, Scalar};

/// The text of one argument, checked but not yet allocated or read.
///
/// | Text | Argument |
/// |---|---|
/// | `u32:7` | a scalar |
/// | `u64[16]`, `f32[4x8]` | a buffer of zeros |
/// | `f32[64]=iota` | 0, 1, 2 and so on |
/// | `f32[64]=all:1.5` | one value throughout |
/// | `i32[3]=5,-1,3` | these values |
/// | `@data.npy` | the array in a file |
#[derive(Clone, Debug)]
pub struct Spec(Form);

#[derive(Clone, Debug)]
enum Form {
    Scalar(Scalar),
    Buffer(Element, Vec<usize>, Contents),
    File(PathBuf),
}

#[derive(Clone, Debug)]
enum Contents {
    Zeros,
    Iota,
    All(Scalar),
    Values(Vec<Scalar>),
}

/// An argument that owns its data.
#[derive(Debug)]
#[non_exhaustive]
pub enum Value {
    /// A number or bool.
    Scalar(Scalar),
    /// An array.
    Buffer(Buffer),
}

impl Spec {
    /// Allocates and fills the argument.
    pub fn load(&self) -> Result<Value> {
        let (element, shape, contents) = match &self.0 {
            Form::Scalar(scalar) => return Ok(Value::Scalar(*scalar)),
            Form::File(path) => return Buffer::load_npy(path).map(Value::Buffer),
            Form::Buffer(element, shape, contents) => (*element, shape, contents),
        };
        let mut buffer = Buffer::zeros(element, shape)?;
        match contents {
            Contents::Zeros => {}
            Contents::Iota => buffer.fill_with(|index| element.nth(index)),
            Contents::All(value) => buffer.fill_with(|_| *value),
            Contents::Values(values) => buffer.fill_with(|index| values[index]),
        }
        Ok(Value::Buffer(buffer))
    }
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(path) = text.strip_prefix('@') {
            return Ok(Self(Form::File(path.into())));
        }
        let malformed = || {
            Error::Usage(
                "expected the like of u32:7, u64[16], f32[64]=iota, i32[3]=5,-1,3 or @data.npy"
                    .into(),
            )
        };
        let Some((element, rest)) = text.split_once('[') else {
            let (element, value) = text.split_once(':').ok_or_else(malformed)?;
            return Ok(Self(Form::Scalar(parse_value(element.parse()?, value)?)));
        };
        let element: Element = element.parse()?;
        let (shape, contents) = rest.split_once(']').ok_or_else(malformed)?;
        let dimension = |digits: &str| match digits.trim().parse() {
            Err(error)
                if *std::num::ParseIntError::kind(&error)
                    == std::num::IntErrorKind::PosOverflow =>
            {
                Ok(usize::MAX)
            }
            parsed => parsed.map_err(|_| malformed()),
        };
        let shape = shape.split(['x', ',']).map(dimension).collect::<Result<Vec<_>>>()?;
        let len = byte_size(element, &shape)? / element.size();
        let contents = match contents {
            "" => Contents::Zeros,
            _ => parse_contents(element, len, contents.strip_prefix('=').ok_or_else(malformed)?)?,
        };
        Ok(Self(Form::Buffer(element, shape, contents)))
    }
}

fn parse_contents(element: Element, len: usize, text: &str) -> Result<Contents> {
    if text == "iota" {
        return Ok(Contents::Iota);
    }
    if let Some(value) = text.strip_prefix("all:") {
        return parse_value(element, value).map(Contents::All);
    }
    let values = text
        .split_terminator(',')
        .map(|value| parse_value(element, value))
        .collect::<Result<Vec<_>>>()?;
    if values.len() != len {
        return Err(Error::Usage(format!(
            "the buffer has {len} elements, but the list has {}",
            values.len()
        )));
    }
    Ok(Contents::Values(values))
}

fn parse_value(element: Element, text: &str) -> Result<Scalar> {
    let wrong =
        || Error::Usage(format!("`{}` is not a value of type {element}", text.escape_debug()));
    element.parse_value(text.trim()).ok_or_else(wrong)
}

impl<'a> From<&'a mut Value> for Argument<'a> {
    fn from(value: &'a mut Value) -> Self {
        match value {
            Value::Scalar(scalar) => Self::Scalar(*scalar),
            Value::Buffer(buffer) => Self::Writable(buffer),
        }
    }
}
