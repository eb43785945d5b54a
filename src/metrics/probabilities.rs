//! Sums over a table with a row of class scores for each label.

use std::iter::zip;
use std::ops::Range;

use super::elementary::ln;
use super::sums::{Weights, map_chunks, weighted_sum, weights_of};
use crate::error::{Result, ensure};
use crate::numbers::{BLOCK, blocks};
use crate::simd::vectorized;
use crate::table::{Column, Table};

pub struct ClassScores<'a> {
    /// The column of each row's true class.
    truth: Column<'a>,
    scores: Table<'a>,
    weights: Weights<'a>,
}

#[derive(Clone, Copy, Default)]
pub struct Losses {
    pub log: f64,
    pub squared: f64,
    pub leaves_unit_interval: bool,
    /// Some row's sum is further from 1 than the tolerance.
    pub is_unnormalized: bool,
}

impl Losses {
    fn merge(self, other: Self) -> Self {
        Self {
            log: self.log + other.log,
            squared: self.squared + other.squared,
            leaves_unit_interval: self.leaves_unit_interval | other.leaves_unit_interval,
            is_unnormalized: self.is_unnormalized | other.is_unnormalized,
        }
    }
}

impl<'a> ClassScores<'a> {
    pub fn new(truth: Table<'a>, scores: Table<'a>, weights: Option<Table<'a>>) -> Result<Self> {
        let weights = weights.map(|weights| weights.only_column(scores.rows())).transpose()?;
        Ok(Self { truth: truth.only_column(scores.rows())?, scores, weights })
    }

    /// Logarithms are taken of probabilities clipped to `clip` from 0 and 1. A lone column is the
    /// probability of class 1, and stands for two.
    pub fn losses(&self, clip: f64, tolerance: f64) -> Losses {
        let columns = self.scores.columns();
        let chunks = map_chunks(self.scores.rows(), 3 + columns, |rows| {
            let [left, right, buffer, picked, sums, squares] = &mut [[0.0; BLOCK]; 6];
            let of_block = |rows: Range<usize>| {
                let truth = self.truth.floats(rows.clone(), left);
                let [picked, sums, squares] =
                    [&mut *picked, sums, squares].map(|row| &mut row[..truth.len()]);
                let mut found = Losses::default();
                sums.fill(if columns == 1 { 1.0 } else { 0.0 });
                squares.fill(0.0);
                for column in 0..columns {
                    let scores = self.scores.column(column).floats(rows.clone(), right);
                    found.leaves_unit_interval |= vectorized!({
                        if columns == 1 {
                            take_lone(scores, truth, picked, squares);
                        } else {
                            pick(scores, truth, column as f64, picked);
                            accumulate(scores, truth, column as f64, sums, squares);
                        }
                        any(scores, |p| (p < 0.0) != (p > 1.0))
                    });
                }
                let weights = weights_of(self.weights, rows, buffer);
                vectorized!({
                    found.is_unnormalized = any(sums, |sum| (sum - 1.0).abs() > tolerance);
                    take_logarithms(picked, clip);
                    found.log = weighted_sum(picked, weights, |log| -log);
                    found.squared = weighted_sum(squares, weights, |square| square);
                });
                found
            };
            blocks(rows).map(of_block).fold(Losses::default(), Losses::merge)
        });
        chunks.into_iter().fold(Losses::default(), Losses::merge)
    }

    /// The weight of the rows whose class is among their `k` highest. Later columns win ties.
    pub fn top_k_hits(&self, k: usize) -> Result<f64> {
        let columns = self.scores.columns();
        ensure(columns > 1, "ranking classes needs a score for each")?;
        let chunks = map_chunks(self.scores.rows(), 2 * columns, |rows| {
            let [left, right, buffer, picked, ahead] = &mut [[0.0; BLOCK]; 5];
            let of_block = |rows: Range<usize>| {
                let truth = self.truth.floats(rows.clone(), left);
                let (picked, ahead) = (&mut picked[..truth.len()], &mut ahead[..truth.len()]);
                for column in 0..columns {
                    let scores = self.scores.column(column).floats(rows.clone(), right);
                    vectorized!(pick(scores, truth, column as f64, picked));
                }
                ahead.fill(0.0);
                for column in 0..columns {
                    let scores = self.scores.column(column).floats(rows.clone(), right);
                    vectorized!(count_ahead(scores, truth, column as f64, picked, ahead));
                }
                let hit = move |ahead: f64| if ahead < k as f64 { 1.0 } else { 0.0 * ahead };
                let weights = weights_of(self.weights, rows, buffer);
                vectorized!(weighted_sum(ahead, weights, hit))
            };
            blocks(rows).map(of_block).sum::<f64>()
        });
        Ok(chunks.iter().sum())
    }
}

#[inline(always)]
fn any(values: &[f64], test: impl Fn(f64) -> bool) -> bool {
    values.iter().fold(0u64, |found, &value| found | u64::from(test(value))) != 0
}

#[inline(always)]
fn take_lone(scores: &[f64], truth: &[f64], picked: &mut [f64], squares: &mut [f64]) {
    for ((&p, &truth), (picked, square)) in zip(zip(scores, truth), zip(picked, squares)) {
        *picked = (1.0 - truth - p).abs();
        *square = 2.0 * (truth - p) * (truth - p);
    }
}

/// Keeps the scores of the rows whose class is `column`.
#[inline(always)]
fn pick(scores: &[f64], truth: &[f64], column: f64, picked: &mut [f64]) {
    for ((score, &truth), picked) in zip(zip(scores, truth), picked) {
        // A mask, since a conditional store would become a branch.
        let is_true = u64::from(truth == column).wrapping_neg();
        *picked = f64::from_bits(score.to_bits() & is_true | picked.to_bits() & !is_true);
    }
}

#[inline(always)]
fn accumulate(scores: &[f64], truth: &[f64], column: f64, sums: &mut [f64], squares: &mut [f64]) {
    for ((&p, &truth), (sum, square)) in zip(zip(scores, truth), zip(sums, squares)) {
        *sum += p;
        *square += (if truth == column { 1.0 } else { 0.0 } - p).powi(2);
    }
}

#[inline(always)]
fn take_logarithms(values: &mut [f64], clip: f64) {
    for p in values {
        *p = ln(p.max(clip).min(1.0 - clip));
    }
}

#[inline(always)]
fn count_ahead(scores: &[f64], truth: &[f64], column: f64, picked: &[f64], ahead: &mut [f64]) {
    for ((&score, &truth), (&picked, ahead)) in zip(zip(scores, truth), zip(picked, ahead)) {
        let is_ahead = (score > picked) | ((score == picked) & (column > truth));
        // The product is NaN for a score that is not finite.
        *ahead += if is_ahead { 1.0 } else { 0.0 } + 0.0 * score;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numbers::Numbers;
    use crate::table::tests::table_of;

    #[test]
    fn one_column_stands_for_two() {
        let both = Table::new(Numbers::F64(&[0.75, 0.25, 0.5, 0.5]), [2, 2], [2, 1]).unwrap();
        let [one, two] = [table_of(&[0.25, 0.5]), both]
            .map(|scores| ClassScores::new(table_of(&[1.0, 0.0]), scores, None).unwrap());
        assert_eq!(two.top_k_hits(1), Ok(0.0));
        for losses in [one.losses(0.0, 0.0), two.losses(0.0, 0.0)] {
            assert!((losses.log - 8f64.ln()).abs() < 1e-15 && losses.squared == 1.625);
            assert!(!losses.leaves_unit_interval && !losses.is_unnormalized);
        }
    }
}
