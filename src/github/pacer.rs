//! Staying under GitHub's secondary limits, which no header announces.

use std::{collections::VecDeque, time::Duration};

use jiff::Timestamp;

const MINUTE: Duration = Duration::from_mins(1);
const HOUR: Duration = Duration::from_hours(1);

/// GitHub allows 900 points a minute for each endpoint: one for a read, five for a write.
const READS_A_MINUTE: u64 = 900;
const WRITES_A_MINUTE: u64 = 180;
const CREATIONS_A_MINUTE: u64 = 80;
const CREATIONS_AN_HOUR: u64 = 500;
/// How long the hourly limit holds for all priorities, once GitHub has enforced it.
const LESSON_LASTS: Duration = Duration::from_hours(24);

/// How much of an installation's limits a request may use. Each priority leaves room for those after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum QuotaPriority {
    /// Open pull requests that an installation or a new policy has brought up all at once.
    Backlog,
    /// Resyncs and progress updates.
    Background,
    Normal,
    /// Dispatches, conclusions and the merge queue.
    Conclusion,
    /// Taking back a green that no longer holds.
    Withdrawal,
}

impl QuotaPriority {
    /// What this priority may use of a limit.
    pub(super) fn share_of(self, limit: u64) -> u64 {
        let percent = match self {
            Self::Backlog => 50,
            Self::Background => 90,
            Self::Normal => 96,
            Self::Conclusion => 99,
            Self::Withdrawal => 100,
        };
        limit / 100 * percent + limit % 100 * percent / 100
    }
}
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RequestKind {
    Read,
    Edit,
    /// Makes a check run, a comment or a workflow run.
    Creation,
}

/// When the recent requests of each kind were sent, oldest first.
#[derive(Debug, Default)]
pub(super) struct RequestPacer {
    reads: VecDeque<Timestamp>,
    writes: VecDeque<Timestamp>,
    creations: VecDeque<Timestamp>,
    hourly_limit_holds_until: Option<Timestamp>,
}

impl RequestPacer {
    /// When such a request fits its priority's share of the limits. `None` or a past time is now.
    pub fn next_chance(
        &self,
        priority: QuotaPriority,
        kind: RequestKind,
        now: Timestamp,
    ) -> Option<Timestamp> {
        let room_at = |sent: &VecDeque<Timestamp>, limit: u64, period: Duration| {
            let oldest_that_counts = sent.len().checked_sub(priority.share_of(limit) as usize)?;
            Some(sent[oldest_that_counts] + period)
        };
        match kind {
            // Other reads spread over many endpoints. Only a backlog reads one as fast as it can.
            RequestKind::Read if priority == QuotaPriority::Backlog => {
                room_at(&self.reads, READS_A_MINUTE, MINUTE)
            }
            RequestKind::Read => None,
            RequestKind::Edit => room_at(&self.writes, WRITES_A_MINUTE, MINUTE),
            RequestKind::Creation => {
                let mut time = room_at(&self.writes, WRITES_A_MINUTE, MINUTE).max(room_at(
                    &self.creations,
                    CREATIONS_A_MINUTE,
                    MINUTE,
                ));
                // GitHub does not say that check runs and dispatches count towards the hourly limit.
                // So urgent ones are held to it only after a refusal.
                if priority <= QuotaPriority::Background
                    || self.hourly_limit_holds_until > Some(now)
                {
                    time = time.max(room_at(&self.creations, CREATIONS_AN_HOUR, HOUR));
                }
                time
            }
        }
    }

    pub fn count(&mut self, kind: RequestKind, now: Timestamp) {
        let add = |sent: &mut VecDeque<Timestamp>, limit: u64| {
            sent.push_back(now);
            if sent.len() as u64 > limit {
                sent.pop_front();
            }
        };
        if kind == RequestKind::Read {
            add(&mut self.reads, READS_A_MINUTE);
        } else {
            add(&mut self.writes, WRITES_A_MINUTE);
        }
        if kind == RequestKind::Creation {
            add(&mut self.creations, CREATIONS_AN_HOUR);
        }
    }

    /// GitHub has refused a request under a secondary limit, and does not say which.
    pub fn note_refusal(&mut self, now: Timestamp) {
        let in_last_hour = self.creations.iter().filter(|sent| **sent + HOUR > now).count() as u64;
        // Other replicas, and this server before a restart, have sent some too.
        if in_last_hour >= CREATIONS_AN_HOUR / 4 {
            self.hourly_limit_holds_until = Some(now + LESSON_LASTS);
        }
    }
}
