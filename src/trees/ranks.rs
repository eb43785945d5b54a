//! Each feature as indices into its sorted distinct values, so that no node compares floats.

use crate::error::{Result, check_rows, ensure};
use crate::interrupt::Poll;
use crate::{memory, parallel, sorting};

/// scikit-learn does not split between values that are at most this far apart.
const MIN_GAP: f32 = 1e-7;
const NANOS_PER_VALUE: usize = 10;

pub struct Column {
    /// By row.
    pub ranks: Vec<u32>,
    /// Ascending, with NaN last if a value is missing.
    pub levels: Vec<f32>,
}

impl Column {
    fn new(values: impl Iterator<Item = f32>) -> Result<Self> {
        let keys = values.zip(0..).map(|(value, row)| [encode_key(value), row]);
        let mut keys = memory::collect(keys)?;
        sorting::sort(&mut keys, |&[key, _]| key.into())?;
        let mut column = Self { ranks: memory::zeroed(keys.len())?, levels: Vec::new() };
        for run in keys.chunk_by(|first, second| first[0] == second[0]) {
            let rank = column.levels.len() as u32;
            run.iter().for_each(|&[_, row]| column.ranks[row as usize] = rank);
            memory::push(&mut column.levels, decode_key(run[0][0]))?;
        }
        column.levels.shrink_to_fit();
        Ok(column)
    }

    #[inline(always)]
    pub fn is_missing(&self, rank: u32) -> bool {
        self.levels[rank as usize].is_nan()
    }

    /// Whether a split may separate the ranks `low <= high`.
    #[inline(always)]
    pub fn can_separate(&self, low: u32, high: u32) -> bool {
        let is_apart = self.levels[high as usize] > self.levels[low as usize] + MIN_GAP;
        is_apart || (low < high && self.is_missing(high))
    }

    pub fn compute_threshold(&self, low: u32, high: u32) -> f64 {
        let halve = |rank: u32| f64::from(self.levels[rank as usize]) / 2.0;
        if self.is_missing(high) { f64::INFINITY } else { halve(low) + halve(high) }
    }
}

const SIGN_BIT: u32 = 1 << 31;

/// An integer that sorts as `value` does. Both zeros share a key, and every NaN has the largest.
fn encode_key(value: f32) -> u32 {
    let bits = (value + 0.0).to_bits();
    let key = if bits & SIGN_BIT == 0 { bits | SIGN_BIT } else { !bits };
    if value.is_nan() { u32::MAX } else { key }
}

fn decode_key(key: u32) -> f32 {
    f32::from_bits(if key & SIGN_BIT == 0 { !key } else { key ^ SIGN_BIT })
}

pub struct FeatureRanks {
    pub(super) columns: Vec<Column>,
    pub(super) row_count: usize,
}

impl FeatureRanks {
    /// `values` is a row-major matrix.
    pub fn new(values: &[f32], feature_count: usize, poll: &mut Poll) -> Result<Self> {
        let row_count = count_rows(values, feature_count)?;
        let nanos = values.len().saturating_mul(NANOS_PER_VALUE);
        let columns = parallel::try_map(0..feature_count, nanos, poll, |feature, progress| {
            progress.spend(row_count * NANOS_PER_VALUE)?;
            Column::new(values[feature..].iter().step_by(feature_count).copied())
        })?;
        Ok(Self { columns, row_count })
    }
}

pub fn count_rows(values: &[f32], feature_count: usize) -> Result<usize> {
    let is_matrix = !values.is_empty() && values.len().is_multiple_of(feature_count);
    ensure(is_matrix, "X must hold one or more rows of feature_count values")?;
    check_rows(feature_count)?;
    check_rows(values.len() / feature_count)?;
    Ok(values.len() / feature_count)
}
