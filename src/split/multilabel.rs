//! Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011).
//!
//! The label with the fewest rows left goes next. The paper sends each of its rows to the part that
//! most lacks that label. Here the row's other labels have a say too, the more so the fewer rows
//! they have left, and no part outgrows its size.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::error::{Result, check_rows, ensure};
use crate::interrupt::Poll;
use crate::memory;
use crate::partition::{Id, Partition, with_narrowest};
use crate::shuffle::Shuffler;
use crate::simd::prefetch;

/// The weight of a part's size, beside that of a label.
const ROWS_WEIGHT: f64 = 3.0;
const AHEAD: usize = 8;

/// A list of numbers for each of some owners.
struct Lists {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Lists {
    fn of(&self, owner: usize) -> &[u32] {
        &self.items[self.starts[owner]..self.starts[owner + 1]]
    }

    fn owners(&self) -> usize {
        self.starts.len() - 1
    }

    /// For each number below `bound`, the owners that list it.
    fn inverse(&self, bound: usize) -> Result<Self> {
        let mut starts = memory::zeroed::<usize>(bound + 2)?;
        self.items.iter().for_each(|&item| starts[item as usize + 2] += 1);
        (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut items = memory::zeroed(self.items.len())?;
        for owner in 0..self.owners() {
            for &item in self.of(owner) {
                items[starts[item as usize + 1]] = owner as u32;
                starts[item as usize + 1] += 1;
            }
        }
        starts.pop();
        Ok(Self { starts, items })
    }
}

pub struct LabelSets {
    by_row: Lists,
    by_label: Lists,
}

impl LabelSets {
    /// `ones` are the ascending positions of the marks in a matrix, counted row by row.
    pub fn new(ones: &[i64], row_count: usize, labels: usize) -> Result<Self> {
        check_rows(row_count.max(labels))?;
        ensure(row_count > 0, "there are no rows")?;
        let (mut starts, mut items) = (memory::zeroed(row_count + 1)?, memory::zeroed(ones.len())?);
        let (mut row, mut first) = (0, 0);
        for (at, (&one, item)) in ones.iter().zip(&mut items).enumerate() {
            while (one as usize).wrapping_sub(first) >= labels {
                ensure(row + 1 < row_count, "the marks must ascend within the matrix")?;
                (row, first) = (row + 1, first + labels);
                starts[row] = at;
            }
            *item = (one as usize - first) as u32;
        }
        starts[(row + 1).min(row_count)..].fill(ones.len());
        let by_row = Lists { starts, items };
        Ok(Self { by_label: by_row.inverse(labels)?, by_row })
    }

    pub fn rows(&self) -> usize {
        self.by_row.owners()
    }

    pub fn assign_folds(
        &self,
        sizes: &[i64],
        shuffler: Option<&mut Shuffler>,
        poll: &mut Poll,
    ) -> Result<Partition> {
        let sizes = memory::collect(sizes.iter().map(|&size| u32::try_from(size).unwrap_or(0)))?;
        let total: usize = sizes.iter().map(|&size| size as usize).sum();
        ensure(total == self.rows() && !sizes.contains(&0), "the parts must share all the rows")?;
        with_narrowest!(sizes.len(), Part => self.assign_folds_as::<Part>(sizes, shuffler, poll))
    }

    fn assign_folds_as<Part: Id>(
        &self,
        sizes: Vec<u32>,
        mut shuffler: Option<&mut Shuffler>,
        poll: &mut Poll,
    ) -> Result<Partition> {
        let (labels, total) = (self.by_label.owners(), self.rows());
        let mut tally = Tally::new(self, &sizes)?;
        let entry = |tally: &Tally, label: usize| Reverse((tally.left[label], label));
        let mut queue = BinaryHeap::from(memory::collect((0..labels).map(|at| entry(&tally, at)))?);
        let (mut is_assigned, mut is_touched) =
            (memory::zeroed::<u8>(total)?, memory::zeroed::<u8>(labels)?);
        let mut ids = memory::zeroed::<Part>(total)?;
        loop {
            let next = queue.pop();
            let mut batch = match next {
                Some(Reverse((left, label))) if left == 0 || left != tally.left[label] => continue,
                Some(Reverse((_, label))) => {
                    collect_unassigned(self.by_label.of(label).iter().copied(), &is_assigned)?
                }
                None => collect_unassigned(0..total as u32, &is_assigned)?,
            };
            if let Some(shuffler) = &mut shuffler {
                shuffler.shuffle_locally(&mut batch);
            }
            let mut touched = Vec::new();
            for (at, &row) in batch.iter().enumerate() {
                if let Some(later) = batch.get(at..=at + 2 * AHEAD) {
                    prefetch(&self.by_row.starts, later[2 * AHEAD] as usize);
                    prefetch(&self.by_row.items, self.by_row.starts[later[AHEAD] as usize]);
                }
                let own = self.by_row.of(row as usize);
                poll.spend(sizes.len() * (own.len() + 1))?;
                ids[row as usize] = Part::new(tally.assign_row(own));
                is_assigned[row as usize] = 1;
                for &label in own {
                    if std::mem::replace(&mut is_touched[label as usize], 1) == 0 {
                        memory::push(&mut touched, label as usize)?;
                    }
                }
            }
            if next.is_none() {
                return Ok(Partition::from_parts(ids, sizes));
            }
            queue.try_reserve(touched.len())?;
            for label in touched {
                is_touched[label] = 0;
                queue.push(entry(&tally, label));
            }
        }
    }
}

fn collect_unassigned(
    rows: impl ExactSizeIterator<Item = u32>,
    is_assigned: &[u8],
) -> Result<Vec<u32>> {
    let (mut kept, mut count) = (memory::zeroed(rows.len())?, 0);
    for row in rows {
        kept[count] = row;
        count += usize::from(is_assigned[row as usize] == 0);
    }
    kept.truncate(count);
    Ok(kept)
}

/// The parts so far. After the labels comes one more, which every row has.
struct Tally {
    /// A run for each label, with the rows that each part holds.
    held: Vec<f64>,
    left: Vec<u32>,
    sizes: Vec<f64>,
    /// One over each size.
    scales: Vec<f64>,
    costs: Vec<f64>,
}

impl Tally {
    fn new(sets: &LabelSets, sizes: &[u32]) -> Result<Self> {
        let counts = (0..sets.by_label.owners()).map(|label| sets.by_label.of(label).len());
        let left = memory::collect(counts.chain([sets.rows()]).map(|count| count as u32))?;
        Ok(Self {
            held: memory::zeroed(left.len().saturating_mul(sizes.len()))?,
            left,
            sizes: memory::collect(sizes.iter().map(|&size| f64::from(size)))?,
            scales: memory::collect(sizes.iter().map(|&size| 1.0 / f64::from(size)))?,
            costs: memory::zeroed(sizes.len())?,
        })
    }

    /// Adds a row to the part that is least full of its labels.
    #[inline]
    fn assign_row(&mut self, own: &[u32]) -> usize {
        let (parts, any) = (self.sizes.len(), self.left.len() - 1);
        let (weight, rows) = (ROWS_WEIGHT / f64::from(self.left[any]), &self.held[any * parts..]);
        for ((cost, &rows), &size) in self.costs.iter_mut().zip(rows).zip(&self.sizes) {
            *cost = if rows < size { weight * (rows + 0.5) } else { f64::INFINITY };
        }
        for label in own.iter().map(|&label| label as usize) {
            let (weight, held) = (1.0 / f64::from(self.left[label]), &self.held[label * parts..]);
            self.costs.iter_mut().zip(held).for_each(|(cost, held)| *cost += weight * (held + 0.5));
            self.left[label] -= 1;
        }
        let (mut best, mut least) = (0, u64::MAX);
        for (part, (cost, scale)) in self.costs.iter().zip(&self.scales).enumerate() {
            // Positive floats order as their bits do, and integers compare without a branch.
            let cost = (cost * scale).to_bits();
            (best, least) =
                (std::hint::select_unpredictable(cost < least, part, best), least.min(cost));
        }
        own.iter().for_each(|&label| self.held[label as usize * parts + best] += 1.0);
        self.held[any * parts + best] += 1.0;
        self.left[any] -= 1;
        best
    }
}
