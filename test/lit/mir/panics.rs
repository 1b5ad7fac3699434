// A panic has the place and the message that native Rust gives it.
// REQUIRES: mir-frontend
// RUN: oxide-translate --from-rustc --frontend=mir %s | oxide-opt -passes=mem2reg,lower-to-llvm -o %t.mir
// RUN: for case in 0 1 2 3 4 5 6 7 8 9 10; do \
// RUN:   exits 101 run-kernel %t.mir --kernel fail --grid 1 --block 1 --arg u32:$case --arg 'u8[3]=iota' 2>&1; \
// RUN: done | oxide-filecheck %s
#![no_std]

use core::cell::RefCell;
use oxide_device::kernel;

#[track_caller]
fn blame_caller(data: &[u8], at: usize) -> u8 {
    data[at]
}

#[kernel]
pub fn fail(case: u32, data: &mut [u8]) {
    let five = data.len() + 2;
    data[0] = match case {
        // CHECK: panics.rs:[[@LINE+2]]:14
        // CHECK: index out of bounds: the len is 3 but the index is 5
        0 => blame_caller(data, five),
        // CHECK: panics.rs:[[@LINE+2]]:18
        // CHECK: range end index 5 out of range for slice of length 3
        1 => data[1..five][0],
        // CHECK: panics.rs:[[@LINE+2]]:18
        // CHECK: range start index 5 out of range for slice of length 3
        2 => data[five..][0],
        // CHECK: panics.rs:[[@LINE+2]]:18
        // CHECK: slice index starts at 2 but ends at 1
        3 => data[five - 3..1][0],
        // CHECK: panics.rs:[[@LINE+2]]:30
        // CHECK: the fifth {}
        4 => *data.get(five).expect("the fifth {}"),
        // CHECK: panics.rs:[[@LINE+2]]:14
        // CHECK: attempt to divide with overflow
        5 => (i8::MIN / (data[0] as i8 - 1)) as u8,
        // CHECK: panics.rs:[[@LINE+2]]:14
        // CHECK: not yet implemented: [0, 1, 2] and   2.50
        6 => todo!("{data:?} and {:6.2}", five as f32 / 2.0),
        // CHECK: panics.rs:[[@LINE+2]]:43
        // CHECK: called `Result::unwrap()` on an `Err` value: TryFromIntError(
        7 => u8::try_from(five * 100_000).unwrap(),
        8 => {
            // CHECK: panics.rs:[[@LINE+4]]:13
            // CHECK: assertion `left == right` failed
            // CHECK-NEXT: left: 5
            // CHECK-NEXT: right: 4
            assert_eq!(five, 4);
            0
        }
        9 => {
            let cell = RefCell::new(0);
            let _held = cell.borrow();
            // CHECK: panics.rs:[[@LINE+2]]:19
            // CHECK: already borrowed
            *cell.borrow_mut()
        }
        _ => {
            // CHECK: panics.rs:[[@LINE+2]]:18
            // CHECK: source slice length (2) does not match destination slice length (3)
            data.copy_from_slice(&[1, 2]);
            0
        }
    };
}
