//! `loc(…)`.

use super::{Name, Read, Reader, within_nesting_limit};
use oxide_ir::{AttrKind, Loc, LocKind};

#[derive(Clone, Copy)]
pub(super) enum WrittenLoc<'s> {
    Known(Loc),
    /// An alias that is not defined yet. Only an op's own location may be one.
    Late(Name<'s>),
}

impl WrittenLoc<'_> {
    pub(crate) fn new(at: usize, kind: LocKind) -> Read<Self> {
        let loc = Loc::new(kind);
        within_nesting_limit(at, loc.depth()).map(|()| Self::Known(loc))
    }

    pub(crate) fn known(self) -> Read<Loc> {
        match self {
            Self::Known(loc) => Ok(loc),
            Self::Late(name) => {
                Err(name.fault(format!("undefined location alias '{}'", name.text)))
            }
        }
    }
}

impl<'s> Reader<'s> {
    pub(super) fn location_alias(&self, name: Name<'s>) -> Read<WrittenLoc<'s>> {
        match self.aliases.get(name.text).map(|attr| attr.kind()) {
            Some(AttrKind::Location(kind)) => Ok(WrittenLoc::Known(Loc::new(kind.clone()))),
            Some(_) => Err(name.fault(format!("'{}' is not a location", name.text))),
            None => Ok(WrittenLoc::Late(name)),
        }
    }

    pub(super) fn resolve_late_locations(&mut self) -> Read<()> {
        for (op, name) in std::mem::take(&mut self.late_locations) {
            let loc = self.location_alias(name)?.known()?;
            op.set_loc(&mut self.ir, loc);
        }
        Ok(())
    }
}
