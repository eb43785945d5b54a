//! Folds of whole groups that keep the class shares as even as a greedy search can.
//!
//! Groups go in order of how uneven their class counts are, each to the fold where it leaves the
//! smallest mean, over classes, of the standard deviation of the folds' shares. Ties are common
//! and rounding decides them, so every sum here runs in NumPy's order.

use std::cmp::Reverse;

use super::check_folds;
use super::class_counts::ClassCounts;
use crate::error::{Result, ensure};
use crate::interrupt::Poll;
use crate::memory;
use crate::partition::{Id, Partition, with_ids};
use crate::shuffle::Shuffler;

pub fn assign(
    classes: &Partition,
    groups: &Partition,
    split_count: usize,
    shuffler: Option<&mut Shuffler>,
    poll: &mut Poll,
) -> Result<Partition> {
    ensure(classes.rows() == groups.rows(), "y and groups must have the same length")?;
    check_folds(split_count, groups.parts())?;
    let fold_of_group = with_ids!(classes, ids => {
        let mut class_counts = ClassCounts::new(ids, classes.parts(), groups)?;
        let order = most_uneven_first(&mut class_counts, shuffler, poll)?;
        let mut balance = Balance::new(classes.sizes(), split_count)?;
        let mut fold_of_group = memory::zeroed::<u32>(order.len())?;
        for (assigned_count, &group) in order.iter().enumerate() {
            let members = class_counts.count(group);
            poll.spend(split_count.saturating_mul(classes.parts() + 2 * split_count * members.len()))?;
            fold_of_group[group] = balance.assign_group(members, order.len() - assigned_count) as u32;
        }
        fold_of_group
    });
    groups.regroup(&fold_of_group)
}

fn most_uneven_first<Class: Id>(
    class_counts: &mut ClassCounts<Class>,
    shuffler: Option<&mut Shuffler>,
    poll: &mut Poll,
) -> Result<Vec<usize>> {
    let mut groups = memory::collect(0..class_counts.sizes.len())?;
    if let Some(shuffler) = shuffler {
        shuffler.shuffle(&mut groups);
    }
    let mut counts = memory::zeroed::<f64>(class_counts.counts.len())?;
    let mut order = memory::collect((0..groups.len()).map(|index| (Reverse(0), index)))?;
    for ((unevenness, _), &group) in order.iter_mut().zip(&groups) {
        poll.spend(3 * counts.len())?;
        counts.fill(0.0);
        class_counts.count(group).iter().for_each(|&(class, rows)| counts[class] = rows);
        // Non-negative floats order as their bits do.
        unevenness.0 = pairwise_deviation(&counts).to_bits();
    }
    order.sort_unstable();
    memory::collect(order.into_iter().map(|(_, index)| groups[index]))
}

/// The folds so far. The tables hold a value for each fold, class by class.
struct Balance<'a> {
    class_sizes: &'a [u32],
    counts: Vec<f64>,
    shares: Vec<f64>,
    deviations: Vec<f64>,
    fold_rows: Vec<f64>,
    empty_folds: usize,
}

impl<'a> Balance<'a> {
    fn new(class_sizes: &'a [u32], split_count: usize) -> Result<Self> {
        let cells = class_sizes.len().saturating_mul(split_count);
        Ok(Self {
            class_sizes,
            counts: memory::zeroed(cells)?,
            shares: memory::zeroed(cells)?,
            deviations: memory::zeroed(class_sizes.len())?,
            fold_rows: memory::zeroed(split_count)?,
            empty_folds: split_count,
        })
    }

    /// Adds a group to its best fold. `unassigned_count` counts this group and those still to come.
    fn assign_group(&mut self, members: &[(usize, f64)], unassigned_count: usize) -> usize {
        let (mut best, mut best_score, mut best_rows) = (0, f64::INFINITY, f64::INFINITY);
        for fold in 0..self.fold_rows.len() {
            self.try_in(fold, members);
            let score =
                pairwise_sum(&self.deviations, |value| value) / self.deviations.len() as f64;
            let is_close = (score - best_score).abs() <= 1e-8 + 1e-5 * best_score;
            if score < best_score || (is_close && self.fold_rows[fold] < best_rows) {
                (best, best_score, best_rows) = (fold, score, self.fold_rows[fold]);
            }
        }
        // Only here can the result differ from scikit-learn's, which would leave a fold empty.
        if best_rows > 0.0 && unassigned_count == self.empty_folds {
            best = self.fold_rows.iter().position(|&rows| rows == 0.0).unwrap_or(best);
        }
        self.try_in(best, members);
        self.empty_folds -= usize::from(self.fold_rows[best] == 0.0);
        for &(class, rows) in members {
            let cell = class * self.fold_rows.len() + best;
            self.counts[cell] += rows;
            self.shares[cell] = self.counts[cell] / f64::from(self.class_sizes[class]);
            self.fold_rows[best] += rows;
        }
        best
    }

    /// Sets `deviations` to what they would be with the group in `fold`.
    fn try_in(&mut self, fold: usize, members: &[(usize, f64)]) {
        let folds = self.fold_rows.len();
        for &(class, rows) in members {
            let shares = &mut self.shares[class * folds..][..folds];
            let share =
                (self.counts[class * folds + fold] + rows) / f64::from(self.class_sizes[class]);
            let before = std::mem::replace(&mut shares[fold], share);
            // NumPy sums down a column row by row, unless it is the only column.
            self.deviations[class] = match self.class_sizes.len() {
                1 => pairwise_deviation(shares),
                _ => sequential_deviation(shares),
            };
            shares[fold] = before;
        }
    }
}

fn sequential_deviation(values: &[f64]) -> f64 {
    let len = values.len() as f64;
    let mean = values.iter().sum::<f64>() / len;
    (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / len).sqrt()
}

fn pairwise_deviation(values: &[f64]) -> f64 {
    let len = values.len() as f64;
    let mean = pairwise_sum(values, |value| value) / len;
    (pairwise_sum(values, |value| (value - mean) * (value - mean)) / len).sqrt()
}

/// Sums `term` over `values` in the order of NumPy's sum along a contiguous axis.
fn pairwise_sum(values: &[f64], term: impl Fn(f64) -> f64 + Copy) -> f64 {
    if values.len() > 128 {
        let (left, right) = values.split_at(values.len() / 16 * 8);
        return pairwise_sum(left, term) + pairwise_sum(right, term);
    }
    let (octets, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for octet in octets {
        lanes.iter_mut().zip(octet).for_each(|(lane, &value)| *lane += term(value));
    }
    let [a, b, c, d, e, f, g, h] = lanes;
    rest.iter().fold(((a + b) + (c + d)) + ((e + f) + (g + h)), |sum, &value| sum + term(value))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::partition::tests::{ids_of, partition_of};

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn groups_stay_whole_and_no_fold_is_empty(
            blocks in prop::collection::vec((0..3u32, 1..30usize), 5..9),
        ) {
            let rows = blocks.iter().zip(0..).flat_map(|(&(class, size), group)| vec![(class, group); size]);
            let (classes, groups): (Vec<u32>, Vec<u32>) = rows.unzip();
            let found = assign(&partition_of(&classes), &partition_of(&groups), 5, None, &mut Poll::new(&mut || false)).unwrap();
            prop_assert_eq!(found.parts(), 5);
            let pairs: std::collections::HashSet<_> = groups.iter().zip(ids_of(&found)).collect();
            prop_assert_eq!(pairs.len(), blocks.len());
        }
    }

    #[test]
    fn a_long_search_can_be_interrupted() {
        let groups = partition_of(&(0..6000).collect::<Vec<_>>());
        let found =
            assign(&partition_of(&[0; 6000]), &groups, 6000, None, &mut Poll::new(&mut || true));
        assert_eq!(found, Err(crate::error::Error::Interrupted));
    }
}
