//! The linker, for one input. The "cubin" that it gives is that input's PTX.

use std::sync::OnceLock;

use super::context;
use super::error::{Code, Result, require, unsupported};
use super::ffi::{Handle, Out, Text};
use super::handles::Handles;
use super::image::{Options, Source, UNNAMED};

/// The last `CUjitInputType` of those that `Source` can tell apart: cubin, PTX and fatbin.
const FATBINARY: u32 = 2;

static LINKS: Handles<Link> = Handles::new();

struct Link {
    options: Options,
    /// PTX, and a NUL.
    image: OnceLock<String>,
}

pub(super) fn create(options: Options) -> Result<Handle> {
    context::current()?;
    Ok(LINKS.add(Link { options, image: OnceLock::new() }))
}

pub(super) fn add(link: Handle, kind: u32, source: impl FnOnce() -> Result<Source>) -> Result {
    let link = LINKS.get(link)?;
    link.options.logged(|| {
        if kind > FATBINARY {
            return Err(unsupported("linking objects, archives or NVVM IR"));
        }
        let source = source()?;
        if link.image.get().is_none() {
            source.load()?;
        }
        link.image.set(source.ptx + "\0").map_err(|_| unsupported("linking more than one input"))
    })
}

pub(super) fn add_data(link: Handle, kind: u32, data: &[u8], name: Text) -> Result {
    add(link, kind, || Source::new(name.text().as_deref().unwrap_or(UNNAMED), data))
}

pub(super) fn complete(link: Handle, image: Out<*const u8>, bytes: Out<usize>) -> Result {
    let link = LINKS.get(link)?;
    link.options.logged(|| {
        require!(link.image.get().is_some(), INVALID_VALUE, "nothing was added to the link");
        let text = link.image.wait();
        image.set(text.as_ptr())?;
        bytes.offer(text.len())
    })
}

pub(super) fn destroy(link: Handle) -> Result {
    LINKS.remove(link).map(drop)
}
