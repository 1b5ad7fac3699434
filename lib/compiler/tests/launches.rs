//! What only a host program can see: several launches of one kernel in one process.

use oxide_compiler::{InputOptions, Program};
use oxide_runtime::{Buffer, Element, Error, Launch};

/// Counts its launches, and stores the count at an index.
const KERNEL: &str = "
@launches = internal global i32 0
define ptx_kernel void @count(i64 %index, ptr %out) {
  %before = atomicrmw add ptr @launches, i32 1 monotonic
  %slot = getelementptr i32, ptr %out, i64 %index
  store i32 %before, ptr %slot
  ret void
}";

#[test]
fn a_kernel_keeps_its_statics_and_outlives_its_faults() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("count.ll");
    std::fs::write(&path, KERNEL).unwrap();
    let kernel =
        Program::load(path, &InputOptions::default()).unwrap().cpu_kernel("count").unwrap();
    let mut out = Buffer::zeros(Element::I32, &[2]).unwrap();
    let mut launch =
        |index: i64| kernel.launch(&Launch::default(), [index.into(), (&mut out).into()]);

    for _ in 0..2 {
        assert!(matches!(launch(1000), Err(Error::Fault(_))));
    }
    launch(0).unwrap();
    launch(1).unwrap();
    assert_eq!(out.as_slice::<i32>().unwrap(), [2, 3]);
    assert!(out.as_slice::<f32>().is_err());

    let read_only = kernel.launch(&Launch::default(), [0i64.into(), (&out).into()]);
    assert!(read_only.unwrap_err().to_string().contains("pass `&mut`"));
}

/// One kernel writes through a pointer that it only claims to read, and one traps.
const ON_A_GPU: &str = "
define ptx_kernel void @write(ptr readonly %out) {
  store i32 6, ptr %out
  ret void
}
define ptx_kernel void @fail() {
  call void @llvm.trap()
  unreachable
}";

#[test]
fn a_gpu_copies_back_what_is_borrowed_alone_and_names_an_earlier_failure() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("gpu.ll");
    std::fs::write(&path, ON_A_GPU).unwrap();
    let (program, gpu) = (
        Program::load(path, &InputOptions::default()).unwrap(),
        oxide_compiler::virtual_gpu().unwrap(),
    );
    let [write, fail] =
        ["write", "fail"].map(|name| program.gpu_kernel(&gpu, name, &Default::default()).unwrap());
    let mut out = Buffer::zeros(Element::I32, &[1]).unwrap();
    write.launch(&Launch::default(), [(&mut out).into()]).unwrap();
    assert_eq!(out.as_slice::<i32>().unwrap(), [6]);

    assert!(matches!(fail.launch(&Launch::default(), []), Err(Error::Panic(_))));
    let later = write.launch(&Launch::default(), [(&mut out).into()]).unwrap_err();
    assert!(later.to_string().starts_with("an earlier launch, of `fail`, failed"), "{later}");
}
