//! Kernels without a host: there are no launchers, and `load` is free.

#[oxide_device::cuda_module]
pub mod kernels {
    pub fn load() -> u32 {
        #[cfg(oxide)]
        return include!("number.rs");
        #[cfg(not(oxide))]
        0
    }

    #[oxide_device::kernel]
    pub fn by_name(out: &mut u32) {
        *out = load();
    }
}
