//! Folds with like distributions of a continuous target.
//!
//! In order of the target, every run of `split_count` rows gives one row to each fold. The runs
//! are assigned from the two ends inwards, as the tails move a mean most.

use super::kfold::even_sizes;
use crate::error::{Result, ensure};
use crate::memory;
use crate::partition::{Id, Partition, with_narrowest};
use crate::shuffle::Shuffler;

/// When shuffling, one run in this many still goes where it evens the sums.
const EVENED_ONE_IN: usize = 8;

/// `ranks` numbers the distinct `values` in ascending order.
pub fn assign(
    ranks: &Partition,
    values: &[f64],
    split_count: usize,
    mut shuffler: Option<&mut Shuffler>,
) -> Result<Partition> {
    let rows = ranks.rows();
    ensure(values.len() == rows, "expected one value per row")?;
    even_sizes(rows, split_count)?;
    let mut order = ranks.sort_by_part(|row| row as u32)?;
    if let Some(shuffler) = &mut shuffler {
        let mut start = 0;
        for &size in ranks.sizes() {
            shuffler.shuffle(&mut order[start..][..size as usize]);
            start += size as usize;
        }
    }
    let evened = if shuffler.is_some() { rows / split_count / EVENED_ONE_IN } else { usize::MAX };
    let mut sums = memory::collect((0..split_count).map(|fold| (0.0, fold)))?;
    let mut sizes = memory::zeroed::<u32>(split_count)?;
    with_narrowest!(split_count, Fold => {
        let (mut ids, mut left) = (memory::zeroed::<Fold>(rows)?, &order[..]);
        for turn in 0..rows.div_ceil(split_count) {
            let len = split_count.min(left.len());
            let run;
            if turn % 2 == 0 {
                (left, run) = left.split_at(left.len() - len);
            } else {
                (run, left) = left.split_at(len);
            }
            if let Some(shuffler) = shuffler.as_mut().filter(|_| turn == 0 || turn >= evened) {
                shuffler.shuffle(&mut sums);
            } else {
                sums.sort_by(|a: &(f64, _), b| a.0.total_cmp(&b.0));
            }
            for ((sum, fold), &row) in sums.iter_mut().zip(run.iter().rev()) {
                if turn < evened {
                    *sum += values[row as usize] - values[run[0] as usize];
                }
                ids[row as usize] = Fold::new(*fold);
                sizes[*fold] += 1;
            }
        }
        Ok(Partition::from_parts(ids, sizes))
    })
}
