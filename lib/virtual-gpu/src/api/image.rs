//! What a program hands over to be loaded: PTX, a fatbin or a cubin, and the options beside it.

use std::ffi::OsStr;
use std::io::{ErrorKind, Read};
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use super::call;
use super::error::{Code, Error, Result, require, unsupported};
use super::ffi::{In, Out, Text};
use super::properties::{COMPUTE_CAPABILITY, PTX_VERSION};
use crate::device::{self, LoadError};

/// What errors call PTX that comes from no file.
pub(super) const UNNAMED: &str = "<PTX>";

const ELF_MAGIC: &[u8] = b"\x7fELF";
const FATBIN_MAGIC: &[u8] = &0xba55_ed50_u32.to_le_bytes();
/// Starts `__fatBinC_Wrapper_t`, whose second word points to a fatbin.
const WRAPPER_MAGIC: &[u8] = &0x4662_43b1_u32.to_le_bytes();

/// PTX, with the name that errors give it.
pub(super) struct Source {
    name: String,
    pub(super) ptx: String,
}

impl Source {
    /// Reads an image whose length only its contents tell.
    pub(super) fn at(image: In<u8>) -> Result<Self> {
        // This stops at the first difference, since a string may be shorter than a magic number.
        let starts_with =
            |magic: &[u8]| (0..4).all(|at| image.at(at).is_ok_and(|b| b == magic[at]));
        if starts_with(WRAPPER_MAGIC) {
            return Self::at(image.cast().at(1)?);
        }
        let text: Text = image.cast();
        let bytes = match starts_with(FATBIN_MAGIC) {
            true => image.bytes(fatbin_body(image.bytes(16)?).ok_or_else(damaged_fatbin)?.end)?,
            false => text.until_nul()?,
        };
        Self::new(UNNAMED, bytes)
    }

    pub(super) fn in_file(path: Text) -> Result<Self> {
        let path = Path::new(OsStr::from_bytes(path.until_nul()?));
        let bytes = std::fs::read(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Code::FILE_NOT_FOUND.into(),
            _ => Code::FILE_NOT_FOUND.because(format!("cannot read {}: {error}", path.display())),
        })?;
        Self::new(&path.to_string_lossy(), &bytes)
    }

    pub(super) fn new(name: &str, bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(ELF_MAGIC) {
            return Err(no_ptx("a cubin"));
        }
        let unpacked = bytes.starts_with(FATBIN_MAGIC).then(|| unpack(bytes)).transpose()?;
        let text = unpacked.as_deref().unwrap_or(bytes).split(|&byte| byte == 0).next();
        let text = text.unwrap_or_default();
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let is_text = text.first().is_some_and(|b| b.is_ascii_graphic() || b.is_ascii_whitespace());
        require!(is_text, INVALID_IMAGE, "the image is neither PTX nor a fatbin");
        Ok(Self { name: name.into(), ptx: String::from_utf8_lossy(text).into() })
    }

    pub(super) fn load(&self) -> Result<Arc<Program>> {
        match call::on_large_stack(|| device::Module::load(&self.name, &self.ptx))? {
            Ok(module) => Ok(Arc::new(Program(Some(module)))),
            Err(LoadError::Invalid(message)) if self.version() > Some(PTX_VERSION) => {
                Err(Code::UNSUPPORTED_PTX_VERSION.because(message))
            }
            Err(LoadError::Invalid(message)) => Err(Code::INVALID_PTX.because(message)),
            Err(LoadError::OutOfMemory) => Err(Code::OUT_OF_MEMORY.into()),
        }
    }

    /// The major and minor `.version` of text that may be invalid. It only chooses an error's code.
    fn version(&self) -> Option<(u32, u32)> {
        let rest = self.ptx.lines().find_map(|line| line.trim_start().strip_prefix(".version"))?;
        let (major, minor) = rest.split_whitespace().next()?.split_once('.')?;
        major.parse().ok().zip(minor.parse().ok())
    }
}

/// A loaded module's code and variables. It is `None` only while it is dropped.
pub(super) struct Program(Option<device::Module>);

impl Deref for Program {
    type Target = device::Module;

    fn deref(&self) -> &device::Module {
        self.0.as_ref().expect("it is not being dropped")
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if call::is_exiting() {
            // Freeing compiled code calls LLVM.
            std::mem::forget(self.0.take());
        }
    }
}

fn no_ptx(image: &str) -> Error {
    Code::NO_BINARY_FOR_GPU
        .because(format_args!("the virtual GPU runs only PTX, and this is {image}"))
}

fn damaged_fatbin() -> Error {
    Code::INVALID_IMAGE.because("the fatbin is damaged")
}

fn field(bytes: &[u8], offset: usize, width: usize) -> Option<usize> {
    let bytes = bytes.get(offset..offset + width)?;
    Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte)))
}

fn fatbin_body(fatbin: &[u8]) -> Option<std::ops::Range<usize>> {
    let start = field(fatbin, 6, 2)?;
    Some(start..start.checked_add(field(fatbin, 8, 8)?)?)
}

/// One of a fatbin's files. The offsets of its header's fields are those that nvcc 13 writes.
struct Member<'a> {
    is_ptx: bool,
    arch: usize,
    flags: usize,
    packed_bytes: usize,
    unpacked_bytes: usize,
    data: &'a [u8],
}

impl<'a> Member<'a> {
    const LZ4: usize = 0x2000;
    const ZSTD: usize = 0x8000;

    fn all(fatbin: &'a [u8]) -> Option<Vec<Self>> {
        let (mut rest, mut members) = (fatbin.get(fatbin_body(fatbin)?)?, Vec::new());
        while !rest.is_empty() {
            let (header, after) = rest.split_at_checked(field(rest, 4, 4)?)?;
            let (data, after) = after.split_at_checked(field(header, 8, 8)?)?;
            members.push(Self {
                is_ptx: field(header, 0, 2)? == 1,
                packed_bytes: field(header, 16, 4)?,
                arch: field(header, 28, 4)?,
                flags: field(header, 40, 8)?,
                unpacked_bytes: field(header, 56, 4)?,
                data,
            });
            rest = after;
        }
        Some(members)
    }

    fn unpack(&self) -> Option<Vec<u8>> {
        let mut bytes = vec![0; self.unpacked_bytes];
        let packed = self.data.get(..self.packed_bytes)?;
        if self.flags & Self::LZ4 != 0 {
            lz4_flex::block::decompress_into(packed, &mut bytes).ok()?;
        } else if self.flags & Self::ZSTD != 0 {
            ruzstd::decoding::StreamingDecoder::new(packed).ok()?.read_exact(&mut bytes).ok()?;
        } else {
            bytes = self.data.to_vec();
        }
        Some(bytes)
    }
}

/// The PTX in a fatbin that suits the device best.
fn unpack(fatbin: &[u8]) -> Result<Vec<u8>> {
    let members = Member::all(fatbin).ok_or_else(damaged_fatbin)?.into_iter();
    let usable =
        members.filter(|member| member.is_ptx && member.arch <= COMPUTE_CAPABILITY as usize);
    // The flags put sm_90a after sm_90.
    let best = usable.max_by_key(|member| (member.arch, member.flags));
    best.ok_or_else(|| no_ptx("a fatbin with none for sm_90"))?.unpack().ok_or_else(damaged_fatbin)
}

/// A list of `CUjit_option`s and their values. Most of them tune ptxas, and have no effect here.
#[derive(Default)]
pub(super) struct Options {
    wall_time: Option<Out<f32>>,
    /// The logs of information and of errors.
    logs: [Log; 2],
}

// SAFETY: the pointers are to a caller's buffers, which CUDA lets any thread's call fill.
unsafe impl Send for Options {}
// SAFETY: as above.
unsafe impl Sync for Options {}

#[derive(Default)]
struct Log {
    buffer: Option<Out<u8>>,
    /// The option's own value, which is replaced by the length of the text.
    size: Option<Out<usize>>,
    capacity: usize,
}

impl Log {
    /// Returns whether the caller has a buffer for the text.
    fn write(&self, text: &str) -> bool {
        let length = self.buffer.and_then(|buffer| buffer.set_text(self.capacity, text).ok());
        let _ = self.size.map(|size| size.set(length.unwrap_or(0)));
        length.is_some()
    }
}

impl Options {
    pub(super) fn new(count: u32, keys: In<u32>, values: Out<usize>) -> Result<Self> {
        let mut options = Self::default();
        for (index, key) in keys.to_vec(count as usize)?.into_iter().enumerate() {
            let (value, slot) = (values.as_input().at(index)?, values.element(index));
            match key {
                2 => options.wall_time = Some(slot.cast()),
                3 | 5 => {
                    options.logs[usize::from(key == 5)].buffer = Some(slot.as_input().cast().get()?)
                }
                4 | 6 => {
                    let log = &mut options.logs[usize::from(key == 6)];
                    (log.size, log.capacity) = (Some(slot), value as u32 as usize);
                }
                19 if value as u32 != 0 => return Err(unsupported("CU_JIT_GLOBAL_SYMBOL_NAMES")),
                _ => Code::INVALID_VALUE.unless(key <= 35)?,
            }
        }
        Ok(options)
    }

    /// Runs a step of loading, and fills in the logs. A fault in the PTX is told there or on stderr.
    pub(super) fn logged<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        let start = std::time::Instant::now();
        let mut result = step();
        let _ = self.wall_time.map(|time| time.set(start.elapsed().as_secs_f32() * 1e3));
        let reason = result.as_ref().err().and_then(|error| error.reason.as_deref());
        self.logs[0].write("");
        if self.logs[1].write(reason.unwrap_or_default())
            && let Err(
                error @ Error { code: Code::INVALID_PTX | Code::UNSUPPORTED_PTX_VERSION, .. },
            ) = &mut result
        {
            error.reason = None;
        }
        result
    }
}
