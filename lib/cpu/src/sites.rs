//! Numbers each place that calls a hook, so that the scheduler can name its line.
//!
//! The list is the module's attribute `oxide.sites`. An entry is what was called there and where.

use crate::hooks::meaning;
use oxide_ir::{Attr, AttrKind, Ir, Loc, Op};
use oxide_passes::llvm_ir::{frames, user_location};
use oxide_simt::Location;
use oxide_simt::abi::{Operation, Site};
use rustc_hash::FxHashMap;

const ATTRIBUTE: &str = "oxide.sites";

/// What stands for a callee at an atomic or volatile read.
pub(crate) const POLL: &str = "read";

pub(crate) struct Sites {
    entries: Vec<Attr>,
    numbers: FxHashMap<(Attr, Loc), usize>,
}

fn entries(ir: &Ir, module: Op) -> &'static [Attr] {
    module.attr(ir, ATTRIBUTE).and_then(Attr::as_array).unwrap_or_default()
}

impl Sites {
    pub(crate) fn read(ir: &Ir, module: Op) -> Self {
        Self { entries: entries(ir, module).to_vec(), numbers: FxHashMap::default() }
    }

    /// Copies that an optimiser has made of one place in the source share its number.
    pub(crate) fn add(&mut self, callee: &str, loc: Loc) -> usize {
        let (callee, next) = (Attr::string(callee), self.entries.len());
        let number = match frames(loc).iter().any(|at| at.line != 0) {
            true => *self.numbers.entry((callee, loc)).or_insert(next),
            false => next,
        };
        if number == next {
            let place = Attr::new(AttrKind::Location(user_location(loc).kind()));
            self.entries.push(Attr::array([callee, place]));
        }
        number
    }

    pub(crate) fn write(self, ir: &mut Ir, module: Op) {
        module.set_attr(ir, ATTRIBUTE, Attr::array(self.entries));
    }
}

/// The list, as the scheduler takes it. It is `None` if the attribute is not one that [`Sites`] wrote.
pub fn sites(ir: &Ir, module: Op) -> Option<Vec<Site>> {
    let site = |entry: &Attr| {
        let &[callee, place] = entry.as_array()? else { return None };
        let (name, operation) = match callee.as_str()? {
            POLL => (POLL.into(), Operation::Poll),
            callee => meaning(callee)?.site?,
        };
        let AttrKind::Location(place) = place.kind() else { return None };
        let location = Loc::new(place.clone()).position();
        let location =
            location.map(|at| Location { file: at.file.into(), line: at.line, column: at.column });
        Some(Site { location, name, operation })
    };
    entries(ir, module).iter().map(site).collect()
}
