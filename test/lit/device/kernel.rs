// RUN: %S/Inputs/launch llvm %s --instantiate 'fill::<u8, 3>'
// The attributes, in a program with a host `main`, under cuda-oxide's name for the crate.

use cuda_device::{DisjointSlice, cuda_module, device, kernel, launch_bounds};

#[device]
fn root(x: f32) -> f32 {
    x.sqrt()
}

#[cuda_module]
mod kernels {
    use super::*;

    // LAUNCH: bounded --grid 1 --block 2 --arg f32[2]=2.25,6.25
    // CHECK: 1.5 2.5
    // PTX-LABEL: .entry bounded(
    // PTX: .maxntid 128
    // PTX: .minnctapersm 2
    #[kernel]
    #[launch_bounds(64 * 2, 2)]
    fn bounded(mut data: DisjointSlice<f32>) {
        #[unroll(2)]
        for (slot, _) in data.get_mut_indexed().into_iter() {
            *slot = root(*slot);
        }
    }
}

// LAUNCH: double_i32 --grid 1 --block 1 --arg i32[1]=-4
// CHECK-NEXT: -8
// LAUNCH: double_f64 --grid 1 --block 1 --arg f64[1]=0.75
// CHECK-NEXT: 1.5
#[kernel(i32, f64)]
fn double<T: Copy + std::ops::Add<Output = T>>(value: &mut T) {
    *value = *value + *value;
}

// LAUNCH: fill_u8_3 --grid 1 --block 1 --arg u8:9 --arg u8[4]
// CHECK-NEXT: 9 9 9 0
// PTX-LABEL: .entry fill_u8_3(
// PTX: .maxntid 96
#[launch_bounds(32 * N as u32)]
#[cuda_device::kernel]
fn fill<'a, T, const N: usize>(value: T, out: &'a mut [T])
where
    T: Copy,
{
    out[..N].fill(value);
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Line {
    slope: f32,
    rest: [f32; 3],
}

// A struct is one parameter, a slice two, and a value of no size none.
// LAUNCH: by_value --grid 1 --block 1 --arg f32[4]=2,0.5,0,0 --arg bool:true --arg u16[2]=3,4 --arg i128:-5 --arg f32[1]
// CHECK-NEXT: 9.5
// PTX-LABEL: .entry by_value(
// PTX-NEXT: .param .align 16 .b8 by_value_param_0[16],
// PTX-NEXT: .param .u8 by_value_param_1,
// PTX-NEXT: .param .align 2 .b8 by_value_param_2[4],
// PTX-NEXT: .param .align 16 .b8 by_value_param_3[16],
// PTX-NEXT: .param .u64 {{.*}}by_value_param_4,
// PTX-NEXT: .param .u64 by_value_param_5
// PTX-NEXT: )
#[kernel]
#[unsafe(no_mangle)]
fn by_value(mut line: Line, _: (), add: bool, (a, b): (u16, u16), wide: i128, out: &mut [f32]) {
    line.rest[0] += wide as f32;
    out[0] = line.slope * (a + b) as f32 + if add { line.rest[0] } else { 0.0 };
}

// Generic, and never asked for.
#[kernel]
fn unused<T>(_: &[T]) {}

fn main() {
    println!("{:?}", vec![root(4.0)]);
}
