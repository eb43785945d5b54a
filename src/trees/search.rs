//! The best split of one node: each feature's samples are visited in the order of their ranks.

use super::criterion::{Criterion, EntropyTable, Sample, get_count, get_weight};
use super::features::FeatureDraws;
use super::ranks::Column;
use crate::error::Result;
use crate::memory;
use crate::parallel::Progress;
use crate::simd::vectorized;

const WORD_BITS: usize = u64::BITS as usize;
/// A larger histogram misses the cache so often that sorting is quicker.
const MAX_HISTOGRAM_SLOTS: usize = 1 << 16;
/// A sparser histogram takes longer to traverse than its samples take to sort.
const MAX_LEVELS_PER_SAMPLE: usize = 128;
const MIN_RADIX_SORT_LENGTH: usize = 64;
const MAX_DIGIT_BITS: u32 = 11;
const NANOS_PER_SAMPLE: usize = 4;

#[derive(Clone, Copy)]
pub struct Split {
    score: f64,
    pub feature: usize,
    /// The ranks on either side of the threshold.
    pub low: u32,
    pub high: u32,
    /// `None` if the node has no missing value of the feature.
    pub is_missing_left: Option<bool>,
}

#[derive(Clone, Copy)]
pub struct NodeData<'a> {
    pub columns: &'a [Column],
    pub samples: &'a [Sample],
    pub sums: &'a [u64],
    pub min_samples_leaf: u32,
    pub entropy_table: &'a EntropyTable,
}

/// Sums in an array, which stays in registers, or for many classes in a `Vec`.
trait Sums: AsRef<[u64]> + AsMut<[u64]> + Clone {}
impl<T: AsRef<[u64]> + AsMut<[u64]> + Clone> Sums for T {}

/// Moves one feature's samples to the left child in ascending order, and scores each boundary.
struct Scan<'a, S> {
    criterion: Criterion,
    node: NodeData<'a>,
    column: &'a Column,
    total: S,
    total_tally: u64,
    left: S,
    lowest: u32,
    previous: u32,
    best_score: f64,
    best_ranks: Option<(u32, u32)>,
}

impl<S: Sums> Scan<'_, S> {
    /// Scores the boundary below `rank`. The caller then adds that rank's samples to `left`.
    #[inline(always)]
    fn advance_to(&mut self, rank: u32) {
        let previous = std::mem::replace(&mut self.previous, rank);
        self.lowest = self.lowest.min(rank);
        if previous >= rank {
            return;
        }
        let left_tally = self.criterion.sum_tallies(self.left.as_ref());
        let right_tally = self.total_tally - left_tally;
        if get_count(left_tally.min(right_tally)) < self.node.min_samples_leaf {
            return;
        }
        let score = self.criterion.score_split(
            self.left.as_ref(),
            self.total.as_ref(),
            [get_weight(left_tally), get_weight(right_tally)],
            self.best_score,
            self.node.entropy_table,
        );
        if score > self.best_score && self.column.can_separate(previous, rank) {
            self.best_score = score;
            self.best_ranks = Some((previous, rank));
        }
    }
}

/// Scratch space. `bins` and `occupied` are all zero between scans.
#[derive(Default)]
pub struct Searcher {
    bins: Vec<u64>,
    /// One bit per bin.
    occupied: Vec<u64>,
    keys: Vec<u64>,
    spare_keys: Vec<u64>,
    offsets: Vec<u32>,
}

#[inline(always)]
fn reserve_zeroed<T: bytemuck::Pod>(buffer: &mut Vec<T>, length: usize) -> Result<&mut [T]> {
    if buffer.len() < length {
        *buffer = memory::zeroed(length)?;
    }
    Ok(&mut buffer[..length])
}

impl Searcher {
    pub fn find_split(
        &mut self,
        criterion: Criterion,
        node: NodeData,
        draws: &mut FeatureDraws,
        progress: &mut Progress,
    ) -> Result<Option<Split>> {
        // Each expansion is compiled for one criterion and one number of slots.
        macro_rules! search {
            ($criterion:ident, $zeros:expr) => {
                vectorized!(self.search_features(
                    Criterion::$criterion,
                    $zeros,
                    node,
                    draws,
                    progress
                ))
            };
        }
        match (criterion, node.sums.len()) {
            (Criterion::SquaredError, _) => search!(SquaredError, [0; 2]),
            (Criterion::Gini, ..=2) => search!(Gini, [0; 2]),
            (Criterion::Gini, ..=4) => search!(Gini, [0; 4]),
            (Criterion::Gini, ..=8) => search!(Gini, [0; 8]),
            (Criterion::Gini, ..=12) => search!(Gini, [0; 12]),
            (Criterion::Gini, length) => search!(Gini, vec![0; length]),
            (Criterion::Entropy, ..=2) => search!(Entropy, [0; 2]),
            (Criterion::Entropy, length) => search!(Entropy, vec![0; length]),
        }
    }

    #[inline(always)]
    fn search_features<S: Sums>(
        &mut self,
        criterion: Criterion,
        zeros: S,
        node: NodeData,
        draws: &mut FeatureDraws,
        progress: &mut Progress,
    ) -> Result<Option<Split>> {
        let mut total = zeros.clone();
        total.as_mut()[..node.sums.len()].copy_from_slice(node.sums);
        let mut best: Option<Split> = None;
        while let Some(feature) = draws.draw_feature() {
            progress.spend(node.samples.len() * (NANOS_PER_SAMPLE + node.sums.len()))?;
            let column = &node.columns[feature];
            // Missing values have the highest rank, so the first scan sends them right.
            for is_missing_left in [false, true] {
                let mut scan = Scan {
                    criterion,
                    node,
                    column,
                    total: total.clone(),
                    total_tally: criterion.sum_tallies(total.as_ref()),
                    left: if is_missing_left {
                        sum_missing(criterion, zeros.clone(), node, column)
                    } else {
                        zeros.clone()
                    },
                    lowest: u32::MAX,
                    previous: u32::MAX,
                    best_score: best.map_or(f64::NEG_INFINITY, |best| best.score),
                    best_ranks: None,
                };
                self.run_scan(&mut scan)?;
                let has_missing = column.is_missing(scan.previous);
                if let Some((low, high)) = scan.best_ranks {
                    let is_missing_left = has_missing.then_some(is_missing_left);
                    best =
                        Some(Split { score: scan.best_score, feature, low, high, is_missing_left });
                }
                if is_missing_left || !has_missing {
                    draws.record_result(!column.can_separate(scan.lowest, scan.previous));
                    break;
                }
            }
        }
        Ok(best)
    }

    #[inline(always)]
    fn run_scan<S: Sums>(&mut self, scan: &mut Scan<S>) -> Result<()> {
        let level_count = scan.column.levels.len();
        let is_small = level_count * scan.left.as_ref().len() <= MAX_HISTOGRAM_SLOTS;
        if is_small && level_count <= MAX_LEVELS_PER_SAMPLE * scan.node.samples.len() {
            return self.scan_histogram(scan);
        }
        let samples = scan.node.samples;
        for &key in self.sort_by_rank(samples, scan.column)? {
            scan.advance_to((key >> 32) as u32);
            scan.criterion.add_sample_to_lanes(scan.left.as_mut(), &samples[key as u32 as usize]);
        }
        Ok(())
    }

    #[inline(always)]
    fn scan_histogram<S: Sums>(&mut self, scan: &mut Scan<S>) -> Result<()> {
        let (width, level_count) = (scan.left.as_ref().len(), scan.column.levels.len());
        let bins = reserve_zeroed(&mut self.bins, level_count * width)?;
        let occupied = reserve_zeroed(&mut self.occupied, level_count.div_ceil(WORD_BITS))?;
        let (samples, ranks) = (scan.node.samples, &scan.column.ranks[..]);
        if scan.criterion == Criterion::SquaredError {
            fill_histogram::<true>(samples, ranks, width, bins, occupied);
        } else {
            fill_histogram::<false>(samples, ranks, width, bins, occupied);
        }
        for (word_index, word) in occupied.iter_mut().enumerate() {
            let mut bits = std::mem::take(word);
            while bits != 0 {
                let rank = word_index * WORD_BITS + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                scan.advance_to(rank as u32);
                for (sum, slot) in
                    scan.left.as_mut().iter_mut().zip(&mut bins[rank * width..][..width])
                {
                    *sum = sum.wrapping_add(std::mem::take(slot));
                }
            }
        }
        Ok(())
    }

    /// Ascending keys, each with a rank in its high half and a sample's index in its low half.
    #[inline(never)]
    fn sort_by_rank(&mut self, samples: &[Sample], column: &Column) -> Result<&[u64]> {
        let mut keys = reserve_zeroed(&mut self.keys, samples.len())?;
        for ((key, sample), index) in keys.iter_mut().zip(samples).zip(0..) {
            *key = u64::from(column.ranks[sample.row as usize]) << 32 | index;
        }
        if keys.len() < MIN_RADIX_SORT_LENGTH {
            keys.sort_unstable();
            return Ok(keys);
        }
        let mut spare = reserve_zeroed(&mut self.spare_keys, samples.len())?;
        let rank_bits = column.levels.len().next_power_of_two().ilog2().max(1);
        let pass_count = rank_bits.div_ceil((keys.len().ilog2() + 1).min(MAX_DIGIT_BITS));
        let digit_bits = rank_bits.div_ceil(pass_count);
        let offsets = reserve_zeroed(&mut self.offsets, 1 << digit_bits)?;
        for pass in 0..pass_count {
            sort_by_digit(keys, spare, offsets, 32 + pass * digit_bits);
            std::mem::swap(&mut keys, &mut spare);
        }
        Ok(keys)
    }
}

/// Not inlined, so that its loops have the registers to themselves.
#[inline(never)]
fn fill_histogram<const IS_REGRESSION: bool>(
    samples: &[Sample],
    ranks: &[u32],
    width: usize,
    bins: &mut [u64],
    occupied: &mut [u64],
) {
    // Both classification criteria have the same sums.
    let criterion = if IS_REGRESSION { Criterion::SquaredError } else { Criterion::Gini };
    if let [word] = occupied {
        // A single word accumulates in a register.
        let mut bits = 0;
        for sample in samples {
            let rank = ranks[sample.row as usize];
            criterion.add_sample_at(bins, rank as usize * width, sample);
            bits |= 1 << rank;
        }
        *word = bits;
        return;
    }
    for sample in samples {
        let rank = ranks[sample.row as usize] as usize;
        criterion.add_sample_at(bins, rank * width, sample);
        occupied[rank / WORD_BITS] |= 1 << (rank % WORD_BITS);
    }
}

#[inline(never)]
fn sum_missing<S: Sums>(criterion: Criterion, mut sums: S, node: NodeData, column: &Column) -> S {
    let missing_rank = column.levels.len() as u32 - 1;
    for sample in node.samples.iter().filter(|each| column.ranks[each.row as usize] == missing_rank)
    {
        criterion.add_sample(sums.as_mut(), sample);
    }
    sums
}

/// One stable pass of a radix sort. The length of `offsets` is the radix, a power of two.
fn sort_by_digit(keys: &[u64], sorted: &mut [u64], offsets: &mut [u32], shift: u32) {
    let mask = offsets.len() - 1;
    let get_digit = |key: u64| (key >> shift) as usize & mask;
    offsets.fill(0);
    keys.iter().for_each(|&key| offsets[get_digit(key)] += 1);
    let mut start = 0;
    for offset in &mut *offsets {
        start += std::mem::replace(offset, start);
    }
    for &key in keys {
        let offset = &mut offsets[get_digit(key)];
        sorted[*offset as usize] = key;
        *offset += 1;
    }
}
