//! Runs the blocks of one cluster in turns, on one worker, since they share memory and a barrier.

use crate::Fault;
use crate::block::{Activity, Block, Context};
use crate::grid::Grid;
use crate::hooks::Wait;
use crate::memory::Memory;
use crate::report::Scene;
use crate::runner::Core;
use crate::units::Units;

/// Room for a cluster, which one after another uses.
pub(crate) struct Cluster {
    pub(crate) number: u64,
    /// The number by which the sanitiser and the profiler know this room.
    room: usize,
    blocks: Vec<Block>,
    memory: Memory,
    units: Units,
}

impl Cluster {
    pub(crate) fn new(core: &Core, room: usize) -> Result<Self, Fault> {
        let (grid, watchers) = (core.grid, &core.worker.watchers);
        let (blocks, shared_bytes) = (grid.registers.cluster_blocks, grid.registers.shared_bytes);
        let mut memory = Memory::new(blocks, shared_bytes as usize, grid.launch.gpu.is_some())?;
        memory.watchers = watchers.clone();
        if let Some(mut sanitizer) = watchers.sanitizer() {
            sanitizer.add_room((0..blocks).map(|rank| memory.block_start(rank) as u64));
        }
        if let Some(mut profiler) = watchers.profiler() {
            profiler.add_room(memory.at_offset(0, 0)..memory.at_offset(blocks, 0));
        }
        let blocks = (0..blocks).map(|_| Block::default()).collect();
        Ok(Self { number: 0, room, blocks, memory, units: Units::default() })
    }

    fn enter(&self) {
        if let Some(mut sanitizer) = self.memory.watchers.sanitizer() {
            sanitizer.enter(self.room);
        }
        if let Some(mut profiler) = self.memory.watchers.profiler() {
            profiler.enter(self.room);
        }
    }

    /// Runs each thread of the cluster with this number until it first waits.
    pub(crate) fn start(&mut self, number: u64, core: &mut Core) -> Result<(), Fault> {
        (self.number, self.units) = (number, Units::default());
        self.memory.reset();
        self.enter();
        if let Some(mut sanitizer) = self.memory.watchers.sanitizer() {
            sanitizer.start_cluster(number);
        }
        self.for_each_block(core, Block::start)
    }

    /// Gives each thread that can run a turn.
    pub(crate) fn round(&mut self, core: &mut Core) -> Result<Activity, Fault> {
        self.enter();
        self.release_barrier();
        let mut activity = Activity::default();
        self.for_each_block(core, |block, context| {
            block.round(context).map(|more| activity.join(more))
        })?;
        if activity.any() { Ok(activity) } else { Err(self.deadlock(core.grid)) }
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.blocks.iter().all(|block| block.threads.is_empty())
    }

    /// Completes the asynchronous work that no thread has waited for.
    pub(crate) fn drain(&mut self, grid: &Grid) -> Result<(), Fault> {
        self.enter();
        self.units.drain(&self.memory).map_err(|blame| self.scene(grid, 0).blame(blame))
    }

    /// Describes the block that holds up the others.
    pub(crate) fn deadlock(&self, grid: &Grid) -> Fault {
        let waits_for_others =
            |block: &Block| block.threads.iter().all(|it| matches!(it.wait, Wait::Cluster(_)));
        let (rank, block) = (0..)
            .zip(&self.blocks)
            .min_by_key(|(_, block)| (block.threads.is_empty(), waits_for_others(block)))
            .expect("a cluster has a block");
        self.scene(grid, rank).deadlock(&block.threads)
    }

    /// A thread passes once every thread that has not returned has arrived.
    fn release_barrier(&mut self) {
        let threads = || self.blocks.iter().flat_map(|block| &block.threads);
        // The first thread that has yet to arrive settles it, and mostly that is the very first.
        let Some(arrivals @ 1..) = threads().next().map(|thread| thread.cluster_arrivals) else {
            return;
        };
        let complete = threads().map(|thread| thread.cluster_arrivals).fold(arrivals, u64::min);
        for (rank, block) in (0..).zip(&mut self.blocks) {
            for thread in &mut block.threads {
                if matches!(thread.wait, Wait::Cluster(_)) && thread.cluster_passes < complete {
                    (thread.wait, thread.cluster_passes) =
                        (Wait::Ready(0), thread.cluster_passes + 1);
                    if let Some(mut sanitizer) = self.memory.watchers.sanitizer() {
                        sanitizer.leave_cluster(rank, thread.number, thread.cluster_passes);
                    }
                }
            }
        }
    }

    fn for_each_block(
        &mut self,
        core: &mut Core,
        mut run: impl FnMut(&mut Block, &mut Context) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (grid, scene) = (core.grid, self.scene(core.grid, 0));
        let mut context = Context { core, memory: &self.memory, units: &mut self.units, scene };
        for (rank, block) in (0..).zip(&mut self.blocks) {
            context.scene.rank = rank;
            run(block, &mut context).map_err(|fault| block.add_whereabouts(fault, &context))?;
            if let Some(mut profiler) = self.memory.watchers.profiler() {
                profiler.replay(rank, block.threads.iter().map(|thread| thread.number));
            }
        }
        if self.is_finished() {
            self.drain(grid)?;
            if let Some(mut sanitizer) = self.memory.watchers.sanitizer() {
                sanitizer.finish_cluster();
            }
        }
        Ok(())
    }

    fn scene<'g>(&self, grid: &Grid<'g>, rank: u32) -> Scene<'g> {
        Scene { code: grid.code, launch: grid.launch, cluster: self.number, rank }
    }
}
