// RUN: oxide-opt %s -passes=defer-read-only | oxide-filecheck %s --check-prefix=DEFERRED --implicit-check-not=llvm.readonly
// RUN: oxide-opt %s -passes=defer-read-only,prove-read-only,mark-invariant-loads | oxide-filecheck %s

// DEFERRED: llvm.func @only_read(%arg0: !llvm.ptr {llvm.passthrough = ["oxide-read-only"]}, %arg1: !llvm.ptr,

// CHECK-LABEL: llvm.func @only_read(%arg0: !llvm.ptr {llvm.noalias, llvm.readonly}
// CHECK: llvm.load %{{.*}} invariant :
// CHECK: llvm.select
// CHECK-NOT: invariant
// CHECK: llvm.return
llvm.func @only_read(%in: !llvm.ptr {llvm.noalias, llvm.readonly}, %out: !llvm.ptr, %c: i1) attributes {nvvm.kernel} {
  %next = llvm.getelementptr %in[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %a = llvm.load %next : !llvm.ptr -> i32
  %either = llvm.select %c, %in, %out : i1, !llvm.ptr
  %b = llvm.load %either : !llvm.ptr -> i32
  %address = llvm.ptrtoint %in : !llvm.ptr to i64
  llvm.store %address, %out : i64, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: llvm.func @updated(%arg0: !llvm.ptr, %arg1: i32)
llvm.func @updated(%in: !llvm.ptr {llvm.noalias, llvm.readonly}, %n: i32) attributes {nvvm.kernel} {
  llvm.br ^next(%in : !llvm.ptr)
^next(%p: !llvm.ptr):
  %old = llvm.atomicrmw add %p, %n monotonic : !llvm.ptr, i32
  llvm.return
}

// CHECK-LABEL: llvm.func @read_as_volatile(%arg0: !llvm.ptr)
llvm.func @read_as_volatile(%in: !llvm.ptr {llvm.noalias, llvm.readonly}) attributes {nvvm.kernel} {
  %a = llvm.load volatile %in : !llvm.ptr -> i32
  llvm.return
}

// CHECK-LABEL: llvm.func @written_through_an_integer(%arg0: !llvm.ptr, %arg1: i32)
llvm.func @written_through_an_integer(%in: !llvm.ptr {llvm.noalias, llvm.readonly}, %n: i32) attributes {nvvm.kernel} {
  %address = llvm.ptrtoint %in : !llvm.ptr to i64
  %p = llvm.inttoptr %address : i64 to !llvm.ptr<1>
  llvm.store %n, %p : i32, !llvm.ptr<1>
  llvm.return
}

// CHECK-LABEL: llvm.func @passed_on(%arg0: !llvm.ptr)
llvm.func @passed_on(%in: !llvm.ptr {llvm.noalias, llvm.readonly}) attributes {nvvm.kernel} {
  llvm.call @unknown(%in) : (!llvm.ptr) -> ()
  llvm.return
}
llvm.func @unknown(!llvm.ptr)
