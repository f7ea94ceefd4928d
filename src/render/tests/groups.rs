//! The lists of a report, in the order in which its reader needs them.

use std::collections::BTreeSet;

use itertools::Itertools as _;

use crate::{
    model::TestConcern,
    render::markdown::{clip, clip_start, count, thousands, without_escapes},
    testdiff::{TestChangeStatus, TestCode, TestDiff, TestEntry},
};

const MAX_NAME_BYTES: usize = 400;

/// The variants stand in the order of the report, except that a group which blocks moves up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TestGroupKind {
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

impl TestGroupKind {
    /// The word with which a policy's `fail-on` names the group.
    fn concern(self) -> Option<TestConcern> {
        match self {
            Self::Silenced => Some(TestConcern::SilencedFailing),
            Self::RemovedFailing => Some(TestConcern::RemovedFailing),
            Self::NoLongerChecked => Some(TestConcern::NoLongerChecked),
            Self::Different => Some(TestConcern::ChangedKind),
            Self::Flaky => Some(TestConcern::Flaky),
            Self::Removed => Some(TestConcern::Removed),
            _ => None,
        }
    }
}

pub struct TestGroup<'a> {
    pub kind: TestGroupKind,
    /// Whether the policy's `fail-on` names the group.
    pub blocks: bool,
    pub items: Vec<TestGroupItem<'a>>,
}

pub struct TestGroupItem<'a> {
    pub name: &'a str,
    pub entry: Option<&'a TestEntry>,
    status: Option<TestChangeStatus>,
}

pub fn of(diff: &TestDiff) -> Vec<TestGroup<'_>> {
    let changed: BTreeSet<&str> = diff.changed_kind.iter().map(String::as_str).collect();
    let kind_of = |status, name: &str| match status {
        TestChangeStatus::Regressed | TestChangeStatus::AddedFailing => TestGroupKind::New,
        TestChangeStatus::Fixed => TestGroupKind::Fixed,
        TestChangeStatus::Preexisting if changed.contains(name) => TestGroupKind::Different,
        TestChangeStatus::Preexisting => TestGroupKind::Preexisting,
        TestChangeStatus::Flaky => TestGroupKind::Flaky,
        TestChangeStatus::SilencedFailing => TestGroupKind::Silenced,
        TestChangeStatus::RemovedFailing => TestGroupKind::RemovedFailing,
        TestChangeStatus::NoLongerChecked => TestGroupKind::NoLongerChecked,
    };
    let mut by_kind = diff
        .tests
        .iter()
        .map(|it| (kind_of(it.status, &it.test.name), TestGroupItem::of(&it.test, Some(it.status))))
        .into_group_map();
    let unclassified = diff.unclassified.iter().map(|test| TestGroupItem::of(test, None));
    by_kind.insert(TestGroupKind::Unclassified, unclassified.collect());
    by_kind.insert(TestGroupKind::Removed, TestGroupItem::named(&diff.removed));
    by_kind.insert(TestGroupKind::NoLongerFailing, TestGroupItem::named(&diff.no_longer_failing));

    let mut groups = Vec::new();
    for (kind, items) in by_kind.into_iter().filter(|(_, items)| !items.is_empty()) {
        let blocks = kind.concern().is_some_and(|concern| diff.blocking.contains(&concern));
        groups.push(TestGroup { kind, blocks, items });
    }
    groups.sort_by_key(|group| (!group.shows_output(), !group.blocks, group.kind));
    groups
}

impl TestGroup<'_> {
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn shows_output(&self) -> bool {
        matches!(self.kind, TestGroupKind::New | TestGroupKind::Unclassified)
    }

    /// Whether the author can do without reading the group.
    pub fn is_background(&self) -> bool {
        use TestGroupKind::{Fixed, NoLongerFailing, Preexisting, Removed};
        !self.blocks && matches!(self.kind, Removed | Fixed | NoLongerFailing | Preexisting)
    }

    pub fn title(&self, diff: &TestDiff, base: &str) -> String {
        let blocks = if self.blocks { ", which the policy blocks" } else { "" };
        format!("{} ({}){blocks}", self.words(diff, base), thousands(self.len()))
    }

    pub fn words(&self, diff: &TestDiff, base: &str) -> String {
        match self.kind {
            TestGroupKind::New => "New failures".into(),
            TestGroupKind::Unclassified if diff.doubt.is_some() => "Unclassified failures".into(),
            TestGroupKind::Unclassified => "Failures".into(),
            TestGroupKind::Silenced => "Silenced, not fixed".into(),
            TestGroupKind::RemovedFailing if diff.may_lack_results() => {
                "Missing, and failing on the base".into()
            }
            TestGroupKind::Removed if diff.may_lack_results() => "Missing".into(),
            TestGroupKind::RemovedFailing => "Deleted while failing".into(),
            TestGroupKind::NoLongerChecked => "No longer checked".into(),
            TestGroupKind::Different => "Already failing, but in another way".into(),
            TestGroupKind::Flaky => "Flaky: failed, then passed on a retry".into(),
            TestGroupKind::Removed => "Deleted".into(),
            TestGroupKind::Fixed => "Fixed".into(),
            TestGroupKind::NoLongerFailing => "No longer failing: fixed, skipped or deleted".into(),
            TestGroupKind::Preexisting => format!("Already failing on {base}"),
        }
    }
}

impl<'a> TestGroupItem<'a> {
    pub fn of(entry: &'a TestEntry, status: Option<TestChangeStatus>) -> Self {
        Self { name: &entry.name, entry: Some(entry), status }
    }

    fn named(names: &'a [String]) -> Vec<Self> {
        names.iter().map(|name| Self { name, entry: None, status: None }).collect()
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

    /// The output without colours or other control characters.
    pub fn plain_output(&self) -> String {
        without_escapes(self.output().unwrap_or(""))
    }

    /// The result, such as `TIMEOUT, was PASS`. It holds no text from outside.
    pub fn remark(&self) -> Option<String> {
        let entry = self.entry?;
        let mut parts: Vec<String> = entry.head.iter().map(|code| code.as_str().into()).collect();
        let base = entry.base.filter(|&base| Some(base) != entry.head);
        parts.extend(base.map(TestCode::as_str).map(|base| format!("was {base}")));
        if entry.more_failures {
            parts.push("in more subtests or assertions than before".into());
        }
        if self.status == Some(TestChangeStatus::AddedFailing) {
            parts.push("new test".into());
        }
        parts.extend(entry.known_flakes.map(|times| {
            format!("known flake: flaked {} on the target branch", count(times as usize, "time"))
        }));
        Some(parts.join(", "))
    }
}
