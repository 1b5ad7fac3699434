//! The functions that take a module which is in libLLVM.

use oxide_llvm::{Module, cpu, expand_device_calls, ptx};
use oxide_runtime::{Buffer, Launch};

const KERNEL: &str = "
declare i32 @__oxide.atomic.add.u32(ptr, i32, i32, i32)
define ptx_kernel void @count(ptr %total) {
  %old = call i32 @__oxide.atomic.add.u32(ptr %total, i32 2, i32 0, i32 1)
  ret void
}";

#[test]
fn a_module_becomes_ptx_and_a_kernel() {
    let (mut module, options) =
        (Module::parse(KERNEL.as_bytes(), "in.ll").unwrap(), ptx::Options::default());
    expand_device_calls(&mut module).unwrap();
    ptx::prepare(&mut module, &options).unwrap();
    let text = ptx::generate(module.clone(), &options).unwrap();
    assert!(text.contains("atom.relaxed.gpu.global.add.u32"), "{text}");

    let signature = module.signature("count", None).unwrap();
    let mut total = Buffer::from_slice(&[1u32]).unwrap();
    let kernel = cpu::compile(module, signature).unwrap();
    kernel.launch(&Launch::new(1, 3).unwrap(), [(&mut total).into()]).unwrap();
    assert_eq!(total.as_slice::<u32>().unwrap(), [7]);
}
