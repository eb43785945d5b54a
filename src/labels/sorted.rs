//! Keys that seldom repeat, such as times or a continuous target: sort them all.

use crate::error::Result;
use crate::partition::{Id, Partition, with_narrowest};
use crate::sorting::sort;
use crate::{memory, parallel};

const SAMPLE: usize = 1024;
const NANOS_PER_ROW: usize = 30;

/// Some keys from all over the rows, sorted.
fn sample(row_count: usize, key: impl Fn(usize) -> u64) -> Vec<u64> {
    let (count, step) = (row_count.min(SAMPLE), (row_count / SAMPLE).max(1));
    let mut keys: Vec<u64> = (0..count).map(|at| key(at * step + at * at % step)).collect();
    keys.sort_unstable();
    keys
}

/// Whether a hash table would hold about every row, or outgrow the cache.
pub fn pays(row_count: usize, key: impl Fn(usize) -> u64) -> bool {
    row_count > 8 * SAMPLE
        && sample(row_count, key).windows(2).filter(|pair| pair[0] == pair[1]).count() < 4
}

pub fn encode(row_count: usize, key: impl Fn(usize) -> u64 + Sync) -> Result<Partition> {
    // Each thread sorts one range of the keys.
    let (keys, threads) =
        (sample(row_count, &key), parallel::threads_for(row_count * NANOS_PER_ROW));
    let bound = |range: usize| keys[range * keys.len() / threads];
    let ranges = parallel::map(0..threads, |range| {
        let low = if range == 0 { 0 } else { bound(range) };
        let width = if range + 1 == threads { 1 << 64 } else { u128::from(bound(range + 1)) }
            - u128::from(low);
        let is_mine = |key: u64| u128::from(key.wrapping_sub(low)) < width;
        let count = (0..row_count).filter(|&row| is_mine(key(row))).count();
        let (mut pairs, mut filled) = (memory::zeroed::<[u64; 2]>(count + 1)?, 0);
        for row in 0..row_count {
            let key = key(row);
            pairs[filled.min(count)] = [key, row as u64];
            filled += usize::from(is_mine(key));
        }
        pairs.truncate(count);
        sort(&mut pairs, |pair| pair[0])?;
        Ok(pairs)
    });
    let ranges = ranges.into_iter().collect::<Result<Vec<_>>>()?;
    let runs = || ranges.iter().flat_map(|pairs| pairs.chunk_by(|a, b| a[0] == b[0]));
    let classes = runs().count().max(1);
    with_narrowest!(classes, I => {
        let mut ids = memory::zeroed::<I>(row_count)?;
        for (class, run) in runs().enumerate() {
            run.iter().for_each(|pair| ids[pair[1] as usize] = I::new(class));
        }
        // Counting afresh keeps the partition sound even if the keys changed meanwhile.
        Partition::from_ids(ids, classes)
    })
}
