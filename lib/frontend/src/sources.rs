//! The source code that the tools carry, and build for whichever rustc they find.

use std::path::Path;

use crate::{Result, home};

pub(crate) struct Sources {
    pub(crate) hash: u64,
    files: &'static [(&'static str, &'static [u8])],
}

include!(concat!(env!("OUT_DIR"), "/sources.rs"));

impl Sources {
    pub(crate) fn write_to(&self, folder: &Path) -> Result<()> {
        self.files.iter().try_for_each(|(name, content)| home::write(&folder.join(name), content))
    }
}
