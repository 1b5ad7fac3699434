// RUN: %S/Inputs/launch llvm %s
#![no_std]

extern crate std;

use oxide_device::{debug, gpu_assert, kernel};

#[derive(Debug)]
struct Odd(#[allow(dead_code)] u32);

#[track_caller]
#[inline(never)]
fn blames_its_caller(data: &[u32]) -> u32 {
    data[9]
}

// LAUNCH: fail --grid 1 --block 1 --arg u32:0 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:1 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:2 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:3 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:4 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:5 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:6 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:7 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:8 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:9 --arg u32[2]
// LAUNCH: fail --grid 1 --block 1 --arg u32:10 --arg u32[2]
// PTX-NOT: .noreturn
// PTX: trap;
// PTX-NOT: .noreturn
#[kernel]
fn fail(how: u32, data: &mut [u32]) {
    match how {
        // CHECK: {{.*}}panic.rs:[[@LINE+2]]:14{{.*}}the kernel called trap
        // CHECK: exit 101
        0 => debug::trap(),
        // CHECK: {{.*}}panic.rs:[[@LINE+2]]:14{{.*}}0 is less than 0x1
        // CHECK: exit 101
        1 => gpu_assert!(data[0] >= how, "{} is less than {how:#x}", data[0]),
        // CHECK: {{.*}}panic.rs:[[@LINE+2]]:24{{.*}}attempt to divide by zero
        // CHECK: exit 101
        2 => data[0] = how / data[1],
        // CHECK: {{.*}}panic.rs:[[@LINE+2]]:47{{.*}}called `Option::unwrap()` on a `None` value
        // CHECK: exit 101
        3 => data[0] = data[1].checked_sub(1).unwrap(),
        // CHECK: {{.*}}panic.rs:[[@LINE+2]]:37{{.*}}even: Odd(4)
        // CHECK: exit 101
        4 => Err::<(), _>(Odd(how)).expect("even"),
        // CHECK: {{.*}}panic.rs:[[@LINE+2]]:18{{.*}}range end index 5 out of range for slice of length 2
        // CHECK: exit 101
        5 => data[..how as usize].fill(1),
        // CHECK: {{.*}}panic.rs:[[@LINE+2]]:24{{.*}}index out of bounds: the len is 2 but the index is 9
        // CHECK: exit 101
        6 => data[0] = blames_its_caller(data),
        // The stock `std` holds the code for these two types, so rustc does not compile it again.
        // CHECK: {{.*}}panic.rs:[[@LINE+4]]:14{{.*}}assertion `left == right` failed
        // CHECK-NEXT: left: 7
        // CHECK-NEXT: right: 0
        // CHECK: exit 101
        7 => assert_eq!(how, data[0]),
        // CHECK: {{.*}}panic.rs:[[@LINE+3]]:14{{.*}}assertion `left != right` failed: twice
        // CHECK-NEXT: left: -8
        // CHECK: exit 101
        8 => assert_ne!(-(how as i32), -8, "twice"),
        // CHECK: {{.*}}panic.rs:[[@LINE+2]]:14: panicked: {{.*}}
        // CHECK: exit 101
        9 => std::process::abort(),
        // CHECK: {{.*}}panic.rs:[[@LINE+2]]:14{{.*}}internal error: entered unreachable code
        // CHECK: exit 101
        _ => unreachable!(),
    }
}
