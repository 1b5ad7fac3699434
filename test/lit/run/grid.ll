; Indices, shared memory and barriers on the CPU.

; Each thread of a 3-D grid of 3-D blocks writes its six indices as decimal digits.
; RUN: run-kernel %s --kernel indices --grid 2,1,2 --block 2,3,2 --arg 'i32[48]' | oxide-filecheck %s --check-prefix=INDICES
; INDICES: {{^}}0 1 10 11 20 21 100 101 110 111 120 121 1000 1001 1010 {{.*}} 1121 100000 100001 {{.*}} 101120 101121{{$}}
define ptx_kernel void @indices(ptr %out) {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %bx = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %by = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %bz = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %block = call i32 @scaled(i32 %bz, i32 %blocks, i32 %bx)
  %at = call i32 @scaled(i32 %block, i32 12, i32 %lane)
  %a = call i32 @scaled(i32 %bz, i32 10, i32 %by)
  %b = call i32 @scaled(i32 %a, i32 10, i32 %bx)
  %c = call i32 @scaled(i32 %b, i32 10, i32 %z)
  %d = call i32 @scaled(i32 %c, i32 10, i32 %y)
  %e = call i32 @scaled(i32 %d, i32 10, i32 %x)
  call void @put(ptr %out, i32 %at, i32 %e)
  ret void
}

; Neighbours swap values through a static array, whose address is in a constant expression in a
; function of its own, and then through dynamic shared memory, which does not overlap it.
; RUN: run-kernel %s --kernel rotate --grid 2 --block 4 --shared-bytes 16 --arg 'i32[8]' | oxide-filecheck %s --check-prefix=ROTATE --match-full-lines
; ROTATE: 21 32 3 10 65 76 47 54
@fixed = internal addrspace(3) global [5 x i32] undef
@dynamic = external addrspace(3) global [0 x i32]

define internal ptr @slots() noinline {
  ret ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @fixed to ptr), i64 4)
}

define ptx_kernel void @rotate(ptr %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %i = call i32 @scaled(i32 %block, i32 4, i32 %t)
  %after = add i32 %t, 1
  %next = and i32 %after, 3
  %slots = call ptr @slots()
  %dynamic = addrspacecast ptr addrspace(3) @dynamic to ptr
  call void @put(ptr %slots, i32 %t, i32 %i)
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %once = call i32 @get(ptr %slots, i32 %next)
  call void @put(ptr %dynamic, i32 %t, i32 %once)
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %twice = call i32 @get(ptr %dynamic, i32 %next)
  %again = call i32 @get(ptr %slots, i32 %next)
  %both = call i32 @scaled(i32 %twice, i32 10, i32 %again)
  call void @put(ptr %out, i32 %i, i32 %both)
  ret void
}

; Many full blocks, over several workers: each counts its threads in shared memory.
; RUN: run-kernel %s --kernel count --grid 24 --block 32,32 --cores 4 --arg 'i32[1]' | oxide-filecheck %s --check-prefix=COUNT --match-full-lines
; COUNT: 25165824
define ptx_kernel void @count(ptr %out) {
  %slots = call ptr @slots()
  store atomic i32 0, ptr %slots monotonic, align 4
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  atomicrmw add ptr %slots, i32 1 syncscope("block") monotonic
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %threads = load i32, ptr %slots
  atomicrmw add ptr %out, i32 %threads syncscope("device") monotonic
  ret void
}

; RUN: run-kernel %s --kernel votes --block 40 --arg i32:7 --arg 'i32[3]' | oxide-filecheck %s --check-prefix=SOME --match-full-lines
; RUN: run-kernel %s --kernel votes --block 40 --arg i32:40 --arg 'i32[3]' | oxide-filecheck %s --check-prefix=ALL --match-full-lines
; RUN: run-kernel %s --kernel votes --block 40 --arg i32:0 --arg 'i32[3]' | oxide-filecheck %s --check-prefix=NONE --match-full-lines
; SOME: 7 0 1
; ALL: 40 1 1
; NONE: 0 0 0
define ptx_kernel void @votes(i32 %limit, ptr %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %vote = icmp ult i32 %t, %limit
  %count = call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 %vote)
  %all = call i1 @llvm.nvvm.barrier.cta.red.and.aligned.all(i32 0, i1 %vote)
  %any = call i1 @llvm.nvvm.barrier.cta.red.or.aligned.all(i32 0, i1 %vote)
  %all.32 = zext i1 %all to i32
  %any.32 = zext i1 %any to i32
  call void @put(ptr %out, i32 0, i32 %count)
  call void @put(ptr %out, i32 1, i32 %all.32)
  call void @put(ptr %out, i32 2, i32 %any.32)
  ret void
}

; A named barrier for two of three warps: the second hands the first a value, and does not wait.
; RUN: run-kernel %s --kernel hand_over --block 96 --arg 'i32[1]' | oxide-filecheck %s --check-prefix=NAMED --match-full-lines
; NAMED: 9
define ptx_kernel void @hand_over(ptr %out) {
  %warp = call i32 @llvm.nvvm.read.ptx.sreg.warpid()
  %slots = call ptr @slots()
  switch i32 %warp, label %done [i32 0, label %consume  i32 1, label %produce]
produce:
  store i32 9, ptr %slots
  call void @llvm.nvvm.barrier.cta.arrive.aligned.count(i32 3, i32 64)
  br label %done
consume:
  call void @llvm.nvvm.barrier.cta.sync.aligned.count(i32 3, i32 64)
  %value = load i32, ptr %slots
  store i32 %value, ptr %out
  br label %done
done:
  ret void
}

; Each thread spins until all those after it have had their turn: in one block, and across more
; blocks than there are workers.
; RUN: run-kernel %s --kernel backwards --block 12 --arg 'i32[1]' --arg 'i32[12]' | oxide-filecheck %s --check-prefix=SPIN --match-full-lines
; RUN: run-kernel %s --kernel backwards --grid 4 --block 3 --cores 1 --arg 'i32[1]' --arg 'i32[12]' | oxide-filecheck %s --check-prefix=SPIN --match-full-lines
; SPIN:      12
; SPIN-NEXT: 11 10 9 8 7 6 5 4 3 2 1 0
define ptx_kernel void @backwards(ptr %turn, ptr %order) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %i = call i32 @scaled(i32 %block, i32 %size, i32 %t)
  %mine = sub i32 11, %i
  br label %spin
spin:
  %now = load atomic i32, ptr %turn acquire, align 4
  %ready = icmp eq i32 %now, %mine
  br i1 %ready, label %go, label %spin
go:
  call void @put(ptr %order, i32 %now, i32 %i)
  atomicrmw add ptr %turn, i32 1 release
  ret void
}

; Each thread changes its own copy of a struct that is passed by value.
; RUN: run-kernel %s --kernel by_value --block 3 --arg 'i32[2]=5,6' --arg bool:true --arg 'i32[3]' | oxide-filecheck %s --check-prefix=VALUE --match-full-lines
; VALUE: 7 7 7
define ptx_kernel void @by_value(ptr byval([2 x i32]) align 8 %pair, i1 %step, ptr %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %old = call i32 @get(ptr %pair, i32 1)
  %one = zext i1 %step to i32
  %new = add i32 %old, %one
  call void @put(ptr %pair, i32 1, i32 %new)
  call void @put(ptr %out, i32 %t, i32 %new)
  ret void
}

; Output comes in the order of blocks and threads.
; RUN: run-kernel %s --kernel print --grid 2 --block 2 | oxide-filecheck %s --check-prefix=PRINT --strict-whitespace --match-full-lines
;      PRINT:0:  0|-5000000000|1.50|ab  |0x2a|%|%q
; PRINT-NEXT:0:  1|{{.*}}
; PRINT-NEXT:1:  0|{{.*}}
; PRINT-NEXT:1:  1|{{.*}}
; RUN: exits 1 oxide-run %s --kernel print 2>&1 >/dev/full | oxide-filecheck %s --check-prefix=FULL
; FULL: error: cannot write standard output
@format = internal constant [35 x i8] c"%d:%3u|%lld|%.2f|%-*.2s|%#x|%%|%q\0A\00"
@text = internal constant [4 x i8] c"abc\00"
declare i32 @vprintf(ptr, ptr)

define ptx_kernel void @print() {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %arguments = alloca {i32, i32, i64, double, i32, ptr, i32}
  store {i32, i32, i64, double, i32, ptr, i32} {i32 0, i32 0, i64 -5000000000, double 1.5, i32 4, ptr @text, i32 42}, ptr %arguments
  call void @put(ptr %arguments, i32 0, i32 %block)
  call void @put(ptr %arguments, i32 1, i32 %t)
  call i32 @vprintf(ptr @format, ptr %arguments)
  ret void
}

define internal i32 @scaled(i32 %a, i32 %factor, i32 %b) {
  %product = mul i32 %a, %factor
  %sum = add i32 %product, %b
  ret i32 %sum
}

define internal i32 @get(ptr %array, i32 %at) {
  %address = getelementptr i32, ptr %array, i32 %at
  %value = load i32, ptr %address
  ret i32 %value
}

define internal void @put(ptr %array, i32 %at, i32 %value) {
  %address = getelementptr i32, ptr %array, i32 %at
  store i32 %value, ptr %address
  ret void
}
