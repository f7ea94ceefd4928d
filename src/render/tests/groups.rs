//! The lists of a report, in the order in which its reader needs them.

use std::collections::BTreeSet;

use crate::{
    model::TestConcern,
    render::markdown::{clip, clip_start, count, thousands, without_escapes},
    testdiff::{Code, Entry, Status, TestDiff},
};

const MAX_NAME_BYTES: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    New,
    Unclassified,
    Silenced,
    RemovedFailing,
    NoLongerChecked,
    Different,
    Flaky,
    Removed,
    Fixed,
    NoLongerFailing,
    Preexisting,
}

pub struct Group<'a> {
    pub kind: Kind,
    /// The policy's `fail-on` names it.
    pub blocks: bool,
    pub items: Vec<Item<'a>>,
}

pub struct Item<'a> {
    pub name: &'a str,
    pub entry: Option<&'a Entry>,
    status: Option<Status>,
}

pub fn of(diff: &TestDiff) -> Vec<Group<'_>> {
    let changed: BTreeSet<&str> = diff.changed_kind.iter().map(String::as_str).collect();
    let kind_of = |status, name: &str| match status {
        Status::Regressed | Status::AddedFailing => Kind::New,
        Status::Fixed => Kind::Fixed,
        Status::Preexisting if changed.contains(name) => Kind::Different,
        Status::Preexisting => Kind::Preexisting,
        Status::Flaky => Kind::Flaky,
        Status::SilencedFailing => Kind::Silenced,
        Status::RemovedFailing => Kind::RemovedFailing,
        Status::NoLongerChecked => Kind::NoLongerChecked,
    };
    let items = |kind| match kind {
        Kind::Unclassified => diff.unclassified.iter().map(|it| Item::of(it, None)).collect(),
        Kind::Removed => diff.removed.iter().map(|name| Item::named(name)).collect(),
        Kind::NoLongerFailing => diff.no_longer_failing.iter().map(|it| Item::named(it)).collect(),
        _ => (diff.tests.iter().filter(|it| kind_of(it.status, &it.test.name) == kind))
            .map(|it| Item::of(&it.test, Some(it.status)))
            .collect(),
    };
    let mut groups: Vec<_> = [
        (Kind::New, None),
        (Kind::Unclassified, None),
        (Kind::Silenced, Some(TestConcern::SilencedFailing)),
        (Kind::RemovedFailing, Some(TestConcern::RemovedFailing)),
        (Kind::NoLongerChecked, Some(TestConcern::NoLongerChecked)),
        (Kind::Different, Some(TestConcern::ChangedKind)),
        (Kind::Flaky, Some(TestConcern::Flaky)),
        (Kind::Removed, Some(TestConcern::Removed)),
        (Kind::Fixed, None),
        (Kind::NoLongerFailing, None),
        (Kind::Preexisting, None),
    ]
    .into_iter()
    .map(|(kind, concern)| {
        let blocks = concern.is_some_and(|concern| diff.blocking.contains(&concern));
        Group { kind, blocks, items: items(kind) }
    })
    .filter(|group| group.len() > 0)
    .collect();
    groups.sort_by_key(|group| (!group.shows_output(), !group.blocks));
    groups
}

impl Group<'_> {
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn shows_output(&self) -> bool {
        matches!(self.kind, Kind::New | Kind::Unclassified)
    }

    /// Whether the author can do without reading it.
    pub fn is_background(&self) -> bool {
        !self.blocks
            && matches!(
                self.kind,
                Kind::Removed | Kind::Fixed | Kind::NoLongerFailing | Kind::Preexisting
            )
    }

    pub fn title(&self, diff: &TestDiff, base: &str) -> String {
        let blocks = if self.blocks { ", which the policy blocks" } else { "" };
        format!("{} ({}){blocks}", self.words(diff, base), thousands(self.len()))
    }

    pub fn words(&self, diff: &TestDiff, base: &str) -> String {
        match self.kind {
            Kind::New => "New failures".into(),
            Kind::Unclassified if diff.doubt.is_some() => "Unclassified failures".into(),
            Kind::Unclassified => "Failures".into(),
            Kind::Silenced => "Silenced, not fixed".into(),
            Kind::RemovedFailing if diff.may_lack_results() => {
                "Missing, and failing on the base".into()
            }
            Kind::Removed if diff.may_lack_results() => "Missing".into(),
            Kind::RemovedFailing => "Deleted while failing".into(),
            Kind::NoLongerChecked => "No longer checked".into(),
            Kind::Different => "Already failing, but in another way".into(),
            Kind::Flaky => "Flaky: failed, then passed on a retry".into(),
            Kind::Removed => "Deleted".into(),
            Kind::Fixed => "Fixed".into(),
            Kind::NoLongerFailing => "No longer failing: fixed, skipped or deleted".into(),
            Kind::Preexisting => format!("Already failing on {base}"),
        }
    }
}

impl<'a> Item<'a> {
    pub fn of(entry: &'a Entry, status: Option<Status>) -> Self {
        Self { name: &entry.name, entry: Some(entry), status }
    }

    fn named(name: &'a str) -> Self {
        Self { name, entry: None, status: None }
    }

    pub fn name(&self) -> String {
        let name = clip(self.name, MAX_NAME_BYTES);
        match self.entry.and_then(|entry| entry.place.as_ref()) {
            Some(place) => format!("{name} (in {})", clip_start(place, MAX_NAME_BYTES / 2)),
            None => name,
        }
    }

    pub fn output(&self) -> Option<&'a str> {
        self.entry?.output.as_deref()
    }

    /// Without colours or other control characters.
    pub fn plain_output(&self) -> String {
        without_escapes(self.output().unwrap_or(""))
    }

    /// Such as `TIMEOUT, was PASS`. It holds no text from outside.
    pub fn remark(&self) -> Option<String> {
        let entry = self.entry?;
        let mut parts: Vec<String> = entry.head.iter().map(|code| code.as_str().into()).collect();
        let base = entry.base.filter(|&base| Some(base) != entry.head);
        parts.extend(base.map(Code::as_str).map(|base| format!("was {base}")));
        parts.extend(
            entry.more_failures.then(|| "in more subtests or assertions than before".into()),
        );
        parts.extend((self.status == Some(Status::AddedFailing)).then(|| "new test".into()));
        parts.extend(entry.known_flakes.map(|times| {
            format!("known flake: flaked {} on the target branch", count(times as usize, "time"))
        }));
        Some(parts.join(", "))
    }
}
