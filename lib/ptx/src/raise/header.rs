//! `.version`, `.target` and `.address_size`.

use super::Result;
use crate::syntax::{Error, File, Item, Locate};
use oxide_ir::ensure;

const NEWEST_VERSION: u32 = 94;

/// Each architecture, and the version that introduced it.
#[rustfmt::skip]
const TARGETS: &[(&str, u32)] = &[
    ("10", 10), ("11", 10), ("12", 12), ("13", 12), ("20", 20), ("21", 20), ("30", 30), ("32", 40),
    ("35", 31), ("37", 41), ("50", 40), ("52", 41), ("53", 42), ("60", 50), ("61", 50), ("62", 50),
    ("70", 51), ("72", 61), ("75", 63), ("80", 70), ("86", 71), ("87", 74), ("88", 73), ("89", 78),
    ("90", 78), ("90a", 80),
];

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) version: u32,
    pub(super) target: u32,
    /// `sm_90a`
    pub(super) is_architecture_specific: bool,
}

impl Header {
    pub(super) fn new(file: &File) -> Result<Self, Error> {
        let (at, text) = file.version;
        let version = parse_version(text).at(at)?;
        if !matches!(file.items.first(), Some(Item::Target { .. })) {
            return Err("'.target' must follow '.version'".into()).at(at);
        }
        let mut header = Self { version, target: 0, is_architecture_specific: false };
        for item in &file.items {
            match *item {
                Item::Target { at, ref words } => header.add_target(words).at(at)?,
                Item::AddressSize { at, bits } if bits != 64 => {
                    return Err("only '.address_size 64' is supported".into()).at(at);
                }
                _ => {}
            }
        }
        Ok(header)
    }

    fn add_target(&mut self, words: &[&str]) -> Result {
        for &word in words {
            if matches!(word, "debug" | "texmode_unified" | "texmode_independent") {
                continue;
            }
            let name = word.strip_prefix("sm_").or(word.strip_prefix("compute_"));
            let Some(&(name, since)) = TARGETS.iter().find(|target| Some(target.0) == name) else {
                return Err(format!("the target '{word}' is not supported; the newest is sm_90a"));
            };
            ensure!(self.version >= since, "'{word}' needs .version {}", spell_version(since));
            self.target = self.target.max(name.trim_end_matches('a').parse().unwrap_or(0));
            self.is_architecture_specific |= name.ends_with('a');
        }
        ensure!(self.target > 0, "'.target' needs an architecture, such as sm_90");
        Ok(())
    }
}

fn parse_version(text: &str) -> Result<u32> {
    let parse = || {
        let (major, minor) = text.split_once('.')?;
        let (major, minor) = (major.parse::<u8>().ok()?, minor.parse::<u8>().ok()?);
        (major > 0 && minor < 10).then(|| u32::from(major) * 10 + u32::from(minor))
    };
    let version = parse().ok_or_else(|| format!("'{text}' is not a version"))?;
    let newest = spell_version(NEWEST_VERSION);
    ensure!(version <= NEWEST_VERSION, ".version {text} is not supported; the newest is {newest}");
    Ok(version)
}

pub(super) fn spell_version(version: u32) -> String {
    format!("{}.{}", version / 10, version % 10)
}
