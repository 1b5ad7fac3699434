//! `oxide_device` for a program that rustc compiles natively. It shares no code with Oxide.
//!
//! The program's `main` calls [`serve`], which runs the launches that it reads from stdin.

use std::io::{BufWriter, Read, Write, stdin, stdout};
use std::mem::MaybeUninit;
use std::ops::{Index, IndexMut};
use std::panic;

/// The kernel's number, whether its threads cooperate, `words.len()`, `bytes.len()`, the four scalars
/// and the number of rows.
pub type Header = [u64; 9];
/// What one thread reads: three integers, two `f32`s in one word, and two `f64`s.
pub type Row = [u64; 6];
/// What one thread writes.
pub type Cells = [u64; 8];
pub type Kernel = fn(*const Row, &[u32], &[u8], u64, i32, i8, f32, *mut Cells);

/// Each request is a [`Header`] and its rows. For each row, the reply is 0 if its thread panicked,
/// and otherwise 1 and its [`Cells`].
///
/// Threads that do not cooperate run one by one, and a thread that panics leaves its index to the
/// next. The rows that remain are thus a launch that finishes.
pub fn serve(kernels: &[Kernel]) {
    panic::set_hook(Box::new(|_| {}));
    let (mut input, mut output) = (stdin().lock(), BufWriter::with_capacity(1 << 16, stdout()));
    while let Some(header) = read_words(&mut input) {
        let [kernel, cooperates, words, bytes, p, q, r, s, rows]: Header = header;
        let rows: Vec<Row> = (0..rows).map(|_| read_words(&mut input).expect("a row")).collect();
        let words = Vec::from_iter((0..words).map(|at| at as u32));
        let bytes = Vec::from_iter((0..bytes).map(|at| at as u8));
        let (kernel, s) = (kernels[kernel as usize], f32::from_bits(s as u32));
        let run = |row: &Row, index: usize| {
            thread::INDEX.set(index);
            // The kernel uses only the element at its index.
            let (rows, mut out) = (vec![*row; index + 1], vec![Cells::default(); index + 1]);
            let (rows, cells) = (rows.as_ptr(), out.as_mut_ptr());
            let call = || kernel(rows, &words, &bytes, p, q as i32, r as i8, s, cells);
            panic::catch_unwind(call).ok().map(|()| out[index])
        };
        let mut finished = 0;
        let results = match cooperates {
            0 => rows.iter().map(|row| run(row, finished).inspect(|_| finished += 1)).collect(),
            _ => warp::run(|lane| run(&rows[lane], lane)),
        };
        for result in results {
            for word in [result.is_some().into()].into_iter().chain(result.into_iter().flatten()) {
                output.write_all(&u64::to_le_bytes(word)).expect("a reader");
            }
        }
        output.flush().expect("a reader");
    }
}

pub fn read_words<const N: usize>(input: &mut impl Read) -> Option<[u64; N]> {
    let mut bytes = [[0; 8]; N];
    input.read_exact(bytes.as_flattened_mut()).ok()?;
    Some(bytes.map(u64::from_le_bytes))
}

/// A launch has one block, so a plain static is that block's own.
pub struct SharedArray<T, const N: usize>([MaybeUninit<T>; N]);

impl<T, const N: usize> SharedArray<T, N> {
    pub const UNINIT: Self = Self([const { MaybeUninit::zeroed() }; N]);

    pub fn as_ptr(&self) -> *const T {
        self.0.as_ptr().cast()
    }
}

impl<T, const N: usize> Index<usize> for SharedArray<T, N> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        // SAFETY: the elements are integers, and start as zeros.
        unsafe { self.0[index].assume_init_ref() }
    }
}

impl<T, const N: usize> IndexMut<usize> for SharedArray<T, N> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { self.0[index].assume_init_mut() }
    }
}

pub mod thread {
    use std::cell::Cell;

    thread_local!(pub(super) static INDEX: Cell<usize> = const { Cell::new(0) });

    pub struct ThreadIndex(usize);

    impl ThreadIndex {
        pub fn get(&self) -> usize {
            self.0
        }
    }

    pub fn index_1d() -> ThreadIndex {
        ThreadIndex(INDEX.get())
    }

    #[allow(non_snake_case)]
    pub fn threadIdx_x() -> u32 {
        INDEX.get() as u32
    }

    /// A block whose threads cooperate is one warp.
    pub fn sync_threads() {
        super::warp::ballot(true);
    }
}

pub mod warp {
    use std::panic::resume_unwind;
    use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

    use super::{Cells, thread};

    pub const LANES: usize = 32;

    /// Lanes that wait for each other.
    struct Meeting {
        values: [u64; LANES],
        /// The mask that each lane waits on, or 0.
        masks: [u32; LANES],
        /// What each lane's last meeting gave it.
        results: [[u64; LANES]; LANES],
        has_panicked: bool,
    }

    const EMPTY: Meeting = Meeting {
        values: [0; LANES],
        masks: [0; LANES],
        results: [[0; LANES]; LANES],
        has_panicked: false,
    };
    static MEETING: Mutex<Meeting> = Mutex::new(EMPTY);
    static CHANGED: Condvar = Condvar::new();

    fn meeting() -> MutexGuard<'static, Meeting> {
        MEETING.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs each lane on a thread of its own.
    pub(super) fn run(lane: impl Fn(usize) -> Option<Cells> + Sync) -> Vec<Option<Cells>> {
        *meeting() = EMPTY;
        let lane = |number| {
            let result = lane(number);
            if result.is_none() {
                meeting().has_panicked = true;
                CHANGED.notify_all();
            }
            result
        };
        std::thread::scope(|scope| {
            let lanes: [_; LANES] = std::array::from_fn(|number| scope.spawn(move || lane(number)));
            lanes.map(|lane| lane.join().expect("its panic was caught")).into()
        })
    }

    fn lanes(mask: u32) -> impl Iterator<Item = usize> {
        (0..LANES).filter(move |lane| mask >> lane & 1 == 1)
    }

    /// Waits for the lanes of `mask`, and returns the `value` of each.
    fn exchange(mask: u32, value: u64) -> [u64; LANES] {
        let (mut meeting, own) = (meeting(), lane_id() as usize);
        (meeting.values[own], meeting.masks[own]) = (value, mask);
        if lanes(mask).all(|lane| meeting.masks[lane] == mask) {
            lanes(mask).for_each(|lane| {
                (meeting.results[lane], meeting.masks[lane]) = (meeting.values, 0)
            });
            CHANGED.notify_all();
        }
        let meeting = CHANGED.wait_while(meeting, |it| it.masks[own] != 0 && !it.has_panicked);
        let meeting = meeting.unwrap_or_else(PoisonError::into_inner);
        if meeting.has_panicked {
            resume_unwind(Box::new(()));
        }
        meeting.results[own]
    }

    pub fn lane_id() -> u32 {
        thread::INDEX.get() as u32
    }

    pub fn ballot(predicate: bool) -> u32 {
        ballot_sync(!0, predicate)
    }

    pub fn ballot_sync(mask: u32, predicate: bool) -> u32 {
        let votes = exchange(mask, predicate.into());
        lanes(mask).map(|lane| (votes[lane] as u32) << lane).sum()
    }

    pub fn all_sync(mask: u32, predicate: bool) -> bool {
        ballot_sync(mask, predicate) == mask
    }

    pub fn any_sync(mask: u32, predicate: bool) -> bool {
        ballot_sync(mask, predicate) != 0
    }

    pub fn match_any_i64_sync(mask: u32, value: u64) -> u32 {
        let values = exchange(mask, value);
        lanes(mask).map(|lane| u32::from(values[lane] == value) << lane).sum()
    }

    pub fn shuffle_u64_sync(mask: u32, value: u64, source: u32) -> u64 {
        exchange(mask, value)[source as usize % LANES]
    }

    pub fn shuffle(value: u32, source: u32) -> u32 {
        shuffle_u64_sync(!0, value.into(), source) as u32
    }

    pub fn shuffle_up(value: u32, delta: u32) -> u32 {
        shuffle(value, lane_id().checked_sub(delta).unwrap_or(lane_id()))
    }

    pub fn shuffle_down(value: u32, delta: u32) -> u32 {
        shuffle(value, lane_id() + if lane_id() + delta < 32 { delta } else { 0 })
    }

    pub fn shuffle_xor(value: u32, bits: u32) -> u32 {
        shuffle(value, lane_id() ^ bits)
    }

    fn gather(mask: u32, value: u32) -> impl Iterator<Item = u32> {
        let values = exchange(mask, value.into());
        lanes(mask).map(move |lane| values[lane] as u32)
    }

    pub fn redux_sync_add(mask: u32, value: u32) -> u32 {
        gather(mask, value).fold(0, u32::wrapping_add)
    }

    pub fn redux_sync_max_u32(mask: u32, value: u32) -> u32 {
        gather(mask, value).fold(0, u32::max)
    }

    pub fn redux_sync_min_i32(mask: u32, value: i32) -> i32 {
        gather(mask, value as u32).map(|it| it as i32).fold(value, i32::min)
    }
}
