//! Scratch space that grows with the input: running out is an error, never an abort.

use bytemuck::Pod;

use crate::error::{Error, Result};

pub fn zeroed<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut buffer = bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory)?;
    ask_for_huge_pages(bytemuck::cast_slice_mut(&mut buffer));
    Ok(buffer)
}

pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let items = items.into_iter();
    let mut buffer = Vec::new();
    let (least, most) = items.size_hint();
    buffer.try_reserve_exact(most.unwrap_or(least))?;
    buffer.extend(items);
    Ok(buffer)
}

pub fn push<T>(buffer: &mut Vec<T>, item: T) -> Result<()> {
    buffer.try_reserve(1)?;
    buffer.push(item);
    Ok(())
}

/// False if the user has turned off NumPy's huge pages with `NUMPY_MADVISE_HUGEPAGE=0`.
#[cfg(target_os = "linux")]
fn are_huge_pages_enabled() -> bool {
    static IS_ENABLED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let setting = std::env::var("NUMPY_MADVISE_HUGEPAGE").unwrap_or_default();
        setting.trim().parse::<i64>() != Ok(0)
    });
    *IS_ENABLED
}

/// Faulting in small pages costs more than most kernels do. NumPy gives the same advice.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages(bytes: &mut [u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skip = bytes.as_ptr().align_offset(HUGE_PAGE);
    if let Some(aligned) = bytes.get_mut(skip..).filter(|rest| rest.len() >= HUGE_PAGE)
        && are_huge_pages_enabled()
    {
        let len = aligned.len() / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies inside `bytes`, and this advice never changes its contents.
        unsafe { libc::madvise(aligned.as_mut_ptr().cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut [u8]) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_absurd_size_is_an_error() {
        assert_eq!(zeroed::<u64>(1 << 58), Err(Error::OutOfMemory));
        assert_eq!(collect(0..1u64 << 58), Err(Error::OutOfMemory));
    }
}
