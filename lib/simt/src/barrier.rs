//! A block's numbered barriers.
//!
//! On the virtual GPU they count whole warps and pass over threads that have returned, as hardware
//! does. The CPU runner counts threads, and wants all of them at one and the same barrier.

use crate::abi::Operation;
use crate::block::Thread;
use crate::failure::Violation;
use crate::hooks::{Barrier, Wait};
use crate::report::Scene;
use crate::sanitizer::Meeting;
use crate::warp::WARP_SIZE;
use crate::watchers::Watchers;
use crate::{Fault, FaultKind};

#[derive(Default)]
pub(crate) struct Barriers([Arrivals; 16]);

/// Those that have come to a barrier since it last opened.
#[derive(Clone, Copy, Default)]
struct Arrivals {
    threads: u32,
    votes: u32,
    first: Option<Barrier>,
}

impl Barriers {
    /// Counts the threads that have arrived, and lets those go on whose barrier is complete.
    pub(crate) fn release(
        &mut self,
        threads: &mut [Thread],
        scene: Scene,
        watchers: &Watchers,
    ) -> Result<(), Fault> {
        let block_size = scene.launch.block.volume() as u32;
        let (unit, whole_block) = match scene.launch.gpu {
            Some(_) => {
                (WARP_SIZE, WARP_SIZE * threads.chunk_by(Thread::shares_warp).count() as u32)
            }
            None => (1, block_size),
        };
        let needed = |first: Barrier| match first.threads {
            0 => whole_block,
            count if unit == 1 => count.min(block_size),
            count => count,
        };
        let mut end = 0;
        while let Some(leader) = threads.get(end) {
            let is_with_leader = |thread: &&Thread| unit > 1 && thread.shares_warp(leader);
            let together =
                end..end + 1 + threads[end + 1..].iter().take_while(is_with_leader).count();
            end = together.end;
            let Wait::Arriving(barrier) = leader.wait else { continue };
            if let Some(rule) = broken_rule(barrier, unit) {
                return Err(scene.broken_rule(leader.number, barrier.site, rule));
            }
            let Operation::Barrier { aligned, waits, .. } = scene.site(barrier.site).operation
            else {
                continue;
            };
            let joins = |thread: &Thread| {
                matches!(thread.wait, Wait::Arriving(own)
                    if own.id == barrier.id && (own.site == barrier.site || !aligned))
            };
            let arrivals = &mut self.0[barrier.id as usize];
            let strays =
                |first: Barrier| aligned && first.threads == 0 && first.site != barrier.site;
            if unit == 1 && arrivals.first.is_some_and(strays)
                || !threads[together.clone()].iter().all(joins)
            {
                continue;
            }
            for thread in &mut threads[together] {
                let Wait::Arriving(own) = thread.wait else { continue };
                arrivals.votes += u32::from(own.vote);
                if own.threads != 0
                    && let Some(mut sanitizer) = watchers.sanitizer()
                {
                    let meeting = Meeting::Barrier { rank: scene.rank, id: own.id };
                    sanitizer.arrive(meeting, scene.rank, thread.number, false);
                }
                thread.wait = if waits { Wait::Barrier(own) } else { Wait::Ready(0) };
            }
            arrivals.threads += unit;
            arrivals.first.get_or_insert(barrier);
            arrivals.open_if_complete(threads, needed, scene.rank, watchers);
        }
        // A warp that has returned may have been the last one missing.
        self.0
            .iter_mut()
            .for_each(|arrivals| arrivals.open_if_complete(threads, needed, scene.rank, watchers));
        Ok(())
    }
}

impl Arrivals {
    fn open_if_complete(
        &mut self,
        threads: &mut [Thread],
        needed: impl Fn(Barrier) -> u32,
        rank: u32,
        watchers: &Watchers,
    ) {
        let Some(first) = self.first.filter(|&first| self.threads >= needed(first)) else { return };
        let votes = std::mem::take(self).votes;
        let (mut sanitizer, meeting) =
            (watchers.sanitizer(), Meeting::Barrier { rank, id: first.id });
        if let Some(sanitizer) = &mut sanitizer {
            sanitizer.complete_phase(meeting);
        }
        if let Some(mut sanitizer) = sanitizer.take_if(|_| first.threads == 0) {
            sanitizer.block_barrier(rank);
        }
        for thread in threads {
            if matches!(thread.wait, Wait::Barrier(own) if own.id == first.id) {
                thread.wait = Wait::Ready(votes);
                if let Some(sanitizer) = &mut sanitizer {
                    sanitizer.leave(meeting, rank, thread.number, false);
                }
            }
        }
    }
}

fn broken_rule(Barrier { id, threads, .. }: Barrier, unit: u32) -> Option<Violation> {
    let message = match id {
        16.. => format!("a block has barriers 0 to 15, not {id}"),
        _ if unit > 1 && threads % WARP_SIZE != 0 => {
            format!("a barrier counts whole warps, not {threads} threads")
        }
        _ => return None,
    };
    Some(Violation::new(FaultKind::IllegalInstruction, message))
}
