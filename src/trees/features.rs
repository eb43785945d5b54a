//! The order in which nodes try features, draw for draw as in scikit-learn.

use crate::error::Result;
use crate::memory;

pub struct FeatureSampler {
    xorshift_state: u32,
    /// A permutation of the features that starts with those constant in the current node.
    order: Vec<u32>,
    /// That prefix, in the order of discovery.
    constants: Vec<u32>,
}

/// The progress of one node through `FeatureSampler::order`.
pub struct FeatureDraws<'a> {
    sampler: &'a mut FeatureSampler,
    remaining_draws: usize,
    inherited_count: usize,
    /// How many of the inherited constants have been drawn.
    skipped_count: usize,
    constant_count: usize,
    /// The features from this index on have been searched.
    end: usize,
    current: usize,
}

impl FeatureSampler {
    pub fn new(feature_count: usize, seed: u32) -> Result<Self> {
        let order = memory::collect(0..feature_count as u32)?;
        Ok(Self { xorshift_state: seed.max(1), order, constants: memory::zeroed(feature_count)? })
    }

    /// `inherited_count` features were found constant by the node's ancestors.
    pub fn start_node(&mut self, inherited_count: usize, max_features: usize) -> FeatureDraws<'_> {
        FeatureDraws {
            remaining_draws: max_features,
            inherited_count,
            skipped_count: 0,
            constant_count: inherited_count,
            end: self.order.len(),
            current: 0,
            sampler: self,
        }
    }

    #[inline(always)]
    fn draw_below(&mut self, bound: usize) -> usize {
        self.xorshift_state ^= self.xorshift_state << 13;
        self.xorshift_state ^= self.xorshift_state >> 17;
        self.xorshift_state ^= self.xorshift_state << 5;
        ((self.xorshift_state & (u32::MAX >> 1)) % bound as u32) as usize
    }
}

impl FeatureDraws<'_> {
    /// The next feature to search. The caller must then call `record_result`.
    #[inline(always)]
    pub fn draw_feature(&mut self) -> Option<usize> {
        // Drawing continues past `max_features` until one feature is not constant.
        let needs_feature = self.end == self.sampler.order.len();
        while self.end > self.constant_count && (self.remaining_draws > 0 || needs_feature) {
            self.remaining_draws = self.remaining_draws.saturating_sub(1);
            let found_count = self.constant_count - self.inherited_count;
            let bound = self.end - found_count - self.skipped_count;
            let index = self.skipped_count + self.sampler.draw_below(bound);
            if index >= self.inherited_count {
                self.current = index + found_count;
                return Some(self.sampler.order[self.current] as usize);
            }
            self.sampler.order.swap(index, self.skipped_count);
            self.skipped_count += 1;
        }
        None
    }

    #[inline(always)]
    pub fn record_result(&mut self, is_constant: bool) {
        if is_constant {
            self.sampler.order.swap(self.current, self.constant_count);
            self.constant_count += 1;
        } else {
            self.end -= 1;
            self.sampler.order.swap(self.current, self.end);
        }
    }

    /// Returns the number of constant features that the node's children inherit.
    pub fn finish_node(self) -> usize {
        let FeatureSampler { order, constants, .. } = self.sampler;
        let (inherited, found) =
            (..self.inherited_count, self.inherited_count..self.constant_count);
        order[inherited].copy_from_slice(&constants[inherited]);
        constants[found.clone()].copy_from_slice(&order[found]);
        self.constant_count
    }
}
