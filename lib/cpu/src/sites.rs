//! Numbers each place that calls a hook, so that the scheduler can name its line.
//!
//! The list is the module's attribute `oxide.sites`. An entry is what was called there and where,
//! and for PTX with `.loc`s, where in the PTX.

use crate::hooks::meaning;
use oxide_ir::{Attr, AttrKind, Ir, Loc, LocKind, Op};
use oxide_passes::llvm_ir::{frames, user_location};
use oxide_simt::Location;
use oxide_simt::abi::{Operation, Site, Step};
use rustc_hash::FxHashMap;

const ATTRIBUTE: &str = "oxide.sites";

/// What stands for a callee at an atomic or volatile read.
pub(crate) const POLL: &str = "read";
/// The same at what `cpu-instrument` marks. A step's name ends in its number of instructions.
pub(crate) const ACCESS: &str = "access";
pub(crate) const RELEASE: &str = "release";
pub(crate) const STEP: &str = "step.";
pub(crate) const ENTER: &str = "enter";
pub(crate) const LEAVE: &str = "leave";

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
        let next = self.entries.len();
        let number = match frames(loc).iter().any(|at| at.line != 0) {
            true => *self.numbers.entry((Attr::string(callee), loc)).or_insert(next),
            false => next,
        };
        if number == next { self.add_another(callee, loc) } else { number }
    }

    /// Its number is greater than any so far.
    pub(crate) fn add_another(&mut self, callee: &str, loc: Loc) -> usize {
        let in_ptx = match loc.kind() {
            LocKind::Fused { parts, .. } if parts.len() == 2 => Some(parts[1]),
            _ => None,
        };
        let places = [user_location(loc)].into_iter().chain(in_ptx);
        let places = places.map(|place| Attr::new(AttrKind::Location(place.kind())));
        self.entries.push(Attr::array([Attr::string(callee)].into_iter().chain(places)));
        self.entries.len() - 1
    }

    pub(crate) fn write(self, ir: &mut Ir, module: Op) {
        module.set_attr(ir, ATTRIBUTE, Attr::array(self.entries));
    }
}

/// The list, as the scheduler takes it. It is `None` if the attribute is not one that [`Sites`] wrote.
pub fn sites(ir: &Ir, module: Op) -> Option<Vec<Site>> {
    let site = |entry: &Attr| {
        let [callee, places @ ..] = entry.as_array()? else { return None };
        let callee = callee.as_str()?;
        let own = match callee {
            POLL => Some(Operation::Poll),
            ACCESS => Some(Operation::Access),
            RELEASE => Some(Operation::Release),
            ENTER => Some(Operation::Step(Step::Enter)),
            LEAVE => Some(Operation::Step(Step::Leave)),
            _ => callee
                .strip_prefix(STEP)
                .and_then(|count| count.parse().ok())
                .map(|count| Operation::Step(Step::Instructions(count))),
        };
        let (name, operation) =
            own.map(|it| (callee.into(), it)).or_else(|| meaning(callee)?.site)?;
        let [location, in_ptx] = [0, 1].map(|at| {
            let AttrKind::Location(place) = places.get(at)?.kind() else { return None };
            let at = Loc::new(place.clone()).position()?;
            Some(Location { file: at.file.into(), line: at.line, column: at.column })
        });
        Some(Site { location, in_ptx, name, operation })
    };
    entries(ir, module).iter().map(site).collect()
}
