// The op survives printing, a trip through LLVM IR and LLVM's optimiser, and it runs on every device.
// RUN: %roundtrip
// RUN: oxide-translate --to-llvmir %s -o %t.ll
// RUN: oxide-translate --from-llvmir %t.ll | oxide-filecheck %s --check-prefix=IR
// RUN: oxide-ptxgen %s | oxide-filecheck %s --check-prefix=PTX
// RUN: run-kernel %s --kernel low_half --arg i64:4294967303 --arg 'i64[1]' | grep -x 7
// RUN: oxide-run %s --gpu-passes --kernel low_half --arg i64:4294967303 --arg 'i64[1]' | grep -x 7

// IR: nvvm.opaque_copy %{{.*}} : i64
// IR: nvvm.opaque_copy %{{.*}} : i32

// PTX: mov.b64
// PTX: mov.b32
// PTX: cvt.u64.u32
llvm.func @low_half(%x: i64, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %same = nvvm.opaque_copy %x : i64
  %low = llvm.trunc %same : i64 to i32
  %copy = nvvm.opaque_copy %low : i32
  %wide = llvm.zext %copy : i32 to i64
  llvm.store %wide, %out : i64, !llvm.ptr
  llvm.return
}
