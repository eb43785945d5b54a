//! Keys of any kind: hash every row, then sort only the distinct keys.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, fast::FixedState};

use crate::error::Result;
use crate::partition::{Id, Partition, look_up, with_narrowest};
use crate::{memory, parallel};

const NANOS_PER_ROW: usize = 4;
const FEW_KEYS: usize = 64;

pub fn encode<K>(row_count: usize, key: impl Fn(usize) -> K + Sync) -> Result<Partition>
where
    K: Hash + Ord + Copy + Send,
{
    // Each thread numbers the keys of its share as it meets them.
    let mut local_ids = memory::zeroed::<u32>(row_count)?;
    let step = parallel::share(row_count, row_count * NANOS_PER_ROW);
    let shares = parallel::map(local_ids.chunks_mut(step).enumerate(), |(share, ids)| {
        number_keys(ids, |offset| key(share * step + offset))
    });

    let mut all_keys = Vec::new();
    let mut share_starts = Vec::new();
    for keys in shares {
        let (keys, start) = (keys?, all_keys.len());
        all_keys.try_reserve(keys.len())?;
        all_keys.extend(keys.into_iter().map(|(key, id)| (key, start as u32 + id)));
        share_starts.push(start);
    }
    // The shares arrive sorted, and this sort merges runs.
    all_keys.sort_by_key(|&(key, _)| key);
    let equal_keys = || all_keys.chunk_by(|a, b| a.0 == b.0);

    let classes = equal_keys().count();
    with_narrowest!(classes, I => {
        let mut class_of = memory::zeroed::<I>(all_keys.len())?;
        for (class, keys) in equal_keys().enumerate() {
            keys.iter().for_each(|&(_, index)| class_of[index as usize] = I::new(class));
        }
        let mut ids = memory::zeroed::<I>(row_count)?;
        let tasks = ids.chunks_mut(step).zip(local_ids.chunks(step)).zip(share_starts);
        parallel::map(tasks, |((ids, local), start)| look_up(local, &class_of[start..], ids));
        Partition::from_ids(ids, classes)
    })
}

/// Writes first-seen ids, and returns the distinct keys with their ids, sorted.
fn number_keys<K: Hash + Ord + Copy>(
    ids: &mut [u32],
    key: impl Fn(usize) -> K,
) -> Result<Vec<(K, u32)>> {
    const SLOT_BITS: u32 = 10;
    let mut seen = HashMap::default();
    let mut number = |key: K| -> Result<u32> {
        if let Some(&id) = seen.get(&key) {
            return Ok(id);
        }
        let id = seen.len() as u32;
        seen.try_reserve(1)?;
        seen.insert(key, id);
        Ok(id)
    };
    let mut rows = ids.iter_mut().enumerate();
    // While the keys are few, a table without probing answers in half the time.
    let (mut few, mut slots) = (Vec::with_capacity(FEW_KEYS), [u8::MAX; 1 << SLOT_BITS]);
    for (offset, id) in rows.by_ref() {
        let key = key(offset);
        let slot = &mut slots[(FixedState::default().hash_one(key) >> (64 - SLOT_BITS)) as usize];
        if few.get(usize::from(*slot)) == Some(&key) {
            *id = u32::from(*slot);
            continue;
        }
        *id = number(key)?;
        *slot = *id as u8;
        if *id as usize == few.len() {
            few.push(key);
            if few.len() == FEW_KEYS {
                break;
            }
        }
    }
    for (offset, id) in rows {
        *id = number(key(offset))?;
    }
    let mut keys = memory::collect(seen)?;
    keys.sort_unstable_by_key(|&(key, _)| key);
    Ok(keys)
}
