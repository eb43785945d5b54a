//! The Fisher-Yates shuffle, draw for draw as NumPy's.
//!
//! For each position from the last down to 1, NumPy masks words to the position's bit width until
//! one is at most the position, and swaps with that target. Here the targets are drawn a block
//! ahead of the swaps, so that the draws vectorize and the swaps can prefetch.

use fearless_simd::{Simd, prelude::*, u32x8};

use crate::error::{Result, check_rows};
use crate::memory;
use crate::rng::Rng;
use crate::simd::{prefetch, vectorized};

const LANES: usize = 8;
const BLOCK: usize = 1024;
const PREFETCH_DISTANCE: usize = 32;

/// Fills `targets` with the swap targets of positions `top`, `top - 1`, and so on.
fn draw_targets(rng: &mut dyn Rng, top: u32, targets: &mut [u32]) {
    vectorized!(simd => {
        let mut drawn = 0;
        while drawn < targets.len() {
            let position = top - drawn as u32;
            let mask = u32::MAX >> position.leading_zeros();
            let end = targets.len().min(drawn + (position - mask / 2) as usize);
            let words = rng.peek(targets.len() - drawn);
            let (used, accepted) = accept(simd, words, mask, position, &mut targets[drawn..end]);
            rng.consume(used);
            drawn += accepted;
        }
    })
}

/// Rejection sampling under one mask. Returns the words used and the targets accepted.
#[inline(always)]
fn accept<S: Simd>(
    simd: S,
    words: &[u32],
    mask: u32,
    top: u32,
    targets: &mut [u32],
) -> (usize, usize) {
    let (mut used, mut accepted) = (0, 0);
    // The bound falls with each accepted word. Over a short run of words it stays between two
    // known values, and only a word that lies between those needs the exact bound.
    let run = (top as usize / 512).clamp(1, 16) * LANES;
    while top >= 256 && used + LANES <= words.len() && accepted + LANES <= targets.len() {
        let len = run.min(words.len() - used).min(targets.len() - accepted) / LANES * LANES;
        let highest = top - accepted as u32;
        let lowest = highest - len as u32;
        for lanes in words[used..used + len].as_chunks::<LANES>().0 {
            let values = u32x8::load_array_ref(simd, lanes) & mask;
            let surely = values.simd_le(lowest);
            if surely.to_bitmask() == values.simd_le(highest).to_bitmask() {
                values.compress(surely).store_slice(&mut targets[accepted..accepted + LANES]);
                accepted += surely.to_bitmask().count_ones() as usize;
            } else {
                for word in lanes {
                    accepted = accept_one(word & mask, top, accepted, targets);
                }
            }
        }
        used += len;
    }
    while used < words.len() && accepted < targets.len() {
        accepted = accept_one(words[used] & mask, top, accepted, targets);
        used += 1;
    }
    (used, accepted)
}

#[inline(always)]
fn accept_one(value: u32, top: u32, accepted: usize, targets: &mut [u32]) -> usize {
    targets[accepted] = value;
    accepted + usize::from(value <= top - accepted as u32)
}

/// Calls `step(items, position, target)` for each position of a shuffle of `len` items.
#[inline(always)]
fn for_each_swap<T>(
    rng: &mut dyn Rng,
    len: usize,
    items: &mut [T],
    block: &mut [u32],
    step: impl Fn(&mut [T], usize, usize),
) {
    let mut top = len.saturating_sub(1);
    while top > 0 {
        let count = top.min(block.len() - PREFETCH_DISTANCE);
        draw_targets(rng, top as u32, &mut block[..count]);
        let ahead = &block[PREFETCH_DISTANCE..];
        for (offset, (&target, &later)) in block[..count].iter().zip(ahead).enumerate() {
            prefetch(&*items, later as usize);
            step(items, top - offset, target as usize);
        }
        top -= count;
    }
}

/// Shuffles slices of at most `MAX_ROWS` items. It keeps its scratch space, as a stratified split
/// may shuffle thousands of tiny classes.
pub struct Shuffler<'a> {
    rng: &'a mut dyn Rng,
    block: [u32; BLOCK + PREFETCH_DISTANCE],
}

impl<'a> Shuffler<'a> {
    pub fn new(rng: &'a mut dyn Rng) -> Self {
        Self { rng, block: [0; BLOCK + PREFETCH_DISTANCE] }
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for_each_swap(self.rng, items.len(), items, &mut self.block, <[T]>::swap);
    }

    pub fn word(&mut self) -> u32 {
        let word = self.rng.peek(1)[0];
        self.rng.consume(1);
        word
    }

    /// Shuffles each block of neighbours, so that what the items point to is read from the cache.
    pub fn shuffle_locally<T>(&mut self, items: &mut [T]) {
        items.chunks_mut(512).for_each(|block| self.shuffle(block));
    }

    /// Draws as many positions as `counts` has, with replacement, and counts them there.
    ///
    /// A position is the high half of a word times the length. Lemire's rejection makes that even.
    pub fn resample(&mut self, counts: &mut [u32]) {
        counts.fill(0);
        let (len, mut left) = (counts.len() as u64, counts.len());
        let rejected_below = ((1 << 32) % len.max(1)) as u32;
        while left > 0 {
            let words = self.rng.peek(left);
            let used = words.len().min(left);
            left -= used;
            for product in words[..used].iter().map(|&word| u64::from(word) * len) {
                if (product as u32) < rejected_below {
                    left += 1;
                } else {
                    counts[(product >> 32) as usize] += 1;
                }
            }
            self.rng.consume(used);
        }
    }

    /// The first half of `out`, as room for the rows that `shuffle_staged` will shuffle.
    pub fn staging(out: &mut [i64]) -> &mut [u32] {
        let len = out.len();
        &mut bytemuck::cast_slice_mut(out)[..len]
    }

    /// Shuffles the rows in `staging(out)` and widens them to fill `out`.
    ///
    /// Narrow rows need half the cache. A position is final after its swap, and its `i64` covers
    /// only slots that are final too.
    pub fn shuffle_staged(&mut self, out: &mut [i64]) {
        let len = out.len();
        let slots: &mut [u32] = bytemuck::cast_slice_mut(out);
        let finish = |slots: &mut [u32], position: usize, target: usize| {
            let displaced = slots[position];
            let row = std::mem::replace(&mut slots[target], displaced);
            slots.as_chunks_mut::<2>().0[position] = bytemuck::cast(i64::from(row));
        };
        for_each_swap(self.rng, len, slots, &mut self.block, finish);
        if len > 0 {
            finish(slots, 0, 0);
        }
    }

    pub fn permutation(&mut self, out: &mut [i64]) -> Result<()> {
        check_rows(out.len())?;
        let rows = Self::staging(out);
        vectorized!(rows.iter_mut().enumerate().for_each(|(row, slot)| *slot = row as u32));
        self.shuffle_staged(out);
        Ok(())
    }

    /// Gives each row the item at the position to which a shuffle would send that row.
    ///
    /// Replaying the swaps backwards touches only `items`, which for one-byte fold ids stays in
    /// cache far longer than a permutation of the rows would.
    pub fn unshuffle<T>(&mut self, items: &mut [T]) -> Result<()> {
        let top = items.len().saturating_sub(1);
        let mut targets = memory::zeroed::<u32>(PREFETCH_DISTANCE + top)?;
        draw_targets(self.rng, top as u32, &mut targets[PREFETCH_DISTANCE..]);
        let pairs = targets[PREFETCH_DISTANCE..].iter().zip(&targets[..top]).rev();
        for ((&target, &later), position) in pairs.zip(1..) {
            prefetch(&*items, later as usize);
            items.swap(position, target as usize);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Shuffler;
    use crate::rng::{Mt19937, OnDemand, tests::next_word};

    fn naive_permutation(rng: &mut Mt19937, len: usize) -> Vec<i64> {
        let mut rows: Vec<i64> = (0..len as i64).collect();
        for position in (1..len).rev() {
            let mask = (position + 1).next_power_of_two() - 1;
            let mut draws = std::iter::repeat_with(|| next_word(rng) as usize & mask);
            rows.swap(position, draws.find(|&target| target <= position).unwrap());
        }
        rows
    }

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn every_form_follows_the_naive_shuffle(seed: u32, len in prop_oneof![0..200usize, 0..20_000usize]) {
            let fresh = || Mt19937::seeded(seed);
            let mut naive = fresh();
            let expected = naive_permutation(&mut naive, len);

            let (mut rng, mut rows) = (fresh(), vec![0; len]);
            Shuffler::new(&mut rng).permutation(&mut rows).unwrap();
            prop_assert_eq!(&rows, &expected);
            prop_assert_eq!(rng.state(), naive.state());

            Shuffler::new(&mut fresh()).unshuffle(&mut rows).unwrap();
            prop_assert!(rows.iter().copied().eq(0..len as i64));

            let mut rng = fresh();
            Shuffler::new(&mut OnDemand::new(|| next_word(&mut rng))).shuffle(&mut rows);
            prop_assert_eq!(&rows, &expected);
            prop_assert_eq!(rng.state(), naive.state());
        }
    }
}
