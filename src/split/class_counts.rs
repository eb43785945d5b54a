//! The classes within each group.

use crate::error::Result;
use crate::memory;
use crate::partition::{Id, Partition, starts};

/// Counts the classes of one group at a time, as a table of all groups could be huge.
pub struct ClassCounts<'a, Class> {
    classes_by_group: Vec<Class>,
    starts: Vec<u32>,
    pub sizes: &'a [u32],
    pub counts: Vec<u32>,
    members: Vec<(usize, f64)>,
}

impl<'a, Class: Id> ClassCounts<'a, Class> {
    pub fn new(ids: &[Class], classes: usize, groups: &'a Partition) -> Result<Self> {
        let classes_by_group = groups.sort_by_part(|row| ids[row])?;
        let mut members = Vec::new();
        members.try_reserve(classes)?;
        let starts = starts(groups.sizes().iter().copied())?;
        let counts = memory::zeroed(classes)?;
        Ok(Self { classes_by_group, starts, sizes: groups.sizes(), counts, members })
    }

    /// The classes that occur in `group`, with their numbers of rows.
    pub fn count(&mut self, group: usize) -> &[(usize, f64)] {
        let rows =
            &self.classes_by_group[self.starts[group] as usize..][..self.sizes[group] as usize];
        rows.iter().for_each(|class| self.counts[class.index()] += 1);
        self.members.clear();
        let classes = self.counts.len();
        let mut collect = |class: usize| {
            if self.counts[class] > 0 {
                self.members.push((class, std::mem::take(&mut self.counts[class]).into()));
            }
        };
        if classes <= rows.len() {
            (0..classes).for_each(collect);
        } else {
            rows.iter().for_each(|class| collect(class.index()));
        }
        &self.members
    }
}
