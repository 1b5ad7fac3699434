//! Facts about a region, computed on demand and cached between passes.

mod liveness;
mod loops;

pub use liveness::Liveness;
pub use loops::{Loop, Loops};

use crate::Preserved;
use oxide_ir::{DomTree, Ir, Op, Region};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The cached analyses of the regions in one function, or in a module while a module pass runs.
#[derive(Default)]
pub struct Analyses {
    regions: FxHashMap<Region, Cached>,
    /// How many dominator trees were computed since the manager last looked.
    pub(crate) computed: usize,
    /// An idempotent pass that has run since the last change.
    pub(crate) settled_by: Option<&'static str>,
}

#[derive(Default)]
struct Cached {
    dominators: Option<Rc<DomTree>>,
    loops: Option<Rc<Loops>>,
    liveness: Option<Rc<Liveness>>,
}

impl Analyses {
    /// The dominator tree, which holds the control-flow graph that numbers the blocks.
    pub fn dominators(&mut self, ir: &Ir, region: Region) -> Rc<DomTree> {
        let cached = &mut self.regions.entry(region).or_default().dominators;
        self.computed += usize::from(cached.is_none());
        cached.get_or_insert_with(|| DomTree::new(ir, region).into()).clone()
    }

    pub fn loops(&mut self, ir: &Ir, region: Region) -> Rc<Loops> {
        let dominators = self.dominators(ir, region);
        let cached = &mut self.regions.entry(region).or_default().loops;
        cached.get_or_insert_with(|| Loops::new(&dominators).into()).clone()
    }

    pub fn liveness(&mut self, ir: &Ir, region: Region) -> Rc<Liveness> {
        let dominators = self.dominators(ir, region);
        let cached = &mut self.regions.entry(region).or_default().liveness;
        cached.get_or_insert_with(|| Liveness::new(ir, dominators.cfg()).into()).clone()
    }

    /// Forgets everything. A pass calls this if it asks again after changing what was analysed.
    pub fn clear(&mut self) {
        self.regions = FxHashMap::default();
    }

    pub(crate) fn keep(&mut self, preserved: Preserved) {
        self.settled_by.take_if(|_| preserved != Preserved::All);
        match preserved {
            Preserved::All => {}
            Preserved::Cfg => self.regions.values_mut().for_each(|cached| cached.liveness = None),
            Preserved::Nothing => self.clear(),
        }
    }

    /// Computes every analysis of every region in `op`, so that any false claim will show.
    pub(crate) fn fill(&mut self, ir: &Ir, op: Op) {
        for region in regions_in(ir, op) {
            self.loops(ir, region);
            self.liveness(ir, region);
        }
    }

    /// The name of a cached analysis that no longer holds.
    pub(crate) fn first_stale(&self, ir: &Ir, op: Op) -> Option<&'static str> {
        regions_in(ir, op).into_iter().find_map(|region| {
            let cached = self.regions.get(&region)?;
            let dominators = DomTree::new(ir, region);
            if cached.dominators.as_ref().is_some_and(|old| **old != dominators) {
                return Some("dominators and loops");
            }
            let liveness = cached.liveness.as_ref()?;
            (**liveness != Liveness::new(ir, dominators.cfg())).then_some("liveness")
        })
    }
}

/// The regions of `op` and of all the ops in it, outer ones first.
pub(crate) fn regions_in(ir: &Ir, op: Op) -> Vec<Region> {
    let mut regions = op.regions(ir).to_vec();
    op.walk(ir, &mut |inner| regions.extend(inner.regions(ir)));
    regions
}
