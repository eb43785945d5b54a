//! Folds that each hold an even share of every class.
//!
//! With the rows sorted by class, classes in first-seen order, a round-robin assignment fixes how
//! many rows of a class each fold gets. The class's fold ids are then written in ascending order,
//! shuffled if requested, and assigned to its rows in row order.

use super::kfold::even_sizes;
use crate::error::Result;
use crate::memory;
use crate::partition::{Id, Partition, with_narrowest};
use crate::shuffle::Shuffler;

pub fn assign(
    classes: &Partition,
    split_count: usize,
    mut shuffler: Option<&mut Shuffler>,
) -> Result<Partition> {
    let sizes = even_sizes(classes.rows(), split_count)?;
    let mut first_seen = memory::collect(classes.first_rows()?.into_iter().zip(0u32..))?;
    first_seen.sort_unstable();

    with_narrowest!(split_count, Fold => {
        let mut fold_ids = memory::zeroed::<Fold>(classes.rows())?;
        let mut next = memory::zeroed::<u32>(classes.parts())?;
        let mut start = 0;
        for (_, class) in first_seen {
            let class_folds = &mut fold_ids[start..][..classes.sizes()[class as usize] as usize];
            write_fold_ids(class_folds, start % split_count, split_count);
            if let Some(shuffler) = shuffler.as_deref_mut() {
                shuffler.shuffle(class_folds);
            }
            next[class as usize] = start as u32;
            start += class_folds.len();
        }
        Ok(Partition::from_parts(classes.distribute(&fold_ids, next)?, sizes))
    })
}

/// Fills `class_folds`, ascending, with the folds of a round-robin assignment that starts at `first_fold`.
fn write_fold_ids<Fold: Id>(class_folds: &mut [Fold], first_fold: usize, split_count: usize) {
    let (rounds, spare) = (class_folds.len() / split_count, class_folds.len() % split_count);
    let wrapped = (first_fold + spare).saturating_sub(split_count);
    let unwrapped = first_fold + spare - wrapped;
    let mut start = 0;
    for (run, count) in [
        (0..wrapped, rounds + 1),
        (wrapped..first_fold, rounds),
        (first_fold..unwrapped, rounds + 1),
        (unwrapped..split_count, rounds),
    ] {
        // Skipping empty runs keeps tiny classes from costing a step per fold.
        for fold in run.take_while(|_| count > 0) {
            class_folds[start..start + count].fill(Fold::new(fold));
            start += count;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::partition::tests::{ids_of, partition_of};
    use crate::rng::Mt19937;

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn every_class_is_spread_evenly(
            labels in prop::collection::vec(0..12u32, 20..300),
            folds in 2..20usize,
            seed: u32,
        ) {
            let mut rng = Mt19937::seeded(seed);
            let found = assign(&partition_of(&labels), folds, Some(&mut Shuffler::new(&mut rng))).unwrap();
            let ids: Vec<u32> = ids_of(&found).iter().map(|&id| id as u32).collect();
            prop_assert_eq!(&found, &partition_of(&ids));
            let mut counts = vec![vec![0; folds]; 12];
            labels.iter().zip(ids).for_each(|(&class, fold)| counts[class as usize][fold as usize] += 1);
            for class in counts {
                prop_assert!(class.iter().max().unwrap() - class.iter().min().unwrap() <= 1);
            }
        }
    }
}
