//! The primary and secondary rate limits of an installation.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;

use super::{
    Installation,
    exchange::{Call, Handled, Reply},
    world::World,
};

const CALLS_PER_HOUR: u64 = 5000;
const POINTS_PER_MINUTE: usize = 900;
/// GitHub does not say what counts as content. Here every POST but a cancellation does.
const CREATIONS: [(usize, Duration); 2] =
    [(80, Duration::from_mins(1)), (500, Duration::from_hours(1))];

#[derive(Default)]
pub struct Quota {
    used: u64,
    resets: Timestamp,
    counted: u64,
    paused_until: Timestamp,
    creations: Vec<Timestamp>,
    /// For each endpoint, a time for each point spent.
    points: HashMap<String, Vec<Timestamp>>,
}

impl Quota {
    fn renew(&mut self, now: Timestamp) {
        if now >= self.resets {
            self.used = 0;
            self.resets = now + Duration::from_secs(3600);
        }
    }

    /// Counts the call, or says until when it is over a secondary limit.
    fn spend(&mut self, call: &Call, now: Timestamp) -> Option<Timestamp> {
        let over = |times: &[Timestamp], limit: usize, period| {
            Some(times[times.len().checked_sub(limit)?] + period).filter(|until| *until > now)
        };
        let is_creation = call.method == "POST" && !call.path.ends_with("cancel");
        let words = call.path.split('/').filter(|part| !part.contains(char::is_numeric));
        let endpoint = words.fold(call.method.clone(), |all, word| all + word);
        let points = self.points.entry(endpoint).or_default();

        let mut until = over(points, POINTS_PER_MINUTE, Duration::from_mins(1));
        if is_creation {
            for (limit, period) in CREATIONS {
                until = until.max(over(&self.creations, limit, period));
            }
        }
        if until.is_none() {
            points.extend(std::iter::repeat_n(now, if call.method == "GET" { 1 } else { 5 }));
            self.creations.extend(is_creation.then_some(now));
        }
        until
    }

    fn refusal(&mut self, call: &Call, now: Timestamp) -> Option<Reply> {
        let imposed = Some(self.paused_until).filter(|until| now < *until);
        if let Some(until) = imposed.or_else(|| self.spend(call, now)) {
            let seconds = until.as_second() - now.as_second();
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
    pub fn metered(
        &mut self,
        id: u64,
        call: &Call,
        respond: impl FnOnce(&mut Self) -> Handled,
    ) -> Handled {
        let now = self.site.now();
        let is_unlimited = self.site.has_no_secondary_limits;
        let quota = self.quota(id);
        if is_unlimited {
            quota.creations.clear();
            quota.points.clear();
        }
        if let Some(refusal) = quota.refusal(call, now) {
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
