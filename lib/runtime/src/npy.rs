//! Buffers from and to NumPy's `.npy` files: one line of header, and then the array's memory.
//!
//! The crates for this format read the header with a whole parser of Python literals, which brings
//! 17 more packages and puts no limit on length or nesting.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use crate::buffer::byte_size;
use crate::{Buffer, Element, Error, Result};

const MAGIC: &[u8; 6] = b"\x93NUMPY";

/// NumPy's own reader refuses longer headers too.
const MAX_HEADER_BYTES: usize = 10_000;

/// The data starts at a multiple of this.
const DATA_ALIGNMENT: usize = 64;

/// NumPy's code for an element, less the byte order.
fn type_code(element: Element) -> Option<String> {
    let has_code = element != Element::Bf16 && element.size() <= 8;
    has_code.then(|| format!("{}{}", &element.name()[..1], element.size()))
}

impl Buffer {
    /// Reads an array of integers, floats or bools, in either byte order and either axis order.
    pub fn load_npy(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read(path).map_err(|error| {
            let cut_short = error.kind() == io::ErrorKind::UnexpectedEof;
            let why = if cut_short { "it is cut short".into() } else { error.to_string() };
            Error::File(format!("cannot read {}: {why}", path.display()))
        })
    }

    /// Writes the buffer in `.npy` format. NumPy has no `bf16` and no 128-bit integers.
    pub fn write_npy(&self, mut out: impl Write) -> Result<()> {
        let element = self.element();
        let code = type_code(element)
            .ok_or_else(|| Error::File(format!("`.npy` has no type for {element}")))?;
        let order = if element.size() == 1 { '|' } else { '<' };
        let shape: String = self.shape().iter().map(|dimension| format!("{dimension},")).collect();
        let header =
            format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape})}}");
        let width = (10 + header.len() + 1).next_multiple_of(DATA_ALIGNMENT) - 10 - 1;
        let len =
            u16::try_from(width + 1).map_err(|_| Error::File("too many dimensions".into()))?;
        let header = format!("{header:width$}\n");
        let parts = [MAGIC, &[1, 0][..], &len.to_le_bytes(), header.as_bytes(), self.as_bytes()];
        parts
            .iter()
            .try_for_each(|part| out.write_all(part))
            .map_err(|error| Error::File(error.to_string()))
    }
}

fn read(path: &Path) -> io::Result<Buffer> {
    let mut file = File::open(path)?;
    let header = read_header(&mut file)?;
    let damaged = || io::Error::other("its header is damaged");
    let field = |key: &str| Some(header.split_once(&format!("'{key}':"))?.1);
    let between = |key, open, close| Some(field(key)?.strip_prefix(open)?.split_once(close)?.0);

    let not_plain = || io::Error::other("its elements are not integers, floats or bools");
    let ty = between("descr", '\'', '\'')
        .ok_or_else(|| field("descr").map_or_else(damaged, |_| not_plain()))?;
    let is_it =
        |element: &&Element| type_code(**element).is_some_and(|code| Some(&*code) == ty.get(1..));
    let element = *Element::ALL.iter().find(is_it).ok_or_else(not_plain)?;
    let column_major = field("fortran_order").ok_or_else(damaged)?.starts_with("True");
    let shape = between("shape", '(', ')').ok_or_else(damaged)?.split_terminator(',');
    let shape: Vec<usize> =
        shape.map(|size| size.parse().map_err(|_| damaged())).collect::<io::Result<_>>()?;

    let (size, metadata) =
        (byte_size(element, &shape).map_err(io::Error::other)?, file.metadata()?);
    if metadata.is_file() && metadata.len() < size as u64 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut buffer = Buffer::zeros(element, &shape).map_err(io::Error::other)?;
    let bytes = buffer.pages.bytes_mut();
    file.read_exact(bytes)?;
    if ty.starts_with('>') {
        bytes.chunks_exact_mut(element.size()).for_each(<[u8]>::reverse);
    }
    if column_major {
        to_row_major(bytes, element.size(), &shape);
    }
    buffer.check_holds(element).map_err(io::Error::other)?;
    Ok(buffer)
}

/// The header's dictionary, without white space and with one kind of quote.
fn read_header(file: &mut File) -> io::Result<String> {
    let mut start = Vec::new();
    file.take(8).read_to_end(&mut start)?;
    let mut len = [0; 4];
    match start.strip_prefix(MAGIC) {
        Some([1, _]) => file.read_exact(&mut len[..2])?,
        Some([2 | 3, _]) => file.read_exact(&mut len)?,
        _ => return Err(io::Error::other("it is not a `.npy` file")),
    }
    let len = u32::from_le_bytes(len) as usize;
    if len > MAX_HEADER_BYTES {
        return Err(io::Error::other("its header is too long"));
    }
    let mut header = vec![0; len];
    file.read_exact(&mut header)?;
    Ok(String::from_utf8_lossy(&header).replace(char::is_whitespace, "").replace('"', "'"))
}

fn to_row_major(bytes: &mut [u8], size: usize, shape: &[usize]) {
    let column_major = bytes.to_vec();
    for (index, element) in column_major.chunks_exact(size).enumerate() {
        let step = |(rest, to): (usize, usize), &dimension: &usize| {
            (rest / dimension, to * dimension + rest % dimension)
        };
        let (_, to) = shape.iter().fold((index, 0), step);
        bytes[to * size..][..size].copy_from_slice(element);
    }
}
