//! The source code that the tools carry, and build for whichever rustc they find.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Result, home};

pub(crate) struct Sources {
    pub(crate) hash: u64,
    files: &'static [(&'static str, &'static [u8])],
}

include!(concat!(env!("OUT_DIR"), "/sources.rs"));

impl Sources {
    /// Writes the files that `folder` lacks, or has otherwise.
    pub(crate) fn write_to(&self, folder: &Path) -> Result<()> {
        self.outdated(folder).try_for_each(|(path, content)| home::write(&path, content))
    }

    pub(crate) fn is_in(&self, folder: &Path) -> bool {
        self.outdated(folder).next().is_none()
    }

    fn outdated(&self, folder: &Path) -> impl Iterator<Item = (PathBuf, &[u8])> {
        let files = self.files.iter().map(|&(name, content)| (folder.join(name), content));
        files.filter(|(path, content)| !fs::read(path).is_ok_and(|found| found == *content))
    }
}
