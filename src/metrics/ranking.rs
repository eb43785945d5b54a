//! The ROC and precision-recall curves of a binary problem, and the areas under them.

pub use super::ordering::Binary;
use super::ordering::{Bucketed, Row, add};
use super::sums::{apply, sum_pairs};
use crate::error::Result;
use crate::memory;
use crate::numbers::BLOCK;
use crate::simd::vectorized;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Areas {
    /// NaN unless both classes have weight.
    pub roc: f64,
    /// 0 unless the positive class has weight.
    pub precision: f64,
    pub negatives: f64,
    pub positives: f64,
}

/// `None` if a score is not finite.
pub fn areas(problem: Binary) -> Result<Option<Areas>> {
    match problem.weights {
        None => Bucketed::<u64>::new(problem)?.map(integrate).transpose(),
        Some(_) => Bucketed::<[u64; 2]>::new(problem)?.map(integrate).transpose(),
    }
}

/// Visits each of `rows[start..end]` with whether it is the last of its score.
#[inline(always)]
fn each_row<R: Row>(rows: &[R], start: usize, end: usize, mut visit: impl FnMut(&R, bool)) {
    for (row, next) in rows[start..end].iter().zip(&rows[start + 1..]) {
        visit(row, row.code() ^ next.code() > 1);
    }
    if end == rows.len() {
        visit(&rows[end - 1], true);
    }
}

fn integrate<R: Row>(bucketed: Bucketed<R>) -> Result<Areas> {
    let totals = bucketed.before[bucketed.before.len() - 1];
    let parts =
        bucketed.map_sorted(|range, rows| Ok(sums_of(rows, bucketed.before[range], totals)))?;
    Ok(from_sums(parts.into_iter().fold([0.0; 2], add), totals))
}

/// Of rows by descending score, given their negative and positive weight.
pub(super) fn of_sorted<R: Row>(rows: &[R], totals: [f64; 2]) -> Areas {
    from_sums(sums_of(rows, [0.0; 2], totals), totals)
}

/// Products of weights could overflow. Scaling by a power of two loses nothing.
fn scale_for(negatives: f64) -> f64 {
    1.0 / f64::from_bits(negatives.to_bits() & f64::INFINITY.to_bits())
}

/// The `strips` of some sorted rows, which come after rows that weigh `base`.
fn sums_of<R: Row>(rows: &[R], mut base: [f64; 2], totals: [f64; 2]) -> [f64; 2] {
    let (mut sums, scale) = ([0.0; 2], scale_for(totals[0]));
    if rows.is_empty() {
        return sums;
    }
    // The false and true positives at each distinct score of a block, after the one before.
    let [fp, tp] = &mut base.map(|weight| [weight; BLOCK + 2]);
    let [steps, heights] = &mut [[0.0; BLOCK]; 2];
    for start in (0..rows.len()).step_by(BLOCK) {
        let (mut points, mut local) = (0, [0.0; 2]);
        each_row(rows, start, rows.len().min(start + BLOCK), |row, is_last| {
            local = add(local, row.class_weights());
            [fp[points + 1], tp[points + 1]] = add(base, local);
            points += usize::from(is_last);
        });
        base = add(base, local);
        sums =
            add(sums, vectorized!(strips(&fp[..=points], &tp[..=points], scale, steps, heights)));
        (fp[0], tp[0]) = (fp[points], tp[points]);
    }
    sums
}

fn from_sums([roc, precision]: [f64; 2], [negatives, positives]: [f64; 2]) -> Areas {
    let scale = scale_for(negatives);
    let has_both = negatives > 0.0 && positives > 0.0;
    Areas {
        // Weights that were added in another order may leave a perfect score a hair above 1.
        roc: if has_both {
            hair_trimmed(roc / (2.0 * (negatives * scale) * positives))
        } else {
            f64::NAN
        },
        precision: if positives == 0.0 {
            0.0
        } else {
            hair_trimmed(precision / positives).max(0.0)
        },
        negatives,
        positives,
    }
}

/// `scale` times twice the area under some points of the ROC curve, and the sum of their precisions.
#[inline(always)]
fn strips(fp: &[f64], tp: &[f64], scale: f64, steps: &mut [f64], heights: &mut [f64]) -> [f64; 2] {
    let [fp, tp] = [fp, tp].map(|counts| [&counts[..counts.len() - 1], &counts[1..]]);
    let (rise, times) = (|before, now| now - before, |a, b| a * b);
    let roc =
        sum_pairs(apply(fp, steps, rise), apply(tp, heights, |a, b| a + b), |step, height| {
            step * scale * height
        });
    let precision = |tp, fp| if tp + fp == 0.0 { 0.0 } else { tp / (tp + fp) };
    [roc, sum_pairs(apply(tp, steps, rise), apply([tp[1], fp[1]], heights, precision), times)]
}

fn hair_trimmed(area: f64) -> f64 {
    if area < 1.0 + 1e-12 { area.min(1.0) } else { area }
}

/// Which points of a curve to keep, besides the first and the last.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    All,
    /// Those whose step in differs from their step out.
    Corners,
    /// Those with a true positive in either step.
    RecallChanges,
}

/// Scores, false positives and true positives: first for an infinite score, then for each distinct
/// one that has weight, descending. `None` if a score is not finite.
pub fn curve(problem: Binary, keep: Keep) -> Result<Option<[Vec<f64>; 3]>> {
    let points = match problem.weights {
        None => Bucketed::<u64>::new(problem)?.map(trace),
        Some(_) => Bucketed::<[u64; 2]>::new(problem)?.map(trace),
    };
    Ok(points.transpose()?.map(|points| thin(points, keep)))
}

fn trace<R: Row>(bucketed: Bucketed<R>) -> Result<[Vec<f64>; 3]> {
    let counted =
        |_, rows: &[R]| memory::collect(rows.iter().copied().filter(|row| row.weight() != 0.0));
    let ranges = bucketed.map_sorted(counted)?;
    let room = || memory::zeroed::<f64>(ranges.iter().map(Vec::len).sum::<usize>() + 1);
    let (mut scores, mut fp, mut tp) = (room()?, room()?, room()?);
    scores[0] = f64::INFINITY;
    // One running sum, as in scikit-learn, since its rounding decides which points are corners.
    let (mut points, mut sums) = (1, [0.0; 2]);
    for (range, rows) in ranges.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
        each_row(rows, 0, rows.len(), |row, is_last| {
            sums = add(sums, row.class_weights());
            (scores[points], [fp[points], tp[points]]) = (bucketed.score(range, row.code()), sums);
            points += usize::from(is_last);
        });
    }
    let mut columns = [scores, fp, tp];
    columns.iter_mut().for_each(|column| column.truncate(points));
    Ok(columns)
}

fn thin(mut columns: [Vec<f64>; 3], keep: Keep) -> [Vec<f64>; 3] {
    let [scores, fp, tp] = &mut columns;
    let mut kept = scores.len();
    if keep != Keep::All && kept > 3 {
        let (mut before, last) = ([fp[1], tp[1]], kept - 1);
        kept = 2;
        for at in 2..last {
            let here = [fp[at], tp[at]];
            let step_in = [here[0] - before[0], here[1] - before[1]];
            let step_out = [fp[at + 1] - here[0], tp[at + 1] - here[1]];
            (scores[kept], [fp[kept], tp[kept]], before) = (scores[at], here, here);
            kept += usize::from(match keep {
                Keep::Corners => (step_in[0] != step_out[0]) | (step_in[1] != step_out[1]),
                _ => (step_in[1] != 0.0) | (step_out[1] != 0.0),
            });
        }
        (scores[kept], fp[kept], tp[kept]) = (scores[last], fp[last], tp[last]);
        kept += 1;
    }
    for column in &mut columns {
        column.truncate(kept);
        column.shrink_to_fit();
    }
    columns
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::table::tests::table_of;

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn the_roc_area_counts_ordered_pairs(
            rows in prop::collection::vec((any::<bool>(), -40..40i8), 0..600),
            copies in prop_oneof![Just(1), Just(150)],
        ) {
            let rows = [rows, vec![(true, 0), (false, 1)]].concat();
            let scores_of = |class| rows.iter().filter(move |row| row.0 == class).map(|row| row.1);
            let wins = scores_of(true).flat_map(|p| scores_of(false).map(move |n| f64::from((p - n).signum() + 1) / 2.0));
            let expected = wins.sum::<f64>() / (scores_of(true).count() * scores_of(false).count()) as f64;

            let (truth, scores): (Vec<f64>, Vec<f64>) =
                rows.repeat(copies).iter().map(|&(class, score)| (f64::from(class), f64::from(score))).unzip();
            let [truth, scores] = [&truth, &scores].map(|values| table_of(values).column(0));
            let problem = Binary { truth, positive: 1.0, scores, weights: None };
            prop_assert_eq!(areas(problem).unwrap().unwrap().roc, expected);
            let [thresholds, ..] = curve(problem, Keep::All).unwrap().unwrap();
            prop_assert!(thresholds.is_sorted_by(|a, b| a > b));
        }
    }
}
