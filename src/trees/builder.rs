//! Grows one tree, depth first and left before right, as the order of the feature draws requires.

use std::ops::Range;

use super::criterion::{Criterion, EntropyTable, Sample, get_weight, to_float};
use super::features::FeatureSampler;
use super::ranks::Column;
use super::search::{NodeData, Searcher, Split};
use super::tree::{Node, Tree};
use crate::error::Result;
use crate::memory;
use crate::parallel::Progress;

/// scikit-learn's parameters of the same names, with fractions resolved to counts.
#[derive(Clone, Copy, Debug)]
pub struct TreeParams {
    pub criterion: Criterion,
    pub max_depth: usize,
    pub min_samples_split: usize,
    pub min_samples_leaf: u32,
    pub max_features: usize,
    pub min_impurity_decrease: f64,
}

struct PendingNode {
    samples: Range<usize>,
    depth: usize,
    constant_count: usize,
    /// How many classes the slots of its samples were numbered for.
    class_count: usize,
    /// Set for a right child.
    parent: Option<usize>,
}

pub struct Builder<'a> {
    columns: &'a [Column],
    params: TreeParams,
    entropy_table: &'a EntropyTable,
    searcher: Searcher,
    spare_samples: Vec<Sample>,
    /// By class, its slot in the current node.
    class_slots: Vec<u32>,
    /// All zero between nodes.
    class_tallies: Vec<u64>,
    /// The current node's classes, ascending, and its sums.
    classes: Vec<u32>,
    sums: Vec<u64>,
    child_sums: Vec<u64>,
}

impl<'a> Builder<'a> {
    pub fn new(
        columns: &'a [Column],
        params: TreeParams,
        class_count: usize,
        entropy_table: &'a EntropyTable,
    ) -> Result<Self> {
        Ok(Self {
            columns,
            params,
            entropy_table,
            searcher: Searcher::default(),
            spare_samples: Vec::new(),
            class_slots: memory::zeroed(class_count)?,
            class_tallies: memory::zeroed(class_count)?,
            classes: Vec::new(),
            sums: Vec::new(),
            child_sums: Vec::new(),
        })
    }

    /// `samples` is not empty, and has no weight of zero.
    pub fn grow_tree(
        mut self,
        samples: &mut [Sample],
        seed: u32,
        progress: &mut Progress,
    ) -> Result<Tree> {
        let params = self.params;
        let total_weight = samples.iter().map(|sample| sample.weight).sum::<u32>();
        let mut sampler = FeatureSampler::new(self.columns.len(), seed)?;
        self.spare_samples = memory::collect(samples.iter().copied())?;
        let mut tree = Tree::default();
        let mut stack = vec![PendingNode {
            samples: 0..samples.len(),
            depth: 0,
            constant_count: 0,
            class_count: 0,
            parent: None,
        }];
        while let Some(pending) = stack.pop() {
            let index = tree.nodes.len();
            if let Some(Node::Branch { right, .. }) =
                pending.parent.map(|parent| &mut tree.nodes[parent])
            {
                *right = index as u32;
            }
            let samples = &mut samples[pending.samples.clone()];
            self.summarize_node(samples);
            let impurity = params.criterion.compute_impurity(&self.sums, samples);
            let is_large = samples.len() >= params.min_samples_split
                && samples.len() / 2 >= params.min_samples_leaf as usize;
            if !(is_large && pending.depth < params.max_depth && impurity > f64::EPSILON) {
                self.push_leaf(&mut tree)?;
                continue;
            }
            let class_count = self.classes.len();
            if class_count != pending.class_count {
                self.assign_slots(samples);
            }
            let mut draws = sampler.start_node(pending.constant_count, params.max_features);
            let node = NodeData {
                columns: self.columns,
                samples,
                sums: &self.sums,
                min_samples_leaf: params.min_samples_leaf,
                entropy_table: self.entropy_table,
            };
            let split = self.searcher.find_split(params.criterion, node, &mut draws, progress)?;
            let constant_count = draws.finish_node();
            let Some(split) = split else {
                self.push_leaf(&mut tree)?;
                continue;
            };
            let left_count = self.partition_samples(samples, split);
            let decrease = self.compute_decrease(samples, left_count, impurity, total_weight);
            if decrease + f64::EPSILON < params.min_impurity_decrease {
                self.push_leaf(&mut tree)?;
                continue;
            }
            let branch = Node::Branch {
                threshold: self.columns[split.feature].compute_threshold(split.low, split.high),
                feature: split.feature as u32,
                right: 0,
                is_missing_left: split.is_missing_left.unwrap_or(2 * left_count > samples.len()),
            };
            memory::push(&mut tree.nodes, branch)?;
            let Range { start, end } = pending.samples;
            let (middle, depth) = (start + left_count, pending.depth + 1);
            for (samples, parent) in [(middle..end, Some(index)), (start..middle, None)] {
                memory::push(
                    &mut stack,
                    PendingNode { samples, depth, constant_count, class_count, parent },
                )?;
            }
        }
        Ok(tree)
    }

    /// Sets `classes` and `sums`, which leave out the classes that the node lacks.
    fn summarize_node(&mut self, samples: &[Sample]) {
        if self.params.criterion == Criterion::SquaredError {
            return Criterion::SquaredError.sum_samples(samples, 2, &mut self.sums);
        }
        let tallies = &mut self.class_tallies[..];
        for sample in samples {
            tallies[sample.target as usize] += sample.to_tally();
        }
        self.classes.clear();
        self.sums.clear();
        for (tally, class) in tallies.iter_mut().zip(0..).filter(|(tally, _)| **tally != 0) {
            self.classes.push(class);
            self.sums.push(std::mem::take(tally));
        }
    }

    /// Renumbers the node's classes. Deep nodes have few, so their histograms are narrow.
    fn assign_slots(&mut self, samples: &mut [Sample]) {
        let slots = &mut self.class_slots[..];
        for (&class, slot) in self.classes.iter().zip(0..) {
            slots[class as usize] = slot;
        }
        samples.iter_mut().for_each(|sample| sample.slot = slots[sample.target as usize]);
    }

    /// Returns the left child's sample count. It is stable, so that ranks are read in row order.
    #[inline(never)]
    fn partition_samples(&mut self, samples: &mut [Sample], split: Split) -> usize {
        let column = &self.columns[split.feature];
        let is_missing_left = split.is_missing_left == Some(true);
        let left_missing_rank =
            if is_missing_left { column.levels.len() as u32 - 1 } else { u32::MAX };
        let (spare, mut left_count) = (&mut self.spare_samples[..], 0);
        for index in 0..samples.len() {
            let sample = samples[index];
            let rank = column.ranks[sample.row as usize];
            samples[left_count] = sample;
            spare[index - left_count] = sample;
            left_count += usize::from((rank <= split.low) | (rank == left_missing_rank));
        }
        let right = &mut samples[left_count..];
        right.copy_from_slice(&spare[..right.len()]);
        left_count
    }

    /// The weighted decrease in impurity. Rounding can make it negative, which ends the branch.
    fn compute_decrease(
        &mut self,
        samples: &[Sample],
        left_count: usize,
        impurity: f64,
        total_weight: u32,
    ) -> f64 {
        let criterion = self.params.criterion;
        let weight = f64::from(get_weight(criterion.sum_tallies(&self.sums)));
        let weigh_impurity = |sums: &[u64], child: &[Sample]| {
            let share = f64::from(get_weight(criterion.sum_tallies(sums))) / weight;
            share * criterion.compute_impurity(sums, child)
        };
        let (left, right) = samples.split_at(left_count);
        let sums = &mut self.child_sums;
        let is_left_smaller = left.len() <= right.len();
        let (smaller, larger) = if is_left_smaller { (left, right) } else { (right, left) };
        criterion.sum_samples(smaller, self.sums.len(), sums);
        let smaller_term = weigh_impurity(sums, smaller);
        sums.iter_mut().zip(&self.sums).for_each(|(sum, total)| *sum = total.wrapping_sub(*sum));
        let larger_term = weigh_impurity(sums, larger);
        let (left_term, right_term) =
            if is_left_smaller { (smaller_term, larger_term) } else { (larger_term, smaller_term) };
        weight / f64::from(total_weight) * (impurity - right_term - left_term)
    }

    fn push_leaf(&self, tree: &mut Tree) -> Result<()> {
        let start = tree.outputs.len() as u32;
        let weight = f64::from(get_weight(self.params.criterion.sum_tallies(&self.sums)));
        if self.params.criterion == Criterion::SquaredError {
            memory::push(&mut tree.outputs, (0, to_float(self.sums[1]) / weight))?;
        }
        for (&class, &tally) in self.classes.iter().zip(&self.sums) {
            memory::push(&mut tree.outputs, (class, f64::from(get_weight(tally)) / weight))?;
        }
        memory::push(&mut tree.nodes, Node::Leaf { start, end: tree.outputs.len() as u32 })
    }
}
