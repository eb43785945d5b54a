//! The only file that knows about threads.
//!
//! The pool is private and belongs to one process id, because a forked child inherits a pool but
//! not its threads. Scoped threads would be simpler, but cost 70 µs a call against the pool's 10.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::interrupt::Poll;

/// A sleeping thread takes up to 100 µs to wake, so it must get at least that much to do.
const MIN_NANOS_PER_THREAD: usize = 100_000;
/// The kernels are bound by memory, which a few cores saturate.
const MAX_AUTOMATIC_THREADS: usize = 8;

static PROCESS_LIMIT: AtomicUsize = AtomicUsize::new(0);
thread_local!(static THREAD_LIMIT: Cell<Option<usize>> = const { Cell::new(None) });

/// Sets the most threads that a kernel may use; 0 means automatic.
pub fn set_process_limit(threads: usize) {
    PROCESS_LIMIT.store(threads, Relaxed);
}

/// Overrides the process's limit for calls made from this thread.
pub fn set_thread_limit(threads: Option<usize>) {
    THREAD_LIMIT.set(threads);
}

pub fn limit() -> usize {
    match THREAD_LIMIT.get().unwrap_or_else(|| PROCESS_LIMIT.load(Relaxed)) {
        0 => automatic_limit(),
        threads => threads,
    }
}

fn automatic_limit() -> usize {
    // Not a `OnceLock`: a fork during its initialisation would leave it locked in the child.
    static CACHED: AtomicUsize = AtomicUsize::new(0);
    if CACHED.load(Relaxed) == 0 {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // joblib tells its workers their share of the machine through this variable.
        let share = std::env::var("OMP_NUM_THREADS").ok().and_then(|text| text.parse().ok());
        CACHED.store(share.unwrap_or(MAX_AUTOMATIC_THREADS).clamp(1, cores), Relaxed);
    }
    CACHED.load(Relaxed)
}

/// How many threads a job deserves that takes about `nanos` on one.
pub fn threads_for(nanos: usize) -> usize {
    match nanos / MIN_NANOS_PER_THREAD {
        0 | 1 => 1,
        deserved => deserved.min(limit()),
    }
}

/// The length of each thread's share of `len` items that take about `nanos` in all.
pub fn share(len: usize, nanos: usize) -> usize {
    len.div_ceil(threads_for(nanos)).max(1)
}

/// Cuts `0..len` into consecutive ranges of `step` items.
pub fn ranges(len: usize, step: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
}

/// Runs `work` on every task, a thread each, and returns the results in the order of the tasks.
pub fn map<T: Send, R: Send>(
    tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if tasks.len() < 2 {
        return tasks.map(work).collect();
    }
    let threads = tasks.len().min(limit());
    let mut results: Vec<Option<R>> = (0..tasks.len()).map(|_| None).collect();
    let queue = Mutex::new(tasks.zip(&mut results));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    run_on(threads, &|| {
        while let Some((task, result)) = next() {
            *result = Some(work(task));
        }
    });
    results.into_iter().flatten().collect()
}

/// Lets a task of `try_map` stop at Ctrl-C, or when another task has failed.
pub struct Progress<'a, 'b> {
    /// Only the calling thread has it, as no other can run signal handlers.
    poll: Option<&'a mut Poll<'b>>,
    is_stopped: &'a AtomicBool,
}

impl Progress<'_, '_> {
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        if self.is_stopped.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        self.poll.as_mut().map_or(Ok(()), |poll| poll.spend(steps))
    }
}

/// As `map`, for tasks that can fail or be interrupted, and that take about `nanos` in all.
pub fn try_map<T: Send, R: Send>(
    tasks: impl ExactSizeIterator<Item = T> + Send,
    nanos: usize,
    poll: &mut Poll,
    work: impl Fn(T, &mut Progress) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let threads = threads_for(nanos).min(tasks.len()).max(1);
    let mut results: Vec<Option<R>> = crate::memory::collect((0..tasks.len()).map(|_| None))?;
    let queue = Mutex::new(tasks.zip(&mut results));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let (caller, poll) = (std::thread::current().id(), Mutex::new(poll));
    let (is_stopped, first_error) = (AtomicBool::new(false), OnceLock::new());
    run_on(threads, &|| {
        let is_caller = std::thread::current().id() == caller;
        let mut guard = is_caller.then(|| poll.lock().unwrap_or_else(PoisonError::into_inner));
        let poll = guard.as_mut().map(|guard| &mut ***guard);
        let mut progress = Progress { poll, is_stopped: &is_stopped };
        while let Some((task, result)) = next() {
            match work(task, &mut progress) {
                Ok(value) => *result = Some(value),
                Err(error) => {
                    first_error.get_or_init(|| error);
                    is_stopped.store(true, Relaxed);
                    return;
                }
            }
        }
    });
    first_error.into_inner().map_or_else(|| Ok(results.into_iter().flatten().collect()), Err)
}

/// Calls `work(start, part)` on each thread's share of `out`, which takes about `nanos` to fill.
pub fn fill<T: Send, R: Send>(
    out: &mut [T],
    nanos: usize,
    work: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    let step = share(out.len(), nanos);
    map(out.chunks_mut(step).enumerate(), |(index, part)| work(index * step, part))
}

fn run_on(threads: usize, drain: &(dyn Fn() + Sync)) {
    let Some(pool) = pool(threads - 1) else { return drain() };
    pool.in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| drain());
        }
        drain();
    });
}

fn pool(helpers: usize) -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    if helpers == 0 {
        return None;
    }
    // Never wait: after a fork, the thread that holds the lock may not exist.
    let mut slot = POOL.try_lock().ok()?;
    let process = std::process::id();
    // Dropping an inherited pool would try to wake threads that are gone.
    std::mem::forget(slot.take_if(|(owner, _)| *owner != process));
    if slot.as_ref().is_none_or(|(_, pool)| pool.current_num_threads() < helpers) {
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("foldwise-{index}"));
        *slot = Some((process, Arc::new(builder.num_threads(helpers).build().ok()?)));
    }
    slot.as_ref().map(|(_, pool)| Arc::clone(pool))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_tasks() {
        for threads in [1, 2, 5] {
            set_thread_limit(Some(threads));
            assert_eq!(map(0..100, |i| i * 2), (0..200).step_by(2).collect::<Vec<_>>());
        }
    }

    #[test]
    fn only_long_jobs_get_threads() {
        set_thread_limit(Some(4));
        assert_eq!([1_000, 250_000, 9_000_000].map(threads_for), [1, 2, 4]);
    }
}
