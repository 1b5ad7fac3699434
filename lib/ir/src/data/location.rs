//! Source locations. The common one, a place in a file, needs no allocation.

use crate::{Attr, AttrKind};
use std::fmt;

/// Where an op came from. The default is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Loc {
    /// A file's name, or a location attribute of any other kind.
    source: Option<Attr>,
    line: u32,
    column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LocKind {
    Unknown,
    /// `file` is a string attribute.
    File {
        file: Attr,
        line: u32,
        column: u32,
    },
    Range {
        start: Loc,
        end_line: u32,
        end_column: u32,
    },
    /// `name` is a string attribute.
    Named {
        name: Attr,
        child: Loc,
    },
    CallSite {
        callee: Loc,
        caller: Loc,
    },
    Fused {
        metadata: Option<Attr>,
        parts: Vec<Loc>,
    },
}

/// A place in a file. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub file: &'static str,
    pub line: u32,
    pub column: u32,
}

impl Loc {
    pub const UNKNOWN: Self = Self { source: None, line: 0, column: 0 };

    pub fn new(kind: LocKind) -> Self {
        match kind {
            LocKind::Unknown => Self::UNKNOWN,
            LocKind::File { file, line, column } => Self { source: Some(file), line, column },
            _ => Self { source: Some(Attr::new(AttrKind::Location(kind))), line: 0, column: 0 },
        }
    }

    pub fn file(file: &str, line: u32, column: u32) -> Self {
        Self::new(LocKind::File { file: Attr::string(file), line, column })
    }

    pub fn kind(self) -> LocKind {
        let Some(source) = self.source else { return LocKind::Unknown };
        match source.kind() {
            AttrKind::Location(kind) => kind.clone(),
            _ => LocKind::File { file: source, line: self.line, column: self.column },
        }
    }

    /// The first place in a file that this names; for a call site, the callee's.
    pub fn position(self) -> Option<Position> {
        let mut pending = vec![self];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(loc) = pending.pop() {
            match loc.kind() {
                LocKind::File { file, line, column } => {
                    return Some(Position { file: file.as_str()?, line, column });
                }
                _ if !seen.insert(loc) => {}
                LocKind::Unknown => {}
                LocKind::Range { start: part, .. } | LocKind::Named { child: part, .. } => {
                    pending.push(part);
                }
                LocKind::CallSite { callee, caller } => pending.extend([caller, callee]),
                LocKind::Fused { parts, .. } => pending.extend(parts.iter().rev()),
            }
        }
        None
    }

    /// How deeply this nests.
    pub fn depth(self) -> u32 {
        self.source.map_or(0, Attr::depth)
    }
}

impl LocKind {
    pub(crate) fn deepest_part(&self) -> u32 {
        match self {
            Self::Unknown | Self::File { .. } | Self::Range { .. } => 0,
            Self::Named { child, .. } => child.depth(),
            Self::CallSite { callee, caller } => callee.depth().max(caller.depth()),
            Self::Fused { metadata, parts } => {
                let parts = parts.iter().map(|part| part.depth());
                parts.chain(metadata.map(Attr::depth)).max().unwrap_or(0)
            }
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}
