//! A partition of the rows as one small integer per row: classes, groups and folds alike.

use bytemuck::Pod;

use crate::error::{Result, check_rows, ensure};
use crate::simd::vectorized;
use crate::{memory, parallel};

/// An unsigned integer type that numbers the parts.
pub trait Id: Pod + Eq + Send + Sync {
    /// Keeps the low bits of `index`.
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
    fn wrap(ids: Vec<Self>) -> Ids;
}

#[derive(Debug, PartialEq)]
pub enum Ids {
    U8(Vec<u8>),
    U16(Vec<u16>),
    U32(Vec<u32>),
}

macro_rules! impl_id {
    ($($type:ty => $variant:ident),*) => {$(
        impl Id for $type {
            #[inline(always)]
            fn new(index: usize) -> Self {
                index as Self
            }
            #[inline(always)]
            fn index(self) -> usize {
                self as usize
            }
            fn wrap(ids: Vec<Self>) -> Ids {
                Ids::$variant(ids)
            }
        }
    )*};
}
impl_id!(u8 => U8, u16 => U16, u32 => U32);

/// Evaluates `$body` with `$ids` bound to the partition's ids, whatever their width.
macro_rules! with_ids {
    ($partition:expr, $ids:ident => $body:expr) => {
        match $partition.ids() {
            $crate::partition::Ids::U8($ids) => $body,
            $crate::partition::Ids::U16($ids) => $body,
            $crate::partition::Ids::U32($ids) => $body,
        }
    };
}
pub(crate) use with_ids;

/// Evaluates `$body` with `$Id` naming the narrowest type that can number `$parts` parts.
macro_rules! with_narrowest {
    ($parts:expr, $Id:ident => $body:expr) => {
        if $parts <= 1 << 8 {
            type $Id = u8;
            $body
        } else if $parts <= 1 << 16 {
            type $Id = u16;
            $body
        } else {
            type $Id = u32;
            $body
        }
    };
}
pub(crate) use with_narrowest;

/// Rows divided into parts numbered from 0. `sizes` always counts `ids`, and no part is empty.
#[derive(Debug, PartialEq)]
pub struct Partition {
    ids: Ids,
    sizes: Vec<u32>,
}

impl Partition {
    /// For kernels that know the sizes without counting.
    pub(crate) fn from_parts<I: Id>(ids: Vec<I>, sizes: Vec<u32>) -> Self {
        Self { ids: I::wrap(ids), sizes }
    }

    /// From ids below `bound`. Unused ids are dropped, and the others keep their order.
    pub(crate) fn from_ids<I: Id>(ids: Vec<I>, bound: usize) -> Result<Self> {
        check_rows(ids.len())?;
        let mut sizes = count(&ids, bound)?;
        sizes.truncate(sizes.iter().rposition(|&size| size > 0).map_or(0, |last| last + 1));
        let is_dense = !sizes.contains(&0);
        let is_narrowest = with_narrowest!(sizes.len(), J => size_of::<J>() == size_of::<I>());
        let loose = Self::from_parts(ids, sizes);
        if is_dense && is_narrowest {
            return Ok(loose);
        }
        let mut used = 0;
        let dense = memory::collect(loose.sizes.iter().map(|&size| {
            used += u32::from(size > 0);
            used.saturating_sub(1)
        }))?;
        loose.regroup(&dense)
    }

    pub fn ids(&self) -> &Ids {
        &self.ids
    }

    pub fn sizes(&self) -> &[u32] {
        &self.sizes
    }

    pub fn rows(&self) -> usize {
        with_ids!(self, ids => ids.len())
    }

    pub fn parts(&self) -> usize {
        self.sizes.len()
    }

    /// Moves each part `p` whole into the part `new_part[p]` of a new partition.
    pub fn regroup(&self, new_part: &[u32]) -> Result<Self> {
        ensure(new_part.len() == self.parts(), "every part needs a new part")?;
        let parts = new_part.iter().max().map_or(0, |&last| last as usize + 1);
        ensure(parts <= self.parts(), "regrouping cannot add parts")?;
        let mut sizes = memory::zeroed::<u32>(parts)?;
        for (&part, &size) in new_part.iter().zip(&self.sizes) {
            sizes[part as usize] += size;
        }
        ensure(!sizes.contains(&0), "regrouping cannot leave a part empty")?;
        with_narrowest!(parts, New => {
            let table = memory::collect(new_part.iter().map(|&part| New::new(part as usize)))?;
            let mut new_ids = memory::zeroed::<New>(self.rows())?;
            parallel::fill(&mut new_ids, self.rows() / 2, |start, out| {
                with_ids!(self, ids => look_up(&ids[start..], &table, out));
            });
            Ok(Self::from_parts(new_ids, sizes))
        })
    }

    /// The first row of each part.
    pub fn first_rows(&self) -> Result<Vec<u32>> {
        const UNSEEN: u32 = u32::MAX;
        let mut first = memory::collect(std::iter::repeat_n(UNSEEN, self.parts()))?;
        let mut unseen = self.parts();
        with_ids!(self, ids => {
            for (block, start) in ids.chunks(256).zip((0..).step_by(256)) {
                // Sorted labels come in long runs, of which only the head can be new.
                let is_run = vectorized!(block.iter().fold(true, |same, &id| same & (id == block[0])));
                for (offset, id) in block[..if is_run { 1 } else { block.len() }].iter().enumerate() {
                    if first[id.index()] == UNSEEN {
                        first[id.index()] = (start + offset) as u32;
                        unseen -= 1;
                    }
                }
                if unseen == 0 {
                    break;
                }
            }
        });
        Ok(first)
    }

    /// Gives each row the next item of its part's run in `items`. The runs begin at `starts`.
    pub fn distribute<T: Pod + Send + Sync>(
        &self,
        items: &[T],
        starts: Vec<u32>,
    ) -> Result<Vec<T>> {
        let step = share_with_table(self.rows(), self.rows(), self.parts());
        let mut output = memory::zeroed(self.rows())?;
        with_ids!(self, ids => {
            // A share starts in each run where the shares before it will stop.
            let mut cursors = vec![starts];
            for before in ids.chunks(step).take(self.rows().div_ceil(step).saturating_sub(1)) {
                let mut next = count(before, self.parts())?;
                next.iter_mut().zip(&cursors[cursors.len() - 1]).for_each(|(sum, start)| *sum += start);
                cursors.push(next);
            }
            let shares = output.chunks_mut(step).zip(ids.chunks(step)).zip(cursors);
            parallel::map(shares, |((output, ids), mut next)| distribute_serially(ids, items, &mut next, output));
        });
        Ok(output)
    }

    /// `item(row)` for all rows, ordered by part and then by row.
    pub fn sort_by_part<T: Pod>(&self, item: impl Fn(usize) -> T) -> Result<Vec<T>> {
        let mut next = starts(self.sizes.iter().copied())?;
        let mut sorted = memory::zeroed(self.rows())?;
        with_ids!(self, ids => for (row, id) in ids.iter().enumerate() {
            let slot = &mut next[id.index()];
            sorted[*slot as usize] = item(row);
            *slot += 1;
        });
        Ok(sorted)
    }
}

/// Where each of some consecutive runs starts.
pub(crate) fn starts(sizes: impl Iterator<Item = u32>) -> Result<Vec<u32>> {
    let mut end = 0;
    memory::collect(sizes.map(|size| {
        end += size;
        end - size
    }))
}

#[inline(always)]
pub(crate) fn look_up<I: Id, T: Copy>(ids: &[I], table: &[T], out: &mut [T]) {
    for (slot, id) in out.iter_mut().zip(ids) {
        *slot = table[id.index()];
    }
}

fn distribute_serially<I: Id, T: Copy>(ids: &[I], items: &[T], next: &mut [u32], output: &mut [T]) {
    for (slot, id) in output.iter_mut().zip(ids) {
        let position = next[id.index()];
        next[id.index()] = position + 1;
        *slot = items[position as usize];
    }
}

/// As `parallel::share`, where each thread needs a table that must be worth its memory.
pub(crate) fn share_with_table(row_count: usize, nanos: usize, entries: usize) -> usize {
    parallel::share(row_count, nanos).max(entries.saturating_mul(8))
}

/// How often each id below `bound` occurs.
fn count<I: Id>(ids: &[I], bound: usize) -> Result<Vec<u32>> {
    let step = share_with_table(ids.len(), ids.len() / 2, bound);
    let mut tables = parallel::map(ids.chunks(step), |ids| count_serially(ids, bound)).into_iter();
    let mut total = tables.next().unwrap_or(Ok(Vec::new()))?;
    for table in tables {
        total.iter_mut().zip(table?).for_each(|(sum, count)| *sum += count);
    }
    Ok(total)
}

fn count_serially<I: Id>(ids: &[I], bound: usize) -> Result<Vec<u32>> {
    if size_of::<I>() > 1 {
        let mut counts = memory::zeroed::<u32>(bound)?;
        ids.iter().for_each(|id| counts[id.index()] += 1);
        return Ok(counts);
    }
    // With few classes, neighboring rows would queue on one counter.
    let mut tables = [[0u32; 256]; 4];
    let (quads, rest) = ids.as_chunks::<4>();
    for quad in quads {
        tables.iter_mut().zip(quad).for_each(|(table, id)| table[id.index()] += 1);
    }
    rest.iter().for_each(|id| tables[0][id.index()] += 1);
    Ok((0..bound).map(|id| tables.iter().map(|table| table[id]).sum()).collect())
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn ids_of(partition: &Partition) -> Vec<usize> {
        with_ids!(partition, ids => ids.iter().map(|id| id.index()).collect())
    }

    pub fn partition_of(ids: &[u32]) -> Partition {
        let bound = ids.iter().max().map_or(0, |&last| last as usize + 1);
        Partition::from_ids(ids.to_vec(), bound).unwrap()
    }

    #[test]
    fn unused_ids_are_dropped_and_the_type_narrows() {
        let partition = partition_of(&[900, 3, 900, 70]);
        assert_eq!(partition.ids(), &Ids::U8(vec![2, 0, 2, 1]));
        assert_eq!(partition.sizes(), [1, 1, 2]);
        assert_eq!(partition.first_rows().unwrap(), [1, 3, 0]);
        assert_eq!(partition.sort_by_part(|row| row).unwrap(), [1, 3, 0, 2]);
    }

    #[test]
    fn regrouping_merges_parts_and_refuses_gaps() {
        let partition = partition_of(&[0, 1, 2, 1]);
        assert_eq!(partition.regroup(&[1, 0, 1]).unwrap(), partition_of(&[1, 0, 1, 0]));
        assert!(partition.regroup(&[0, 2, 2]).is_err());
        assert!(partition.regroup(&[0, 0]).is_err());
    }
}
