//! A stable sort by 64-bit keys, for items that fit the cache.
//!
//! Spreading the items over about as many buckets as there are items leaves little for an
//! insertion sort to do, and takes half as long as `sort_unstable`.

use bytemuck::Pod;

use crate::error::Result;
use crate::memory;
use crate::simd::vectorized;

const INSERTION_UP_TO: usize = 24;
const MOST_BITS: u32 = 16;

pub fn sort<T: Pod>(items: &mut [T], key: impl Fn(&T) -> u64 + Copy) -> Result<()> {
    if items.len() > INSERTION_UP_TO {
        spread(items, key)?;
    }
    for sorted in 1..items.len() {
        let (item, mut at) = (items[sorted], sorted);
        while at > 0 && key(&items[at - 1]) > key(&item) {
            items[at] = items[at - 1];
            at -= 1;
        }
        items[at] = item;
    }
    Ok(())
}

/// Leaves every item fewer than `INSERTION_UP_TO` positions from its own.
fn spread<T: Pod>(items: &mut [T], key: impl Fn(&T) -> u64 + Copy) -> Result<()> {
    let (low, high) = vectorized!(
        items.iter().map(key).fold((u64::MAX, 0), |(low, high), key| (key.min(low), key.max(high)))
    );
    if low == high {
        return Ok(());
    }
    let bits = (items.len().ilog2() + 2).min(MOST_BITS);
    let shift = ((high - low).ilog2() + 1).saturating_sub(bits);
    let bucket = |item: &T| ((key(item) - low) >> shift) as usize;
    let mut next = memory::zeroed::<u32>(((high - low) >> shift) as usize + 1)?;
    items.iter().for_each(|item| next[bucket(item)] += 1);
    let (mut end, mut crowded) = (0, Vec::new());
    for slot in &mut next {
        let size = std::mem::replace(slot, end);
        if size as usize > INSERTION_UP_TO && shift > 0 {
            memory::push(&mut crowded, end as usize..(end + size) as usize)?;
        }
        end += size;
    }
    for item in &memory::collect(items.iter().copied())? {
        let slot = &mut next[bucket(item)];
        items[*slot as usize] = *item;
        *slot += 1;
    }
    drop(next);
    crowded.into_iter().try_for_each(|run| spread(&mut items[run], key))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn sorts_stably(keys in prop::collection::vec((any::<u64>(), 0..64u32), 0..3000), least in 0..64u32) {
            let key_of = |&(bits, shift): &(u64, u32)| bits >> shift.max(least);
            let mut items: Vec<[u64; 2]> = keys.iter().zip(0..).map(|(key, at)| [key_of(key), at]).collect();
            let mut expected = items.clone();
            sort(&mut items, |item| item[0]).unwrap();
            expected.sort();
            prop_assert_eq!(items, expected);
        }
    }
}
