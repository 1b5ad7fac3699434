//! Checks arguments against a signature, and lays them out as the kernel's parameters.

use std::ffi::c_void;
use std::ops::Range;

use crate::{Buffer, Element, Error, Param, ParamKind, Primitive, Result, Scalar, Signature};

/// One argument of a launch. `into()` makes one from a number or a reference to a buffer.
#[derive(Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// A number or bool.
    Scalar(Scalar),
    /// A buffer that the kernel only reads, or the bytes of a struct that it takes by value.
    ReadOnly(&'a Buffer),
    /// A buffer that the kernel may write to.
    Writable(&'a mut Buffer),
}

impl<T: Primitive> From<T> for Argument<'_> {
    fn from(value: T) -> Self {
        Self::Scalar(value.into())
    }
}

impl<'a> From<&'a Buffer> for Argument<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::ReadOnly(buffer)
    }
}

impl<'a> From<&'a mut Buffer> for Argument<'a> {
    fn from(buffer: &'a mut Buffer) -> Self {
        Self::Writable(buffer)
    }
}

/// One parameter of the compiled code.
enum Slot {
    Bytes(Vec<u8>),
    /// The address of the buffer with this number, on whichever device runs the kernel.
    Address(usize),
}

impl Slot {
    fn number(value: i64) -> Self {
        Self::Bytes(value.to_le_bytes().into())
    }
}

/// Arguments that fit their kernel.
#[derive(Default)]
pub(crate) struct Bound<'a> {
    slots: Vec<Slot>,
    /// Each buffer, and whether it is borrowed alone. Then the kernel may write to it, whatever the
    /// parameter's type says: Rust allows a write through a `*const` that was cast.
    pub(crate) buffers: Vec<(&'a Buffer, bool)>,
    /// The name of each one's parameter.
    pub(crate) names: Vec<String>,
    /// Memory that is no `Buffer`, since compiled code passed it.
    pub(crate) spans: Vec<Range<u64>>,
}

impl<'a> Bound<'a> {
    pub(crate) fn new(signature: &Signature, arguments: Vec<Argument<'a>>) -> Result<Self> {
        let wrong = |why: String| Error::Usage(format!("{why}\n  the signature is {signature}"));
        let (wanted, given) = (signature.passed_params().count(), arguments.len());
        if wanted != given {
            let plural = if wanted == 1 { "" } else { "s" };
            let name = signature.name.escape_debug();
            return Err(wrong(format!("`{name}` takes {wanted} argument{plural}, not {given}")));
        }
        let mut bound = Self::default();
        for (number, (param, argument)) in (1..).zip(signature.passed_params().zip(arguments)) {
            let found = match &argument {
                Argument::Scalar(scalar) => format!("{}:{scalar}", scalar.element()),
                Argument::ReadOnly(buffer) => format!("{buffer:?}"),
                Argument::Writable(buffer) => format!("{buffer:?}"),
            };
            bound.add(param, argument).map_err(|needs| {
                wrong(format!("argument {number} is {found}, but `{param}` needs {needs}"))
            })?;
        }
        Ok(bound)
    }

    /// Parameters that compiled code has laid out, each in the low bytes of a word. Addresses are the device's.
    pub(crate) fn of_words(signature: &Signature, words: &[u64], spans: Vec<Range<u64>>) -> Self {
        let slot = |(size, word): (usize, &u64)| Slot::Bytes(word.to_le_bytes()[..size].into());
        Self {
            slots: signature.machine_sizes().into_iter().zip(words).map(slot).collect(),
            spans,
            ..Self::default()
        }
    }

    /// On failure, says what the parameter needs.
    fn add(&mut self, param: &Param, argument: Argument<'a>) -> std::result::Result<(), String> {
        let by_value = matches!(param.kind, ParamKind::Scalar | ParamKind::Value);
        let (buffer, exclusive): (&Buffer, _) = match argument {
            Argument::Scalar(scalar) if by_value || param.kind == ParamKind::ScalarOrPointer => {
                let mut bytes = vec![0; scalar.element().size()];
                scalar.write(&mut bytes);
                return self.add_value(param, scalar.element(), bytes);
            }
            Argument::Scalar(_) => return Err(example(param)),
            Argument::ReadOnly(buffer) => (buffer, false),
            Argument::Writable(buffer) => (buffer, true),
        };
        let bytes = buffer.as_bytes();
        if by_value {
            // NumPy saves a scalar as an array with no dimensions.
            let is_array = param.kind == ParamKind::Scalar
                && param.element.is_some()
                && !buffer.shape().is_empty();
            if is_array || bytes.len() != param.size {
                return Err(example(param));
            }
            return self.add_value(param, buffer.element(), bytes.to_vec());
        }
        if let Some(wanted) = param.element.filter(|_| !accepts(param, buffer.element())) {
            return Err(format!("elements of type {wanted}, not {}", buffer.element()));
        }
        if param.writable && !exclusive {
            return Err("a buffer that it may write to: pass `&mut`".into());
        }
        let count = bytes.len().checked_div(param.size).unwrap_or(buffer.len());
        let is_address = matches!(param.kind, ParamKind::Pointer | ParamKind::ScalarOrPointer);
        if !is_address && param.size != 0 && bytes.len() % param.size != 0 {
            return Err(format!(
                "a whole number of its elements, which have {} bytes each",
                param.size
            ));
        }
        let address = || Slot::Address(self.buffers.len());
        match &param.kind {
            ParamKind::Slice => self.slots.extend([address(), Slot::number(count as i64)]),
            ParamKind::Memref { shape, layout } => {
                let numbers = describe_memref(shape, layout, buffer, count)
                    .ok_or("a buffer of that shape")?;
                self.slots.extend(
                    [address(), address()].into_iter().chain(numbers.into_iter().map(Slot::number)),
                );
            }
            ParamKind::Pointer if bytes.len() < param.size && !param.ty.starts_with('*') => {
                return Err(format!("at least {} bytes", param.size));
            }
            _ => self.slots.push(address()),
        }
        self.buffers.push((buffer, exclusive));
        self.names.push(param.name.clone());
        Ok(())
    }

    fn add_value(
        &mut self,
        param: &Param,
        element: Element,
        bytes: Vec<u8>,
    ) -> std::result::Result<(), String> {
        if !accepts(param, element) || bytes.len() != param.size {
            return Err(example(param));
        }
        self.slots.push(Slot::Bytes(bytes));
        Ok(())
    }

    /// Calls `launch` with a pointer to each parameter, as CUDA takes them, and then to `result`.
    pub(crate) fn with_pointers<T>(
        &self,
        addresses: &[u64],
        result: &mut [u8; 16],
        launch: impl FnOnce(&mut [*mut c_void]) -> T,
    ) -> T {
        let pointer = |slot: &Slot| match slot {
            Slot::Bytes(bytes) => bytes.as_ptr().cast_mut().cast(),
            Slot::Address(buffer) => std::ptr::from_ref(&addresses[*buffer]).cast_mut().cast(),
        };
        launch(
            &mut self
                .slots
                .iter()
                .map(pointer)
                .chain([result.as_mut_ptr().cast()])
                .collect::<Vec<_>>(),
        )
    }
}

fn accepts(param: &Param, found: Element) -> bool {
    param.element.is_none_or(|wanted| {
        let same_width = wanted.is_integer() && found.is_integer() && wanted.size() == found.size();
        // NumPy has no `bf16`, so its files hold the bits.
        let is_bits = matches!((wanted, found), (Element::F16 | Element::Bf16, Element::U16));
        wanted == found || is_bits || param.signless && same_width
    })
}

fn example(param: &Param) -> String {
    match (&param.kind, param.element) {
        (ParamKind::Scalar, Some(element)) => format!("a scalar, such as {element}:1"),
        (ParamKind::Value, Some(element)) => format!("{element}[{}]", param.size / element.size()),
        (ParamKind::Scalar, None) if [1, 2, 4, 8].contains(&param.size) => {
            format!("a scalar of {0} bits, such as u{0}:1", 8 * param.size)
        }
        (ParamKind::Scalar | ParamKind::Value, None) => {
            format!("its {0} bytes, such as u8[{0}]", param.size)
        }
        (ParamKind::ScalarOrPointer, _) => "a buffer, or a scalar of 64 bits".into(),
        (_, Some(element)) => format!("a buffer, such as {element}[64]"),
        (_, None) => "a buffer".into(),
    }
}

/// The offset, sizes and strides of a memref on a buffer of `count` elements.
///
/// A flat buffer will do if the sizes follow from its length. What the layout leaves open is as in
/// a dense array, and the buffer may be larger than a view with a layout, but never smaller.
fn describe_memref(
    shape: &[Option<usize>],
    layout: &[Option<i64>],
    buffer: &Buffer,
    count: usize,
) -> Option<Vec<i64>> {
    let product =
        |sizes: &[usize]| sizes.iter().try_fold(1usize, |product, size| product.checked_mul(*size));
    let fixed: Vec<_> = shape.iter().flatten().copied().collect();
    let sizes = match buffer.shape() {
        _ if fixed.len() == shape.len() && !layout.is_empty() => fixed,
        sizes if sizes.len() == shape.len() && count == buffer.len() => sizes.to_vec(),
        [_] if fixed.len() + 1 >= shape.len() => {
            let rest = count / product(&fixed)?.max(1);
            shape.iter().map(|size| size.unwrap_or(rest)).collect()
        }
        _ => return None,
    };
    let agrees =
        shape.iter().zip(&sizes).all(|(wanted, size)| wanted.is_none_or(|wanted| wanted == *size));
    if !agrees || layout.is_empty() && product(&sizes)? != count {
        return None;
    }

    let part = |at: usize| layout.get(at).copied().flatten();
    let offset = part(0).unwrap_or(0);
    let (mut lowest, mut highest, mut strides) = (offset, offset, Vec::new());
    for (at, &size) in sizes.iter().enumerate() {
        let stride = part(at + 1).unwrap_or(product(&sizes[at + 1..])?.try_into().ok()?);
        let end = if stride < 0 { &mut lowest } else { &mut highest };
        *end = end.checked_add(stride.checked_mul(size.saturating_sub(1) as i64)?)?;
        strides.push(stride);
    }
    let is_inside = sizes.contains(&0) || lowest >= 0 && highest < count as i64;
    is_inside.then(|| {
        [offset].into_iter().chain(sizes.iter().map(|&size| size as i64)).chain(strides).collect()
    })
}
