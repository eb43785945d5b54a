//! Cross-validation kernels over slices. Only `python` knows about PyO3 and NumPy.

pub mod design;
pub mod error;
pub mod folds;
pub mod gather;
pub mod interrupt;
pub mod labels;
pub mod memory;
pub mod metrics;
pub mod normal_equations;
pub mod numbers;
pub mod parallel;
pub mod partition;
pub mod rng;
pub mod shuffle;
pub mod simd;
mod sorting;
pub mod split;
pub mod table;
pub mod trees;

#[cfg(feature = "python")]
pub mod python;

/// Seeded and quick, so that a failure repeats.
#[cfg(test)]
fn test_config() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..Default::default()
    }
}
