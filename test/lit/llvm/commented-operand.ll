; LLVM 23 prints a comment ahead of some constant operands.
; RUN: oxide-translate --from-llvmir %s | oxide-filecheck %s

; CHECK: llvm.func @is_tiny
; CHECK: 240
define i1 @is_tiny(float %x) {
  %tiny = call i1 @llvm.is.fpclass.f32(float %x, i32 240)
  ret i1 %tiny
}
