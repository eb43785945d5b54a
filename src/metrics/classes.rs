//! Counts over true and predicted class labels.

use std::ops::Range;

use super::sums::{Weights, map_chunks, sum_pairs, weights_of};
use crate::error::{Result, ensure};
use crate::memory;
use crate::numbers::{BLOCK, Numbers, blocks};
use crate::parallel;
use crate::simd::vectorized;
use crate::table::Table;

/// Labels within a window this wide are counted as they are, a pair of them to a byte.
const WINDOW: usize = 16;

#[derive(Clone, Copy)]
pub struct LabelPairs<'a> {
    truth: Numbers<'a>,
    predicted: Numbers<'a>,
    weights: Weights<'a>,
}

/// The labels that occur, and the weight of each (true, predicted) pair of them.
pub struct Confusion {
    pub labels: Vec<i64>,
    pub cells: Vec<f64>,
}

impl Confusion {
    /// As `LabelPairs::outcomes`.
    pub fn outcomes(&self) -> Vec<f64> {
        let classes = self.labels.len();
        let mut outcomes = vec![0.0; 3 * classes];
        for (truth, row) in self.cells.chunks(classes).enumerate() {
            for (predicted, &weight) in row.iter().enumerate() {
                record(&mut outcomes[..], classes, truth, predicted, weight);
            }
        }
        outcomes
    }
}

#[inline(always)]
fn record(outcomes: &mut [f64], classes: usize, truth: usize, predicted: usize, weight: f64) {
    let is_wrong = usize::from(truth != predicted);
    outcomes[is_wrong * classes + truth] += weight;
    outcomes[2 * classes + predicted] += weight * is_wrong as f64;
}

/// Writes each pair's cell of the window, and returns the union of the bits of all offsets.
#[inline(always)]
fn pack(truth: &[i64], predicted: &[i64], base: i64, cells: &mut [u8]) -> i64 {
    let mut seen = 0;
    for ((cell, truth), predicted) in cells.iter_mut().zip(truth).zip(predicted) {
        let (truth, predicted) = (truth.wrapping_sub(base), predicted.wrapping_sub(base));
        seen |= truth | predicted;
        *cell = (truth << 4 | predicted) as u8;
    }
    seen
}

impl<'a> LabelPairs<'a> {
    pub fn new(
        truth: Numbers<'a>,
        predicted: Numbers<'a>,
        weights: Option<Table<'a>>,
    ) -> Result<Self> {
        ensure(truth.len() == predicted.len(), "truth and prediction must have one length")?;
        ensure(!truth.is_empty(), "there are no labels")?;
        let weights = weights.map(|weights| weights.only_column(truth.len())).transpose()?;
        Ok(Self { truth, predicted, weights })
    }

    /// Visits blocks until one has a label that is not an integer, or `visit` gives up.
    #[inline(always)]
    fn each_block(
        &self,
        rows: Range<usize>,
        mut visit: impl FnMut(&[i64], &[i64], Option<&[f64]>) -> Option<()>,
    ) -> Option<()> {
        let ([left, right], buffer) = (&mut [[0; BLOCK]; 2], &mut [0.0; BLOCK]);
        blocks(rows).try_for_each(|rows| {
            let truth = self.truth.integers(rows.clone(), left)?;
            let predicted = self.predicted.integers(rows.clone(), right)?;
            visit(truth, predicted, weights_of(self.weights, rows, buffer))
        })
    }

    /// The weights of the right and the wrong predictions, if all labels are integers.
    pub fn matches(&self) -> Option<(f64, f64)> {
        let chunks = map_chunks(self.truth.len(), 1, |rows| {
            let (mut right, mut wrong, mut flags) = (0.0, 0.0, [0.0; BLOCK]);
            self.each_block(rows, |truth, predicted, weights| {
                let same = truth.iter().zip(predicted).map(|(a, b)| a == b);
                vectorized!(match weights {
                    None => {
                        let count = same.map(usize::from).sum::<usize>();
                        right += count as f64;
                        wrong += (truth.len() - count) as f64;
                    }
                    Some(weights) => {
                        let flags = &mut flags[..truth.len()];
                        flags
                            .iter_mut()
                            .zip(same)
                            .for_each(|(flag, same)| *flag = if same { 1.0 } else { 0.0 });
                        right += sum_pairs(flags, weights, |flag, weight| flag * weight);
                        wrong += sum_pairs(flags, weights, |flag, weight| (1.0 - flag) * weight);
                    }
                });
                Some(())
            })?;
            Some((right, wrong))
        });
        chunks
            .into_iter()
            .try_fold((0.0, 0.0), |sum, chunk| Some((sum.0 + chunk?.0, sum.1 + chunk?.1)))
    }

    /// `None` unless the labels are integers within one window. Most are.
    pub fn confusion(&self) -> Option<Confusion> {
        let base = self.guess_window()?;
        let (mut is_present, mut weights) = ([false; WINDOW], [0.0; WINDOW * WINDOW]);
        for chunk in map_chunks(self.truth.len(), 1, |rows| self.count_window(rows, base)) {
            for (cell, (count, weight)) in chunk?.into_iter().enumerate() {
                if count > 0 {
                    (is_present[cell / WINDOW], is_present[cell % WINDOW]) = (true, true);
                    weights[cell] += if self.weights.is_some() { weight } else { count.into() };
                }
            }
        }
        let present: Vec<usize> = (0..WINDOW).filter(|&offset| is_present[offset]).collect();
        let mut cells = Vec::with_capacity(present.len().pow(2));
        for truth in &present {
            cells.extend(present.iter().map(|predicted| weights[truth * WINDOW + predicted]));
        }
        Some(Confusion {
            labels: present.iter().map(|&offset| base + offset as i64).collect(),
            cells,
        })
    }

    fn guess_window(&self) -> Option<i64> {
        let mut base = 0;
        self.each_block(0..self.truth.len().min(16), |truth, predicted, _| {
            let labels = || truth.iter().chain(predicted).copied();
            let (lowest, highest) = (labels().min()?, labels().max()?);
            base = if lowest >= 0 && highest < WINDOW as i64 { 0 } else { lowest };
            base.checked_add(WINDOW as i64).map(drop)
        })?;
        Some(base)
    }

    fn count_window(&self, rows: Range<usize>, base: i64) -> Option<[(u32, f64); WINDOW * WINDOW]> {
        // Neighboring rows would queue on one counter, so they take turns among four.
        let (mut counts, mut sums) = ([[0u32; 256]; 4], [[0.0; 256]; 2]);
        let mut cells = [0u8; BLOCK];
        self.each_block(rows, |truth, predicted, weights| {
            let cells = &mut cells[..truth.len()];
            let seen = vectorized!(pack(truth, predicted, base, cells));
            let (quads, rest) = cells.as_chunks::<4>();
            if seen | 1 == 1 {
                // Two classes have so few cells that a vector pass for each is quickest.
                for cell in [0x00, 0x01, 0x10, 0x11] {
                    counts[0][usize::from(cell)] += u32::from(vectorized!(
                        cells.iter().map(|&at| u16::from(at == cell)).sum::<u16>()
                    ));
                }
            } else {
                for quad in quads {
                    counts
                        .iter_mut()
                        .zip(quad)
                        .for_each(|(counts, &cell)| counts[usize::from(cell)] += 1);
                }
                rest.iter().for_each(|&cell| counts[0][usize::from(cell)] += 1);
            }
            for (turn, (&cell, weight)) in cells.iter().zip(weights.unwrap_or_default()).enumerate()
            {
                sums[turn % 2][usize::from(cell)] += weight;
            }
            (0..WINDOW as i64).contains(&seen).then_some(())
        })?;
        let count = |cell: usize| counts.iter().map(|counts| counts[cell]).sum();
        Some(std::array::from_fn(|cell| (count(cell), sums[0][cell] + sums[1][cell])))
    }

    /// For labels from 0 to below `classes`, three runs of a weight per class: its true positives,
    /// its false negatives and its false positives.
    pub fn outcomes(&self, classes: usize) -> Result<Vec<f64>> {
        ensure(classes <= 2 * self.truth.len(), "there are more classes than labels")?;
        // Each chunk has a table of its own, which must be worth its memory.
        let chunks = parallel::ranges(self.truth.len(), (1 << 17).max(32 * classes));
        let mut all = memory::zeroed::<f64>(3 * classes)?;
        let count = |rows| -> Result<Vec<f64>> {
            let mut outcomes = memory::zeroed(3 * classes)?;
            let is_whole = self.each_block(rows, |truth, predicted, weights| {
                let weights = weights.unwrap_or(&[1.0; BLOCK]);
                truth.iter().zip(predicted).zip(weights).try_for_each(
                    |((&truth, &predicted), &weight)| {
                        let (truth, predicted) = (truth as usize, predicted as usize);
                        (truth.max(predicted) < classes)
                            .then(|| record(&mut outcomes, classes, truth, predicted, weight))
                    },
                )
            });
            ensure(is_whole.is_some(), "a class code is out of range")?;
            Ok(outcomes)
        };
        for chunk in parallel::map(chunks, count) {
            all.iter_mut().zip(chunk?).for_each(|(all, chunk)| *all += chunk);
        }
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn the_three_counts_agree(pairs in prop::collection::vec((0..16i64, 0..16i64), 0..2000), classes in 1..=16i64) {
            let every_class = (0..classes).map(|class| (class, class));
            let (truth, predicted): (Vec<_>, Vec<_>) =
                every_class.chain(pairs.iter().map(|(a, b)| (a % classes, b % classes))).unzip();
            let pairs = LabelPairs::new(Numbers::I64(&truth), Numbers::I64(&predicted), None).unwrap();
            let outcomes = pairs.outcomes(classes as usize).unwrap();
            prop_assert_eq!(&pairs.confusion().unwrap().outcomes(), &outcomes);
            let right = truth.iter().zip(&predicted).filter(|(a, b)| a == b).count() as f64;
            prop_assert_eq!(outcomes[..classes as usize].iter().sum::<f64>(), right);
            prop_assert_eq!(pairs.matches(), Some((right, truth.len() as f64 - right)));
        }
    }

    #[test]
    fn labels_beyond_the_window_are_declined() {
        let labels: Vec<i64> = (0..40).map(|row| row / 39 * 16).collect();
        let pairs = LabelPairs::new(Numbers::I64(&labels), Numbers::I64(&labels), None).unwrap();
        assert!(pairs.confusion().is_none() && pairs.outcomes(16).is_err());
    }
}
