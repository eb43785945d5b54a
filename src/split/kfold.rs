//! Consecutive runs of the rows, or of a shuffle of them.

use super::check_folds;
use crate::error::{Result, check_rows};
use crate::memory;
use crate::partition::{Id, Partition, with_narrowest};
use crate::shuffle::Shuffler;

/// Fold sizes that differ by at most one, the larger first.
pub(super) fn even_sizes(row_count: usize, split_count: usize) -> Result<Vec<u32>> {
    check_rows(row_count)?;
    check_folds(split_count, row_count)?;
    memory::collect(
        (0..split_count).map(|fold| {
            (row_count / split_count + usize::from(fold < row_count % split_count)) as u32
        }),
    )
}

pub fn assign(
    row_count: usize,
    split_count: usize,
    shuffler: Option<&mut Shuffler>,
) -> Result<Partition> {
    let sizes = even_sizes(row_count, split_count)?;
    with_narrowest!(split_count, Fold => {
        let mut ids = memory::zeroed::<Fold>(row_count)?;
        let mut start = 0;
        for (fold, &size) in sizes.iter().enumerate() {
            ids[start..][..size as usize].fill(Fold::new(fold));
            start += size as usize;
        }
        if let Some(shuffler) = shuffler {
            shuffler.unshuffle(&mut ids)?;
        }
        Ok(Partition::from_parts(ids, sizes))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::tests::ids_of;

    #[test]
    fn the_first_folds_take_the_spare_rows() {
        assert_eq!(ids_of(&assign(8, 3, None).unwrap()), [0, 0, 0, 1, 1, 1, 2, 2]);
        assert!(assign(2, 3, None).is_err());
        assert!(assign(2, 0, None).is_err());
    }
}
