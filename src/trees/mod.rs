//! Decision trees and random forests that predict what scikit-learn's do, bit for bit.
//!
//! Weights and targets are integers, so sums do not depend on the order of the samples. That leaves
//! the kernel free to order them by ranks that every tree shares.

mod builder;
mod criterion;
mod features;
mod ranks;
mod sampling;
mod search;
#[cfg(test)]
mod tests;
mod tree;

use builder::Builder;
pub use builder::TreeParams;
pub use criterion::{Criterion, MAX_TOTAL_WEIGHT};
use criterion::{EntropyTable, Sample};
pub use ranks::{FeatureRanks, count_rows};
pub use sampling::Sampling;
use tree::Tree;

use crate::error::{Result, ensure};
use crate::interrupt::Poll;
use crate::rng::Mt19937;
use crate::{memory, parallel};

/// The largest seed that scikit-learn draws for a tree's features.
const MAX_FEATURE_SEED: u32 = i32::MAX as u32 - 1;
const NANOS_PER_SAMPLE_AND_FEATURE: usize = 20;
const NANOS_PER_PREDICTION: usize = 40;
/// Enough rows to reuse a tree while it is in the cache.
const MAX_BLOCK_ROWS: usize = 4096;

pub struct TrainingSet<'a> {
    pub ranks: &'a FeatureRanks,
    pub rows: &'a [i64],
    /// For each of `rows`, a class index or a regression target.
    pub targets: &'a [i32],
    pub sampling: Sampling<'a>,
}

impl TrainingSet<'_> {
    fn check(&self) -> Result<()> {
        let is_row = |&row: &i64| (0..self.ranks.row_count as i64).contains(&row);
        let is_valid = (1..=MAX_TOTAL_WEIGHT as usize).contains(&self.rows.len());
        ensure(is_valid && self.rows.iter().all(is_row), "rows must be 1 to 2**26 indices into X")?;
        ensure(self.targets.len() == self.rows.len(), "expected one target per row")?;
        self.sampling.check(self.rows.len())?;
        let is_valid = (1..=MAX_TOTAL_WEIGHT).contains(&self.sampling.sum_weights());
        ensure(is_valid, "the total weight must be from 1 to 2**26")
    }

    fn count_outputs(&self, criterion: Criterion) -> Result<usize> {
        if criterion == Criterion::SquaredError {
            return Ok(1);
        }
        let is_class = |&target: &i32| (0..self.rows.len() as i32).contains(&target);
        ensure(self.targets.iter().all(is_class), "a class index is out of range")?;
        Ok(self.targets.iter().max().map_or(0, |&class| class as usize + 1))
    }

    fn draw_samples(&self, rng: Mt19937) -> Result<Vec<Sample>> {
        let weights = self.sampling.draw_weights(self.rows.len(), rng)?;
        let mut samples = memory::collect(weights.iter().map(|_| Sample::default()))?;
        let mut count = 0;
        for ((&row, &target), weight) in self.rows.iter().zip(self.targets).zip(weights) {
            samples[count] = Sample { row: row as u32, weight, target, slot: 0 };
            count += usize::from(weight > 0);
        }
        samples.truncate(count);
        Ok(samples)
    }
}

#[derive(Debug, PartialEq)]
pub struct Forest {
    trees: Vec<Tree>,
    pub feature_count: usize,
    pub output_count: usize,
}

impl Forest {
    /// Grows one tree per seed. With `is_ensemble` a seed is the tree's `random_state`, and
    /// otherwise it is the integer that the tree draws from its `random_state`.
    pub fn grow(
        data: &TrainingSet,
        params: TreeParams,
        seeds: &[u32],
        is_ensemble: bool,
        poll: &mut Poll,
    ) -> Result<Self> {
        data.check()?;
        ensure(params.min_samples_leaf > 0, "min_samples_leaf must be positive")?;
        let output_count = data.count_outputs(params.criterion)?;
        let entropy_table = EntropyTable::new(params.criterion, data.sampling.sum_weights())?;
        let columns = &data.ranks.columns;
        let tree_nanos =
            data.rows.len() * params.max_features.min(columns.len()) * NANOS_PER_SAMPLE_AND_FEATURE;
        let nanos = tree_nanos.saturating_mul(seeds.len());
        let trees = parallel::try_map(seeds.iter(), nanos, poll, |&seed, progress| {
            progress.spend(data.rows.len() + data.sampling.sum_weights() as usize)?;
            let rng = Mt19937::seeded(seed);
            let seed = if is_ensemble { rng.clone().draw_at_most(MAX_FEATURE_SEED) } else { seed };
            let builder = Builder::new(columns, params, output_count, &entropy_table)?;
            builder.grow_tree(&mut data.draw_samples(rng)?, seed, progress)
        })?;
        Ok(Self { trees, feature_count: columns.len(), output_count })
    }

    /// Writes the mean output of the first `tree_count` trees. Both matrices are row-major.
    pub fn predict(
        &self,
        values: &[f32],
        tree_count: usize,
        out: &mut [f64],
        poll: &mut Poll,
    ) -> Result<()> {
        let row_count = count_rows(values, self.feature_count)?;
        ensure((1..=self.trees.len()).contains(&tree_count), "tree_count is out of range")?;
        ensure(out.len() == row_count * self.output_count, "expected one output row per row")?;
        let nanos = (row_count * NANOS_PER_PREDICTION).saturating_mul(tree_count);
        let block_rows = parallel::share(row_count, nanos).min(MAX_BLOCK_ROWS);
        let blocks = values
            .chunks(block_rows * self.feature_count)
            .zip(out.chunks_mut(block_rows * self.output_count));
        parallel::try_map(blocks, nanos, poll, |(values, out), progress| {
            out.fill(0.0);
            for tree in &self.trees[..tree_count] {
                progress.spend(block_rows * NANOS_PER_PREDICTION)?;
                let rows = values.chunks_exact(self.feature_count);
                for (row, sums) in rows.zip(out.chunks_exact_mut(self.output_count)) {
                    tree.add_prediction(row, sums);
                }
            }
            out.iter_mut().for_each(|sum| *sum /= tree_count as f64);
            Ok(())
        })?;
        Ok(())
    }
}
