// ARGS: --kernel closures_and_shims --grid 1 --block 1 --arg u64[4]=3,200,70000,18364758544493064720 --arg u64[18]
// EXPECT: 4 18 13 2 6 3 6 4622100592565682176 9 929 1 444 321 2 18364758544493135126 36 1 110500
// Each way to call: closures of each kind, their shims, constructors as functions, and coroutines.
#![no_std]

use core::cell::Cell;
use core::future::Future;
use core::hint::black_box;
use core::panic::Location;
use core::pin::{Pin, pin};
use core::task::{Context, Poll, Waker};
use oxide_device::kernel;

#[derive(Clone, Copy)]
struct Pair(u8, u64);

struct Node<'a> {
    value: u64,
    next: Option<&'a Node<'a>>,
    visit: fn(&Node) -> u64,
}

/// A type that mentions itself, with other arguments.
struct Nest<T>(T, Option<&'static Nest<(u8, u8)>>)
where
    T: 'static;

struct Noisy<'a>(&'a Cell<u64>);

impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() + 100);
    }
}

/// Is pending once.
struct Pause(bool);

impl Future for Pause {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if core::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

fn once<A, R>(function: impl FnOnce(A) -> R, argument: A) -> R {
    function(argument)
}

fn twice(mut function: impl FnMut(u64, (), [u64; 20]) -> u64) -> u64 {
    function(1, (), [2; 20]) + function(3, (), [4; 20])
}

#[track_caller]
fn column() -> u64 {
    Location::caller().column().into()
}

#[track_caller]
#[inline(always)]
fn forwarded() -> u64 {
    column()
}

extern "C" fn foreign_style(pair: &Pair, scale: f32) -> f64 {
    f64::from(pair.0) * f64::from(scale)
}

#[inline(never)]
fn clobber(mut table: [u64; 20]) -> [u64; 20] {
    table[0] += 1;
    table.reverse();
    table
}

fn total(node: &Node) -> u64 {
    node.value + node.next.map_or(0, |next| 10 * (next.visit)(next))
}

async fn sum(values: &[u64], log: &Cell<u64>) -> u64 {
    let (_noisy, mut total) = (Noisy(log), 0u64);
    for value in values {
        Pause(false).await;
        total = total.wrapping_add(*value);
    }
    total
}

fn finish<T>(future: impl Future<Output = T>, polls: &mut u64) -> T {
    let mut future = pin!(future);
    loop {
        *polls += 1;
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return result;
        }
    }
}

#[kernel]
pub fn closures_and_shims(input: &[u64], out: &mut [u64]) {
    let mut slots = out.iter_mut();
    let mut put = |value: u64| *slots.next().unwrap() = value;
    let (three, log) = (input[0], Cell::new(0));

    put(once(|x| x + three, 1));
    put(twice(|x, (), table| x * three + table[19]));
    let mut count = 0;
    let counting: &mut dyn FnMut(u64, (), [u64; 20]) -> u64 = &mut |x, (), table| {
        count += x + table[0];
        count
    };
    put(twice(black_box(counting)));
    let noisy = Noisy(&log);
    put(once(move |x: u64| noisy.0.get() + x, 2) + log.get());
    let table = [three; 20];
    let holding = move |at: usize| table[at];
    put(once(holding.clone(), 4) + once(&holding, 5));

    put(once(black_box(Some as fn(u64) -> Option<u64>), three).unwrap_or(0));
    put(black_box(Pair as fn(u8, u64) -> Pair)(1, three).1 + once(core::num::Wrapping, three).0);
    put(black_box(foreign_style as extern "C" fn(&Pair, f32) -> f64)(&Pair(7, 0), 1.5).to_bits());
    put(black_box(<dyn Fn() -> u64 as HasArea>::area as fn(&(dyn Fn() -> u64 + 'static)) -> u64)(
        &move || three,
    ));
    put(forwarded() * 100 + column());
    put(black_box(column as fn() -> u64)());

    let mut table = table;
    let copy = clobber(table);
    table = clobber(table);
    table = black_box(clobber as fn([u64; 20]) -> [u64; 20])(table);
    put(copy[19] * 100 + table[0] * 10 + table[19]);

    let last = Node { value: three, next: None, visit: total };
    let middle = Node { value: 2, next: Some(&last), visit: total };
    put(total(black_box(&Node { value: 1, next: Some(&middle), visit: |_| 0 })));
    put(black_box(&Nest(three, Some(&Nest((1, 2), None)))).1.map_or(0, |nest| nest.0.1.into()));

    let mut polls = 0;
    put(finish(async { sum(&input[..2], &log).await + sum(input, &log).await }, &mut polls));
    let scaled = async |by: u64| sum(&input[..1], &log).await * by;
    put(finish(scaled(5), &mut polls) + finish(call_once_async(scaled), &mut polls));
    {
        let abandoned = pin!(sum(input, &log));
        put(abandoned.poll(&mut Context::from_waker(Waker::noop())).is_pending().into());
    }
    put(polls * 10_000 + log.get());
}

trait HasArea {
    fn area(&self) -> u64;
}

impl HasArea for dyn Fn() -> u64 {
    fn area(&self) -> u64 {
        self() * self()
    }
}

async fn call_once_async(function: impl AsyncFnOnce(u64) -> u64) -> u64 {
    function(7).await
}
