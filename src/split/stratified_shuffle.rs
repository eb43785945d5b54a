//! A random train and test sample, each with the class shares of the whole.

use crate::error::{Result, ensure};
use crate::memory;
use crate::partition::Partition;
use crate::shuffle::Shuffler;

/// The rows listed by class, which every split starts from.
pub struct Strata {
    rows: Vec<u32>,
    sizes: Vec<u32>,
}

impl Strata {
    pub fn new(classes: &Partition) -> Result<Self> {
        let sizes = memory::collect(classes.sizes().iter().copied())?;
        Ok(Self { rows: classes.sort_by_part(|row| row as u32)?, sizes })
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    pub fn split(
        &self,
        shuffler: &mut Shuffler,
        train: &mut [i64],
        test: &mut [i64],
    ) -> Result<()> {
        ensure(train.len() + test.len() <= self.rows(), "the samples need more rows than exist")?;
        let in_train = allocate(&self.sizes, train.len(), shuffler)?;
        let left =
            memory::collect(self.sizes.iter().zip(&in_train).map(|(size, taken)| size - taken))?;
        let in_test = allocate(&left, test.len(), shuffler)?;

        let mut class_rows =
            memory::zeroed::<u32>(self.sizes.iter().max().map_or(0, |&size| size as usize))?;
        let mut rows = &self.rows[..];
        let mut samples = [&mut *train, &mut *test].map(Shuffler::staging);
        for (class, &size) in self.sizes.iter().enumerate() {
            let class_rows = &mut class_rows[..size as usize];
            class_rows.copy_from_slice(&rows[..class_rows.len()]);
            rows = &rows[class_rows.len()..];
            shuffler.shuffle(class_rows);
            let mut drawn = &*class_rows;
            for (sample, count) in samples.iter_mut().zip([in_train[class], in_test[class]]) {
                let (filled, unfilled) = std::mem::take(sample).split_at_mut(count as usize);
                filled.copy_from_slice(&drawn[..filled.len()]);
                (*sample, drawn) = (unfilled, &drawn[count as usize..]);
            }
        }
        shuffler.shuffle_staged(train);
        shuffler.shuffle_staged(test);
        Ok(())
    }
}

/// Shares `draws` among the classes by largest remainder, breaking ties at random.
///
/// For parity the remainders are floats compared exactly, and a tie is shuffled even when all of
/// its classes get a row.
fn allocate(sizes: &[u32], draws: usize, shuffler: &mut Shuffler) -> Result<Vec<u32>> {
    let total: f64 = sizes.iter().map(|&size| f64::from(size)).sum();
    let quota = |class: usize| f64::from(sizes[class]) / total * draws as f64;
    let mut counts = memory::collect((0..sizes.len()).map(|class| quota(class) as u32))?;
    let mut missing = draws.saturating_sub(counts.iter().map(|&count| count as usize).sum());

    // Non-negative floats order as their bits do, so inverted bits put the largest first.
    let remainder = |class: usize| !(quota(class) - f64::from(counts[class])).to_bits();
    let mut order = memory::collect((0..sizes.len()).map(|class| (remainder(class), class)))?;
    order.sort_unstable();
    for tied in order.chunk_by_mut(|a, b| a.0 == b.0) {
        if missing == 0 {
            break;
        }
        shuffler.shuffle(tied);
        let winners = &tied[..missing.min(tied.len())];
        winners.iter().for_each(|&(_, class)| counts[class] += 1);
        missing -= winners.len();
    }
    Ok(counts)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::partition::tests::partition_of;
    use crate::rng::Mt19937;

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn samples_are_disjoint_and_proportional(
            labels in prop::collection::vec(0..6u32, 60..300),
            (train_rows, test_rows) in (0..=30usize, 0..=30usize),
            seed: u32,
        ) {
            let (mut train, mut test) = (vec![0; train_rows], vec![0; test_rows]);
            let strata = Strata::new(&partition_of(&labels)).unwrap();
            strata.split(&mut Shuffler::new(&mut Mt19937::seeded(seed)), &mut train, &mut test).unwrap();
            let distinct: std::collections::HashSet<_> = train.iter().chain(&test).collect();
            prop_assert_eq!(distinct.len(), train_rows + test_rows);
            for class in 0..6 {
                let share = labels.iter().filter(|&&label| label == class).count() as f64 / labels.len() as f64;
                let drawn = train.iter().filter(|&&row| labels[row as usize] == class).count();
                prop_assert!((drawn as f64 - share * train_rows as f64).abs() < 1.0);
            }
        }
    }
}
