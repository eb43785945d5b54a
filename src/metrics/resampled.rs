//! Many resamples of the rows: as weights, or as the areas of a problem that is sorted only once.

use super::ordering::Row;
use super::ranking::{Areas, of_sorted};
use crate::error::{Result, ensure};
use crate::numbers::BLOCK;
use crate::partition::{Id, Partition, with_ids};
use crate::rng::Mt19937;
use crate::shuffle::Shuffler;
use crate::simd::vectorized;
use crate::{memory, parallel};

/// What one call may resample in all, since Ctrl-C must wait for it.
const MOST_ROWS: usize = 1 << 26;

/// For each seed, how often each row is drawn.
pub fn write_counts(
    row_count: usize,
    groups: Option<&Partition>,
    seeds: &[u32],
    out: &mut [f64],
) -> Result<()> {
    ensure(
        row_count > 0 && groups.is_none_or(|groups| groups.rows() == row_count),
        "expected a group per row",
    )?;
    let step = parallel::share(seeds.len(), 2 * out.len());
    let shares = parallel::map(
        out.chunks_mut(step * row_count).zip(seeds.chunks(step)),
        |(out, seeds)| {
            let mut counts = memory::zeroed(groups.map_or(row_count, Partition::parts))?;
            for (out, &seed) in out.chunks_mut(row_count).zip(seeds) {
                Shuffler::new(&mut Mt19937::seeded(seed)).resample(&mut counts);
                match groups {
                    None => vectorized!(
                        out.iter_mut().zip(&counts).for_each(|(slot, &count)| *slot = count.into())
                    ),
                    Some(groups) => with_ids!(groups, ids => {
                        out.iter_mut().zip(ids).for_each(|(slot, id)| *slot = counts[id.index()].into());
                    }),
                }
            }
            Ok(())
        },
    );
    shares.into_iter().collect()
}

pub struct Ranked {
    /// By descending score, each row's code and the unit that is drawn for it.
    rows: Vec<(u64, u32)>,
    units: usize,
}

impl Ranked {
    /// `ranks` numbers the distinct scores in ascending order.
    pub fn new(ranks: &Partition, is_positive: &[u8], groups: Option<&Partition>) -> Result<Self> {
        let fits = groups.map_or(ranks.rows(), Partition::rows) == ranks.rows();
        ensure(fits && is_positive.len() == ranks.rows(), "expected one score per label")?;
        let order = ranks.sort_by_part(|row| row as u32)?;
        let rows = memory::collect(order.iter().rev().map(|&row| {
            let at = row as usize;
            let rank = with_ids!(ranks, ids => ids[at].index()) as u64;
            let unit =
                groups.map_or(row, |groups| with_ids!(groups, ids => ids[at].index()) as u32);
            (rank << 1 | u64::from(is_positive[at] != 0), unit)
        }))?;
        Ok(Self { rows, units: groups.map_or(ranks.rows(), Partition::parts) })
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// For the resample that each seed gives.
    pub fn areas(&self, seeds: &[u32]) -> Result<Vec<Areas>> {
        ensure(seeds.len() <= 2 + MOST_ROWS / self.rows().max(1), "too many seeds for one call")?;
        let mut found = memory::collect(seeds.iter().map(|_| Areas::default()))?;
        let nanos = seeds.len().saturating_mul(5 * self.rows());
        let shares = parallel::fill(&mut found, nanos, |start, found| -> Result<()> {
            let mut counts = memory::zeroed(self.units)?;
            let mut drawn = memory::zeroed::<[u64; 2]>(self.rows())?;
            for (areas, &seed) in found.iter_mut().zip(&seeds[start..]) {
                Shuffler::new(&mut Mt19937::seeded(seed)).resample(&mut counts);
                let (mut kept, mut total, mut positives) = (0, 0, 0);
                for block in self.rows.chunks(BLOCK) {
                    // Reading the counts first keeps their cache misses out of the chain of stores.
                    let mut gathered = [0; BLOCK];
                    gathered
                        .iter_mut()
                        .zip(block)
                        .for_each(|(slot, row)| *slot = counts[row.1 as usize]);
                    for (&(code, _), &count) in block.iter().zip(&gathered) {
                        drawn[kept] = Row::new(code, count.into());
                        kept += usize::from(count > 0);
                        total += u64::from(count);
                        positives += u64::from(count) * (code & 1);
                    }
                }
                *areas = of_sorted(&drawn[..kept], [(total - positives) as f64, positives as f64]);
            }
            Ok(())
        });
        shares.into_iter().collect::<Result<()>>()?;
        Ok(found)
    }
}
