//! Which scheduled runs are due.

use std::collections::BTreeMap;

use jiff::{Timestamp, tz::TimeZone};

use crate::{model::CheckId, policy::Policy};

/// For each scheduled check, the time up to which its runs have been started.
pub type ScheduleProgress = BTreeMap<CheckId, Timestamp>;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DueSchedules {
    /// Each due check with its latest scheduled time. However many were missed, one run catches up.
    pub due: Vec<(CheckId, Timestamp)>,
    pub progress: ScheduleProgress,
    pub wake: Option<Timestamp>,
}

/// A schedule that is new starts with its next time.
pub fn due_schedules(policy: &Policy, progress: &ScheduleProgress, now: Timestamp) -> DueSchedules {
    let moment =
        Timestamp::from_second(now.as_second()).unwrap_or(now).to_zoned_datetime(TimeZone::UTC);
    let mut schedules = DueSchedules::default();
    for check in policy.checks.values().filter(|check| !check.on.schedule.is_empty()) {
        let crons = || check.on.schedule.iter();
        // A cron such as `0 0 30 2 *` has no time in either direction.
        let last =
            crons().filter_map(|cron| cron.find_previous_occurrence(&moment, true).ok()).max();
        let next = crons().filter_map(|cron| cron.find_next_occurrence(&moment, false).ok()).min();
        let mut done_until = progress.get(&check.id).copied().unwrap_or(now);
        if let Some(time) = last.map(|time| time.timestamp())
            && time > done_until
        {
            schedules.due.push((check.id.clone(), time));
            done_until = time;
        }
        schedules.progress.insert(check.id.clone(), done_until);
        schedules.wake = schedules.wake.into_iter().chain(next.map(|time| time.timestamp())).min();
    }
    schedules
}
