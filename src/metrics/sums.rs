//! Sums in a fixed order.

use std::ops::Range;

use crate::numbers::{BLOCK, blocks};
use crate::parallel;
use crate::simd::vectorized;
use crate::table::{Buffer, Column};

const LANES: usize = 16;
/// Values in a chunk: about as long to add as a thread takes to wake.
const CHUNK: usize = 1 << 17;

/// Without weights, every row counts once.
pub type Weights<'a> = Option<Column<'a>>;

/// Runs `work` on consecutive ranges of rows that each cost `cost` additions.
pub fn map_chunks<R: Send>(
    row_count: usize,
    cost: usize,
    work: impl Fn(Range<usize>) -> R + Sync,
) -> Vec<R> {
    let step = (CHUNK / cost.max(1)).next_multiple_of(BLOCK).max(BLOCK);
    parallel::map(
        parallel::ranges(row_count, if row_count < 2 * step { 2 * step } else { step }),
        work,
    )
}

#[inline(always)]
pub fn apply<'a>(
    [left, right]: [&[f64]; 2],
    out: &'a mut [f64],
    term: impl Fn(f64, f64) -> f64,
) -> &'a [f64] {
    let out = &mut out[..left.len()];
    for ((slot, &left), &right) in out.iter_mut().zip(left).zip(right) {
        *slot = term(left, right);
    }
    out
}

#[inline(always)]
pub fn sum_pairs(left: &[f64], right: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let (left, right) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (left, right) in left.0.iter().zip(right.0) {
        for lane in 0..LANES {
            lanes[lane] += term(left[lane], right[lane]);
        }
    }
    let rest: f64 = left.1.iter().zip(right.1).map(|(&left, &right)| term(left, right)).sum();
    // Without the barrier, the compiler shapes the loop above to suit this sum, and halves it.
    let lanes = std::hint::black_box(lanes);
    let quarter = |at: usize| (lanes[at] + lanes[at + 4]) + (lanes[at + 8] + lanes[at + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3)) + rest
}

#[inline(always)]
pub fn weighted_sum(values: &[f64], weights: Option<&[f64]>, term: impl Fn(f64) -> f64) -> f64 {
    match weights {
        Some(weights) => sum_pairs(values, weights, |value, weight| weight * term(value)),
        None => sum_pairs(values, values, |value, _| term(value)),
    }
}

pub fn weights_of<'a>(
    weights: Weights<'a>,
    rows: Range<usize>,
    buffer: &'a mut Buffer,
) -> Option<&'a [f64]> {
    Some(weights?.floats(rows, buffer))
}

pub fn total(values: Column) -> f64 {
    let chunks = map_chunks(values.rows(), 1, |rows| {
        let mut buffer = [0.0; BLOCK];
        let block_sum = |rows| {
            let values = values.floats(rows, &mut buffer);
            vectorized!(weighted_sum(values, None, |value| value))
        };
        blocks(rows).map(block_sum).sum::<f64>()
    });
    chunks.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::tests::table_of;

    #[test]
    fn a_total_is_accurate_and_ignores_the_thread_count() {
        let values = vec![0.1; 1_000_003];
        let totals = [1, 3].map(|threads| {
            parallel::set_thread_limit(Some(threads));
            total(table_of(&values).column(0))
        });
        assert_eq!(totals[0], totals[1]);
        assert!((totals[0] / 100_000.3 - 1.0).abs() < 1e-14);
    }
}
