//! Whole groups into parts of given sizes, at random, and with even class shares if asked.
//!
//! The groups are assigned in random order, each to the part that is least full. Moves and swaps then
//! lower the sum of the squared relative errors in each part's rows and classes, plus a penalty
//! for each class that a part lacks.

use std::hint::select_unpredictable;

use super::class_counts::ClassCounts;
use crate::error::{Result, ensure};
use crate::interrupt::Poll;
use crate::memory;
use crate::partition::{Partition, with_ids};
use crate::shuffle::Shuffler;

/// An error in a part's rows counts this many times the mean error in its classes.
const ROWS_WEIGHT: f64 = 4.0;
/// The error of a part that lacks every class.
const ABSENCE: f64 = 0.5;
/// Swaps are tried among this many random groups.
const SWAPPED: usize = 64;
const ROUNDS: usize = 8;
/// A round ends early once this many groups in a row have stayed put.
const PATIENCE: usize = 1 << 16;

/// What each group holds. Kind 0 is its rows, and the others are its classes.
pub struct Contents {
    starts: Vec<usize>,
    counts: Vec<[u32; 2]>,
    totals: Vec<f64>,
    weights: Vec<f64>,
}

impl Contents {
    pub fn new(groups: &Partition, classes: Option<&Partition>) -> Result<Self> {
        let (mut starts, mut counts) = (memory::zeroed(groups.parts() + 1)?, Vec::new());
        let mut record = |group: usize, members: &[(usize, f64)]| -> Result<()> {
            counts.try_reserve(1 + members.len())?;
            counts.push([0, groups.sizes()[group]]);
            counts.extend(members.iter().map(|&(class, rows)| [class as u32 + 1, rows as u32]));
            starts[group + 1] = counts.len();
            Ok(())
        };
        if let Some(classes) = classes {
            ensure(classes.rows() == groups.rows(), "y and groups must have the same length")?;
            with_ids!(classes, ids => {
                let mut class_counts = ClassCounts::new(ids, classes.parts(), groups)?;
                (0..groups.parts()).try_for_each(|group| record(group, class_counts.count(group)))?;
            });
        } else {
            (0..groups.parts()).try_for_each(|group| record(group, &[]))?;
        }
        let sizes = classes.map_or(&[][..], Partition::sizes).iter().map(|&size| f64::from(size));
        let class_weight = 1.0 / sizes.len() as f64;
        let totals = memory::collect([groups.rows() as f64].into_iter().chain(sizes))?;
        let weights = memory::collect(totals.iter().enumerate().map(|(kind, total)| {
            (if kind == 0 { ROWS_WEIGHT } else { class_weight }) / (total * total)
        }))?;
        Ok(Self { starts, counts, totals, weights })
    }

    pub fn groups(&self) -> usize {
        self.starts.len() - 1
    }

    fn of(&self, group: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let counts = &self.counts[self.starts[group]..self.starts[group + 1]];
        counts.iter().map(|&[kind, rows]| (kind as usize, f64::from(rows)))
    }

    /// The part of each group, and the error left.
    ///
    /// The parts want rows in proportion to `sizes`, and the first `needed`
    /// get at least one group. At most `changes` moves and swaps are made.
    pub fn assign_folds(
        &self,
        sizes: &[i64],
        needed: usize,
        mut changes: usize,
        shuffler: &mut Shuffler,
        poll: &mut Poll,
    ) -> Result<(Vec<u32>, f64)> {
        let are_enough = (1..=sizes.len().min(self.groups())).contains(&needed);
        ensure(are_enough && sizes.iter().all(|&size| size > 0), "every part needs a group")?;
        let mut order = memory::collect(0..self.groups() as u32)?;
        shuffler.shuffle_locally(&mut order);
        let (mut parts, count) = (Parts::new(self, sizes, needed)?, sizes.len());
        let groups = || order.iter().map(|&group| group as usize);
        for (placed, group) in groups().enumerate() {
            poll.spend(count * self.of(group).len())?;
            let part = if placed < needed { placed } else { parts.least_full(group) };
            parts.add(group, part, 1);
        }
        for _ in 0..ROUNDS {
            let (before, mut last_moved) = (changes, 0);
            for (at, group) in groups().enumerate() {
                let others = &order[..if at < SWAPPED { at } else { 0 }];
                poll.spend((count + 4 * others.len()) * self.of(group).len())?;
                if changes > 0 && parts.try_move(group) {
                    (changes, last_moved) = (changes - 1, at);
                } else if at - last_moved > PATIENCE {
                    break;
                }
                for &other in others {
                    changes -= usize::from(changes > 0 && parts.try_swap(group, other as usize));
                }
            }
            if changes == before {
                break;
            }
        }
        let error = parts.error();
        Ok((parts.of_group, error))
    }
}

struct Parts<'a> {
    contents: &'a Contents,
    /// One over each part's share of the rows.
    scales: Vec<f64>,
    /// A run for each kind, with the rows that each part holds.
    held: Vec<f64>,
    /// The groups in each part, beyond those that it must keep.
    spare: Vec<i64>,
    of_group: Vec<u32>,
    needed: usize,
    /// The error of lacking one class.
    absence: f64,
}

impl<'a> Parts<'a> {
    fn new(contents: &'a Contents, sizes: &[i64], needed: usize) -> Result<Self> {
        let total: f64 = sizes.iter().map(|&size| size as f64).sum();
        Ok(Self {
            contents,
            scales: memory::collect(sizes.iter().map(|&size| total / size as f64))?,
            held: memory::zeroed(contents.totals.len().saturating_mul(sizes.len()))?,
            spare: memory::collect((0..sizes.len()).map(|part| -i64::from(part < needed)))?,
            needed,
            absence: ABSENCE / (contents.totals.len() - 1).max(1) as f64,
            of_group: memory::zeroed(contents.groups())?,
        })
    }

    fn add(&mut self, group: usize, part: usize, sign: i64) {
        for (kind, rows) in self.contents.of(group) {
            self.held[kind * self.scales.len() + part] += sign as f64 * rows;
        }
        self.spare[part] += sign;
        self.of_group[group] = part as u32;
    }

    fn relocate(&mut self, group: usize, part: usize) {
        self.add(group, self.of_group[group] as usize, -1);
        self.add(group, part, 1);
    }

    /// How full a part is of what the group holds, counting `own` times the group itself.
    /// With a half, that is the error that adding the group costs; with minus a half, the error
    /// that removing it saves; both but for a term that is the same in every part.
    #[inline]
    fn fullness(&self, group: usize, part: usize, own: f64) -> f64 {
        let (mut error, mut gaps) = (0.0, 0);
        for (kind, rows) in self.contents.of(group) {
            let held = self.held[kind * self.scales.len() + part];
            error += self.contents.weights[kind] * rows * (held + own * rows);
            gaps += u32::from((kind > 0) & (held == if own < 0.0 { rows } else { 0.0 }));
        }
        error * self.scales[part] - f64::from(gaps) * self.absence(part)
    }

    fn absence(&self, part: usize) -> f64 {
        if part < self.needed { self.absence } else { 0.0 }
    }

    /// What the moves lower.
    fn error(&self) -> f64 {
        let of_kind = |(kind, held): (usize, &[f64])| -> f64 {
            let (total, weight) = (self.contents.totals[kind], self.contents.weights[kind]);
            let parts = held.iter().zip(&self.scales).enumerate().map(|(part, (&held, scale))| {
                let gap = if kind > 0 && held == 0.0 { self.absence(part) } else { 0.0 };
                weight * scale * (held - total / scale) * (held - total / scale) / 2.0 + gap
            });
            parts.sum()
        };
        self.held.chunks(self.scales.len()).enumerate().map(of_kind).sum()
    }

    fn best_part(&self, group: usize, own: f64) -> (usize, f64) {
        let all = (0..self.scales.len()).map(|part| (part, self.fullness(group, part, own)));
        all.fold((0, f64::INFINITY), |best, next| select_unpredictable(next.1 < best.1, next, best))
    }

    /// The group's own size does not count here, or small parts would get only small groups.
    fn least_full(&self, group: usize) -> usize {
        self.best_part(group, 0.0).0
    }

    fn try_move(&mut self, group: usize) -> bool {
        let (from, (to, cost)) = (self.of_group[group] as usize, self.best_part(group, 0.5));
        let helps = self.spare[from] > 0 && is_less(cost, self.fullness(group, from, -0.5));
        if helps {
            self.relocate(group, to);
        }
        helps
    }

    fn try_swap(&mut self, one: usize, other: usize) -> bool {
        let [here, there] = [one, other].map(|group| self.of_group[group] as usize);
        if here == there {
            return false;
        }
        let (cost, saving) = (self.fullness(one, there, 0.5), self.fullness(one, here, -0.5));
        self.relocate(one, there);
        let helps = is_less(
            cost + self.fullness(other, here, 0.5),
            saving + self.fullness(other, there, -0.5),
        );
        self.relocate(if helps { other } else { one }, here);
        helps
    }
}

/// By more than rounding, so that equal groups do not swap forever.
fn is_less(cost: f64, saving: f64) -> bool {
    cost < saving - 1e-13 * saving.abs()
}
