//! What is known of one installation's rate limits.

use std::time::Duration;

use http::StatusCode;
use jiff::Timestamp;

use super::{Error, Result, transport::HttpResponse};

/// How much of the hourly allowance a request may eat into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QuotaPriority {
    /// Sweeps and progress updates leave a tenth.
    Background,
    /// Other work leaves a fiftieth.
    Normal,
    /// A check's conclusion may take the last request.
    Conclusion,
}

const FIRST_PAUSE: Duration = Duration::from_mins(1);
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

#[derive(Debug, Default)]
pub(super) struct Quota {
    window: Option<Window>,
    paused_until: Option<Timestamp>,
    refusals_in_a_row: u32,
}

#[derive(Debug, Clone, Copy)]
struct Window {
    limit: u64,
    remaining: u64,
    reset: Timestamp,
}

impl Quota {
    pub fn remaining(&self) -> Option<u64> {
        self.window.map(|window| window.remaining)
    }

    pub fn admit(&self, pace: QuotaPriority, now: Timestamp) -> Result<()> {
        let exhausted = self.window.filter(|window| {
            window.remaining
                <= match pace {
                    QuotaPriority::Background => window.limit / 10,
                    QuotaPriority::Normal => window.limit / 50,
                    QuotaPriority::Conclusion => 0,
                }
        });
        match self.paused_until.max(exhausted.map(|window| window.reset)) {
            Some(until) if until > now => Err(Error::Limited { until }),
            _ => Ok(()),
        }
    }

    /// Learns from an answer, and fails if it is a refusal for going too fast.
    pub fn observe(&mut self, answer: &HttpResponse, now: Timestamp) -> Result<()> {
        let number = |name| answer.header(name)?.parse::<u64>().ok();
        let window = || {
            let reset =
                Timestamp::from_second(number("x-ratelimit-reset")?.try_into().ok()?).ok()?;
            Some(Window {
                limit: number("x-ratelimit-limit")?,
                remaining: number("x-ratelimit-remaining")?,
                reset: reset.min(now + LONGEST_PAUSE),
            })
        };
        self.window = window().or(self.window);

        let retry_after = number("retry-after").map(Duration::from_secs);
        let spent = window().filter(|window| window.remaining == 0);
        let limited = match answer.status {
            StatusCode::TOO_MANY_REQUESTS => true,
            StatusCode::FORBIDDEN => {
                retry_after.is_some() || spent.is_some() || answer.message().contains("rate limit")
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
        // Clocks differ: a reset that has "already passed" must not become a busy loop.
        let until = until.max(now + Duration::from_secs(1));
        self.refusals_in_a_row += 1;
        self.paused_until = Some(until);
        Err(Error::Limited { until })
    }
}
