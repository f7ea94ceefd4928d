//! The report in one line.

use itertools::Itertools as _;

use super::{
    groups,
    groups::{TestGroup, TestGroupKind},
    quoting::base_name,
    reasons,
};
use crate::{
    model::Verdict,
    render::{
        ReportContext,
        markdown::{count, one_line, thousands},
    },
    testdiff::TestDiff,
};

/// Plain text on one line, such as `2 new failures, 1 fixed, 13 already failing on main`.
pub fn headline(diff: &TestDiff, context: &ReportContext) -> String {
    if diff.verdict() == Verdict::Unknown
        && let Some(doubt) = &diff.doubt
    {
        return format!("No verdict: {}", reasons::in_brief(doubt, diff));
    }
    let groups = groups::of(diff);
    if groups.is_empty() && diff.unnamed_losses() == 0 {
        return format!("No failures, {} passed", count(diff.head.passed, "test"));
    }
    let size = |kind| groups.iter().find(|it| it.kind == kind).map_or(0, TestGroup::len);
    let mut parts = vec![match size(TestGroupKind::Unclassified) {
        0 if diff.base.is_none() => "No failures".into(),
        0 => count(size(TestGroupKind::New), "new failure"),
        failures => count(failures, "failure"),
    }];
    let gone = if diff.may_lack_results() { "missing" } else { "deleted" };
    for (kind, words) in [
        (TestGroupKind::Fixed, "fixed"),
        (TestGroupKind::NoLongerFailing, "no longer failing"),
        (TestGroupKind::Flaky, "flaky"),
        (TestGroupKind::Silenced, "silenced"),
        (TestGroupKind::RemovedFailing, &format!("{gone} while failing")),
        (TestGroupKind::NoLongerChecked, "no longer checked"),
        (TestGroupKind::Removed, gone),
        (TestGroupKind::Different, "failing differently"),
    ] {
        if size(kind) > 0 {
            parts.push(format!("{} {words}", thousands(size(kind))));
        }
    }
    if diff.unnamed_losses() > 0 {
        parts.push(format!("{} fewer checked", thousands(diff.unnamed_losses())));
    }
    let old = size(TestGroupKind::Preexisting) + size(TestGroupKind::Different);
    if old > 0 {
        let base = base_name(context, one_line);
        let culprit = context.failing_since.values().all_equal_value().ok();
        let since = culprit.filter(|_| context.failing_since.len() == old);
        let since = since.map_or_else(String::new, |culprit| format!(" since {culprit}"));
        parts.push(format!("{} already failing on {base}{since}", thousands(old)));
    }
    parts.join(", ")
}
