//! Words a block's failure: the place first, then what happened, then the threads.

use std::fmt::Write;
use std::ops::Range;

use super::abi::{Code, Operation, Site};
use super::block::Thread;
use super::hooks::{Barrier, Failure, Wait, Worker};
use crate::{Dim3, Error, Launch, Location};

/// The most ranges of threads that a line lists.
const MAX_RANGES: usize = 8;

/// A site, with the mask if it is a warp operation.
type Meeting = (u32, Option<u32>);

/// The block in which something happened.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) code: &'a Code,
    pub(super) launch: &'a Launch,
    pub(super) block: u64,
}

impl<'a> Scene<'a> {
    pub(super) fn site(self, site: u32) -> &'a Site {
        &self.code.sites[site as usize]
    }

    /// `stack_guard` holds the addresses just below the thread's stack.
    pub(super) fn failure(
        self,
        failure: Failure,
        worker: &Worker,
        stack_guard: Range<usize>,
    ) -> Error {
        let thread = self.in_thread(worker.thread());
        match failure {
            Failure::Panic => {
                let message = String::from_utf8_lossy(&worker.take_text()).into_owned();
                Error::Panic(format!(
                    "{}panicked: {message}{thread}",
                    place(&worker.take_panic_location())
                ))
            }
            Failure::Site(site) => match self.site(site) {
                Site { location, name, operation: Operation::Trap } => {
                    Error::Panic(format!("{}panicked: {name}{thread}", place(location)))
                }
                Site { location, name, .. } => Error::Fault(format!(
                    "{}error: {name} cannot run on the CPU{thread}",
                    place(location)
                )),
            },
            Failure::Signal { number, address } => {
                let what = match number {
                    libc::SIGFPE => "an integer division by zero, or one that overflows".into(),
                    libc::SIGILL | libc::SIGTRAP => "an illegal instruction".into(),
                    _ if stack_guard.contains(&address) => {
                        "stack overflow: a recursion is too deep, or locals are too large".into()
                    }
                    _ => format!("invalid memory access at address {address:#x}"),
                };
                let block = self.launch.grid.index_of(self.block);
                let culprit =
                    if self.code.is_vectorised { format!("\n  in block {block}") } else { thread };
                Error::Fault(format!("error: {what}{culprit}"))
            }
        }
    }

    /// No thread can go on. Lists where each one is.
    pub(super) fn deadlock(self, threads: &[Thread]) -> Error {
        let mut groups: Vec<(Meeting, Vec<u32>)> = Vec::new();
        for thread in threads {
            let key = match thread.wait {
                Wait::Barrier(barrier) => (barrier.site, None),
                Wait::Warp { site, mask, .. } => (site, Some(mask)),
                _ => continue,
            };
            match groups.iter_mut().find(|(other, _)| *other == key) {
                Some((_, numbers)) => numbers.push(thread.number),
                None => groups.push((key, vec![thread.number])),
            }
        }
        // A warp that is stuck keeps its threads from any barrier, so it is the cause.
        groups.sort_by_key(|((_, mask), _)| mask.is_none());

        let mut text = String::new();
        for ((site, mask), numbers) in &groups {
            let Site { location, name, .. } = self.site(*site);
            if text.is_empty() {
                let who = if mask.is_some() { "lanes in the mask" } else { "threads of the block" };
                let block = self.launch.grid.index_of(self.block);
                let _ = write!(
                    text,
                    "{}error: not all {who} reach this {name}\n  in block {block}",
                    place(location)
                );
            }
            let mask = mask.map_or(String::new(), |mask| format!(" with mask {mask:#010x}"));
            let location =
                location.as_ref().map_or(String::new(), |location| format!(" at {location}"));
            let _ = write!(
                text,
                "\n  waiting at the {name}{mask}{location}: {}",
                self.threads(numbers)
            );
        }
        let is_gone =
            |number: &u32| threads.binary_search_by_key(number, |thread| thread.number).is_err();
        let returned: Vec<_> = (0..self.launch.block.volume() as u32).filter(is_gone).collect();
        if !returned.is_empty() {
            let _ = write!(text, "\n  already returned: {}", self.threads(&returned));
        }
        Error::Fault(text)
    }

    pub(super) fn outside_mask(self, thread: &Thread, site: u32, mask: u32) -> Error {
        let name = &self.site(site).name;
        self.broken_rule(
            thread,
            site,
            format!("a lane runs this {name}, but is not in its mask {mask:#010x}"),
        )
    }

    pub(super) fn no_such_barrier(self, thread: &Thread, barrier: Barrier) -> Error {
        self.broken_rule(
            thread,
            barrier.site,
            format!("a block has barriers 0 to 15, not {}", barrier.id),
        )
    }

    fn broken_rule(self, thread: &Thread, site: u32, message: String) -> Error {
        let thread = self.in_thread(self.launch.block.index_of(thread.number.into()));
        Error::Fault(format!("{}error: {message}{thread}", place(&self.site(site).location)))
    }

    fn in_thread(self, thread: Dim3) -> String {
        match self.code.is_kernel {
            true => {
                format!("\n  in thread {thread} of block {}", self.launch.grid.index_of(self.block))
            }
            false => String::new(),
        }
    }

    /// Names threads by ranges of their ascending `numbers`.
    fn threads(self, numbers: &[u32]) -> String {
        let size = self.launch.block;
        let name = |number: u32| match size.0 {
            [_, 1, 1] => number.to_string(),
            _ => size.index_of(number.into()).to_string(),
        };
        let mut ranges: Vec<_> = numbers
            .chunk_by(|a, b| a + 1 == *b)
            .map(|run| match run {
                [first, .., last] => format!("{} to {}", name(*first), name(*last)),
                _ => name(run[0]),
            })
            .collect();
        if ranges.len() > MAX_RANGES {
            ranges.truncate(MAX_RANGES);
            ranges.push(format!("... ({} in all)", numbers.len()));
        }
        format!("thread{} {}", if numbers.len() == 1 { "" } else { "s" }, ranges.join(", "))
    }
}

fn place(location: &Option<Location>) -> String {
    location.as_ref().map_or(String::new(), |location| format!("{location}: "))
}
