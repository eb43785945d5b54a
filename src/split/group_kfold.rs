//! Folds of whole groups.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{check_folds, kfold};
use crate::error::Result;
use crate::memory;
use crate::partition::{Id, Partition, with_ids};
use crate::shuffle::Shuffler;

/// Shuffled folds hold even numbers of groups; unshuffled ones about even numbers of rows.
pub fn assign(
    groups: &Partition,
    split_count: usize,
    shuffler: Option<&mut Shuffler>,
) -> Result<Partition> {
    check_folds(split_count, groups.parts())?;
    let fold_of_group = match shuffler {
        Some(shuffler) => with_ids!(
            kfold::assign(groups.parts(), split_count, Some(shuffler))?,
            ids => memory::collect(ids.iter().map(|id| id.index() as u32))?
        ),
        None => largest_to_lightest(groups.sizes(), split_count)?,
    };
    groups.regroup(&fold_of_group)
}

/// Among equals, the later group goes first, and to the earlier fold.
fn largest_to_lightest(sizes: &[u32], split_count: usize) -> Result<Vec<u32>> {
    // Pairs are packed into one integer, which sorts much faster than a tuple.
    let pack = |rows: u32, index: usize| u64::from(rows) << 32 | index as u64;
    let mut order =
        memory::collect(sizes.iter().enumerate().map(|(group, &size)| pack(size, group)))?;
    order.sort_unstable();
    let mut loads =
        BinaryHeap::from(memory::collect((0..split_count).map(|fold| Reverse(pack(0, fold))))?);
    let mut fold_of_group = memory::zeroed(sizes.len())?;
    for group in order.into_iter().rev().map(|packed| packed as u32 as usize) {
        if let Some(mut lightest) = loads.peek_mut() {
            fold_of_group[group] = lightest.0 as u32;
            lightest.0 += pack(sizes[group], 0);
        }
    }
    Ok(fold_of_group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_go_to_the_later_group_and_the_earlier_fold() {
        assert_eq!(largest_to_lightest(&[2, 2, 5, 2], 3).unwrap(), [1, 2, 0, 1]);
    }
}
