//! A fitted tree.

use std::hint::select_unpredictable;

#[derive(Debug, PartialEq)]
pub enum Node {
    /// The left child is the next node.
    Branch { threshold: f64, feature: u32, right: u32, is_missing_left: bool },
    /// A range of `Tree::outputs`.
    Leaf { start: u32, end: u32 },
}

#[derive(Debug, Default, PartialEq)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// Pairs of output column and value. Classes that a leaf lacks are omitted.
    pub outputs: Vec<(u32, f64)>,
}

impl Tree {
    pub fn add_prediction(&self, row: &[f32], sums: &mut [f64]) {
        let mut index = 0;
        loop {
            match self.nodes[index] {
                Node::Branch { threshold, feature, right, is_missing_left } => {
                    let value = f64::from(row[feature as usize]);
                    let is_left = (value <= threshold) | (value.is_nan() & is_missing_left);
                    index = select_unpredictable(is_left, index + 1, right as usize);
                }
                Node::Leaf { start, end } => {
                    for &(column, value) in &self.outputs[start as usize..end as usize] {
                        sums[column as usize] += value;
                    }
                    return;
                }
            }
        }
    }
}
