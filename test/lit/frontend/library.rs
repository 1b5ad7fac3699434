// RUN: %root/test/lit/device/Inputs/launch llvm %s
// Code that rustc leaves to the standard library's bitcode, or that only looks as if it needs a host.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::Write;
use std::future::Future;
use std::task::{Context, Poll, Waker};

use oxide_device::kernel;

#[used]
static KEPT_FOR_THE_HOST: fn() -> String = || std::env::args().collect();

std::arch::global_asm!(".globl only_on_the_host", "only_on_the_host:");

struct Text<'a>(&'a mut [u8], usize);

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.get_mut(self.1..self.1 + text.len()).ok_or(std::fmt::Error)?.copy_from_slice(text.as_bytes());
        self.1 += text.len();
        Ok(())
    }
}

// LAUNCH: library --grid 1 --block 1 --arg u32:7 --arg u32[7]
// CHECK: 9 7 14 3 49 1 2
// PTX: .entry library(
#[kernel]
fn library(x: u32, out: &mut [u32; 7]) {
    let mut bytes = [0; 32];
    let mut text = Text(&mut bytes, 0);
    write!(text, "{:>4}é{:#x}", x, x as u128).unwrap();
    out[0] = text.1 as u32;
    let text = str::from_utf8(&bytes[..out[0] as usize]).unwrap();
    out[1] = text.split('é').next().unwrap().trim().parse().unwrap();

    let future = std::pin::pin!(async { 2 * std::hint::black_box(x) });
    if let Poll::Ready(value) = future.poll(&mut Context::from_waker(Waker::noop())) {
        out[2] = value;
    }
    std::hint::spin_loop();
    out[3] = std::hint::black_box(Cow::Borrowed(&text[..3])).len() as u32;
    out[4] = (x as f32).powi(2).hypot(0.0) as u32;
    out[5] = (std::hint::black_box(&x as &dyn Any).is::<u32>() && 'é'.is_alphabetic()) as u32;
    out[6] = text.chars().flat_map(char::to_uppercase).filter(|c| "ÉX".contains(*c)).count() as u32;
}
