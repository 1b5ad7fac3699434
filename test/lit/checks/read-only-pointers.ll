; Only a single pointer to global memory is read through the cache.
; RUN: oxide-ptxgen %s --arch=sm_90 | oxide-filecheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: .entry constant_memory(
; CHECK-NOT: ld.global
; CHECK: ld.const
; CHECK-NOT: ld.global
; CHECK: ret;
define ptx_kernel void @constant_memory(ptr addrspace(4) noalias readonly %table, i64 %step, ptr %out) {
entry:
  %first = addrspacecast ptr addrspace(4) %table to ptr
  br label %loop
loop:
  %at = phi ptr [ %first, %entry ], [ %next, %loop ]
  %value = load i32, ptr %at
  %next = getelementptr i8, ptr %at, i64 %step
  %more = icmp sgt i32 %value, 0
  br i1 %more, label %loop, label %done
done:
  store i32 %value, ptr %out
  ret void
}

; CHECK-LABEL: .entry two_pointers(
; CHECK-COUNT-2: ld.{{(global.)?(nc.)?}}b32
define ptx_kernel void @two_pointers(ptr noalias readonly %table, <2 x i64> %starts, <2 x i64> %steps, ptr %out) {
entry:
  %first = getelementptr i8, ptr %table, <2 x i64> %starts
  br label %loop
loop:
  %both = phi <2 x ptr> [ %first, %entry ], [ %next, %loop ]
  %left_at = extractelement <2 x ptr> %both, i32 0
  %right_at = extractelement <2 x ptr> %both, i32 1
  %left = load i32, ptr %left_at
  %right = load i32, ptr %right_at
  %next = getelementptr i8, <2 x ptr> %both, <2 x i64> %steps
  %more = icmp ult i32 %left, %right
  br i1 %more, label %loop, label %done
done:
  store i32 %left, ptr %out
  ret void
}
