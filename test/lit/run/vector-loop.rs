// A simple kernel runs several threads at once, and still fails at the right one.
// RUN: oxide-translate --from-rustc %s --print-locations -o %t.mir
// RUN: add() { "${@:3}" run-kernel %t.mir --kernel add --grid 3 --block 50 --arg "i32[$1]=iota" --arg "i32[$2]=all:1000" 2>&1; }

// RUN: add 200 131 | xargs -n1 | diff - <(seq 1000 3 1390)
// RUN: add 200 131 env RUST_LOG=trace | oxide-filecheck %s --check-prefix=VECTOR
// VECTOR: store <{{[0-9]+}} x i32>

// RUN: add 93 200 exits 101 | oxide-filecheck %s --check-prefix=PANIC
// PANIC: the len is 93 but the index is 93
// PANIC-NEXT: in thread (43, 0, 0) of block (1, 0, 0)

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn add(from: &[i32], mut to: DisjointSlice<i32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(sum) = to.get_mut(index) {
        *sum = sum.wrapping_add(from[i].wrapping_mul(3));
    }
}
