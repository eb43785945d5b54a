//! Impurity from integer sums, with scikit-learn's floating-point operations in its order.
//!
//! A set of samples is summarized in 64-bit slots. A tally is a slot with the sample count in its
//! high half and the weight in its low half. Classification has one tally per class. Regression has
//! one tally, and then the weighted sum of the targets.

use std::f64::consts::LN_2;
use std::hint::select_unpredictable;

use crate::error::Result;
use crate::memory;

/// Up to this total weight, a sum of squared class weights is exact in `f64`.
pub const MAX_TOTAL_WEIGHT: u64 = 1 << 26;
const MAX_TABLE_LENGTH: u64 = 1 << 20;
/// Bounds the rounding error of a tabulated entropy, per unit of weight.
const ENTROPY_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    Gini,
    Entropy,
    SquaredError,
}

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub row: u32,
    pub weight: u32,
    /// The class index, or the regression target.
    pub target: i32,
    /// The index of its class among those of the current node.
    pub slot: u32,
}

impl Sample {
    #[inline(always)]
    pub fn to_tally(self) -> u64 {
        1 << 32 | u64::from(self.weight)
    }
}

#[inline(always)]
pub fn get_count(tally: u64) -> u32 {
    (tally >> 32) as u32
}

#[inline(always)]
pub fn get_weight(tally: u64) -> u32 {
    tally as u32
}

#[inline(always)]
fn square_weight(tally: u64) -> u64 {
    u64::from(get_weight(tally)) * u64::from(get_weight(tally))
}

/// Reads `sum` as signed, which also converts in one instruction.
#[inline(always)]
pub fn to_float(sum: u64) -> f64 {
    sum.cast_signed() as f64
}

#[inline(always)]
fn compute_gini(square_sum: u64, weight: f64) -> f64 {
    1.0 - to_float(square_sum) / (weight * weight)
}

fn compute_entropy(tallies: impl Iterator<Item = u64>, weight: f64) -> f64 {
    let shares =
        tallies.filter(|&tally| tally != 0).map(|tally| f64::from(get_weight(tally)) / weight);
    shares.fold(0.0, |entropy, share| entropy - share * (share.ln() / LN_2))
}

impl Criterion {
    #[inline(always)]
    pub fn add_sample(self, sums: &mut [u64], sample: &Sample) {
        self.add_sample_at(sums, 0, sample);
    }

    /// Adds to the sums that start at `slots[start]`.
    #[inline(always)]
    pub fn add_sample_at(self, slots: &mut [u64], start: usize, sample: &Sample) {
        if self == Self::SquaredError {
            slots[start] += sample.to_tally();
            let product = i64::from(sample.weight) * i64::from(sample.target);
            slots[start + 1] = slots[start + 1].wrapping_add_signed(product);
        } else {
            slots[start + sample.slot as usize] += sample.to_tally();
        }
    }

    /// As `add_sample`, but without an indexed store, which would force `sums` out of registers.
    #[inline(always)]
    pub fn add_sample_to_lanes(self, sums: &mut [u64], sample: &Sample) {
        if self == Self::SquaredError {
            return self.add_sample(sums, sample);
        }
        for (slot, sum) in sums.iter_mut().enumerate() {
            *sum += select_unpredictable(slot == sample.slot as usize, sample.to_tally(), 0);
        }
    }

    /// Overwrites `sums` with the `slot_count` sums of `samples`.
    pub fn sum_samples(self, samples: &[Sample], slot_count: usize, sums: &mut Vec<u64>) {
        sums.clear();
        sums.resize(slot_count, 0);
        let sums = sums.as_mut_slice();
        samples.iter().for_each(|sample| self.add_sample(sums, sample));
    }

    /// The tally of all the samples in `sums`.
    #[inline(always)]
    pub fn sum_tallies(self, sums: &[u64]) -> u64 {
        if self == Self::SquaredError { sums[0] } else { sums.iter().sum() }
    }

    /// `sums` summarizes `samples`.
    pub fn compute_impurity(self, sums: &[u64], samples: &[Sample]) -> f64 {
        let weight = f64::from(get_weight(self.sum_tallies(sums)));
        match self {
            Self::Gini => compute_gini(sums.iter().copied().map(square_weight).sum(), weight),
            Self::Entropy => compute_entropy(sums.iter().copied(), weight),
            Self::SquaredError => {
                let square = |each: &Sample| {
                    f64::from(each.weight) * f64::from(each.target) * f64::from(each.target)
                };
                let mean = to_float(sums[1]) / weight;
                samples.iter().map(square).sum::<f64>() / weight - mean * mean
            }
        }
    }

    /// The score that the best split maximizes. One that is below `best_score` may be inexact.
    #[inline(always)]
    pub fn score_split(
        self,
        left: &[u64],
        total: &[u64],
        weights: [u32; 2],
        best_score: f64,
        table: &EntropyTable,
    ) -> f64 {
        let (left_weight, right_weight) = (f64::from(weights[0]), f64::from(weights[1]));
        let right = || total.iter().zip(left).map(|(total, left)| total.wrapping_sub(*left));
        let left_tallies = || left.iter().copied();
        match self {
            Self::Gini => {
                let left_gini = compute_gini(left_tallies().map(square_weight).sum(), left_weight);
                let right_gini = compute_gini(right().map(square_weight).sum(), right_weight);
                -right_weight * right_gini - left_weight * left_gini
            }
            Self::Entropy => {
                let mut estimate = -table.get(weights[0]) - table.get(weights[1]);
                for (left, right) in left_tallies().zip(right()) {
                    estimate += table.get(get_weight(left)) + table.get(get_weight(right));
                }
                if estimate + ENTROPY_TOLERANCE * (left_weight + right_weight) < best_score {
                    return estimate;
                }
                -right_weight * compute_entropy(right(), right_weight)
                    - left_weight * compute_entropy(left_tallies(), left_weight)
            }
            Self::SquaredError => {
                let left_sum = to_float(left[1]);
                let right_sum = to_float(total[1].wrapping_sub(left[1]));
                left_sum * left_sum / left_weight + right_sum * right_sum / right_weight
            }
        }
    }
}

/// `w * log2(w)` by weight `w`, which rules out most splits without computing a logarithm.
pub struct EntropyTable(Vec<f64>);

impl EntropyTable {
    pub fn new(criterion: Criterion, total_weight: u64) -> Result<Self> {
        let length = if criterion == Criterion::Entropy { total_weight + 1 } else { 0 };
        memory::collect((0..length.min(MAX_TABLE_LENGTH) as u32).map(Self::compute)).map(Self)
    }

    fn compute(weight: u32) -> f64 {
        f64::from(weight) * f64::from(weight.max(1)).log2()
    }

    #[inline(always)]
    fn get(&self, weight: u32) -> f64 {
        self.0.get(weight as usize).copied().unwrap_or_else(|| Self::compute(weight))
    }
}
