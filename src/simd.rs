//! The only file that knows about CPU features.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::Level;
pub use prefetch_index::prefetch_index as prefetch;

static PORTABLE: AtomicBool = AtomicBool::new(false);

/// Restricts every kernel to the platform's baseline, so that tests can reach that path.
pub fn force_portable(portable: bool) {
    PORTABLE.store(portable, Relaxed);
}

#[inline]
pub fn level() -> Level {
    if PORTABLE.load(Relaxed) { Level::baseline() } else { Level::new() }
}

/// Compiles an expression once per instruction set and runs the best one for this CPU.
/// Functions that it calls gain only if they are `#[inline(always)]`. Put a loop that stores
/// in such a function: one that reaches its slices through the closure does not vectorize.
macro_rules! vectorized {
    ($simd:ident => $body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), $simd => $body)
    };
    ($body:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), _simd => $body)
    };
}
pub(crate) use vectorized;
