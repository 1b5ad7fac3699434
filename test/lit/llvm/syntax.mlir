// Every form of the two dialects' syntax means to MLIR what it meant before Oxide printed it.
// REQUIRES: mlir-opt-22
// RUN: diff <(%roundtrip | mlir-opt-22) <(mlir-opt-22 %s)
// RUN: diff <(mlir-opt-22 %s --mlir-print-op-generic | oxide-opt --print-op-generic | mlir-opt-22) <(mlir-opt-22 %s)

llvm.mlir.global internal thread_local unnamed_addr constant @g(4 : i32) {addr_space = 1 : i32, alignment = 4 : i64, dso_local, section = "x"} : i32
llvm.mlir.global external hidden @h() {addr_space = 0 : i32, dso_local} : !llvm.array<2 x ptr> {
  %0 = llvm.mlir.constant(4 : i64) : i64
  %1 = llvm.mlir.addressof @f : !llvm.ptr
  %2 = llvm.getelementptr %1[%0] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %3 = llvm.mlir.undef : !llvm.array<2 x ptr>
  %4 = llvm.insertvalue %1, %3[0] : !llvm.array<2 x ptr>
  %5 = llvm.insertvalue %2, %4[1] : !llvm.array<2 x ptr>
  llvm.return %5 : !llvm.array<2 x ptr>
}
llvm.mlir.global private constant @s("a\00") {addr_space = 0 : i32, dso_local}
llvm.mlir.global external @z(dense<0> : tensor<2xi32>) {addr_space = 0 : i32} : !llvm.array<2 x i32>
llvm.func @va(i32, ...)
llvm.func fastcc @w(!llvm.ptr) attributes {convergent, frame_pointer = #llvm.framePointerKind<all>, inline_hint, memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>, no_unwind, passthrough = ["cold", "hot", "minsize", "mustprogress", "nocallback", "nofree", "norecurse", "noreturn", "nosync", "optsize", "speculatable", ["foo", "bar"], ["target-cpu", "x"]], target_cpu = "x", target_features = #llvm.target_features<["+a"]>, uwtable_kind = #llvm.uwtableKind<async>, will_return}
llvm.func ptx_kernelcc @k() attributes {no_inline, optimize_none, passthrough = [["nvvm.maxntid", "256"]]} {
  llvm.return
}
llvm.func @f(%arg0: !llvm.ptr {llvm.align = 4 : i64, llvm.dereferenceable = 4 : i64, llvm.noalias, llvm.nocapture, llvm.nonnull, llvm.readonly}, %arg1: i32 {llvm.range = #llvm.constant_range<i32, 0, 5>}, %arg2: !llvm.ptr {llvm.byval = i32}, %arg3: f32, %arg4: vector<2xi32>, %arg5: !llvm.ptr, %arg6: !llvm.ptr) -> (i32 {llvm.noundef}) attributes {always_inline} {
  %0 = llvm.mlir.constant(1 : i32) : i32
  %1 = llvm.mlir.constant(1 : i64) : i64
  %2 = llvm.mlir.constant(2 : i32) : i32
  %3 = llvm.mlir.constant(0 : i32) : i32
  %4 = llvm.mlir.constant(4 : i64) : i64
  %5 = llvm.mlir.constant(true) : i1
  %6 = llvm.alloca %0 x i32 {alignment = 4 : i64} : (i32) -> !llvm.ptr
  %7 = llvm.load volatile %arg0 atomic syncscope("block") acquire {alignment = 4 : i64} : !llvm.ptr -> i32
  %8 = llvm.load %arg0 invariant invariant_group {alignment = 4 : i64, nontemporal} : !llvm.ptr -> i32
  %9 = llvm.load %arg0 dereferenceable<bytes = 4> {alignment = 8 : i64} : !llvm.ptr -> !llvm.ptr
  llvm.store volatile %7, %arg0 atomic release {alignment = 4 : i64} : i32, !llvm.ptr
  %10 = llvm.add %arg1, %arg1 overflow<nsw, nuw> : i32
  %11 = llvm.or disjoint %arg1, %arg1 : i32
  %12 = llvm.lshr exact %arg1, %arg1 : i32
  %13 = llvm.trunc %arg1 overflow<nuw> : i32 to i8
  %14 = llvm.zext nneg %arg1 : i32 to i64
  %15 = llvm.uitofp nneg %arg1 : i32 to f32
  %16 = llvm.fpext %arg3 : f32 to f64
  %17 = llvm.icmp "ult" %arg1, %arg1 : i32
  %18 = llvm.fcmp "uno" %arg3, %arg3 {fastmathFlags = #llvm.fastmath<nnan>} : f32
  %19 = llvm.select %17, %arg3, %arg3 {fastmathFlags = #llvm.fastmath<fast>} : i1, f32
  %20 = llvm.fadd %arg3, %arg3 {fastmathFlags = #llvm.fastmath<nsz, contract>} : f32
  %21 = llvm.getelementptr inbounds|nuw %arg0[%arg1, 1, %1] : (!llvm.ptr, i32, i64) -> !llvm.ptr, !llvm.struct<(i32, array<2 x i32>)>
  %22 = llvm.getelementptr nusw %arg0[%arg1] : (!llvm.ptr, i32) -> !llvm.ptr, i8
  %23 = llvm.atomicrmw volatile usub_sat %arg0, %0 syncscope("x") seq_cst {alignment = 4 : i64} : !llvm.ptr, i32
  %24 = llvm.cmpxchg weak volatile %arg0, %0, %2 acq_rel monotonic {alignment = 4 : i64} : !llvm.ptr, i32
  llvm.fence syncscope("a") seq_cst
  %25 = llvm.extractelement %arg4[%3 : i32] : vector<2xi32>
  %26 = llvm.insertelement %3, %arg4[%0 : i32] : vector<2xi32>
  %27 = llvm.shufflevector %arg4, %arg4 [0, -1, 3] : vector<2xi32>
  %28 = llvm.freeze %arg1 : i32
  %29 = llvm.inttoptr %arg1 : i32 to !llvm.ptr
  llvm.call @va(%0, %2) vararg(!llvm.func<void (i32, ...)>) : (i32, i32) -> ()
  llvm.call fastcc tail @w(%arg0) {convergent, memory_effects = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>, no_inline, no_unwind} : (!llvm.ptr {llvm.nonnull}) -> ()
  llvm.call %arg0(%0) : !llvm.ptr, (i32) -> ()
  %30 = llvm.inline_asm has_side_effects is_align_stack tail_call_kind = <tail> asm_dialect = intel operand_attrs = [{elementtype = i32}] "x", "=r,*m" %arg0 : (!llvm.ptr) -> i32
  "llvm.intr.memcpy"(%arg0, %arg0, %4) <{arg_attrs = [{llvm.align = 4 : i64}, {}, {}], isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.intr.assume %5 ["align"(%arg0, %4 : !llvm.ptr, i64)] : i1
  llvm.intr.assume %17  : i1
  llvm.intr.lifetime.start %6 : !llvm.ptr
  %31 = "llvm.intr.abs"(%arg1) <{is_int_min_poison = true}> : (i32) -> i32
  %32 = "llvm.intr.ctlz"(%arg1) <{is_zero_poison = true}> : (i32) -> i32
  %33 = llvm.intr.fshl(%arg1, %arg1, %arg1) : (i32, i32, i32) -> i32
  %34 = llvm.intr.sqrt(%arg3) {fastmathFlags = #llvm.fastmath<fast>} : (f32) -> f32
  %35 = llvm.intr.pow(%arg3, %arg3) : (f32, f32) -> f32
  %36 = "llvm.intr.uadd.with.overflow"(%arg1, %arg1) : (i32, i32) -> !llvm.struct<(i32, i1)>
  %37 = llvm.intr.smax(%arg1, %arg1) : (i32, i32) -> i32
  %38 = llvm.intr.uadd.sat(%arg1, %arg1) : (i32, i32) -> i32
  %39 = nvvm.read.ptx.sreg.tid.x range <i32, 0, 32> : i32
  %40 = llvm.va_arg %arg0 : (!llvm.ptr) -> i32
  llvm.intr.trap
  llvm.cond_br %17 weights([1, 2]), ^bb1, ^bb2
^bb1:
  llvm.switch %arg1 : i32, ^bb2 [
    1: ^bb1,
    -2: ^bb2
  ] {branch_weights = array<i32: 1, 2, 3>}
^bb2:
  llvm.br ^bb1
}
llvm.func @more(%x: i32, %p: !llvm.ptr) vscale_range(1, 2) {
  %g = llvm.getelementptr inbounds %p[1] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.call @more(%x, %p) ["a"(), "b"(%x : i32)] : (i32, !llvm.ptr) -> ()
  llvm.call_intrinsic "llvm.x"(%x) ["a"()] : (i32) -> ()
  llvm.inline_asm "a", "" : () -> ()
  llvm.call_intrinsic "llvm.x"() : () -> ()
  %i = llvm.inttoptr %x dereferenceable<bytes = 4, mayBeNull = true> : i32 to !llvm.ptr
  %a = llvm.alloca inalloca %x x i32 : (i32) -> !llvm.ptr
  llvm.store %x, %p invariant_group : i32, !llvm.ptr
  llvm.switch %x : i32, ^a []
^a:
  llvm.return
}
llvm.mlir.global @a(1 : i32)  : i32
llvm.func @gpu(%m: i32, %f: f32, %p: i1, %h: vector<2xf16>, %l: i64) {
  %0 = nvvm.read.ptx.sreg.tid.x range <i32, 0, 32> : i32
  nvvm.barrier0
  nvvm.barrier
  nvvm.barrier id = %m number_of_threads = %m
  nvvm.bar.warp.sync %m : i32
  %1 = nvvm.shfl.sync bfly %m, %f, %m, %m : f32 -> f32
  %2 = nvvm.vote.sync ballot %m, %p -> i32
  %3 = nvvm.match.sync any %m, %l : i64 -> i32
  %4 = nvvm.redux.sync umax %m, %m : i32 -> i32
  nvvm.memory.barrier <gpu>
  %5 = nvvm.mma.sync A[%h, %h, %h, %h] B[%h, %h] C[%f, %f, %f, %f] {layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, shape = #nvvm.shape<m = 16, n = 8, k = 16>} : (vector<2xf16>, vector<2xf16>, f32) -> !llvm.struct<(f32, f32, f32, f32)>
  %6 = nvvm.read.ptx.sreg.lanemask.lt : i32
  %7 = nvvm.read.ptx.sreg.clock64 : i64
  %8 = nvvm.read.ptx.sreg.globaltimer : i64
  %9 = nvvm.read.ptx.sreg.nsmid : i32
  %10 = nvvm.read.ptx.sreg.nwarpid : i32
  llvm.return
}
