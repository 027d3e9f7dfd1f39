//! Settles how the C library hands out memory.

/// Has each large block go back to the system once it is free. Left to itself, glibc keeps any that is
/// no larger than one it has seen freed, which adds a copy of a file to the peak.
#[allow(unsafe_code, reason = "only a C function sets this, and the memory benchmark needs it")]
pub fn return_large_blocks() {
    // SAFETY: it takes two numbers, and no other thread exists yet.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
    }
}
