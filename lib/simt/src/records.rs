//! What the sanitiser knows of device memory from one launch to the next: exact bounds, which bytes
//! have been written, and what has been freed. Without the sanitiser nothing is recorded.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use crate::{Settings, lock};

/// How many records outlive their memory.
const MAX_FREED: usize = 1 << 16;
/// The bytes whose bits are allocated together.
const PART_BYTES: u64 = 1 << 18;

/// An allocation, a module's variable, or a block from `malloc`.
pub(crate) struct Record {
    pub(crate) addresses: Range<u64>,
    /// Empty for an allocation.
    pub(crate) name: String,
    is_freed: AtomicBool,
    is_all_written: AtomicBool,
    /// A bit for each byte, unless all are written.
    written: Box<[OnceLock<Box<[AtomicU64]>>]>,
}

struct Records {
    by_address: BTreeMap<u64, Arc<Record>>,
    freed: VecDeque<u64>,
}

static RECORDS: Mutex<Records> =
    Mutex::new(Records { by_address: BTreeMap::new(), freed: VecDeque::new() });

impl Record {
    #[inline]
    pub(crate) fn is_freed(&self) -> bool {
        self.is_freed.load(Relaxed)
    }

    #[inline]
    pub(crate) fn is_all_written(&self) -> bool {
        self.is_all_written.load(Relaxed)
    }

    pub(crate) fn is_written(&self, offset: u64) -> bool {
        let has_bit = |part: &[AtomicU64]| {
            part[(offset % PART_BYTES / 64) as usize].load(Relaxed) >> (offset % 64) & 1 == 1
        };
        self.is_all_written()
            || self.written[(offset / PART_BYTES) as usize].get().is_some_and(|it| has_bit(it))
    }

    pub(crate) fn mark_written(&self, Range { mut start, end }: Range<u64>) {
        let len = self.addresses.end - self.addresses.start;
        if end - start == len {
            self.is_all_written.store(true, Relaxed);
        }
        while start < end && !self.is_all_written() {
            let words = len.min(PART_BYTES).div_ceil(64);
            let part = self.written[(start / PART_BYTES) as usize]
                .get_or_init(|| (0..words).map(|_| AtomicU64::new(0)).collect());
            let count = (64 - start % 64).min(end - start);
            let bits = u64::MAX >> (64 - count) << (start % 64);
            part[(start % PART_BYTES / 64) as usize].fetch_or(bits, Relaxed);
            start += count;
        }
    }
}

/// Records memory in the place of whatever was recorded there.
pub(crate) fn add(addresses: Range<u64>, name: &str, is_written: bool) {
    if !Settings::get().sanitize {
        return;
    }
    let records = &mut lock(&RECORDS).by_address;
    while let Some((&start, old)) = records.range(..addresses.end).next_back()
        && old.addresses.end > addresses.start
    {
        records.remove(&start);
    }
    let parts = if is_written { 0 } else { (addresses.end - addresses.start).div_ceil(PART_BYTES) };
    let record = Record {
        name: name.into(),
        is_freed: AtomicBool::new(false),
        is_all_written: AtomicBool::new(is_written),
        written: (0..parts).map(|_| OnceLock::new()).collect(),
        addresses,
    };
    records.insert(record.addresses.start, Arc::new(record));
}

/// Marks each record that starts among these addresses as freed.
pub(crate) fn free(addresses: Range<u64>) {
    if !Settings::get().sanitize {
        return;
    }
    let Records { by_address, freed } = &mut *lock(&RECORDS);
    for (&start, record) in by_address.range_mut(addresses) {
        record.is_freed.store(true, Relaxed);
        // Its bits are needed no more.
        *record = Arc::new(Record {
            addresses: record.addresses.clone(),
            name: record.name.clone(),
            is_freed: AtomicBool::new(true),
            is_all_written: AtomicBool::new(true),
            written: Box::default(),
        });
        freed.push_back(start);
    }
    for start in freed.drain(..freed.len().saturating_sub(MAX_FREED)) {
        if by_address.get(&start).is_some_and(|record| record.is_freed()) {
            by_address.remove(&start);
        }
    }
}

/// The last record that starts at or below an address, and the first above.
pub(crate) fn around(address: u64) -> [Option<Arc<Record>>; 2] {
    let records = &lock(&RECORDS).by_address;
    let above = records.range(address.saturating_add(1)..).next();
    [records.range(..=address).next_back(), above].map(|found| Some(found?.1.clone()))
}

/// Tells the sanitiser that the host has written these bytes of one allocation, or may do so unseen.
pub fn mark_written(address: u64, len: usize) {
    if Settings::get().sanitize
        && let [Some(record), _] = around(address)
        && record.addresses.contains(&address)
    {
        let Range { start, end } = record.addresses;
        record.mark_written(address - start..end.min(address + len as u64) - start);
    }
}

/// Tells the sanitiser of a module's variable, which is part of an allocation.
pub fn record_variable(address: u64, len: usize, name: &str) {
    add(address..address + len as u64, &format!("the variable `{}`", source_name(name)), true);
}

/// The last part of a path that Rust or C++ has mangled, or that is written with dots.
pub(crate) fn source_name(symbol: &str) -> &str {
    // Oxide's passes add to a name, and so does the PTX reader for a function's own variable.
    let symbol = symbol.strip_prefix("own.").unwrap_or(symbol);
    let symbol = match symbol.split('.').collect::<Vec<_>>()[..] {
        [_, name, number] if number.parse::<u32>().is_ok() => name,
        _ => symbol,
    };
    let symbol = symbol.split("$_").next().unwrap_or(symbol);
    if !symbol.starts_with("_R") && !symbol.starts_with("_Z") {
        return symbol.rsplit(['.', ':']).next().unwrap_or(symbol);
    }
    // LLVM numbers the parts into which it splits a variable.
    let whole = symbol.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(['_', '.']);
    last_name(symbol).or_else(|| last_name(whole?)).unwrap_or(symbol)
}

/// The shortest ending of a mangled name that follows its own length.
fn last_name(symbol: &str) -> Option<&str> {
    let mut endings = (1..symbol.len()).rev().filter_map(|at| symbol.split_at_checked(at));
    let (_, name) = endings.find(|(before, name)| {
        let before = before.strip_suffix('_').filter(|_| name.starts_with('_')).unwrap_or(before);
        !name.starts_with(|c: char| c.is_ascii_digit()) && before.ends_with(&name.len().to_string())
    })?;
    Some(name)
}

#[test]
fn finds_the_name_in_a_symbol() {
    let symbols = [
        ("run._RNvNvCslzjOj6fEXGY_7example3run4TILE$_0.1", "TILE"),
        ("own.run.TILE", "TILE"),
        ("pipeline._ZZ8pipelineE6stages.0", "stages"),
        ("_RNvCs9JGEnv2BKwE_5races5COUNT_0$_1", "COUNT"),
        ("global_smem", "global_smem"),
    ];
    symbols.into_iter().for_each(|(symbol, name)| assert_eq!(source_name(symbol), name));
}
