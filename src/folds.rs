//! From a choice of rows to ascending train and test indices.

use std::ops::Range;

use fearless_simd::{Simd, i64x8, prelude::*, u8x64};

use crate::error::{Result, check_rows, ensure};
use crate::partition::{Id, Partition, look_up, with_ids};
use crate::simd::vectorized;
use crate::{memory, parallel};

/// Writing an index to fresh memory takes about this long, page faults included.
const NANOS_PER_INDEX: usize = 1;
const WORD: usize = u64::BITS as usize;

/// A set of rows, one bit each.
pub struct RowSet {
    words: Vec<u64>,
    rows: usize,
}

impl RowSet {
    /// The rows of one part.
    pub fn of_part(partition: &Partition, part: usize) -> Result<Self> {
        ensure(part < partition.parts(), "no such part")?;
        with_ids!(partition, ids => Self::of_id(ids, part))
    }

    fn of_id<I: Id>(ids: &[I], part: usize) -> Result<Self> {
        let requested = I::new(part);
        Self::from_flags(ids, ids.len() / 16, |ids, flags| {
            flags.iter_mut().zip(ids).for_each(|(flag, &id)| *flag = u8::from(id == requested));
        })
    }

    /// The rows of several parts.
    pub fn of_parts(partition: &Partition, parts: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut chosen = memory::zeroed::<u8>(partition.parts())?;
        for part in parts {
            ensure(part < chosen.len(), "no such part")?;
            chosen[part] = 1;
        }
        with_ids!(partition, ids => Self::from_flags(ids, ids.len() / 2, |ids, flags| {
            look_up(ids, &chosen, flags);
        }))
    }

    #[inline(always)]
    fn from_flags<I: Id>(
        ids: &[I],
        nanos: usize,
        flag: impl Fn(&[I], &mut [u8; WORD]) + Sync,
    ) -> Result<Self> {
        let mut words = memory::zeroed::<u64>(ids.len().div_ceil(WORD))?;
        parallel::fill(&mut words, nanos, |start, words| {
            let (whole, rest) = ids[start * WORD..].as_chunks::<WORD>();
            vectorized!(simd => {
                let mut flags = [0; WORD];
                for (word, ids) in words.iter_mut().zip(whole) {
                    flag(ids, &mut flags);
                    *word = u8x64::load_array(simd, flags).simd_eq(1).to_bitmask();
                }
                if let Some(word) = words.get_mut(whole.len()) {
                    flags = [0; WORD];
                    flag(rest, &mut flags);
                    *word = u8x64::load_array(simd, flags).simd_eq(1).to_bitmask();
                }
            })
        });
        Ok(Self { words, rows: ids.len() })
    }

    pub fn complement(&self) -> Result<Self> {
        let mut words = memory::collect(self.words.iter().map(|word| !word))?;
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (self.words.len() * WORD - self.rows);
        }
        Ok(Self { words, rows: self.rows })
    }

    pub fn count(&self) -> usize {
        count_bits(&self.words)
    }
}

fn count_bits(words: &[u64]) -> usize {
    vectorized!(words.iter().map(|word| word.count_ones() as usize).sum())
}

/// Writes the rows of each set, ascending, to the slice beside it.
pub fn write_sets(sets: [(&RowSet, &mut [i64]); 2]) -> Result<()> {
    let threads = parallel::threads_for(sets[0].0.rows * NANOS_PER_INDEX);
    let mut shares: Vec<Vec<_>> = (0..threads).map(|_| Vec::with_capacity(2)).collect();
    for (set, mut out) in sets {
        ensure(set.count() == out.len(), "the output must fit the set")?;
        let step = set.words.len().div_ceil(threads).max(1);
        for (index, (share, words)) in shares.iter_mut().zip(set.words.chunks(step)).enumerate() {
            let (part, rest) = out.split_at_mut(count_bits(words));
            share.push((words, index * step * WORD, part));
            out = rest;
        }
    }
    parallel::map(shares.into_iter(), |share| {
        for (words, first_row, out) in share {
            vectorized!(simd => write_bits(simd, words, first_row as i64, out));
        }
    });
    Ok(())
}

/// For each byte, the positions of its set bits, packed to the front.
static BIT_POSITIONS: [[i64; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut bits, mut found) = (byte as u8, 0);
        while bits != 0 {
            table[byte][found] = bits.trailing_zeros() as i64;
            bits &= bits - 1;
            found += 1;
        }
        byte += 1;
    }
    table
};

#[inline(always)]
fn write_bits<S: Simd>(simd: S, words: &[u64], first_row: i64, out: &mut [i64]) {
    let mut written = 0;
    for (index, &word) in words.iter().enumerate() {
        let base = first_row + (index * WORD) as i64;
        if word == 0 {
            continue;
        }
        // Always storing eight rows avoids a branch per row; the next byte overwrites the excess.
        if let Some(room) = out[written..].first_chunk_mut::<{ 2 * WORD }>() {
            let (mut at, mut base) = (0, i64x8::splat(simd, base));
            for byte in word.to_le_bytes() {
                let rows = i64x8::load_array_ref(simd, &BIT_POSITIONS[byte as usize]) + base;
                rows.store_slice(&mut room[at % WORD..][..8]);
                at += byte.count_ones() as usize;
                base += 8;
            }
            written += at;
        } else {
            let mut bits = word;
            while bits != 0 {
                out[written] = base + i64::from(bits.trailing_zeros());
                bits &= bits - 1;
                written += 1;
            }
        }
    }
}

/// The runs of `0..row_count` that lie between the given ones, which must be ascending and disjoint.
pub fn gaps(row_count: usize, runs: &[Range<usize>]) -> Result<Vec<Range<usize>>> {
    check_rows(row_count)?;
    let starts = std::iter::once(0).chain(runs.iter().map(|run| run.end));
    let ends = runs.iter().map(|run| run.start).chain([row_count]);
    let gaps = memory::collect(starts.zip(ends).map(|(start, end)| start..end))?;
    let in_order = gaps.iter().chain(runs).all(|run| run.start <= run.end);
    ensure(in_order, "runs of rows must be ascending and disjoint")?;
    Ok(gaps)
}

/// Writes the rows of `runs`, one run after another.
pub fn write_runs(runs: &[Range<usize>], out: &mut [i64]) {
    parallel::fill(out, out.len() * NANOS_PER_INDEX, |mut skip, mut out| {
        for run in runs {
            let skipped = skip.min(run.len());
            skip -= skipped;
            let (part, rest) = out.split_at_mut(out.len().min(run.len() - skipped));
            let first = (run.start + skipped) as i64;
            vectorized!(part.iter_mut().enumerate().for_each(|(i, slot)| *slot = first + i as i64));
            out = rest;
        }
    });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::partition::tests::{ids_of, partition_of};

    fn check_first_part(ids: &[u32]) {
        let partition = partition_of(ids);
        let test = RowSet::of_part(&partition, 0).unwrap();
        let train = test.complement().unwrap();
        assert_eq!(train.words, RowSet::of_parts(&partition, 1..partition.parts()).unwrap().words);
        let mut found = (vec![0; train.count()], vec![0; test.count()]);
        write_sets([(&train, &mut found.0), (&test, &mut found.1)]).unwrap();
        let ids = ids_of(&partition);
        assert_eq!(found, (0..ids.len() as i64).partition(|&row| ids[row as usize] != 0));
    }

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn sets_become_their_rows(ids in prop::collection::vec(0..1000u32, 1..1500), parts in 1..400u32) {
            check_first_part(&ids.iter().map(|id| id % parts).collect::<Vec<_>>());
        }
    }

    #[test]
    fn threads_write_the_same_rows() {
        parallel::set_thread_limit(Some(3));
        check_first_part(&(0..700_001).map(|row| row * 31 % 101 % 5).collect::<Vec<_>>());
        let runs = gaps(700_000, &[5..10, 300_000..300_001]).unwrap();
        let mut rows = vec![0; 699_994];
        write_runs(&runs, &mut rows);
        assert!(rows.iter().map(|&row| row as usize).eq(runs.into_iter().flatten()));
    }

    #[test]
    fn unordered_runs_are_rejected() {
        assert!(gaps(9, &[4..6, 5..7]).is_err());
        assert!(gaps(9, &[1..2, 4..10]).is_err());
    }
}
