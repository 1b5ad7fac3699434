#[test]
fn checks_follow_the_profile() {
    let context = gpu::CudaContext::new(0).unwrap();
    let (stream, module) = (context.default_stream(), shapes::kernels::load(&context).unwrap());
    let mut values = gpu::DeviceBuffer::from_host(&stream, &[255u8]).unwrap();
    let launched = unsafe { module.map(&stream, shapes::ONE_THREAD, |x: u8| x + 1, &mut values) };
    match launched.and_then(|()| values.to_host_vec(&stream)) {
        Ok(values) => assert!(values == [0] && !cfg!(debug_assertions)),
        Err(error) => assert!(error.is_trap() && cfg!(debug_assertions)),
    }
}
