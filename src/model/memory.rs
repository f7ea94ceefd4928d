//! A limit on the memory that goes to judging one job.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

/// Readers count what they keep, and stop before they would pass the limit. Clones share the count.
/// The default has no limit.
#[derive(Debug, Clone, Default)]
pub struct MemoryBudget(Option<Arc<BudgetCount>>);

#[derive(Debug)]
struct BudgetCount {
    left: AtomicU64,
    was_exceeded: AtomicBool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("it does not fit in the memory budget")]
pub struct OverBudget;

impl From<OverBudget> for String {
    fn from(error: OverBudget) -> Self {
        error.to_string()
    }
}

/// Bytes that return to their budget when this is dropped.
#[must_use]
pub struct BorrowedMemory<'a> {
    budget: &'a MemoryBudget,
    bytes: u64,
}

impl MemoryBudget {
    pub fn new(bytes: u64) -> Self {
        Self(Some(Arc::new(BudgetCount { left: bytes.into(), was_exceeded: false.into() })))
    }

    pub fn is_limited(&self) -> bool {
        self.0.is_some()
    }

    pub fn left(&self) -> u64 {
        self.0.as_ref().map_or(u64::MAX, |count| count.left.load(Relaxed))
    }

    /// Whether anything was refused, so that what was read is not all that there is.
    pub fn was_exceeded(&self) -> bool {
        self.0.as_ref().is_some_and(|count| count.was_exceeded.load(Relaxed))
    }

    /// Succeeds if so many bytes are left, and takes none.
    pub fn check(&self, bytes: usize) -> Result<(), OverBudget> {
        if let Some(count) = &self.0
            && bytes as u64 > count.left.load(Relaxed)
        {
            count.was_exceeded.store(true, Relaxed);
            return Err(OverBudget);
        }
        Ok(())
    }

    /// Takes bytes until the job has been judged.
    pub fn spend(&self, bytes: usize) -> Result<(), OverBudget> {
        self.check(bytes)?;
        if let Some(count) = &self.0 {
            count.left.fetch_sub(bytes as u64, Relaxed);
        }
        Ok(())
    }

    pub fn borrow(&self, bytes: usize) -> Result<BorrowedMemory<'_>, OverBudget> {
        self.spend(bytes)?;
        Ok(BorrowedMemory { budget: self, bytes: bytes as u64 })
    }
}

impl Drop for BorrowedMemory<'_> {
    fn drop(&mut self) {
        if let Some(count) = &self.budget.0 {
            count.left.fetch_add(self.bytes, Relaxed);
        }
    }
}
