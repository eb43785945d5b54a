//! The rows of a binary problem in descending order of score.
//!
//! One pass distributes the rows into ranges of score that fit the cache. Each range is then sorted and
//! used on its own, by any thread.

use bytemuck::Pod;

use super::sums::{Weights, weights_of};
use crate::error::{Result, check_rows, ensure};
use crate::numbers::{BLOCK, blocks, float_key, float_of_key};
use crate::simd::vectorized;
use crate::sorting::sort;
use crate::table::Column;
use crate::{memory, parallel};

const CHUNK: usize = 1 << 15;
const SAMPLE: usize = 2048;
const GRID_BITS: u32 = 16;
const SIGN: u64 = 1 << 63;

#[derive(Clone, Copy)]
pub struct Binary<'a> {
    pub truth: Column<'a>,
    /// The value of `truth` that marks a positive row.
    pub positive: f64,
    pub scores: Column<'a>,
    pub weights: Weights<'a>,
}

/// Ascends as the score descends. The top bit is set for negative scores.
#[inline(always)]
fn key_of(score: f64) -> u64 {
    !(float_key(score) as u64 ^ SIGN)
}

/// A row. Its code is its key shifted left, with 1 added if it is positive; a range holds scores
/// of one sign, which makes up for the lost bit.
pub trait Row: Pod + Send + Sync {
    fn new(code: u64, weight: f64) -> Self;
    fn code(&self) -> u64;
    fn weight(&self) -> f64;

    /// The weight as (negative, positive).
    #[inline(always)]
    fn class_weights(&self) -> [f64; 2] {
        let (bits, mask) = (self.weight().to_bits(), (self.code() & 1).wrapping_neg());
        [f64::from_bits(bits & !mask), f64::from_bits(bits & mask)]
    }
}

impl Row for u64 {
    #[inline(always)]
    fn new(code: u64, _: f64) -> Self {
        code
    }
    #[inline(always)]
    fn code(&self) -> u64 {
        *self
    }
    #[inline(always)]
    fn weight(&self) -> f64 {
        1.0
    }
}

impl Row for [u64; 2] {
    #[inline(always)]
    fn new(code: u64, weight: f64) -> Self {
        [code, weight.to_bits()]
    }
    #[inline(always)]
    fn code(&self) -> u64 {
        self[0]
    }
    #[inline(always)]
    fn weight(&self) -> f64 {
        f64::from_bits(self[1])
    }
}

/// Numbers ranges of keys so that a sample falls evenly into them.
struct Ranges {
    low: u64,
    shift: u32,
    /// The range of each cell of an even grid over the sample.
    grid: Vec<u8>,
}

impl Ranges {
    fn new(scores: Column) -> Self {
        if scores.rows() <= CHUNK {
            return Self { low: 0, shift: 0, grid: vec![0] };
        }
        let (step, mut buffer) = (scores.rows() / SAMPLE, [0.0; BLOCK]);
        // Uneven steps, so that periodic data cannot hide from the sample.
        let rows = (0..SAMPLE).map(|at| at * step + at * at % step);
        let mut sample: Vec<u64> =
            rows.map(|row| key_of(scores.floats(row..row + 1, &mut buffer)[0])).collect();
        sample.sort_unstable();
        let span = sample[SAMPLE - 1] - sample[0];
        let (low, shift) = (sample[0], (span.max(1).ilog2() + 1).saturating_sub(GRID_BITS));
        let ranges = (scores.rows() / 2048).min(255);
        let mut grid = Vec::new();
        for range in 0..ranges {
            let last = sample[(range + 1) * SAMPLE / ranges - 1];
            grid.resize(((last - low) >> shift) as usize + 1, range as u8);
        }
        Self { low, shift, grid }
    }

    fn count(&self) -> usize {
        usize::from(self.grid[self.grid.len() - 1]) + 2
    }

    #[inline(always)]
    fn assign(&self, scores: &[f64], ids: &mut [u8]) {
        let (low, shift, grid) = (self.low, self.shift, &self.grid[..]);
        let (pairs, last) = (ids.iter_mut().zip(scores), grid.len() as u64 - 1);
        if last == 0 {
            return pairs.for_each(|(id, &score)| *id = grid[0] + u8::from(score < 0.0));
        }
        for (id, &score) in pairs {
            let key = key_of(score);
            *id = grid[(key.saturating_sub(low) >> shift).min(last) as usize] + (key >> 63) as u8;
        }
    }

    /// Ranges from this one on hold negative scores.
    fn first_negative(&self) -> usize {
        let mut id = [0];
        self.assign(&[-f64::from_bits(1)], &mut id);
        id[0].into()
    }
}

pub struct Bucketed<R> {
    rows: Vec<R>,
    /// For each chunk of `rows`, where each of its ranges starts, and where the last ends.
    bounds: Vec<Vec<u32>>,
    first_negative: usize,
    /// The (negative, positive) weight of the rows before each range, and of all.
    pub before: Vec<[f64; 2]>,
}

impl<R: Row> Bucketed<R> {
    /// `None` if a score is not finite.
    pub fn new(problem: Binary) -> Result<Option<Self>> {
        check_rows(problem.scores.rows())?;
        ensure(problem.truth.rows() == problem.scores.rows(), "expected one score per label")?;
        let ranges = Ranges::new(problem.scores);
        let mut rows = memory::zeroed::<R>(problem.scores.rows())?;
        let chunks = rows.chunks_mut(CHUNK).enumerate();
        let bucketed = parallel::map(chunks, |(index, out)| {
            distribute_rows(problem, &ranges, index * CHUNK, out)
        });
        let (mut bounds, mut before) = (Vec::new(), vec![[0.0; 2]; ranges.count() + 1]);
        for chunk in bucketed {
            let Some((starts, weights)) = chunk? else { return Ok(None) };
            before[1..].iter_mut().zip(weights).for_each(|(sum, weight)| *sum = add(*sum, weight));
            bounds.push(starts);
        }
        for range in 1..before.len() {
            before[range] = add(before[range - 1], before[range]);
        }
        Ok(Some(Self { rows, bounds, first_negative: ranges.first_negative(), before }))
    }

    /// Calls `work(range, rows)` with the sorted rows of each range.
    pub fn map_sorted<T: Send>(
        &self,
        work: impl Fn(usize, &[R]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let of_range = |range: usize| {
            let pieces = self.rows.chunks(CHUNK).zip(&self.bounds);
            let pieces = pieces
                .map(|(rows, bounds)| &rows[bounds[range] as usize..bounds[range + 1] as usize]);
            let mut rows = Vec::new();
            rows.try_reserve_exact(pieces.clone().map(<[R]>::len).sum())?;
            pieces.for_each(|piece| rows.extend_from_slice(piece));
            sort(&mut rows, R::code)?;
            work(range, &rows)
        };
        let ranges = 0..self.before.len() - 1;
        if self.bounds.len() == 1 {
            return ranges.map(of_range).collect();
        }
        parallel::map(ranges, of_range).into_iter().collect()
    }

    pub fn score(&self, range: usize, code: u64) -> f64 {
        let key = code >> 1 | if range >= self.first_negative { SIGN } else { 0 };
        float_of_key((!key ^ SIGN) as i64)
    }
}

#[inline(always)]
pub fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

type Chunk = (Vec<u32>, Vec<[f64; 2]>);

/// Writes the rows from `start` on to `out` by range, and returns the ranges' bounds and weights.
fn distribute_rows<R: Row>(
    problem: Binary,
    ranges: &Ranges,
    start: usize,
    out: &mut [R],
) -> Result<Option<Chunk>> {
    let mut ids = memory::zeroed::<u8>(out.len())?;
    let [left, right, buffer] = &mut [[0.0; BLOCK]; 3];
    let mut is_finite = true;
    let parts =
        blocks(start..start + out.len()).zip(out.chunks_mut(BLOCK).zip(ids.chunks_mut(BLOCK)));
    for (rows, (out, ids)) in parts {
        let truth = problem.truth.floats(rows.clone(), left);
        let scores = problem.scores.floats(rows.clone(), right);
        let weights = weights_of(problem.weights, rows, buffer).unwrap_or(&[1.0; BLOCK]);
        is_finite &= vectorized!({
            encode([truth, scores, weights], problem.positive, out);
            ranges.assign(scores, ids);
            scores.iter().fold(0u64, |bad, score| bad | u64::from(!score.is_finite())) == 0
        });
    }
    let mut bounds = vec![0; ranges.count() + 1];
    if vectorized!(ids.iter().fold(true, |same, &id| same & (id == ids[0]))) {
        bounds[usize::from(ids[0]) + 1..].fill(out.len() as u32);
    } else {
        let mut next = [0u32; 256];
        ids.iter().for_each(|&id| next[usize::from(id)] += 1);
        for range in 0..ranges.count() {
            bounds[range + 1] = bounds[range] + std::mem::replace(&mut next[range], bounds[range]);
        }
        for (row, id) in memory::collect(out.iter().copied())?.into_iter().zip(ids) {
            let slot = &mut next[usize::from(id)];
            out[*slot as usize] = row;
            *slot += 1;
        }
    }
    let weights =
        bounds.windows(2).map(|ends| weigh(&out[ends[0] as usize..ends[1] as usize])).collect();
    Ok(is_finite.then_some((bounds, weights)))
}

#[inline(always)]
fn encode<R: Row>([truth, scores, weights]: [&[f64]; 3], positive: f64, out: &mut [R]) {
    for ((row, &score), (&truth, &weight)) in
        out.iter_mut().zip(scores).zip(truth.iter().zip(weights))
    {
        *row = R::new(key_of(score) << 1 | u64::from(truth == positive), weight);
    }
}

fn weigh<R: Row>(rows: &[R]) -> [f64; 2] {
    if size_of::<R>() == size_of::<u64>() {
        let positives = vectorized!(rows.iter().map(|row| row.code() & 1).sum::<u64>()) as f64;
        return [rows.len() as f64 - positives, positives];
    }
    let of_block = |rows: &[R]| rows.iter().map(R::class_weights).fold([0.0; 2], add);
    rows.chunks(BLOCK).map(of_block).fold([0.0; 2], add)
}
