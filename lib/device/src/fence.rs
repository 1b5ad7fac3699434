//! Fences, which order one thread's memory accesses as others see them. They wait for no thread.

crate::__foreign! { safe
    fn block() = "llvm.nvvm.membar.cta";
    fn device() = "llvm.nvvm.membar.gl";
    fn system() = "llvm.nvvm.membar.sys";
}

/// The block sees this thread's earlier accesses before its later ones.
#[inline(always)]
pub fn threadfence_block() {
    block()
}

/// The whole GPU sees this thread's earlier accesses before its later ones.
#[inline(always)]
pub fn threadfence() {
    device()
}

/// The host and other GPUs too see this thread's earlier accesses before its later ones.
#[inline(always)]
pub fn threadfence_system() {
    system()
}
