//! SIMD dispatch: a routine has a plain form, and an AVX2 form that is chosen at run time.
#![allow(unsafe_code)]

/// Calls the function of this name in the caller's module `avx2` or `plain`.
macro_rules! dispatch {
    ($name:ident $(::<$constant:ident>)? ($($argument:expr),*)) => {{
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2, which is all that these functions ask of their caller.
            return unsafe { avx2::$name$(::<$constant>)?($($argument),*) };
        }
        plain::$name$(::<$constant>)?($($argument),*)
    }};
}
pub(crate) use dispatch;

/// Runs `work`, which must be inlined, compiled for the widest vectors at hand.
#[inline]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(vectorized(work))
}

mod plain {
    pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    #[target_feature(enable = "avx2")]
    pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
