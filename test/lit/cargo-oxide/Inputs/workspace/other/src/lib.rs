//! Kernels without a host: there are no launchers, and `load` is free.

#[oxide_device::cuda_module]
pub mod kernels {
    pub fn load() -> u32 {
        77
    }

    #[oxide_device::kernel]
    pub fn by_name(out: &mut u32) {
        *out = load();
    }
}
