//! Integers in a narrow range need no hashing: their distance from the smallest is an id.

use crate::error::{MAX_ROWS, Result, ensure};
use crate::numbers::{BLOCK, Numbers, blocks};
use crate::partition::{Id, Partition, with_narrowest};
use crate::simd::vectorized;
use crate::{memory, parallel};

pub enum Outcome {
    Encoded(Partition),
    TooSpread,
    NotIntegers,
}

pub fn encode(values: Numbers) -> Result<Outcome> {
    // Most labels lie in 0..256, and a wrong guess usually fails in its first block.
    if let Some(ids) = offsets::<u8>(values, 0, 256)? {
        return Partition::from_ids(ids, 256).map(Outcome::Encoded);
    }
    let Some((lowest, highest)) = extremes(values) else { return Ok(Outcome::NotIntegers) };
    let table_limit = values.len().saturating_mul(2).clamp(1024, MAX_ROWS);
    if highest.abs_diff(lowest) >= table_limit as u64 {
        return Ok(Outcome::TooSpread);
    }
    let bound = highest.abs_diff(lowest) as usize + 1;
    with_narrowest!(bound, I => {
        let ids = offsets::<I>(values, lowest, bound)?;
        ensure(ids.is_some(), "the labels changed while they were being read")?;
        Partition::from_ids(ids.unwrap_or_default(), bound).map(Outcome::Encoded)
    })
}

/// Each value less `base`, if all of those are below `bound`.
fn offsets<I: Id>(values: Numbers, base: i64, bound: usize) -> Result<Option<Vec<I>>> {
    let narrow = |start: usize, ids: &mut [I]| {
        let mut buffer = [0; BLOCK];
        blocks(start..start + ids.len()).zip(ids.chunks_mut(BLOCK)).all(|(rows, ids)| {
            let Some(block) = values.integers(rows, &mut buffer) else { return false };
            vectorized!({
                // An offset outside 0..bound makes one of the two terms negative.
                let mut signs = 0;
                for (id, value) in ids.iter_mut().zip(block) {
                    let offset = value.wrapping_sub(base);
                    signs |= offset | (bound as i64 - 1).wrapping_sub(offset);
                    *id = I::new(offset as usize);
                }
                signs >= 0
            })
        })
    };
    if !narrow(0, &mut [I::new(0); 32][..values.len().min(32)]) {
        return Ok(None);
    }
    let mut ids = memory::zeroed(values.len())?;
    let fits = parallel::fill(&mut ids, values.len() / 2, narrow);
    Ok(fits.into_iter().all(|fit| fit).then_some(ids))
}

fn extremes(values: Numbers) -> Option<(i64, i64)> {
    const NONE: (i64, i64) = (i64::MAX, i64::MIN);
    let merge = |a: (i64, i64), b: (i64, i64)| (a.0.min(b.0), a.1.max(b.1));
    let shares = parallel::ranges(values.len(), parallel::share(values.len(), values.len() / 2));
    let found = parallel::map(shares, |rows| {
        let mut buffer = [0; BLOCK];
        blocks(rows).try_fold(NONE, |found, rows| {
            let block = values.integers(rows, &mut buffer)?;
            Some(vectorized!(
                block.iter().fold(found, |found, &value| merge(found, (value, value)))
            ))
        })
    });
    found.into_iter().try_fold(NONE, |all, found| Some(merge(all, found?)))
}
