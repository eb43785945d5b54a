//! Medians of residuals.

use super::residuals::{Reader, Residuals};
use super::sums::{apply, map_chunks, weighted_sum, weights_of};
use crate::error::Result;
use crate::numbers::{BLOCK, blocks, float_key, float_of_key};
use crate::simd::vectorized;
use crate::table::Column;
use crate::{memory, parallel};

impl Residuals<'_> {
    pub fn median_error(&self) -> Result<Vec<f64>> {
        let of_output = |output| self.median(&mut differences(self.pair(output), f64::abs)?);
        self.each_output(of_output)
    }

    /// The weighted sum of the truth's distances from its median.
    pub fn distance_from_median(&self) -> Result<Vec<f64>> {
        let anchor = self.heaviest_row();
        self.each_output(|output| {
            let truth = self.truth.column(output);
            let values = differences([truth, truth.repeating(anchor)], |value| value)?;
            let median = self.median(&mut memory::collect(values.iter().copied())?)?;
            let chunks = map_chunks(values.len(), 1, |rows| {
                let mut buffer = [0.0; BLOCK];
                let block_sum = |rows: std::ops::Range<usize>| {
                    let weights = weights_of(self.weights, rows.clone(), &mut buffer);
                    vectorized!(weighted_sum(&values[rows], weights, |value| (value - median).abs()))
                };
                blocks(rows).map(block_sum).sum::<f64>()
            });
            Ok(chunks.iter().sum())
        })
    }

    fn each_output(&self, work: impl Fn(usize) -> Result<f64> + Sync) -> Result<Vec<f64>> {
        let [rows, outputs] = self.truth.shape();
        let mut found = memory::zeroed(outputs)?;
        let shares =
            parallel::fill(&mut found, rows.saturating_mul(outputs * 4), |first, found| {
                found
                    .iter_mut()
                    .zip(first..)
                    .try_for_each(|(slot, output)| work(output).map(|value| *slot = value))
            });
        shares.into_iter().collect::<Result<()>>()?;
        Ok(found)
    }

    /// NaN unless all values are finite. Overwrites them.
    fn median(&self, values: &mut [f64]) -> Result<f64> {
        if !vectorized!(values.iter().fold(true, |all, value| all & value.is_finite())) {
            return Ok(f64::NAN);
        }
        // Integers compare much faster than floats.
        let keys: &mut [i64] = bytemuck::cast_slice_mut(values);
        vectorized!(keys.iter_mut().for_each(|key| *key = float_key(f64::from_bits(*key as u64))));
        let (low, high) = match self.weights {
            None => middle(keys),
            Some(weights) => weighted_middle(&mut with_weights(keys, weights)?),
        };
        Ok(f64::midpoint(float_of_key(low), float_of_key(high)))
    }
}

fn differences(columns: [Column; 2], then: impl Fn(f64) -> f64 + Sync) -> Result<Vec<f64>> {
    let mut values = memory::zeroed(columns[0].rows())?;
    parallel::fill(&mut values, columns[0].rows(), |start, values| {
        let mut reader = Reader::new();
        for (rows, out) in blocks(start..start + values.len()).zip(values.chunks_mut(BLOCK)) {
            let pair = reader.operands(columns, rows);
            vectorized!(apply(pair, out, |left, right| then(left - right)));
        }
    });
    Ok(values)
}

fn middle(keys: &mut [i64]) -> (i64, i64) {
    let is_odd = keys.len() % 2 == 1;
    let (below, &mut high, _) = keys.select_nth_unstable(keys.len() / 2);
    (if is_odd { high } else { vectorized!(below.iter().copied().fold(i64::MIN, i64::max)) }, high)
}

fn with_weights(keys: &[i64], weights: Column) -> Result<Vec<(i64, f64)>> {
    let (mut items, mut buffer) = (Vec::new(), [0.0; BLOCK]);
    items.try_reserve_exact(keys.len())?;
    for rows in blocks(0..keys.len()) {
        let weights = weights.floats(rows.clone(), &mut buffer).iter().copied();
        items.extend(keys[rows].iter().copied().zip(weights).filter(|item| item.1 != 0.0));
    }
    Ok(items)
}

/// The value at which half the weight is reached, and the next one if that is exactly half.
fn weighted_middle(mut items: &mut [(i64, f64)]) -> (i64, i64) {
    let half = weight_of(items) / 2.0;
    // Weights such as 0.1 must tie as whole ones do, although their sums are rounded.
    let slack = half * 64.0 * f64::EPSILON;
    let (mut target_weight, mut next) = (half, None);
    while items.len() > 1 {
        let cut = items.len() / 2;
        let first_above = items.select_nth_unstable_by_key(cut, |item| item.0).1.0;
        let (below, above) = items.split_at_mut(cut);
        let weight = weight_of(below);
        if weight >= target_weight - slack {
            (items, next) = (below, Some(first_above));
        } else {
            (items, target_weight) = (above, target_weight - weight);
        }
    }
    let (key, weight) = items.first().copied().unwrap_or_default();
    (key, next.filter(|_| weight <= target_weight + slack).unwrap_or(key))
}

fn weight_of(items: &[(i64, f64)]) -> f64 {
    if items.len() <= 16 {
        return items.iter().map(|item| item.1).sum();
    }
    let (left, right) = items.split_at(items.len() / 2);
    weight_of(left) + weight_of(right)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn weights_act_as_repeats(items in prop::collection::vec((-20..20i64, 1..4usize), 1..300)) {
            let mut repeated: Vec<_> = items.iter().flat_map(|&(key, times)| vec![key; times]).collect();
            let mut weighted: Vec<_> = items.iter().map(|&(key, times)| (key, times as f64 * 0.1)).collect();
            prop_assert_eq!(weighted_middle(&mut weighted), middle(&mut repeated));
        }
    }
}
