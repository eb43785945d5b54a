//! Rows of a least-squares problem, laid out for one product with their own transpose.

use crate::error::{Result, ensure};
use crate::simd::vectorized;
use crate::table::Table;

const AHEAD: usize = 8;

/// For each of `rows`: a one, and then that row of each table, less `shift`.
pub fn write_rows(tables: [Table; 2], rows: &[i64], shift: &[f64], out: &mut [f64]) -> Result<()> {
    let ([x, y], width) = (tables, 1 + shift.len());
    let fits = shift.len() == x.columns() + y.columns() && out.len() == rows.len() * width;
    ensure(fits && x.rows() == y.rows(), "the tables, the shift and the output must match")?;
    let (x_shift, y_shift) = shift.split_at(x.columns());
    // On one thread, as a second would compete with the threads of the product that follows.
    vectorized!({
        for (at, (out, &row)) in out.chunks_exact_mut(width).zip(rows).enumerate() {
            ensure((row as usize) < x.rows(), "a row is out of range")?;
            if let Some(&later) = rows.get(at + AHEAD).filter(|&&later| later != row + AHEAD as i64)
            {
                x.prefetch_row(later as usize);
            }
            out[0] = 1.0;
            let (x_out, y_out) = out[1..].split_at_mut(x.columns());
            x.write_shifted(row as usize, x_shift, x_out);
            y.write_shifted(row as usize, y_shift, y_out);
        }
        Ok(())
    })
}
