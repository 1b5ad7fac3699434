// `--lineinfo`, `--panic=message` and `--debug-assertions`.
// REQUIRES: ptxas
// RUN: oxide-ptxgen %s --lineinfo --panic=message -o k.ptx && ptxas -arch=sm_90 -lineinfo k.ptx
// RUN: oxide-filecheck %s < k.ptx
// RUN: oxide-ptxgen %s | oxide-filecheck %s --check-prefix=PLAIN --implicit-check-not=.loc --implicit-check-not=__assertfail
// RUN: oxide-translate --from-rustc %s --drop-panic-messages --print-locations \
// RUN:   | oxide-opt -passes='gpu-pipeline{lineinfo panic-messages}' | grep -c 'llvm.call @__assertfail'
// RUN: for frontend in auto llvm; do \
// RUN:   run="oxide-run %s --frontend=$frontend --device=virtual --panic=message --kernel cube --arg u32[1]"; \
// RUN:   $run --arg u32:2000 | grep -x 3705032704 || exit; \
// RUN:   for number in 3000 2000; do exits 101 $run --debug-assertions --arg u32:$number; done 2>&1 \
// RUN:     | oxide-filecheck %s --check-prefix=CHECKED || exit; \
// RUN: done
// RUN: exits 101 oxide-run k.ptx --kernel pick --arg 'u32[1]' --arg 'u32[2]' --arg u64:2 --arg u64:12345678901234567890 2>&1 \
// RUN:   | oxide-filecheck %s --check-prefix=INDEX
use oxide_device::kernel;

// PLAIN: .entry pick
// CHECK-LABEL: .entry pick
// CHECK:      .loc [[FILE:[0-9]]] [[#@LINE+8]] {{[0-9]+}}
// CHECK:      ld.global
// CHECK:      .file [[FILE]] "{{.*}}lines.rs"
// CHECK-NOT:  library/core
// CHECK:      // parameter pick_param_1 values
// INDEX:      lines.rs:[[#@LINE+3]]:12: panicked: index out of bounds: the len is 2 but the index is 12345678901234567890
#[kernel]
pub fn pick(out: &mut u32, values: &[u32], at: usize) {
    *out = values[at].rotate_left(3);
}

// CHECKED:      lines.rs:[[#@LINE+5]]:5: panicked: assertion failed: a < 3000
// CHECKED-NEXT: in thread (0, 0, 0) of block (0, 0, 0)
// CHECKED:      lines.rs:[[#@LINE+4]]:12: panicked: attempt to multiply with overflow
#[kernel]
pub fn cube(out: &mut u32, a: u32) {
    debug_assert!(a < 3000);
    *out = a * a * a;
}
