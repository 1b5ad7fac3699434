//! Runs the threads of one block.
//!
//! A coroutine runs thread after thread in the compiled loop. Only when a thread has to wait does it
//! keep that coroutine, and a new one goes on with the next thread. So a kernel that never waits
//! costs one switch for each block. The waiting threads then take turns in order, and between
//! rounds those whose barrier or warp operation is complete are released.

use std::ops::Range;

use crate::abi::{Access, BlockRegisters, Check, MULTIPROCESSORS, Operation, ThreadRegisters};
use crate::barrier::Barriers;
use crate::failure::{Blame, Caller, Violation};
use crate::fiber::Fiber;
use crate::hooks::{Failure, PATIENCE, Request, Stop, Wait};
use crate::memory::Memory;
use crate::report::Scene;
use crate::runner::Core;
use crate::units::{Outcome, Scope, Units};
use crate::warp::{self, WARP_SIZE};
use crate::{Fault, FaultKind, Heap};

/// A thread that has started and not yet returned.
pub(crate) struct Thread {
    pub(crate) number: u32,
    pub(crate) wait: Wait,
    /// How often it has arrived at the cluster's barrier, and how often it has passed it.
    pub(crate) cluster_arrivals: u64,
    pub(crate) cluster_passes: u64,
    registers: ThreadRegisters,
    fiber: Fiber,
    stack: Range<usize>,
}

impl Thread {
    pub(crate) fn shares_warp(&self, other: &Self) -> bool {
        self.number / WARP_SIZE == other.number / WARP_SIZE
    }
}

/// What a block works with besides its own threads.
pub(crate) struct Context<'a, 'g> {
    pub(crate) core: &'a mut Core<'g>,
    pub(crate) memory: &'a Memory,
    pub(crate) units: &'a mut Units,
    pub(crate) scene: Scene<'g>,
}

/// What happened in a round of turns.
#[derive(Clone, Copy, Default)]
pub(crate) struct Activity {
    /// A thread went on from a barrier or another finished wait.
    pub(crate) advanced: bool,
    /// A thread read memory again that it had been polling.
    pub(crate) spun: bool,
    /// A thread found an `mbarrier`'s phase still open.
    pub(crate) polled: bool,
    pub(crate) returned: bool,
}

impl Activity {
    pub(crate) fn any(self) -> bool {
        self.advanced || self.spun || self.polled
    }

    pub(crate) fn join(&mut self, other: Self) {
        self.advanced |= other.advanced;
        self.spun |= other.spun;
        self.polled |= other.polled;
        self.returned |= other.returned;
    }
}

#[derive(Default)]
pub(crate) struct Block {
    /// In the order of their numbers.
    pub(crate) threads: Vec<Thread>,
    registers: BlockRegisters,
    barriers: Barriers,
    is_starting: bool,
}

impl Block {
    /// Runs each thread until it first waits.
    pub(crate) fn start(&mut self, context: &mut Context) -> Result<(), Fault> {
        let Scene { code, launch, cluster, rank } = context.scene;
        let size = launch.cluster_size();
        self.threads.clear();
        self.is_starting = true;
        if code.may_wait {
            self.barriers = Barriers::default();
        }
        self.registers = BlockRegisters {
            index: launch.block_index(cluster, rank),
            cluster: launch.clusters().index_of(cluster),
            index_in_cluster: size.index_of(rank.into()),
            rank,
            multiprocessor: ((cluster * size.volume() + u64::from(rank))
                % u64::from(MULTIPROCESSORS)) as u32,
            shared: context.memory.block_start(rank) as u64,
        };
        context.core.worker.switch_block(&self.registers);

        let mut number = 0;
        while u64::from(number) < launch.block.volume() {
            let (stack, vector_entry) = (context.core.take_stack()?, context.core.vector_entry);
            let (entry, params) = (vector_entry.unwrap_or(code.entry), launch.params.as_ptr());
            let mut thread = Thread {
                number,
                wait: Wait::Ready(0),
                cluster_arrivals: 0,
                cluster_passes: 0,
                registers: ThreadRegisters {
                    index: launch.block.index_of(number.into()),
                    patience: PATIENCE,
                    local: stack.local() as u64,
                    ..ThreadRegisters::default()
                },
                stack: stack.addresses(),
                // SAFETY: the code and the parameters outlive the block, and fit each other.
                fiber: Fiber::new(stack, move || unsafe { entry(params) }),
            };
            thread.resume(0, false, context)?;
            thread.number = launch.block.number_of(thread.registers.index);
            let has_left_vectors = vector_entry.is_some() && context.core.vector_entry.is_none();
            number = thread.number + u32::from(!has_left_vectors);
            if thread.wait != Wait::Returned {
                self.threads.push(thread);
            }
        }
        self.is_starting = false;
        Ok(())
    }

    /// Adds to an interruption where the block's other threads are.
    pub(crate) fn add_whereabouts(&self, mut fault: Fault, context: &Context) -> Fault {
        if fault.kind == FaultKind::Interrupted {
            let next = self.is_starting.then(|| context.core.worker.caller(0).thread + 1);
            fault.report += &context.scene.whereabouts(&self.threads, next);
        }
        fault
    }

    /// Releases the threads whose wait is over, and gives each that can run a turn.
    pub(crate) fn round(&mut self, context: &mut Context) -> Result<Activity, Fault> {
        if self.threads.iter().any(|thread| matches!(thread.wait, Wait::Meeting(_))) {
            self.release_units(context).map_err(|blame| context.scene.blame(blame))?;
            for lanes in self.threads.chunk_by_mut(Thread::shares_warp) {
                warp::release(lanes, context.scene, &context.memory.watchers)?;
            }
        }
        self.barriers.release(&mut self.threads, context.scene, &context.memory.watchers)?;

        context.core.worker.switch_block(&self.registers);
        let mut activity = Activity::default();
        for thread in &mut self.threads {
            let mut value = 0;
            match thread.wait {
                Wait::Ready(result) => (value, activity.advanced) = (result, true),
                Wait::Spinning(_) => activity.spun = true,
                Wait::Polling(request) => match context.poll_again(thread.number, request)? {
                    true => activity.advanced = true,
                    false => activity.polled = true,
                },
                _ => continue,
            }
            thread.resume(value, true, context)?;
            activity.returned |= thread.wait == Wait::Returned;
        }
        if activity.returned {
            self.threads.retain(|thread| thread.wait != Wait::Returned);
        }
        Ok(activity)
    }

    /// Carries out each instruction that a whole warp or warpgroup has reached.
    fn release_units(&mut self, context: &mut Context) -> Result<(), Blame> {
        let unit_of = |thread: &Thread| match thread.wait {
            Wait::Meeting(request) => match context.scene.site(request.site).operation {
                Operation::Unit(operation) => Some((request, operation)),
                _ => None,
            },
            _ => None,
        };
        for at in 0..self.threads.len() {
            let thread = self.threads[at].number;
            let Some((first, operation)) =
                unit_of(&self.threads[at]).filter(|_| thread.is_multiple_of(WARP_SIZE))
            else {
                continue;
            };
            let size = WARP_SIZE * if matches!(operation.scope(), Scope::Warp) { 1 } else { 4 };
            let Some(group) = self.threads.get_mut(at..at + size as usize) else { continue };
            let is_here = |(member, number): (&Thread, u32)| {
                member.number == number && unit_of(member).is_some_and(|(_, own)| own == operation)
            };
            if !thread.is_multiple_of(size) || !group.iter().zip(thread..).all(is_here) {
                continue;
            }
            // SAFETY: the threads are suspended, and each has words of its own.
            let words = group.iter().filter_map(unit_of).map(|(own, _)| unsafe { own.words() });
            let caller = Caller { rank: context.scene.rank, thread, site: first.site };
            context.units.execute(
                operation,
                caller,
                context.memory,
                &mut words.collect::<Vec<_>>(),
            )?;
            group.iter_mut().for_each(|member| member.wait = Wait::Ready(0));
        }
        Ok(())
    }
}

impl Thread {
    /// Runs until it waits or returns. Unless it is `alone`, that may be as a later thread.
    fn resume(&mut self, value: u32, alone: bool, context: &mut Context) -> Result<(), Fault> {
        context.core.worker.switch_thread(&self.registers, &self.stack, alone);
        self.wait = loop {
            let (stop, core) = (self.fiber.resume(value), &context.core);
            match stop {
                None => break Wait::Returned,
                Some(Stop::LeaveVectors) => {
                    context.core.vector_entry = None;
                    break Wait::Returned;
                }
                Some(Stop::Wait(wait)) => break wait,
                Some(Stop::Request(request)) => {
                    if let Some(wait) = self.serve(request, context)? {
                        break wait;
                    }
                }
                Some(Stop::Print) => {
                    core.grid.print(context.scene.cluster, &core.worker.take_text())
                }
                Some(Stop::Fail(failure)) => {
                    let failure = context.ask_sanitizer(failure);
                    return Err(context.scene.failure(failure, context.core, self.stack.start));
                }
            }
        };
        self.registers = context.core.worker.thread();
        if self.wait == Wait::Returned {
            context.core.spare_stacks.extend(self.fiber.end());
        }
        Ok(())
    }

    /// Carries out a request at once, or returns what the thread has to wait for.
    fn serve(&mut self, request: Request, context: &mut Context) -> Result<Option<Wait>, Fault> {
        let Context { core, memory, units, scene } = context;
        let (site, heap) = (request.site, scene.launch.gpu.map(|gpu| gpu.heap));
        let heap = || heap.unwrap_or_else(|| Heap::on_cpu());
        let thread = scene.launch.block.number_of(core.worker.thread().index);
        let broken = |violation| scene.broken_rule(thread, site, violation);
        // SAFETY: the thread is suspended.
        let words = unsafe { request.words() };
        match scene.site(site).operation {
            Operation::Unit(operation) if matches!(operation.scope(), Scope::Thread) => {
                let caller = Caller { rank: scene.rank, thread, site };
                let outcome = units.execute(operation, caller, memory, &mut [words]);
                if let Outcome::Polling = outcome.map_err(|blame| scene.blame(blame))? {
                    return Ok(Some(Wait::Polling(request)));
                }
            }
            Operation::Malloc => words[0] = heap().allocate(words[0] as usize).unwrap_or(0),
            Operation::Free => {
                if let Some(mut sanitizer) = memory.watchers.sanitizer() {
                    sanitizer.free(Caller { rank: scene.rank, thread, site }, words[0]);
                }
                heap().free(words[0]).map_err(broken)?;
            }
            Operation::Assert => {
                let (stack, local) = (self.stack.end, core.worker.thread().local as usize);
                let fault = failed_assertion(*scene, thread, site, memory, local..stack, words);
                return Err(fault.unwrap_or_else(broken));
            }
            Operation::ClusterArrive { is_relaxed } => {
                self.cluster_arrivals += 1;
                if let Some(mut sanitizer) = memory.watchers.sanitizer() {
                    sanitizer.arrive_at_cluster(
                        scene.rank,
                        thread,
                        self.cluster_arrivals,
                        is_relaxed,
                    );
                }
                return Ok(Some(Wait::Ready(0)));
            }
            Operation::ClusterWait => return Ok(Some(Wait::Cluster(site))),
            Operation::Exit => return Ok(Some(Wait::Returned)),
            _ => return Ok(Some(Wait::Meeting(request))),
        }
        Ok(None)
    }
}

impl Context<'_, '_> {
    /// The virtual GPU's own test of an address comes first, but the sanitiser can say more.
    fn ask_sanitizer(&self, failure: Failure) -> Failure {
        if let Failure::Site { site, value } = failure
            && let Operation::Failed(Check::Address(space, align)) = self.scene.site(site).operation
            && let Some(mut sanitizer) = self.memory.watchers.sanitizer()
        {
            let address = match space {
                "shared" | "shared::cluster" => self.memory.at_offset(0, value as u32),
                "generic" | "global" => value,
                _ => return failure,
            };
            let (caller, access) = (self.core.worker.caller(site), Access::default());
            if sanitizer.reject(caller, address, align, access.aligned_to(align)) {
                return Failure::Sanitizer;
            }
        }
        failure
    }

    /// Answers a thread that has waited a round for an `mbarrier`.
    fn poll_again(&mut self, thread: u32, request: Request) -> Result<bool, Fault> {
        let Operation::Unit(operation) = self.scene.site(request.site).operation else {
            unreachable!("only a unit's instruction polls");
        };
        let caller = Caller { rank: self.scene.rank, thread, site: request.site };
        // SAFETY: the thread is suspended.
        let result =
            self.units.poll_again(operation, caller, self.memory, unsafe { request.words() });
        result.map_err(|blame| self.scene.blame(blame))
    }
}

fn failed_assertion(
    scene: Scene,
    thread: u32,
    site: u32,
    memory: &Memory,
    local: Range<usize>,
    words: &[u64],
) -> Result<Fault, Violation> {
    let [condition, file, function] = [0, 1, 3].map(|at| memory.read_text(words[at], &local));
    if function.as_ref().is_ok_and(|function| function == "panic") {
        return Ok(scene.panic_in_ptx(thread, &condition?));
    }
    let message =
        format!("assertion `{}` failed at {}:{}, in {}", condition?, file?, words[2], function?);
    Ok(scene.broken_rule(thread, site, Violation::new(FaultKind::Assert, message)))
}
