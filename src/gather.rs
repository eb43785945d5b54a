//! Rows by index, as plain bytes.

use crate::error::{Result, ensure};
use crate::simd::prefetch;
use crate::{memory, parallel};

const CACHE_LINE: usize = 64;

/// `rows` items of `width` bytes each, which start `stride` bytes apart.
#[derive(Clone, Copy)]
pub struct Strided<'a> {
    pub bytes: &'a [u8],
    pub rows: usize,
    pub stride: usize,
    pub width: usize,
}

/// Rows of one source, to be copied into `out`.
pub struct Job<'a> {
    pub source: Strided<'a>,
    pub rows: &'a [i64],
    pub out: &'a mut [u8],
}

/// Runs the jobs. Those that read one source should be neighbors, so that it stays in cache.
///
/// Columns longer than the cache are bound by memory latency. Routing them through cache-sized
/// stretches in two passes was no faster.
pub fn gather(mut jobs: Vec<Job>) -> Result<()> {
    let fits = jobs.iter().all(|job| job.out.len() == job.rows.len() * job.source.width);
    ensure(fits, "the output must fit the rows")?;
    jobs.retain(|job| !job.out.is_empty());
    let threads =
        parallel::threads_for(jobs.iter().map(|job| job.rows.len() * 2 + job.out.len() / 8).sum());
    let same_source = |a: &Job, b: &Job| std::ptr::eq(a.source.bytes, b.source.bytes);
    // Whole columns make the best shares: each is then read by one core's cache only.
    if threads > 1 && jobs.chunk_by(same_source).count() >= 4 * threads {
        let columns = memory::collect(jobs.chunk_by_mut(same_source))?;
        return parallel::map(columns.into_iter(), copy_all).into_iter().collect();
    }
    let mut shares: Vec<Vec<Job>> = (0..threads).map(|_| Vec::new()).collect();
    for Job { source, rows, out } in jobs {
        let step = rows.len().div_ceil(threads);
        let parts = rows.chunks(step).zip(out.chunks_mut(step * source.width));
        for (share, (rows, out)) in shares.iter_mut().zip(parts) {
            memory::push(share, Job { source, rows, out })?;
        }
    }
    parallel::map(shares.iter_mut(), |share| copy_all(share)).into_iter().collect()
}

fn copy_all(jobs: &mut [Job]) -> Result<()> {
    jobs.iter_mut().try_for_each(|Job { source, rows, out }| match source.width {
        // A constant width turns each copy into one move.
        1 => copy_rows(*source, 1, rows, out),
        2 => copy_rows(*source, 2, rows, out),
        4 => copy_rows(*source, 4, rows, out),
        8 => copy_rows(*source, 8, rows, out),
        16 => copy_rows(*source, 16, rows, out),
        width => copy_rows(*source, width, rows, out),
    })
}

#[inline(always)]
fn copy_rows(source: Strided, width: usize, rows: &[i64], out: &mut [u8]) -> Result<()> {
    let distance = if width <= 16 { 48 } else { 12 };
    for (index, (&row, slot)) in rows.iter().zip(out.chunks_exact_mut(width)).enumerate() {
        if let Some(&later) = rows.get(index + distance) {
            let start = (later as usize).wrapping_mul(source.stride);
            // Past a few lines, the CPU notices the stream by itself.
            for offset in (0..width.min(8 * CACHE_LINE)).step_by(CACHE_LINE) {
                prefetch(source.bytes, start.wrapping_add(offset));
            }
            if width > 16 {
                prefetch(source.bytes, start.wrapping_add(width - 1));
            }
        }
        ensure((row as u64) < source.rows as u64, "a row index is out of range")?;
        slot.copy_from_slice(&source.bytes[row as usize * source.stride..][..width]);
    }
    Ok(())
}

/// Copies spans of `width`-byte items. Span `i` starts at item `starts[i]` of `source`, and fills
/// the items from `offsets[i]` to `offsets[i + 1]` of `out`.
pub fn gather_spans(
    source: &[u8],
    width: usize,
    starts: &[i64],
    offsets: &[i64],
    mut out: &mut [u8],
) -> Result<()> {
    const PREFETCH_DISTANCE: usize = 16;
    const INVALID: &str = "the spans must lie in the source and fill the output";
    let to_bytes = |items: i64| (items as usize).saturating_mul(width);
    let fills =
        offsets.first() == Some(&0) && offsets.last().map(|&end| to_bytes(end)) == Some(out.len());
    ensure(fills && offsets.len() == starts.len() + 1, INVALID)?;
    let step = parallel::share(starts.len(), starts.len() * 8 + out.len() / 8);
    let mut shares = Vec::new();
    for range in parallel::ranges(starts.len(), step) {
        let len = to_bytes(offsets[range.end].wrapping_sub(offsets[range.start]));
        ensure(len <= out.len(), INVALID)?;
        memory::push(&mut shares, (range, out.split_off_mut(..len).unwrap_or_default()))?;
    }
    let copy_spans = |(range, mut out): (std::ops::Range<usize>, &mut [u8])| {
        for index in range {
            if let Some(&later) = starts.get(index + PREFETCH_DISTANCE) {
                prefetch(source, to_bytes(later));
                prefetch(source, to_bytes(later).wrapping_add(CACHE_LINE));
            }
            let len = to_bytes(offsets[index + 1].wrapping_sub(offsets[index]));
            let span = source.get(to_bytes(starts[index])..)?.get(..len)?;
            out.split_off_mut(..len)?.copy_from_slice(span);
        }
        Some(())
    };
    ensure(parallel::map(shares.into_iter(), copy_spans).iter().all(Option::is_some), INVALID)
}

/// Whether `copy` holds exactly these rows of `source`.
pub fn matches(source: Strided, rows: &[i64], copy: Strided) -> bool {
    fn row<'a>(table: Strided<'a>, row: usize) -> Option<&'a [u8]> {
        table.bytes.get(row.checked_mul(table.stride)?..)?.get(..table.width)
    }
    let shares = parallel::ranges(rows.len(), parallel::share(rows.len(), copy.bytes.len() / 8));
    let all_match = |mut positions: std::ops::Range<usize>| {
        positions
            .all(|at| row(source, rows[at] as usize).is_some_and(|own| Some(own) == row(copy, at)))
    };
    copy.rows == rows.len() && parallel::map(shares, all_match).into_iter().all(|same| same)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::test_config())]

        #[test]
        fn copies_the_chosen_rows(
            rows in prop::collection::vec(0..50i64, 0..200),
            width in 0..20usize,
            stride in 0..30usize,
        ) {
            let bytes: Vec<u8> = (0..49 * stride + width).map(|i| (i * 7) as u8).collect();
            let mut out = vec![0; rows.len() * width];
            let source = Strided { bytes: &bytes, rows: 50, stride, width };
            gather(vec![Job { source, rows: &rows, out: &mut out }]).unwrap();
            let expected = rows.iter().flat_map(|&row| &bytes[row as usize * stride..][..width]);
            prop_assert!(out.iter().eq(expected));
        }
    }

    #[test]
    fn copies_spans_and_rejects_invalid_ones() {
        let (source, mut out) = ([1, 2, 3, 4, 5, 6], [0; 6]);
        gather_spans(&source, 2, &[2, 1, 0], &[0, 1, 1, 3], &mut out).unwrap();
        assert_eq!(out, [5, 6, 1, 2, 3, 4]);
        for (starts, offsets) in [([2, 0], [0, 2, 3]), ([0, -1], [0, 1, 3]), ([0, 0], [0, 4, 3])] {
            assert!(gather_spans(&source, 2, &starts, &offsets, &mut out).is_err());
        }
    }

    #[test]
    fn rows_out_of_range_are_an_error() {
        let source = Strided { bytes: &[1, 2], rows: 2, stride: 1, width: 1 };
        for row in [2, -1, i64::MIN] {
            assert!(gather(vec![Job { source, rows: &[row], out: &mut [0] }]).is_err());
        }
    }
}
