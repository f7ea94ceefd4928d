//! The primary and secondary rate limits of an installation.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    Installation,
    exchange::{Handled, Reply},
    world::World,
};

const CALLS_PER_HOUR: u64 = 5000;

#[derive(Default)]
pub struct Quota {
    used: u64,
    resets: Timestamp,
    counted: u64,
    paused_until: Timestamp,
}

impl Quota {
    fn renew(&mut self, now: Timestamp) {
        if now >= self.resets {
            self.used = 0;
            self.resets = now + Duration::from_secs(3600);
        }
    }

    fn refusal(&self, now: Timestamp) -> Option<Reply> {
        if now < self.paused_until {
            let seconds = self.paused_until.as_second() - now.as_second();
            let message = "You have exceeded a secondary rate limit. Please wait and try again.";
            return Some(Reply::error(403, message).header("retry-after", seconds));
        }
        (self.used >= CALLS_PER_HOUR)
            .then(|| Reply::error(403, "API rate limit exceeded for installation."))
    }

    fn stamp(&self, reply: Reply) -> Reply {
        reply
            .header("x-ratelimit-limit", CALLS_PER_HOUR)
            .header("x-ratelimit-remaining", CALLS_PER_HOUR - self.used)
            .header("x-ratelimit-used", self.used)
            .header("x-ratelimit-reset", self.resets.as_second())
            .header("x-ratelimit-resource", "core")
    }
}

impl World {
    pub fn metered(&mut self, id: u64, respond: impl FnOnce(&mut Self) -> Handled) -> Handled {
        let now = self.site.now();
        let quota = self.quota(id);
        if let Some(refusal) = quota.refusal(now) {
            return Ok(quota.stamp(refusal));
        }
        let reply = respond(self).unwrap_or_else(|refusal| *refusal);
        let quota = self.quota(id);
        if reply.status != 304 {
            quota.used += 1;
            quota.counted += 1;
        }
        Ok(quota.stamp(reply))
    }

    fn quota(&mut self, installation: u64) -> &mut Quota {
        let now = self.site.now();
        let quota = &mut self.site.installed(installation).quota;
        quota.renew(now);
        quota
    }
}

impl Installation {
    /// All calls so far that counted against the hourly limit.
    pub fn counted_calls(&self) -> u64 {
        self.shared.lock().quota(self.id).counted
    }

    pub fn set_remaining_calls(&self, remaining: u64) {
        self.shared.lock().quota(self.id).used = CALLS_PER_HOUR - remaining;
    }

    /// Refuses every call for this long, with `retry-after`.
    pub fn impose_secondary_limit(&self, wait: Duration) {
        let mut world = self.shared.lock();
        world.quota(self.id).paused_until = world.site.now() + wait;
    }
}
