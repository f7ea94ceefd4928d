//! `bisect`, and what would keep a search from starting or from working.

use super::validator::{PolicyValidator, Switch};
use crate::{
    model::CheckKind,
    policy::{
        limits::{MAX_BISECT_JOBS, USUAL_BISECT_JOBS},
        raw::RawCheck,
        valid::Check,
    },
};

/// Both ends, the suspect and its parent.
const FEWEST_JOBS: u32 = 4;

impl PolicyValidator<'_> {
    /// The most probes of a search.
    pub(super) fn bisect(&mut self, raw: &RawCheck, check: &Check) -> Option<u32> {
        let bisect = raw.bisect.as_ref()?;
        let max_jobs = match self.switch("bisect", bisect, "{ max-jobs: 20 }") {
            Switch::Off => return None,
            Switch::On => None,
            Switch::With(fields) => fields.max_jobs.as_ref(),
        };
        let id = &check.id;
        if !check.can_test_any_commit() {
            self.error(
                bisect.at,
                format!("the workflow of `{id}` cannot be told a commit to test"),
            )
            .hint("pass `${{ head.sha }}` as an input, and check that out");
        } else if check.kind == CheckKind::Plain {
            self.warn(bisect.at, format!("no search starts by itself for `{id}`")).hint(
                "that takes `tests` or `benchmark`; a writer can start one from the dashboard",
            );
        } else if check.on.push.is_none() && check.on.schedule.is_empty() && !check.on.manual {
            self.warn(
                bisect.at,
                format!("`{id}` never runs on a branch, so no search starts by itself"),
            )
            .hint("add `push` or `schedule` to its `on`");
        }
        let allowed = FEWEST_JOBS..=MAX_BISECT_JOBS;
        Some(max_jobs.map_or(USUAL_BISECT_JOBS, |jobs| self.number("max-jobs", jobs, allowed)))
    }
}
