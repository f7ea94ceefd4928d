//! Which scheduled runs are due.

use std::collections::BTreeMap;

use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{model::CheckId, policy::Policy};

/// For each scheduled check, the time up to which its slots are dealt with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ScheduleProgress(BTreeMap<CheckId, Timestamp>);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DueSchedules {
    /// Each check's newest slot. However many were missed, one run catches up.
    pub due: Vec<(CheckId, Timestamp)>,
    pub timetable: ScheduleProgress,
    pub wake: Option<Timestamp>,
}

/// A schedule that is new starts with its next slot.
pub fn schedule(policy: &Policy, timetable: &ScheduleProgress, now: Timestamp) -> DueSchedules {
    let moment =
        Timestamp::from_second(now.as_second()).unwrap_or(now).to_zoned_datetime(TimeZone::UTC);
    let mut schedule = DueSchedules::default();
    for check in policy.checks.values().filter(|check| !check.on.schedule.is_empty()) {
        let crons = || check.on.schedule.iter();
        // A cron such as `0 0 30 2 *` has no slot in either direction.
        let last =
            crons().filter_map(|cron| cron.find_previous_occurrence(&moment, true).ok()).max();
        let next = crons().filter_map(|cron| cron.find_next_occurrence(&moment, false).ok()).min();
        let mut done_until = timetable.0.get(&check.id).copied().unwrap_or(now);
        if let Some(slot) = last.map(|slot| slot.timestamp()).filter(|slot| *slot > done_until) {
            schedule.due.push((check.id.clone(), slot));
            done_until = slot;
        }
        schedule.timetable.0.insert(check.id.clone(), done_until);
        schedule.wake = schedule.wake.into_iter().chain(next.map(|slot| slot.timestamp())).min();
    }
    schedule
}
