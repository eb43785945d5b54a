//! Counts over multilabel targets, each given as the ascending positions of its ones.

use super::sums::Weights;
use crate::error::{Result, check_rows, ensure};
use crate::numbers::{BLOCK, blocks};
use crate::{memory, parallel};

/// Three runs of a weight per label, or per row if `by_row`: true positives, false negatives and
/// false positives. A position is `row * labels + label`.
pub fn outcomes(
    ones: [&[i64]; 2],
    [rows, labels]: [usize; 2],
    weights: Weights,
    by_row: bool,
) -> Result<Vec<f64>> {
    ensure(rows.checked_mul(labels).is_some_and(|cells| cells < 1 << 62), "too many cells")?;
    check_rows(rows)?;
    ensure(labels < 1 << 32, "too many labels")?;
    let per_label = 1.0 / labels as f64;
    let units = if by_row { rows } else { labels };
    let mut all = memory::zeroed::<f64>(units.saturating_mul(3))?;
    // Each chunk has a table of its own, which must be worth its memory.
    let chunks = if by_row { 2 } else { (ones[0].len() / labels.max(1 << 12) / 32).max(1) };
    let step = rows.div_ceil(chunks).max(1 << 12);
    let found = parallel::map(parallel::ranges(rows, step), |rows| -> Result<_> {
        let first_unit = if by_row { rows.start } else { 0 };
        let mut table = memory::zeroed::<[f64; 3]>(if by_row { rows.len() } else { labels })?;
        let mut buffer = [1.0; BLOCK];
        for rows in blocks(rows) {
            let weights = weights
                .map_or(&[1.0; BLOCK][..], |weights| weights.floats(rows.clone(), &mut buffer));
            let cells = (rows.start * labels) as i64..(rows.end * labels) as i64;
            let within = ones.map(|ones| {
                let ones = &ones[ones.partition_point(|&at| at < cells.start)..];
                &ones[..ones.partition_point(|&at| at < cells.end)]
            });
            merge(within, |position, outcome| {
                // A float division is several times as fast, and exact at these sizes.
                let offset = position.wrapping_sub(cells.start);
                let row = ((offset as f64 + 0.5) * per_label) as u32 as usize;
                ensure(offset >= 0 && row < rows.len(), "positions must ascend")?;
                let unit = if by_row {
                    rows.start - first_unit + row
                } else {
                    offset as usize - row * labels
                };
                table[unit][outcome] += weights[row];
                Ok(())
            })?;
        }
        Ok((first_unit, table))
    });
    for chunk in found {
        let (first_unit, table) = chunk?;
        for (outcome, run) in all.chunks_mut(units.max(1)).enumerate() {
            run[first_unit..].iter_mut().zip(&table).for_each(|(all, unit)| *all += unit[outcome]);
        }
    }
    Ok(all)
}

/// Visits each position with 0 if both inputs have it, 1 if only the first does, and otherwise 2.
#[inline(always)]
fn merge(
    [left, right]: [&[i64]; 2],
    mut visit: impl FnMut(i64, usize) -> Result<()>,
) -> Result<()> {
    let (mut i, mut j) = (0, 0);
    while let (Some(&a), Some(&b)) = (left.get(i), right.get(j)) {
        visit(a.min(b), usize::from(a < b) + 2 * usize::from(b < a))?;
        i += usize::from(a <= b);
        j += usize::from(b <= a);
    }
    left[i..].iter().try_for_each(|&position| visit(position, 1))?;
    right[j..].iter().try_for_each(|&position| visit(position, 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_by_label_and_by_row() {
        // Truth [[1, 1], [0, 1]] against [[1, 0], [1, 0]].
        let count = |by_row| outcomes([&[0, 1, 3], &[0, 2]], [2, 2], None, by_row).unwrap();
        assert_eq!(count(false), [1.0, 0.0, 0.0, 2.0, 1.0, 0.0]);
        assert_eq!(count(true), [1.0, 0.0, 1.0, 1.0, 0.0, 1.0]);
    }
}
