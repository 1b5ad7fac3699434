// The llvm front end takes a struct that holds only a slice as that slice.
// RUN: run() { run-kernel %s --frontend=llvm --kernel "$@"; }
// RUN: run text --arg 'u8[4]=65,66,67,0' --arg 'u64[1]' | grep -x 3
// RUN: run row --arg 'f32[4]=iota' | grep -x '1 2 3 4'
// RUN: run pairs --arg 'u16[6]' --arg 'u64[1]' | grep -x 3

use oxide_device::kernel;

pub struct Row([f32]);
pub struct Pairs([(u16, u16)]);
pub struct Nested(Pairs);

#[kernel]
pub fn text(text: &core::ffi::CStr, len: &mut usize) {
    *len = text.to_bytes().len();
}

#[kernel]
pub fn row(row: &mut Row) {
    row.0.iter_mut().for_each(|value| *value += 1.0);
}

#[kernel]
pub fn pairs(pairs: &Nested, len: &mut usize) {
    *len = pairs.0.0.len();
}
