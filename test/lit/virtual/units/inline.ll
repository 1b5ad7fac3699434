; The same instructions in inline PTX, on the CPU runner and on the virtual GPU.
; RUN: for device in cpu virtual; do oxide-run %s --device=$device --kernel transpose --block 32 --arg 'u16[64]=iota' | oxide-filecheck %s || exit 1; done

; CHECK: {{^}}0 8 16 24 32 40 48 56 1 9 {{.*}} 55 63{{$}}

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [128 x i8] undef, align 16

define ptx_kernel void @transpose(ptr %matrix) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %pair = getelementptr i32, ptr %matrix, i32 %lane
  %staged = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
  %to = ptrtoint ptr addrspace(3) %staged to i32
  call void asm sideeffect "cp.async.ca.shared.global [$0], [$1], 4; cp.async.wait_all; bar.warp.sync -1;", "r,l,~{memory}"(i32 %to, ptr %pair) convergent
  %index = and i32 %lane, 7
  %row = getelementptr [16 x i8], ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %index
  %value = call i32 asm sideeffect "ldmatrix.sync.aligned.m8n8.x1.trans.b16 {$0}, [$1];", "=r,l,~{memory}"(ptr %row) convergent
  store i32 %value, ptr %pair
  ret void
}
