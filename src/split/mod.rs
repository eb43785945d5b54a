//! One file per scheme. Those that scikit-learn has make its draws, in its order.

pub mod balanced_groups;
pub mod bootstrap;
mod class_counts;
pub mod group_kfold;
pub mod kfold;
pub mod multilabel;
pub mod regression_kfold;
pub mod stratified_group_kfold;
pub mod stratified_kfold;
pub mod stratified_shuffle;

use crate::error::{Result, ensure};

fn check_folds(split_count: usize, units: usize) -> Result<()> {
    ensure((1..=units).contains(&split_count), "n_splits must lie between 1 and the rows or groups")
}
