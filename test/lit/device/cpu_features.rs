// RUN: %S/Inputs/launch llvm %s

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx2")]
    fn wide(x: u32) -> u32 {
        _mm256_extract_epi32::<0>(_mm256_set1_epi32(x as i32)) as u32 + 100
    }

    pub fn best(x: u32) -> u32 {
        if is_x86_feature_detected!("avx2") { unsafe { wide(x) } } else { x }
    }

    /// As the crate `cpufeatures` asks, with the answer kept as a pointer.
    pub fn by_hand(x: u32) -> u32 {
        let has_avx = __cpuid(1).ecx & 1 << 28 != 0 && unsafe { _xgetbv(0) } & 6 == 6;
        let chosen: unsafe fn(u32) -> u32 = if has_avx { wide } else { |x| x + 1 };
        unsafe { std::hint::black_box(chosen)(x) }
    }
}

// A probe finds no feature, so the portable code runs.
// LAUNCH: probe --arg u32[2]=iota
// CHECK: 0 2
#[oxide_device::kernel]
fn probe(values: &mut [u32; 2]) {
    *values = [x86::best(values[0]), x86::by_hand(values[1])];
}
