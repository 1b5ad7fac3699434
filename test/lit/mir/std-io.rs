// std::io on slices needs no heap. The expected values are native Rust's.
// REQUIRES: mir-frontend, ptxas
// RUN: oxide-translate --from-rustc %s --frontend=mir | oxide-opt -passes=mem2reg,lower-to-llvm -o lowered.mir
// RUN: oxide-run lowered.mir --kernel std_io --arg 'u64[4]=3,200,70000,18364758544493064720' --arg 'u64[2]' | oxide-filecheck %s
// CHECK: 23 7791349879832326194
// RUN: oxide-ptxgen %s --frontend=mir -o mir.ptx && ptxas -arch=sm_90 mir.ptx
//
// The llvm front end links none of `std`'s own code. It can drop a panic's message for PTX, but not print an `io::Error`.
// RUN: oxide-ptxgen %s --frontend=llvm -o llvm.ptx && ptxas -arch=sm_90 llvm.ptx
// RUN: exits 1 oxide-translate --from-rustc %s --frontend=llvm 2>&1 | oxide-filecheck %s --check-prefix=REFUSED
// REFUSED: std-io.rs:{{[0-9]+}}:
// REFUSED: `<std::io::error::Error as core::fmt::Debug>::fmt`

use oxide_device::kernel;
use std::io::{Cursor, Read, Write};

#[kernel]
pub fn std_io(input: &[u64], out: &mut [u64]) {
    let mut bytes = [0; 8];
    let mut cursor = Cursor::new(&mut bytes[..]);
    write!(cursor, "{}", input[1]).unwrap();
    out[0] = cursor.write_all(b"too long").map_or_else(|error| error.kind() as u64, |()| 0);
    let mut word = [0; 8];
    (&bytes[..]).read_exact(&mut word).expect("eight bytes");
    out[1] = u64::from_le_bytes(word);
}
