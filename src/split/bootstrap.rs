//! Train on a resample of the rows or of whole groups, and test on those that it missed.

use crate::error::{Result, check_rows, ensure};
use crate::memory;
use crate::partition::{Partition, look_up, with_ids};
use crate::shuffle::Shuffler;

/// How often each row is drawn.
pub struct Resample(Vec<u32>);

impl Resample {
    pub fn new(
        row_count: usize,
        groups: Option<&Partition>,
        shuffler: &mut Shuffler,
    ) -> Result<Self> {
        check_rows(row_count)?;
        let units = groups.map_or(row_count, Partition::parts);
        ensure(units > 1, "a resample must be able to leave something out")?;
        let mut counts = memory::zeroed(units)?;
        shuffler.resample(&mut counts);
        while !counts.contains(&0) {
            shuffler.resample(&mut counts);
        }
        let Some(groups) = groups else { return Ok(Self(counts)) };
        let mut by_row = memory::zeroed(groups.rows())?;
        with_ids!(groups, ids => look_up(ids, &counts, &mut by_row));
        Ok(Self(by_row))
    }

    /// The lengths of the training and the test subset.
    pub fn sizes(&self) -> (usize, usize) {
        let drawn = self.0.iter().map(|&count| count as usize).sum();
        (drawn, self.0.iter().filter(|&&count| count == 0).count())
    }

    /// Both subsets ascend.
    pub fn write(&self, train: &mut [i64], test: &mut [i64]) {
        let (mut trained, mut tested) = (0, 0);
        for (row, &count) in (0..).zip(&self.0) {
            // Writing ahead avoids a branch on the count; later rows overwrite the excess.
            match train[trained..].first_chunk_mut::<4>() {
                Some(room) if count <= 4 => *room = [row; 4],
                _ => train[trained..][..count as usize].fill(row),
            }
            if let Some(slot) = test.get_mut(tested) {
                *slot = row;
            }
            trained += count as usize;
            tested += usize::from(count == 0);
        }
    }
}
