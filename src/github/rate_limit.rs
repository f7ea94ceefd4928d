//! What is known of one installation's rate limits.

use std::time::Duration;

use http::StatusCode;
use jiff::Timestamp;

use super::{
    Error, Result,
    pacer::{QuotaPriority, RequestKind, RequestPacer},
    transport::HttpResponse,
};

const FIRST_PAUSE: Duration = Duration::from_mins(1);
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

#[derive(Debug, Default)]
pub(super) struct Quota {
    window: Option<RateWindow>,
    paused_until: Option<Timestamp>,
    refusals_in_a_row: u32,
    pacer: RequestPacer,
}

#[derive(Debug, Clone, Copy)]
struct RateWindow {
    limit: u64,
    remaining: u64,
    reset: Timestamp,
}

impl RateWindow {
    fn from_headers(response: &HttpResponse, now: Timestamp) -> Option<Self> {
        let reset = numeric_header(response, "x-ratelimit-reset")?.try_into().ok()?;
        Some(Self {
            limit: numeric_header(response, "x-ratelimit-limit")?,
            remaining: numeric_header(response, "x-ratelimit-remaining")?,
            reset: Timestamp::from_second(reset).ok()?.min(now + LONGEST_PAUSE),
        })
    }

    fn is_spent_for(&self, priority: QuotaPriority) -> bool {
        self.remaining <= self.limit - priority.share_of(self.limit)
    }
}
fn numeric_header(response: &HttpResponse, name: &str) -> Option<u64> {
    response.header(name)?.parse().ok()
}

impl Quota {
    pub fn remaining(&self) -> Option<u64> {
        self.window.map(|window| window.remaining)
    }

    /// Whether such a request could be sent now.
    pub fn check(&self, priority: QuotaPriority, kind: RequestKind, now: Timestamp) -> Result<()> {
        let mut until = self.paused_until;
        // An Enterprise Server that has its limits off sends no window.
        if let Some(window) = self.window {
            until = until.max(self.pacer.next_chance(priority, kind, now));
            if window.is_spent_for(priority) {
                until = until.max(Some(window.reset));
            }
        }
        match until {
            Some(until) if until > now => Err(Error::Limited { until }),
            _ => Ok(()),
        }
    }

    /// Counts a request that is about to be sent, unless it must wait.
    pub fn admit(
        &mut self,
        priority: QuotaPriority,
        kind: RequestKind,
        now: Timestamp,
    ) -> Result<()> {
        self.check(priority, kind, now)?;
        self.pacer.count(kind, now);
        Ok(())
    }

    /// Learns from a response, and fails if it is a refusal for going too fast.
    pub fn observe(&mut self, response: &HttpResponse, now: Timestamp) -> Result<()> {
        let window = RateWindow::from_headers(response, now);
        self.window = window.or(self.window);

        let retry_after = numeric_header(response, "retry-after").map(Duration::from_secs);
        let spent = window.filter(|window| window.remaining == 0);
        let limited = match response.status {
            StatusCode::TOO_MANY_REQUESTS => true,
            StatusCode::FORBIDDEN => {
                retry_after.is_some()
                    || spent.is_some()
                    || response.message().contains("rate limit")
            }
            _ => false,
        };
        if !limited {
            self.refusals_in_a_row = 0;
            return Ok(());
        }
        let until = match (retry_after, spent) {
            (Some(pause), _) => now + pause.min(LONGEST_PAUSE),
            (None, Some(window)) => window.reset,
            (None, None) => now + FIRST_PAUSE * (1 << self.refusals_in_a_row.min(5)),
        };
        // By our clock GitHub's reset may have passed already, which must not cause a busy loop.
        let until = until.max(now + Duration::from_secs(1));
        self.refusals_in_a_row += 1;
        if spent.is_none() {
            self.pacer.note_refusal(now);
        }
        self.paused_until = Some(until);
        Err(Error::Limited { until })
    }
}
