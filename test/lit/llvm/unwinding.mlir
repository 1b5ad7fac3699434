// RUN: %roundtrip | oxide-filecheck %s
// RUN: oxide-opt %s -passes=inline,canonicalize | oxide-filecheck %s --check-prefix=KEPT
// RUN: oxide-opt %s -passes=lower-invoke | oxide-filecheck %s --check-prefix=CALLS
// RUN: oxide-translate --to-llvmir %s | tee %t.ll | oxide-filecheck %s --check-prefix=LLVM
// RUN: oxide-translate --from-llvmir %t.ll | oxide-filecheck %s --check-prefix=BACK
// RUN: run-kernel %s --kernel kernel --grid 1 --block 1 --arg 'i32[1]=20' | grep -w 21

llvm.func @personality(...) -> i32
llvm.func @may_throw(i32) -> i32

// The landing pad needs its personality, which the caller lacks.
// KEPT-LABEL: @plain_caller
// KEPT: llvm.call @catches
llvm.func @plain_caller(%x: i32) -> i32 {
  %r = llvm.call @catches(%x) : (i32) -> i32
  llvm.return %r : i32
}

// CHECK-LABEL: llvm.func @catches
// CHECK: llvm.invoke @may_throw(%arg0) to ^bb1 unwind ^bb2(%arg0 : i32) ["deopt"(%{{.*}} : i32)] : (i32) -> i32
// CHECK: llvm.landingpad cleanup (catch %{{.*}} : !llvm.ptr) (filter %{{.*}} : !llvm.array<1 x ptr>) : !llvm.struct<(ptr, i32)>
// An invoke cannot pass its own result, so the block that does stays. So does the bundle's operand.
// KEPT-LABEL: llvm.func @catches
// KEPT: llvm.add
// KEPT: %[[R:.*]] = llvm.invoke
// KEPT: llvm.br ^{{.*}}(%[[R]] : i32)
// CALLS-LABEL: llvm.func @catches
// CALLS-NOT: personality
// CALLS: llvm.call @may_throw(%arg0) ["deopt"
// CALLS-NOT: landingpad
// LLVM: invoke i32 @may_throw(i32 %0) [ "deopt"({{ ?}}i32 %2) ] to label %4 unwind label %5
// LLVM: landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] zeroinitializer
// BACK: llvm.landingpad cleanup (catch
llvm.func @catches(%x: i32) -> i32 attributes {personality = @personality} {
  %any = llvm.mlir.zero : !llvm.ptr
  %types = llvm.mlir.zero : !llvm.array<1 x ptr>
  %state = llvm.add %x, %x : i32
  %r = llvm.invoke @may_throw(%x) to ^next unwind ^pad(%x : i32) ["deopt"(%state : i32)] : (i32) -> i32
^next:
  llvm.br ^join(%r : i32)
^pad(%old: i32):
  %thrown = llvm.landingpad cleanup (catch %any : !llvm.ptr) (filter %types : !llvm.array<1 x ptr>) : !llvm.struct<(ptr, i32)>
  llvm.br ^join(%old : i32)
^join(%result: i32):
  llvm.return %result : i32
}

// CHECK-LABEL: llvm.func @jumps
// CHECK: llvm.blockaddress <function = @jumps, tag = <id = 3>> : !llvm.ptr
// CHECK: llvm.indirectbr %0 : !llvm.ptr, [^bb1(%arg0 : i32), ^bb1(%arg0 : i32)]
// CHECK: llvm.blocktag <id = 3>
// LLVM: indirectbr ptr blockaddress(@jumps, %tag.3), [label %tag.3]
// BACK: llvm.blocktag <id = 0>
llvm.func @jumps(%x: i32) -> i32 {
  %address = llvm.blockaddress <function = @jumps, tag = <id = 3>> : !llvm.ptr
  llvm.indirectbr %address : !llvm.ptr, [^only(%x : i32), ^only(%x : i32)]
^only(%y: i32):
  llvm.blocktag <id = 3>
  llvm.return %y : i32
}

llvm.func @increment(%p: !llvm.ptr) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %old = llvm.atomicrmw add %p, %one monotonic : !llvm.ptr, i32
  llvm.return
}

llvm.func @kernel(%p: !llvm.ptr) attributes {nvvm.kernel, personality = @personality} {
  llvm.invoke @increment(%p) to ^done unwind ^pad : (!llvm.ptr) -> ()
^done:
  llvm.return
^pad:
  %thrown = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
  llvm.resume %thrown : !llvm.struct<(ptr, i32)>
}
