//! The weight that each training sample has in one tree.

use crate::error::{Result, ensure};
use crate::memory;
use crate::rng::Mt19937;

#[derive(Clone, Copy)]
pub enum Sampling<'a> {
    /// The same weights for every tree.
    Fixed(&'a [u32]),
    /// The counts of `RandomState.randint`, or with `cdf` of `RandomState.choice`.
    Bootstrap { draw_count: u32, cdf: Option<&'a [f64]> },
}

impl Sampling<'_> {
    pub fn check(self, sample_count: usize) -> Result<()> {
        match self {
            Self::Fixed(weights) => {
                ensure(weights.len() == sample_count, "expected one weight per row")
            }
            Self::Bootstrap { cdf: Some(cdf), .. } => {
                let is_valid =
                    cdf.len() == sample_count && cdf.is_sorted() && cdf.ends_with(&[1.0]);
                ensure(is_valid, "cdf must have one value per row, and ascend to 1")
            }
            Self::Bootstrap { .. } => Ok(()),
        }
    }

    pub fn sum_weights(self) -> u64 {
        match self {
            Self::Fixed(weights) => weights.iter().copied().map(u64::from).sum(),
            Self::Bootstrap { draw_count, .. } => draw_count.into(),
        }
    }

    pub fn draw_weights(self, sample_count: usize, mut rng: Mt19937) -> Result<Vec<u32>> {
        let (draw_count, cdf) = match self {
            Self::Fixed(weights) => return memory::collect(weights.iter().copied()),
            Self::Bootstrap { draw_count, cdf } => (draw_count, cdf),
        };
        let mut counts = memory::zeroed::<u32>(sample_count)?;
        for _ in 0..draw_count {
            let index = match cdf {
                Some(cdf) => {
                    let uniform = rng.draw_uniform();
                    cdf.partition_point(|&bound| bound <= uniform)
                }
                None => rng.draw_at_most(sample_count as u32 - 1) as usize,
            };
            counts[index] += 1;
        }
        Ok(counts)
    }
}
