; Import, text and export leave all of this as it is. LLVM's own printing evens out the names.
; REQUIRES: opt-22, mlir-opt-22
; RUN: even() { opt-22 -S -passes=strip,instnamer - | tail -n +3; }
; RUN: oxide-translate --from-llvmir %s | oxide-opt -o %t.mir
; RUN: diff <(even < %s) <(oxide-translate --to-llvmir %t.mir | even)
; RUN: mlir-opt-22 %t.mir -o /dev/null

%"a pair" = type { i32, [2 x i32] }
$group = comdat any

@local = thread_local(initialexec) unnamed_addr addrspace(1) externally_initialized constant i32 4, section "x", comdat($group), align 4
@"odd\22name\0A" = hidden global [2 x ptr] [ptr @all, ptr getelementptr (i8, ptr @all, i32 4)]
@text = constant [3 x i8] c"a\5C\00"
@table = global [2 x [2 x i16]] [[2 x i16] [i16 1, i16 -2], [2 x i16] [i16 3, i16 4]]
@packed = global <{ i8, i128, <2 x i32> }> <{ i8 1, i128 -170141183460469231731687303715884105727, <2 x i32> <i32 1, i32 poison> }>
@floats = global { half, bfloat, float, float, double, x86_fp80, fp128 } { half 0xH3C00, bfloat 0xR3F80, float 0x7FF4000020000000, float 0x36A0000000000000, double 1.000000e-01, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000 }
@zeros = weak global %"a pair" zeroinitializer
@outside = external addrspace(3) global [0 x i8]
@other = alias i32, ptr @zeros

declare void @variadic(i32, ...)
declare fastcc void @cold(ptr) cold noreturn nounwind memory(argmem: read) uwtable(sync) alignstack(16) "key"="value"

define ptx_kernel void @kernel() "nvvm.maxntid"="256" "nvvm.minctasm"="2" {
  %tid = call range(i32 0, 32) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %down = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %tid, i32 1, i32 31)
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}

define noundef i32 @all(ptr noalias align 4 dereferenceable(4) captures(none) %p, i32 range(i32 0, 5) %x, ptr byval(%"a pair") %q, float %f, <2 x i32> %v, ptr initializes((0, 4)) captures(address) %r) alwaysinline {
entry:
  %slot = alloca i32, i32 %x, align 4
  %atomic = load atomic volatile i32, ptr %p syncscope("block") acquire, align 4
  %hinted = load i32, ptr %p, align 4, !range !{i32 0, i32 4}, !invariant.load !{}, !alias.scope !2, !noalias !2, !nontemporal !{i32 1}
  %pointer = load ptr, ptr %p, align 8, !nonnull !{}
  store atomic i32 %atomic, ptr %p release, align 4
  %sum = add nuw nsw i32 %x, %x
  %or = or disjoint i32 %x, 8
  %half = lshr exact i32 %x, 1
  %byte = trunc nuw i32 %x to i8
  %wide = zext nneg i32 %x to i64
  %double = fpext fast float %f to double
  %less = icmp samesign ult i32 %x, %sum
  %never = fcmp nnan false float %f, %f
  %chosen = select contract i1 %less, float %f, float -0.000000e+00
  %field = getelementptr inbounds nuw %"a pair", ptr %p, i64 %wide, i32 1, i32 1
  %old = atomicrmw volatile and ptr %p, i32 1 syncscope("device") seq_cst, align 4
  %swap = cmpxchg weak ptr %p, i32 1, i32 2 acq_rel monotonic, align 4
  %swapped = extractvalue { i32, i1 } %swap, 1
  %changed = insertvalue { i32, i1 } %swap, i32 0, 0
  fence seq_cst
  %shuffled = shufflevector <2 x i32> %v, <2 x i32> splat (i32 7), <3 x i32> <i32 0, i32 poison, i32 3>
  %frozen = freeze i32 %x
  call void (i32, ...) @variadic(i32 1, double %double)
  tail call fastcc void @cold(ptr nonnull %p) convergent
  call void %p(i32 1)
  call void @kernel(i32 1)
  %asm = call i32 asm sideeffect "mov \22", "=r,*m"(ptr elementtype(i32) %p)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %q, i64 4, i1 true)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 4) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %zeros = call range(i32 0, 33) i32 @llvm.ctlz.i32(i32 %x, i1 true)
  %root = call afn float @llvm.sqrt.f32(float %f)
  %clamped = call i32 @llvm.fptosi.sat.i32.f32(float %f)
  br i1 %less, label %loop, label %exit, !prof !{!"branch_weights", i32 1, i32 2}

exit:
  %result = phi i32 [ 0, %entry ], [ %next, %step ]
  ret i32 %result

loop:
  %i = phi i32 [ 0, %entry ], [ %i, %loop ]
  switch i32 %i, label %step [
    i32 -2, label %loop
  ], !llvm.loop !3

step:
  %next = add i32 %i, 1
  br label %exit
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0, !"scope"}
!2 = !{!1}
!3 = distinct !{!3, !{!"llvm.loop.unroll.count", i32 4}}
