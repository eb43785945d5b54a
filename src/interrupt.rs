//! Lets a long kernel notice Ctrl-C.

use crate::error::{Error, Result};

/// Arithmetic steps between two looks: about a twentieth of a second.
const STEPS_PER_POLL: usize = 1 << 26;

pub struct Poll<'a> {
    steps: usize,
    interrupted: &'a mut (dyn FnMut() -> bool + Send),
}

impl<'a> Poll<'a> {
    pub fn new(interrupted: &'a mut (dyn FnMut() -> bool + Send)) -> Self {
        Self { steps: 0, interrupted }
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        let is_due = self.steps >= STEPS_PER_POLL;
        self.steps %= STEPS_PER_POLL;
        if is_due && (self.interrupted)() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
