//! `on`, in each shape that a workflow file allows.

use croner::{
    Cron,
    parser::{CronParser, Seconds, Year},
};
use jiff::civil::date;

use super::PolicyValidator;
use crate::{
    model::{PatternFilter, PatternUse},
    policy::{
        CheckTriggers, PullRequestTrigger,
        diagnostic::suggest,
        limits::MAX_SCHEDULES,
        raw::{RawEvents, RawOn, RawSchedule},
        schema_parts::EVENTS,
        source::actions_equivalent,
        yaml::{Located, YamlShape, YamlText},
    },
};

const EVERY_PULL_REQUEST: PullRequestTrigger =
    PullRequestTrigger { branches: PatternFilter::Everything, drafts: true };

impl PolicyValidator<'_> {
    pub(super) fn default_triggers(&mut self, on: Option<&RawOn>) -> CheckTriggers {
        if let Some(on) = on {
            return self.triggers(on);
        }
        CheckTriggers { pull_request: Some(EVERY_PULL_REQUEST), ..CheckTriggers::default() }
    }

    pub(super) fn triggers(&mut self, on: &RawOn) -> CheckTriggers {
        match &on.value {
            YamlShape::Map(events) => self.events(events),
            YamlShape::List(names) => self.named_events(names),
            _ => self.named_events(self.source.scalar(on).as_slice()),
        }
    }

    fn named_events(&mut self, names: &[YamlText]) -> CheckTriggers {
        let mut on = CheckTriggers::default();
        for name in names {
            match name.as_str() {
                "pull_request" => on.pull_request = Some(EVERY_PULL_REQUEST),
                "merge_group" => on.merge_group = Some(PatternFilter::Everything),
                "push" => on.push = Some(PatternFilter::Everything),
                "command" => on.command = true,
                "manual" => on.manual = true,
                "schedule" => {
                    on.schedule = self.schedule(&Located { value: Vec::new(), at: name.at });
                }
                other => {
                    let hint = actions_equivalent(other, &EVENTS)
                        .unwrap_or_else(|| suggest(other, EVENTS));
                    self.error(name.at, format!("unknown trigger `{other}`")).hint(hint);
                    // A placeholder, so that the typo is not also reported as a missing trigger.
                    on.push.get_or_insert_default();
                }
            }
        }
        on
    }

    fn events(&mut self, events: &RawEvents) -> CheckTriggers {
        let mut branches =
            |only, except| self.filter("branches", only, except, PatternUse::Branches);
        CheckTriggers {
            pull_request: events.pull_request.as_ref().map(|raw| PullRequestTrigger {
                branches: branches(&raw.branches, &raw.branches_ignore),
                drafts: raw.drafts.unwrap_or(true),
            }),
            merge_group: events
                .merge_group
                .as_ref()
                .map(|raw| branches(&raw.branches, &raw.branches_ignore)),
            push: events.push.as_ref().map(|raw| branches(&raw.branches, &raw.branches_ignore)),
            command: events.command.is_some(),
            manual: events.manual.is_some(),
            schedule: events.schedule.as_ref().map_or_else(Vec::new, |times| self.schedule(times)),
        }
    }

    fn schedule(&mut self, times: &Located<Vec<RawSchedule>>) -> Vec<Cron> {
        if times.is_empty() {
            self.error(times.at, "`schedule` has no times")
                .hint("write `schedule: [{ cron: '0 6 * * *' }]`");
        }
        if let Some(extra) = times.get(MAX_SCHEDULES) {
            self.error(extra.cron.at, format!("a schedule has at most {MAX_SCHEDULES} entries"));
            return Vec::new();
        }
        times.iter().filter_map(|time| self.cron(&time.cron)).collect()
    }

    fn cron(&mut self, text: &YamlText) -> Option<Cron> {
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .sloppy_ranges(true)
            .build();
        let any_day = date(2000, 1, 1).at(0, 0, 0, 0);
        let cause = match parser.parse(text) {
            Ok(cron) if cron.find_next_occurrence(&any_day, true).is_ok() => return Some(cron),
            Ok(_) => "that day never comes",
            Err(_) if text.split_whitespace().count() != 5 => "it does not have five fields",
            Err(_) => "a field is misspelt or out of range",
        };
        self.error(text.at, format!("`{text}` is not a schedule: {cause}"))
            .hint("write minute, hour, day, month and weekday in UTC, as in `'0 6 * * 1-5'`");
        None
    }
}
