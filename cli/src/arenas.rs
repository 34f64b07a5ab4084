//! Fits glibc's allocator to a cap on address space, such as `ulimit -v` or a batch system sets.
//!
//! glibc reserves 64 MB for each thread that allocates. Those reservations alone can fill the cap,
//! and the next large allocation then aborts a process that uses a tenth of it.

/// Each arena is allowed this much of the cap, so that they reserve an eighth of it at most.
const CAP_BYTES_PER_ARENA: libc::rlim_t = 512 << 20;

/// It does nothing if there is no cap, and must come before any thread.
#[allow(unsafe_code, reason = "the standard library has neither call")]
pub fn fit_to_cap() {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: it writes only to `limit`, and leaves that as it is if it fails.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut limit) };
    if limit.rlim_cur != libc::RLIM_INFINITY {
        let arenas = (limit.rlim_cur / CAP_BYTES_PER_ARENA).clamp(1, 1024);
        // SAFETY: it only sets a number, which any positive one may be.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas as libc::c_int) };
    }
}
