//! Mutexes without poisoning.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub trait Locked<T> {
    /// Takes the lock. A panic aborts a release build, so poison is nothing for callers to handle.
    fn locked(&self) -> MutexGuard<'_, T>;
}

impl<T> Locked<T> for Mutex<T> {
    fn locked(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
