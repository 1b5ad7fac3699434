//! Runs on the CPU the very code that goes into PTX for float functions and casts.

mod accuracy;
mod wide_casts;

use oxide_llvm::{Module, cpu, import, run_passes};
use oxide_runtime::{Buffer, Launch, Primitive};

/// Applies an instruction on `%x` and `%y`, of LLVM's type `ty`, after these passes.
fn apply<T: Primitive, R: Primitive>(
    (ty, result): (&str, &str),
    (declarations, instruction): (&str, &str),
    passes: &str,
    (x, y): (&[T], &[T]),
) -> Vec<R> {
    let text = format!(
        "{declarations}
        define ptx_kernel void @k(ptr %xs, ptr %ys, ptr %out) {{
          %i = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
          %x.at = getelementptr {ty}, ptr %xs, i32 %i
          %y.at = getelementptr {ty}, ptr %ys, i32 %i
          %r.at = getelementptr {result}, ptr %out, i32 %i
          %x = load {ty}, ptr %x.at
          %y = load {ty}, ptr %y.at
          %r = {instruction}
          store {result} %r, ptr %r.at
          ret void
        }}"
    );
    let llvm = Module::parse(text.as_bytes(), "test.ll").unwrap();
    let (signature, mut module) = (llvm.signature("k", None).unwrap(), import(&llvm).unwrap());
    let before = module.root.descendants(&module.ir).len();
    run_passes(&mut module, passes, &mut Vec::new()).unwrap();
    assert!(module.root.descendants(&module.ir).len() > before, "{passes} did nothing");
    let [mut xs, mut ys] = [x, y].map(|values| Buffer::from_slice(values).unwrap());
    let mut out = Buffer::zeros(R::ELEMENT, &[x.len()]).unwrap();
    let launch = Launch::new(x.len() as u32, 1).unwrap();
    let kernel = cpu::compile_lowered(&mut module, signature, &mut Vec::new()).unwrap();
    kernel.launch(&launch, [&mut xs, &mut ys, &mut out].map(Into::into)).unwrap();
    out.as_slice().unwrap().to_vec()
}

/// SplitMix64 of a counter.
fn random(index: usize) -> u64 {
    let mix = |bits: u64, (shift, factor): (u32, u64)| (bits ^ bits >> shift).wrapping_mul(factor);
    let start = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)].into_iter().fold(start, mix)
}
