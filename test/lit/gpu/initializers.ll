; RUN: oxide-translate --from-llvmir %s -o %t.mir
; RUN: oxide-opt %t.mir -passes=flatten-initializers | oxide-filecheck %s
; RUN: oxide-opt %t.mir -passes=flatten-initializers,declare-static-cycles | oxide-filecheck %s --check-prefix=CYCLE
; RUN: run-kernel %s --kernel k --arg 'i64[5]' | grep -x '65365 -5 77 4 2'
; The result of the pipeline can go through it again.
; RUN: oxide-opt %t.mir -passes=gpu-pipeline | run-kernel - --kernel k --arg 'i64[5]' | grep -x '65365 -5 77 4 2'

; CHECK: @bits("U\FF")
@bits = global <16 x i1> <i1 1, i1 0, i1 1, i1 0, i1 1, i1 0, i1 1, i1 0, i1 1, i1 1, i1 1, i1 1, i1 1, i1 1, i1 1, i1 1>
; CHECK: @odd("\01\00\00\00\FB\FF\FF\00") {alignment = 4
@odd = global [2 x i24] [i24 1, i24 -5]
; CHECK: @padded("\00<\00\00\00\00\00\00M\00\00\00\00\00\00\00")
@padded = global { half, i40 } { half 1.0, i40 77 }
; CHECK: @past() {alignment = 8 : i64} : !llvm.struct<packed (ptr)>
@past = global i64 add (i64 ptrtoint (ptr @odd to i64), i64 4)

; CYCLE: llvm.module_asm = [".extern .global .align 8 .u64 ring[2];", ".extern .global .align 8 .u64 other[2];"]
; CYCLE: llvm.mlir.addressof @"\01other"
; CYCLE: llvm.mlir.addressof @"\01ring"
@ring = global { ptr, i64 } { ptr @other, i64 1 }
@other = global { ptr, i64 } { ptr @ring, i64 2 }

define ptx_kernel void @k(ptr %out) {
  %bits = load volatile i16, ptr @bits
  %bits.wide = zext i16 %bits to i64
  store i64 %bits.wide, ptr %out
  %odd = load volatile i24, ptr getelementptr (i24, ptr @odd, i64 1)
  %odd.wide = sext i24 %odd to i64
  %out1 = getelementptr i64, ptr %out, i64 1
  store i64 %odd.wide, ptr %out1
  %field = load volatile i40, ptr getelementptr (i8, ptr @padded, i64 8)
  %field.wide = zext i40 %field to i64
  %out2 = getelementptr i64, ptr %out, i64 2
  store i64 %field.wide, ptr %out2
  %past = load volatile i64, ptr @past
  %distance = sub i64 %past, ptrtoint (ptr @odd to i64)
  %out3 = getelementptr i64, ptr %out, i64 3
  store i64 %distance, ptr %out3
  %next = load volatile ptr, ptr @ring
  %number.at = getelementptr i8, ptr %next, i64 8
  %number = load volatile i64, ptr %number.at
  %out4 = getelementptr i64, ptr %out, i64 4
  store i64 %number, ptr %out4
  ret void
}
