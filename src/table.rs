//! Numbers in rows and columns with any strides, read a block of one column at a time.

use std::ops::Range;

use crate::error::{Result, ensure};
use crate::numbers::{BLOCK, Numbers, with_values};
use crate::simd::{prefetch, vectorized};

pub type Buffer = [f64; BLOCK];

#[derive(Clone, Copy)]
pub struct Table<'a> {
    values: Numbers<'a>,
    shape: [usize; 2],
    steps: [usize; 2],
}

impl<'a> Table<'a> {
    pub fn new(values: Numbers<'a>, shape: [usize; 2], steps: [usize; 2]) -> Result<Self> {
        ensure(!shape.contains(&0), "a table cannot be empty")?;
        let last = (shape[0] - 1) * steps[0] + (shape[1] - 1) * steps[1];
        ensure(last < values.len(), "a table must lie within its values")?;
        Ok(Self { values, shape, steps })
    }

    pub fn shape(self) -> [usize; 2] {
        self.shape
    }

    pub fn rows(self) -> usize {
        self.shape[0]
    }

    pub fn columns(self) -> usize {
        self.shape[1]
    }

    pub fn cells(self) -> usize {
        self.rows().saturating_mul(self.columns())
    }

    pub fn column(self, index: usize) -> Column<'a> {
        let (start, step) = (index * self.steps[1], self.steps[0]);
        Column { values: self.values, start, step, rows: self.rows() }
    }

    #[inline(always)]
    pub fn prefetch_row(self, row: usize) {
        let (first, step) = (row.wrapping_mul(self.steps[0]), self.steps[1]);
        for column in (0..self.columns()).step_by(if step == 1 { 8 } else { 1 }) {
            with_values!(self.values, all => prefetch(all, first.wrapping_add(column * step)));
        }
    }

    /// Writes one row, less `shift`, as `f64`.
    #[inline(always)]
    #[allow(clippy::unnecessary_cast)]
    pub fn write_shifted(self, row: usize, shift: &[f64], out: &mut [f64]) {
        let (first, step) = (row * self.steps[0], self.steps[1]);
        match self.values {
            Numbers::Bool(values) => read(&values[first..], step, out, |byte| f64::from(byte != 0)),
            _ => with_values!(self.values, all => read(&all[first..], step, out, |one| one as f64)),
        }
        out.iter_mut().zip(shift).for_each(|(value, shift)| *value -= shift);
    }

    pub fn only_column(self, row_count: usize) -> Result<Column<'a>> {
        ensure(self.shape == [row_count, 1], "expected one value per row")?;
        Ok(self.column(0))
    }
}

#[derive(Clone, Copy)]
pub struct Column<'a> {
    values: Numbers<'a>,
    start: usize,
    step: usize,
    rows: usize,
}

impl<'a> Column<'a> {
    pub fn rows(self) -> usize {
        self.rows
    }

    /// A column that repeats the value at `row`.
    pub fn repeating(self, row: usize) -> Self {
        Self { start: self.start + row * self.step, step: 0, ..self }
    }

    /// Whether some values might have no exact `f64`.
    pub fn is_wide(self) -> bool {
        matches!(self.values, Numbers::I64(_) | Numbers::U64(_))
    }

    /// The value at `row` of a wide column, and otherwise `None`.
    #[inline(always)]
    pub fn wide(self, row: usize) -> Option<i128> {
        match self.values {
            Numbers::I64(values) => Some(values[self.start + row * self.step].into()),
            Numbers::U64(values) => Some(values[self.start + row * self.step].into()),
            _ => None,
        }
    }

    /// Up to `BLOCK` rows as `f64`.
    #[allow(clippy::unnecessary_cast)]
    pub fn floats<'b>(self, rows: Range<usize>, buffer: &'b mut Buffer) -> &'b [f64]
    where
        'a: 'b,
    {
        let first = self.start + rows.start * self.step;
        if let (Numbers::F64(values), 1) = (self.values, self.step) {
            return &values[first..][..rows.len()];
        }
        let out = &mut buffer[..rows.len()];
        vectorized!(match self.values {
            Numbers::Bool(values) =>
                read(&values[first..], self.step, out, |byte| f64::from(byte != 0)),
            _ =>
                with_values!(self.values, values => read(&values[first..], self.step, out, |value| value as f64)),
        });
        out
    }
}

#[inline(always)]
fn read<T: Copy>(values: &[T], step: usize, out: &mut [f64], widen: impl Fn(T) -> f64) {
    match step {
        0 => out.fill(widen(values[0])),
        1 => out.iter_mut().zip(values).for_each(|(slot, &value)| *slot = widen(value)),
        _ => {
            let (quads, rest) = out.as_chunks_mut::<4>();
            let mut at = 0;
            for quad in quads {
                let rows = &values[at..=at + 3 * step];
                *quad = [rows[0], rows[step], rows[2 * step], rows[3 * step]].map(&widen);
                at += 4 * step;
            }
            rest.iter_mut().zip(0..).for_each(|(slot, row)| *slot = widen(values[at + row * step]));
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub fn table_of(values: &[f64]) -> Table<'_> {
        Table::new(Numbers::F64(values), [values.len(), 1], [1, 1]).unwrap()
    }

    #[test]
    fn columns_follow_the_strides() {
        let values = Numbers::I16(&[1, 2, 3, 4, 5, 6]);
        let column = Table::new(values, [3, 2], [2, 1]).unwrap().column(1);
        assert_eq!(column.floats(1..3, &mut [0.0; BLOCK]), [4.0, 6.0]);
        assert_eq!(column.repeating(1).floats(0..3, &mut [0.0; BLOCK]), [4.0; 3]);
        assert!(Table::new(values, [3, 2], [2, 2]).is_err());
    }
}
