// oxide-ptxgen is gpu-pipeline and LLVM's code generator, and nothing more.
// RUN: oxide-translate --from-rustc %s -o %t.mir
// RUN: oxide-opt %t.mir -passes='gpu-pipeline{arch=sm_80 libdevice=none}' | oxide-ptxgen -passes= --arch=sm_80 -o %t.ptx
// RUN: oxide-ptxgen %s --arch=sm_80 --no-libdevice | diff - %t.ptx
// RUN: oxide-ptxgen %t.mir -passes='gpu-pipeline{arch=sm_80,libdevice=none}' --arch=sm_80 | diff - %t.ptx
// RUN: not oxide-ptxgen %t.mir -passes=mem2reg,nonsense 2>&1 | grep "unknown pass 'nonsense'"
// RUN: not oxide-opt %t.mir -passes='gpu-pipeline{arch=sm_1}' 2>&1 | grep 'expected one of sm_75'

// Both tools show each pass.
// RUN: oxide-ptxgen %s --print-ir-before=panics-to-traps --print-ir-after=link-libraries --timing --no-libdevice 2>&1 > /dev/null \
// RUN:   | oxide-filecheck %s --check-prefix=SHOWN
// RUN: oxide-run %s --kernel k --arg f32:0 --arg 'f32[1]' --print-ir-after=cpu-lower-to-hooks --timing 2>&1 | oxide-filecheck %s --check-prefix=CPU
// SHOWN: IR before panics-to-traps
// SHOWN: IR after link-libraries
// SHOWN: llvm.func linkonce_odr @__oxide_own_expf
// SHOWN: llvm-opt
// SHOWN: (generate code)
// CPU: IR after cpu-lower-to-hooks
// CPU: llvm.call @__oxide_registers
// CPU: cpu-thread-loop

// oxide-run takes passes of its own, on either device.
// RUN: oxide-run %s -passes='default<O2>' --kernel k --arg f32:0 --arg 'f32[1]' | grep -x 1
// RUN: oxide-run %s -passes='gpu-pipeline{no-fma}' --device=virtual --kernel k --arg f32:0 --arg 'f32[1]' | grep -x 1

// Only llvm-opt and its kin load libLLVM.
// RUN: env OXIDE_LLVM=/absent oxide-opt %t.mir -passes=mem2reg,lower-to-llvm,panics-to-traps -o /dev/null
// RUN: not env OXIDE_LLVM=/absent oxide-opt %t.mir -passes=gpu-pipeline 2>&1 | grep 'OXIDE_LLVM must name'

// A pass of the pipeline that changes a result is named. Fusing does, where the product is inexact.
// RUN: oxide-opt %t.mir -passes='gpu-pipeline{no-fma kernel=residue}' --check-semantics --kernel residue --arg 'f32[1]=0.1' -o /dev/null
// RUN: not oxide-opt %t.mir -passes='gpu-pipeline{kernel=residue}' --check-semantics --kernel residue --arg 'f32[1]=0.1' 2>&1 \
// RUN:   | oxide-filecheck %s --check-prefix=NAMED
// NAMED: the pass 'allow-fma' changed the program's result
use oxide_device::{kernel, thread};

#[kernel]
pub fn k(x: f32, out: &mut [f32]) {
    assert!(x < 100.0, "{x} is too large");
    out[thread::index_1d().get()] = x.exp();
}

#[kernel]
pub fn residue(x: &mut f32) {
    *x = *x * 10.0 - 1.0;
}
