//! The one error type of the crate.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(&'static str),
    #[error("{0} rows are more than the limit of {MAX_ROWS}")]
    TooManyRows(usize),
    #[error("not enough memory for foldwise's working space")]
    OutOfMemory,
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Kernels hold row numbers and counts as `u32`.
pub const MAX_ROWS: usize = u32::MAX as usize;

impl From<std::collections::TryReserveError> for Error {
    fn from(_: std::collections::TryReserveError) -> Self {
        Error::OutOfMemory
    }
}

pub fn ensure(condition: bool, otherwise: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Invalid(otherwise)) }
}

pub fn check_rows(row_count: usize) -> Result<()> {
    if row_count <= MAX_ROWS { Ok(()) } else { Err(Error::TooManyRows(row_count)) }
}
