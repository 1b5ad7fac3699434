//! Words a block's failure: the place first, then what happened, then the threads.

use std::fmt::Write;

use crate::abi::{Check, Code, Operation, Site};
use crate::block::Thread;
use crate::failure::{Blame, Violation};
use crate::hooks::{Failure, Wait};
use crate::pages::GUARD_BYTES;
use crate::runner::Core;
use crate::{Dim3, Fault, FaultKind, Launch, Location};

/// The most ranges of threads that a line lists.
const MAX_RANGES: usize = 8;

/// A site, with the mask if it is a warp operation.
type Meeting = (u32, Option<u32>);

/// The block in which something happened.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub(crate) code: &'a Code,
    pub(crate) launch: &'a Launch<'a>,
    pub(crate) cluster: u64,
    pub(crate) rank: u32,
}

impl<'a> Scene<'a> {
    pub(crate) fn site(self, site: u32) -> &'a Site {
        &self.code.sites[site as usize]
    }

    /// `stack_guard` is where the guard below the thread's stack starts.
    pub(crate) fn failure(self, failure: Failure, core: &Core, stack_guard: usize) -> Fault {
        let (worker, is_vectorised) = (&core.worker, core.vector_entry.is_some());
        let thread = self.in_thread(worker.thread().index);
        let culprit = match is_vectorised {
            true => format!("\n  in block {}", self.block()),
            false => thread.clone(),
        };
        let panic = |location, message: &str| {
            placed(FaultKind::Trap, location, format!("panicked: {message}{thread}"))
        };
        let (site, violation, culprit) = match failure {
            Failure::Panic => {
                let message = String::from_utf8_lossy(&worker.take_text()).into_owned();
                return panic(worker.take_panic_location(), &message);
            }
            Failure::Site { site, value } => match self.site(site) {
                Site { location, in_ptx, name, operation: Operation::Trap } => {
                    let fault = panic(location.clone(), name);
                    return Fault { location: in_ptx.clone().or(fault.location), ..fault };
                }
                Site { operation: Operation::Failed(check), .. } => {
                    (Some(site), failed_check(*check, value), thread)
                }
                Site { name, .. } => {
                    (Some(site), Violation::new(FaultKind::IllegalInstruction, name), thread)
                }
            },
            Failure::Sanitizer => return Fault::unplaced(FaultKind::Sanitizer, String::new()),
            Failure::Interrupted { instruction } => {
                let reason =
                    core.grid.interruption.get().map_or(String::new(), |it| it.to_string());
                let violation = Violation::new(FaultKind::Interrupted, reason);
                return self.error_at_instruction(instruction, violation, &culprit);
            }
            Failure::Signal { number, address, instruction } => {
                let illegal = |what| Violation::new(FaultKind::IllegalInstruction, what);
                let violation = match number {
                    libc::SIGFPE => illegal("an integer division by zero, or one that overflows"),
                    libc::SIGILL | libc::SIGTRAP => illegal("an illegal instruction"),
                    _ if address.wrapping_sub(stack_guard) < GUARD_BYTES => Violation::new(
                        FaultKind::StackOverflow,
                        "stack overflow: a recursion is too deep, or locals are too large",
                    ),
                    _ => Violation::invalid_address(address as u64),
                };
                match worker.access_site().filter(|_| !is_vectorised) {
                    Some(site) => (Some(site), violation, thread),
                    None => return self.error_at_instruction(instruction, violation, &culprit),
                }
            }
        };
        self.error(site, violation, &culprit)
    }

    fn error_at_instruction(self, address: usize, violation: Violation, culprits: &str) -> Fault {
        let location = self.code.machine_code.iter().find_map(|code| code.locate(address));
        let text = format!("error: {}{culprits}", violation.message);
        // In PTX, that may be a line of the source, and says nothing of the instruction.
        Fault { location: None, ..placed(violation.kind, location, text) }
    }

    /// A panic whose PTX has called `__assertfail` with its place and message.
    pub(crate) fn panic_in_ptx(self, thread: u32, message: &str) -> Fault {
        let thread = self.in_thread(self.launch.block.index_of(thread.into()));
        Fault::unplaced(FaultKind::Assert, format!("{message}{thread}"))
    }

    /// The threads that wait, by where they do.
    fn waiting(self, threads: &[Thread]) -> Vec<(Meeting, Vec<u32>)> {
        let mut groups: Vec<(Meeting, Vec<u32>)> = Vec::new();
        for thread in threads {
            let key = match thread.wait {
                Wait::Arriving(barrier) | Wait::Barrier(barrier) => (barrier.site, None),
                Wait::Meeting(request) => (request.site, Some(request.mask)),
                Wait::Polling(request) => (request.site, None),
                Wait::Spinning(site) | Wait::Cluster(site) => (site, None),
                Wait::Ready(_) | Wait::Returned => continue,
            };
            match groups.iter_mut().find(|(other, _)| *other == key) {
                Some((_, numbers)) => numbers.push(thread.number),
                None => groups.push((key, vec![thread.number])),
            }
        }
        // Whatever keeps threads from a barrier is the cause, and comes first.
        groups.sort_by_key(|&((site, _), _)| match self.site(site).operation {
            Operation::ClusterWait => 2,
            Operation::Barrier { .. } => 1,
            _ => 0,
        });
        groups
    }

    /// A line for each of those places, and one for the threads from `unstarted` on.
    pub(crate) fn whereabouts(self, threads: &[Thread], unstarted: Option<u32>) -> String {
        let mut text = String::new();
        for ((site, mask), numbers) in &self.waiting(threads) {
            let Site { location, name, .. } = self.site(*site);
            let mask = mask.map_or(String::new(), |mask| format!(" with mask {mask:#010x}"));
            let location =
                location.as_ref().map_or(String::new(), |location| format!(" at {location}"));
            let _ = write!(
                text,
                "\n  waiting at the {name}{mask}{location}: {}",
                self.threads(numbers)
            );
        }
        let rest = Vec::from_iter(unstarted.unwrap_or(u32::MAX)..self.launch.block.volume() as u32);
        if !rest.is_empty() {
            let _ = write!(text, "\n  not yet started: {}", self.threads(&rest));
        }
        text
    }

    /// No thread of the block can go on. Lists where each one is.
    pub(crate) fn deadlock(self, threads: &[Thread]) -> Fault {
        let mut text = format!("\n  in block {}{}", self.block(), self.whereabouts(threads, None));
        let is_gone =
            |number: &u32| threads.binary_search_by_key(number, |thread| thread.number).is_err();
        let returned: Vec<_> = (0..self.launch.block.volume() as u32).filter(is_gone).collect();
        if !returned.is_empty() {
            let _ = write!(text, "\n  already returned: {}", self.threads(&returned));
        }
        let first = self.waiting(threads).first().map(|&(meeting, _)| meeting);
        let message = first.map_or("deadlock".into(), |meeting| self.why_stuck(meeting));
        self.error(first.map(|(site, _)| site), Violation::new(FaultKind::Deadlock, message), &text)
    }

    fn why_stuck(self, (site, mask): Meeting) -> String {
        let Site { name, operation, .. } = self.site(site);
        match operation {
            _ if mask.is_some() => format!("not all lanes in the mask reach this {name}"),
            Operation::Barrier { .. } => format!("not all threads of the block reach this {name}"),
            Operation::ClusterWait => {
                format!("not all threads of the cluster arrive at this {name}")
            }
            _ => format!("deadlock: no thread brings about what this {name} waits for"),
        }
    }

    pub(crate) fn outside_mask(self, thread: u32, site: u32, mask: u32) -> Fault {
        let name = &self.site(site).name;
        let message = format!("a lane runs this {name}, but is not in its mask {mask:#010x}");
        self.broken_rule(thread, site, Violation::new(FaultKind::IllegalInstruction, message))
    }

    pub(crate) fn blame(self, Blame { caller, violation }: Blame) -> Fault {
        Self { rank: caller.rank, ..self }.broken_rule(caller.thread, caller.site, violation)
    }

    pub(crate) fn broken_rule(self, thread: u32, site: u32, violation: Violation) -> Fault {
        let thread = self.in_thread(self.launch.block.index_of(thread.into()));
        self.error(Some(site), violation, &thread)
    }

    fn error(self, site: Option<u32>, violation: Violation, culprits: &str) -> Fault {
        let site = site.map(|site| self.site(site));
        let text = format!("error: {}{culprits}", violation.message);
        let fault = placed(violation.kind, site.and_then(|site| site.location.clone()), text);
        Fault { location: site.and_then(|site| site.in_ptx.clone()).or(fault.location), ..fault }
    }

    pub(crate) fn block(self) -> Dim3 {
        self.launch.block_index(self.cluster, self.rank)
    }

    fn in_thread(self, thread: Dim3) -> String {
        match self.code.is_kernel {
            true => format!("\n  in thread {thread} of block {}", self.block()),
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

fn placed(kind: FaultKind, location: Option<Location>, text: String) -> Fault {
    let report = location.as_ref().map_or(String::new(), |at| format!("{at}: ")) + &text;
    Fault { kind, report, location }
}

fn failed_check(check: Check, value: u64) -> Violation {
    let (kind, message) = match check {
        Check::Address(_, align) if !value.is_multiple_of(align) => {
            return Violation::misaligned(value, align);
        }
        Check::Address("generic", _) => return Violation::invalid_address(value),
        Check::Address(space, _) => (
            FaultKind::IllegalAddress,
            format!("invalid memory access: {value:#x} is not in .{space} memory"),
        ),
        Check::Stack => (
            FaultKind::StackOverflow,
            format!(
                "stack overflow: a thread has {value} bytes; \
                 raise CU_LIMIT_STACK_SIZE, or oxide-run's --stack-bytes"
            ),
        ),
        Check::Callee => (
            FaultKind::InvalidProgramCounter,
            format!("{value:#x} is not the address of a function with these parameters"),
        ),
        Check::BranchIndex => {
            (FaultKind::InvalidProgramCounter, "the index is past the branch's targets".into())
        }
        Check::NoReturn => {
            (FaultKind::InvalidProgramCounter, "a function that is .noreturn has returned".into())
        }
        Check::Accumulator => (
            FaultKind::IllegalInstruction,
            "a wgmma's accumulator is read before wgmma.wait_group".into(),
        ),
    };
    Violation::new(kind, message)
}
