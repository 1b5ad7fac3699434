//! What the sanitiser has found, and the words for it.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::Sanitizer;
use super::order::{FIRST_AGENT, PENDING, ThreadId};
use super::regions::Region;
use super::shadow::Entry;
use crate::abi::{Access, Code, Scope};
use crate::report::Scene;
use crate::settings::SANITIZE_MIB;
use crate::warp::WARP_SIZE;
use crate::{Fault, FaultKind, Launch};

/// The most that one launch reports.
const MAX_SHOWN: usize = 20;

#[derive(Clone, Copy)]
pub(super) enum Mistake {
    /// With this earlier access.
    Race(Entry),
    /// With this write, which no fence has shown to the asynchronous proxy.
    Unfenced(Entry),
    /// With the end of the block whose memory it is.
    OutlivesBlock,
    Uninitialised,
    OutOfBounds,
    Misaligned(u64),
    /// Not the kernel's: the sanitiser has run out of memory or of time stamps.
    TooLarge,
}

pub(super) struct Finding {
    pub(super) mistake: Mistake,
    pub(super) entry: Entry,
    pub(super) address: u64,
    pub(super) len: u64,
    pub(super) region: Option<usize>,
}

#[derive(Default)]
pub(super) struct Findings {
    list: Vec<Finding>,
    /// The sites of each so far, and its kind.
    seen: FxHashSet<([u32; 2], u8)>,
    /// The sites of the reads that a write has raced with afterwards.
    early_reads: FxHashSet<u32>,
}

impl Finding {
    fn sites(&self) -> [u32; 2] {
        match self.mistake {
            Mistake::Race(other) | Mistake::Unfenced(other) => [self.entry.site(), other.site()],
            _ => [self.entry.site(); 2],
        }
    }

    /// Its place in a report.
    fn rank(&self) -> u8 {
        match self.mistake {
            Mistake::Race(_) | Mistake::Unfenced(_) | Mistake::OutlivesBlock => 0,
            Mistake::Uninitialised => 1,
            Mistake::OutOfBounds | Mistake::Misaligned(_) => 2,
            Mistake::TooLarge => 3,
        }
    }
}

impl Findings {
    #[cold]
    pub(super) fn add(&mut self, finding: Finding) {
        if self.seen.insert((finding.sites(), finding.rank())) {
            if let Mistake::Race(other) = finding.mistake
                && !other.writes()
            {
                self.early_reads.insert(other.site());
            }
            self.list.push(finding);
        }
    }
}

impl Sanitizer {
    /// The launch's failure, given what else has ended it.
    pub(crate) fn conclude(
        &mut self,
        code: &Code,
        launch: &Launch,
        other: Option<Fault>,
    ) -> Option<Fault> {
        let Findings { mut list, early_reads, .. } = std::mem::take(&mut self.findings);
        // Such a read finds nothing only because it comes too early.
        list.retain(|it| it.rank() != 1 || !early_reads.contains(&it.entry.site()));
        list.sort_by_key(Finding::rank);
        let mut seen = FxHashSet::default();
        list.retain(|finding| {
            let line = |site: u32| match &code.sites[site as usize].location {
                Some(at) => (at.file.as_str(), at.line),
                None => ("", site),
            };
            let mut lines = finding.sites().map(line);
            lines.sort_unstable();
            seen.insert((lines, finding.rank()))
        });
        let other = other.filter(|fault| fault.kind != FaultKind::Sanitizer).map(name_kind);
        if list.is_empty() {
            return other;
        }
        let wording = Wording { sanitizer: self, code, launch };
        let mut reports = Vec::from_iter(list.iter().take(MAX_SHOWN).map(|it| wording.report(it)));
        if list.len() > MAX_SHOWN {
            reports.push(format!("and {} more", list.len() - MAX_SHOWN));
        }
        reports.extend(other.map(|fault| fault.report));
        let kind = if list[0].rank() == 3 { FaultKind::Resources } else { FaultKind::Sanitizer };
        Some(Fault::unplaced(kind, reports.join("\n")))
    }
}

/// A bad address that the scheduler has found by itself is the sanitiser's to report too.
fn name_kind(fault: Fault) -> Fault {
    let kind = match fault.kind {
        FaultKind::IllegalAddress => "error: out of bounds: ",
        FaultKind::MisalignedAddress if fault.report.contains("misaligned") => "error: ",
        FaultKind::MisalignedAddress => "error: misaligned: ",
        _ => return fault,
    };
    let report = fault.report.replacen("error: ", kind, 1);
    Fault { kind: FaultKind::Sanitizer, report, ..fault }
}

struct Wording<'a> {
    sanitizer: &'a Sanitizer,
    code: &'a Code,
    launch: &'a Launch<'a>,
}

impl Wording<'_> {
    fn report(&self, finding: &Finding) -> String {
        let region = finding.region.map(|number| &self.sanitizer.regions.all[number]);
        let place = region.map_or(format!("address {:#x}", finding.address), |region| {
            format!("byte {} of {}", finding.address.wrapping_sub(region.start) as i64, region.name)
        });
        let (own, len) = (finding.entry, bytes(finding.len));
        let (title, other, help) = match finding.mistake {
            Mistake::Race(other) => {
                (format!("race at {place}"), Some(other), self.mend(own, other))
            }
            Mistake::Unfenced(other) => (
                format!("race at {place}"),
                Some(other),
                "bulk copies and `wgmma` see a thread's write only after a `fence.proxy.async`; \
                 put one between the write and the barrier",
            ),
            Mistake::OutlivesBlock => (
                format!("race at {place}, whose block may have ended"),
                None,
                "keep every block alive with `cluster_sync()` after the last access to its memory",
            ),
            Mistake::Uninitialised => (
                format!("uninitialised read of {len} at {place}"),
                None,
                "nothing has written these bytes, and a GPU does not clear them; write them first",
            ),
            Mistake::OutOfBounds => match region {
                Some(region) if is_dangling(region, finding.address) => (
                    format!("out of bounds: use after free of {len} at {place}"),
                    None,
                    "keep the memory until every kernel that uses it has finished",
                ),
                Some(region) => (
                    format!("out of bounds: {len} at {place}, which has {}", bytes(region.len)),
                    None,
                    "compare the index with the length, in the last threads and blocks above all",
                ),
                None => (
                    format!("out of bounds: {len} at {place}, which is near no buffer or variable"),
                    None,
                    "check where the pointer and its index come from",
                ),
            },
            Mistake::Misaligned(alignment) => (
                format!(
                    "misaligned access of {len} at {place}: it needs a multiple of {alignment}"
                ),
                None,
                "align the data and the index, or use narrower or unaligned accesses",
            ),
            Mistake::TooLarge => return self.refusal(),
        };
        let mut text = self.location(own).map_or(String::new(), |at| format!("{at}: "));
        let _ = write!(text, "error: {title}");
        for entry in [own].into_iter().chain(other) {
            let _ = write!(text, "\n  {}", self.describe(entry));
        }
        format!("{text}\n  help: {help}")
    }

    fn refusal(&self) -> String {
        format!(
            "error: this launch is too large to sanitise in {} MiB: \
             launch it on less data, or set {SANITIZE_MIB} higher",
            self.sanitizer.max_bytes >> 20
        )
    }

    fn location(&self, entry: Entry) -> Option<&crate::Location> {
        self.code.sites[entry.site() as usize].location.as_ref()
    }

    fn issuer(&self, entry: Entry) -> ThreadId {
        let agent = entry.thread.checked_sub(FIRST_AGENT);
        agent.map_or(entry.thread, |agent| self.sanitizer.issuers[agent as usize])
    }

    fn describe(&self, entry: Entry) -> String {
        let (access, ids, thread) = (entry.access(), self.sanitizer.ids, self.issuer(entry));
        let verb = match (access.has(Access::READS), access.has(Access::WRITES)) {
            (true, true) => "updated",
            (true, false) => "read",
            (false, true) => "written",
            (false, false) => "accessed",
        };
        let manner = match access.scope() {
            _ if access.has(Access::ASYNC) => " asynchronously",
            Scope::Weak => "",
            Scope::Block => " atomically, within its block,",
            Scope::Cluster => " atomically, within its cluster,",
            Scope::Grid => " atomically",
        };
        let at = self.location(entry).map_or(String::new(), |at| format!(" at {at}"));
        let (cluster, rank) = (ids.cluster(thread).into(), ids.block(thread) % ids.cluster_blocks);
        let scene = Scene { code: self.code, launch: self.launch, cluster, rank };
        let index = self.launch.block.index_of((thread % (1 << ids.block_bits)).into());
        format!("{verb}{manner}{at} by thread {index} of block {}", scene.block())
    }

    /// The likely way to end a race.
    fn mend(&self, own: Entry, other: Entry) -> &'static str {
        let threads = [own, other].map(|entry| self.issuer(entry));
        let distance = self.sanitizer.ids.distance(threads[0], threads[1]);
        let is_one_line =
            self.location(own).map(|at| at.line) == self.location(other).map(|at| at.line);
        match distance {
            _ if other.time == PENDING || other.thread >= FIRST_AGENT => {
                "the asynchronous access may still be under way; wait for it, \
                 and pass a barrier if another thread started it"
            }
            _ if own.is_strong() && other.is_strong() => {
                "atomics are atomic only with those in their scope; use a wider one, \
                 such as `DeviceAtomicU32`'s"
            }
            Scope::Grid => {
                "no barrier orders two blocks; use an atomic here, or publish the data with \
                 a release and an acquire of device scope, or use two launches"
            }
            Scope::Cluster => "order the two blocks with `cluster_sync()` between the accesses",
            _ if is_one_line && own.writes() && other.writes() => {
                "give each thread an element of its own, or let only one write, or use an atomic"
            }
            _ if threads[0] / WARP_SIZE == threads[1] / WARP_SIZE => {
                "a warp's lanes do not run in step; put `sync_threads()`, or a warp barrier \
                 such as `warp::sync_mask`, between the accesses"
            }
            _ => "put `sync_threads()` between the accesses",
        }
    }
}

fn is_dangling(region: &Region, address: u64) -> bool {
    region.is_freed() && address.wrapping_sub(region.start) < region.len
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
