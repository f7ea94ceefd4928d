//! The time, which tests replace.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;

#[derive(Debug, Clone, Default)]
pub enum Clock {
    #[default]
    System,
    /// Stands still until it is advanced. Clones share the time.
    Manual(Arc<Mutex<Timestamp>>),
}

impl Clock {
    pub fn manual(start: Timestamp) -> Self {
        Self::Manual(Arc::new(Mutex::new(start)))
    }

    pub fn now(&self) -> Timestamp {
        match self {
            Self::System => Timestamp::now(),
            Self::Manual(now) => *now.lock().expect("no panic under this lock"),
        }
    }

    /// Blocks the thread. A manual clock is moved on instead.
    pub fn sleep(&self, time: Duration) {
        match self {
            Self::System => std::thread::sleep(time),
            Self::Manual(_) => self.advance(time),
        }
    }

    /// Moves a manual clock on. The system's clock cannot be moved.
    pub fn advance(&self, by: Duration) {
        if let Self::Manual(now) = self {
            *now.lock().expect("no panic under this lock") += by;
        }
    }
}
