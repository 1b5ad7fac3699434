// RUN: %S/Inputs/launch llvm %s
#![no_std]

use oxide_device::{SharedArray, kernel, ptx_asm, thread, warp};

// Operands are numbered as they are written, whether they are inputs or outputs.
// LAUNCH: operands --grid 1 --block 3 --arg i32:-6 --arg i64[4]
// CHECK: -4 -18000000000 -3 65535
// PTX-LABEL: .entry operands(
// PTX-DAG: add.s32 [[SUM:%r[0-9]+]], [[SUM]], %r{{[0-9]+}};
// PTX-DAG: mul.wide.s32 %rd{{[0-9]+}}, %r{{[0-9]+}}, 1500000000;
#[kernel]
unsafe fn operands(x: i32, out: *mut i64) {
    let (mut sum, wide, half, narrow): (i32, i64, i32, u16);
    let lane: u32;
    sum = x;
    unsafe {
        ptx_asm!("mov.u32 %0, %%laneid;", out("=r") lane);
        ptx_asm!("add.s32 %1, %1, %0;", in("r") lane, inout("+r") sum, options(register_only));
        ptx_asm!(
            "mul.wide.s32 %1, %0, %2;",
            "shr.s32 %3, %0, 1; // a comment",
            in("r") x, out("=l") wide, in("n") 3 * 500_000_000, out("=r") half,
            options(register_only, may_diverge),
        );
        ptx_asm!("not.b16 %0, %1;", out("=h") narrow, in("h") 0i16);
        if lane == 2 {
            out.cast::<[i64; 3]>().write([sum.into(), 2 * wide, half.into()]);
            ptx_asm!("st.u64 [%0+24], %1;", in("l") out, in("l") narrow as u64, clobber("memory"));
        }
    }
}

// LAUNCH: integers --grid 1 --block 1 --arg i32:-5 --arg i32[14]
// CHECK-NEXT: 5 -5 3 31 29 -1073741824 -1 2 -8 -1 0 7 3 5
#[kernel]
fn integers(x: i32, out: &mut [i32; 14]) {
    macro_rules! each {
        ($($text:literal),*) => {[$({
            let result: i32;
            unsafe { ptx_asm!($text, out("=r") result, in("r") x, in("r") 3) };
            result
        }),*]};
    }
    *out = each!(
        "abs.s32 %0, %1;", "min.s32 %0, %1, %2;", "min.u32 %0, %1, %2;", "popc.b32 %0, %1;",
        "clz.b32 %0, 0x5;", "brev.b32 %0, %2;", "mul.hi.s32 %0, %1, %2;", "mul.hi.u32 %0, %1, %2;",
        "mad.lo.s32 %0, %1, %2, 7;", "shr.s32 %0, %1, 40;", "shl.b32 %0, %1, 40;",
        "{ .reg .pred p; setp.lt.s32 p, %1, %2; selp.b32 %0, 7, 8, p; }",
        "{ .reg .pred %%p; mov.b32 %0, %2; setp.lt.u32 %%p, %1, %2; @%%p mov.b32 %0, 0; }",
        "{ .reg .pred p; mov.b32 %0, %2; setp.eq.s32 p, %1, %2; @!p neg.s32 %0, %1; }"
    );
}

// LAUNCH: floats --grid 1 --block 1 --arg f32[1]=6.25 --arg f64[3]
// CHECK-NEXT: 40.0625 0.5 -2.5
#[kernel]
fn floats(x: &f32, out: &mut [f64; 3]) {
    let (loaded, fused, power): (f32, f32, f32);
    unsafe {
        ptx_asm!("ld.f32 %0, [%1];", out("=f") loaded, in("l") &raw const *x, clobber("memory"));
        ptx_asm!("fma.rn.f32 %0, %1, %1, 0f3F800000;", out("=f") fused, in("f") loaded);
        ptx_asm!("ex2.approx.f32 %0, -1.0;", out("=f") power);
        ptx_asm!("cvt.f64.f32 %0, %1; sqrt.rn.f64 %0, %0; neg.f64 %0, %0;", out("=d") out[2], in("f") loaded);
    }
    (out[0], out[1]) = (fused.into(), power.into());
}

// Constant text, a register of 128 bits, and a place that is evaluated once.
// LAUNCH: other_forms --arg u32:65537 --arg u64[3]
// CHECK-NEXT: 4295098369 65537 7
#[kernel]
fn other_forms(x: u32, out: &mut [u64; 3]) {
    const MODE: &[u8; 6] = b".wide\0";
    let (mut calls, mut wide) = (0, (x as u128) << 64 | 6);
    unsafe {
        ptx_asm!("mul%1%2.u32 %0, %3, %3;", out("=l") out[0], in("C") MODE, in("C") b"\0", in("r") x);
        ptx_asm!("{ .reg .b64 a, b; mov.b128 {a, b}, %0; mov.b128 %0, {b, a}; }", inout("+q") wide);
        (out[1], out[2]) = (wide as u64, (wide >> 64) as u64);
        ptx_asm!("add.u64 %0, %0, 1;", inout("+l") out[{ calls += 1; calls + 1 }], clobber("~{memory}"));
    }
}

// The carry flag lasts from one snippet to the next.
// LAUNCH: carries --arg u32:4294967295 --arg u32[2]
// CHECK-NEXT: 1 8
#[kernel]
fn carries(x: u32, out: &mut [u32; 2]) {
    unsafe {
        ptx_asm!("add.cc.u32 %0, %1, 2;", out("=r") out[0], in("r") x);
        ptx_asm!("addc.u32 %0, 3, 4;", out("=r") out[1]);
    }
}

// The bytes are 1, -1, 2 and 3; the halves are 1.5 and 2.
// LAUNCH: inference --arg u32:0x0302ff01 --arg u32:0x40003e00 --arg i32[3] --arg f32[2]
// CHECK-NEXT: 25 2147483647 1174422400
// CHECK-NEXT: 1.5 8
#[kernel]
fn inference(bytes: u32, halves: u32, integers: &mut [i32; 3], floats: &mut [f32; 2]) {
    unsafe {
        ptx_asm!("dp4a.s32.s32 %0, %1, %1, 10;", out("=r") integers[0], in("r") bytes);
        ptx_asm!("add.sat.s32 %0, %1, %1;", out("=r") integers[1], in("r") halves);
        ptx_asm!("fma.rn.f16x2 %0, %1, %1, %1;", out("=r") integers[2], in("r") halves);
        ptx_asm!("cvt.f32.f16 %0, %1;", out("=f") floats[0], in("h") halves as u16);
        ptx_asm!("ex2.approx.ftz.f32 %0, %1;", out("=f") floats[1], in("f") 3f32);
    }
}

// Row r of A is all r + 1, and comes from shared memory by a 32-bit address. B is all 2.
// LAUNCH: tensor_cores --block 32 --arg f32[2]
// CHECK-NEXT: 128 256
#[kernel]
unsafe fn tensor_cores(out: *mut [f32; 2]) {
    static mut A: SharedArray<u128, 16> = SharedArray::UNINIT;
    let row = warp::lane_id() as usize % 16;
    let (a0, a1, half): (u32, u32, u16);
    let mut d = [0f32; 4];
    unsafe {
        ptx_asm!("cvt.rn.f16.u32 %0, %1;", out("=h") half, in("r") row as u32 + 1);
        if warp::lane_id() < 16 { A[row] = u128::MAX / 0xffff * half as u128; }
        thread::sync_threads();
        let address: u32;
        ptx_asm!(
            "{ .reg .u64 a; cvta.to.shared.u64 a, %1; cvt.u32.u64 %0, a; }",
            out("=r") address, in("l") &raw const A[row],
        );
        ptx_asm!(
            "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];",
            out("=r") a0, out("=r") a1, in("r") address, clobber("memory"),
        );
        ptx_asm!(
            "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};",
            inout("+f") d[0], inout("+f") d[1], inout("+f") d[2], inout("+f") d[3],
            in("r") a0, in("r") a1, in("r") 0x4000_4000u32,
        );
        if warp::lane_id() == 31 {
            *out = [d[0], d[2]];
        }
    }
}

// What the CPU cannot run is an error at its line, and still compiles for a GPU.
// LAUNCH: texture --grid 1 --block 1 --arg u64:0 --arg i32[1]
// CHECK-NEXT: {{.*}}ptx_asm.rs:[[@LINE+6]]:{{.*}}txq.width.b32{{.*}}
// CHECK: exit 1
// PTX-LABEL: .entry texture(
// PTX: txq.width.b32
#[kernel]
fn texture(handle: u64, width: &mut i32) {
    unsafe { ptx_asm!("txq.width.b32 %0, [%1];", out("=r") *width, in("l") handle) };
}
