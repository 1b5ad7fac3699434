// RUN: oxide-opt %s -passes=internalize,cpu-raise-inline-ptx,cpu-inline-wrappers,cpu-isolate --print-locations -o %t.mir
// RUN: oxide-filecheck %s --check-prefix=ISOLATED < %t.mir
// RUN: oxide-opt %t.mir -passes=cpu-lower-to-hooks,cpu-widen-shared,cpu-relocate-shared,cpu-yield-in-polls,cpu-thread-loop \
// RUN:   | oxide-filecheck %s --implicit-check-not="= nvvm." --implicit-check-not=@own.tile
// RUN: not oxide-opt %s -passes=cpu-thread-loop 2>&1 | grep 'run `cpu-isolate` first'

llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<5 x i32>

// ISOLATED: llvm.func internal @own.exp() attributes {always_inline}
llvm.func @exp() {
  nvvm.barrier0 loc("user.rs":7:9)
  llvm.return
} loc("oxide_device/thread.rs":1:1)

// ISOLATED: llvm.func @__oxide_callee(%arg0: !llvm.ptr) {
// ISOLATED: llvm.call @own.__oxide_ptx0(
// ISOLATED: llvm.func internal @own.__oxide_ptx0(
// ISOLATED: llvm.intr.bitreverse

// CHECK: oxide.shared_layout = array<i64: 32, 16>
// CHECK-SAME: oxide.sites = {{\[\[}}"llvm.nvvm.barrier.cta.sync.aligned.all", loc("user.rs":7:9)], ["read",
// CHECK: llvm.call @__oxide_barrier(
// CHECK-LABEL: llvm.func internal @__oxide_callee(
// CHECK: llvm.call @__oxide_registers()
// CHECK: llvm.call_intrinsic "llvm.ptrmask"
// CHECK: llvm.load volatile
// CHECK: llvm.call @__oxide_poll(
// CHECK-LABEL: llvm.func @__oxide_entry(
// CHECK: llvm.store volatile
// CHECK: llvm.call @__oxide_callee(
llvm.func @k(%out: !llvm.ptr) attributes {nvvm.kernel} {
  %x = nvvm.read.ptx.sreg.tid.x : i32
  %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
  %reversed = llvm.inline_asm "brev.b32 $0, $1;", "=r,r" %x : (i32) -> i32
  llvm.store %reversed, %tile : i32, !llvm.ptr<3>
  llvm.call @exp() : () -> ()
  %place = llvm.inttoptr %x : i32 to !llvm.ptr<3>
  %flag = llvm.load volatile %place : !llvm.ptr<3> -> i32
  llvm.store %flag, %out : i32, !llvm.ptr
  llvm.return
}
