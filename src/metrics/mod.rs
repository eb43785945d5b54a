//! The summaries that metrics are formulas over.
//!
//! Floats are added in `f64`, in lanes, blocks and chunks whose bounds depend on the input alone,
//! so a result is the same on any CPU and with any number of threads. A NaN or an infinity in the
//! input makes a result NaN or infinite, and the caller then looks for the cause.

pub mod classes;
mod elementary;
pub mod indicators;
pub mod medians;
mod moments;
mod ordering;
pub mod probabilities;
pub mod ranking;
pub mod resampled;
pub mod residuals;
pub mod sums;
