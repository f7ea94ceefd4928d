//! The report on a comparison of tests.

mod annotations;
mod document;
pub(super) mod groups;
pub(super) mod reasons;
mod terminal;

pub use annotations::annotations;
pub use document::markdown;
pub use terminal::terminal;

use self::groups::{TestGroup, TestGroupKind};
use super::{
    ReportContext,
    markdown::{QuoteFn, clip, count, one_line, thousands},
};
use crate::{model::Verdict, testdiff::TestDiff};

const MAX_BRANCH_BYTES: usize = 60;

/// Plain text on one line, such as `2 new failures, 1 fixed, 13 already failing on main`.
pub fn headline(diff: &TestDiff, context: &ReportContext) -> String {
    if let Some(doubt) = diff.doubt.as_ref().filter(|_| diff.verdict() == Verdict::Unknown) {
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
    let (gone_failing, gone) = match diff.may_lack_results() {
        true => ("missing while failing", "missing"),
        false => ("deleted while failing", "deleted"),
    };
    for (kind, words) in [
        (TestGroupKind::Fixed, "fixed"),
        (TestGroupKind::NoLongerFailing, "no longer failing"),
        (TestGroupKind::Flaky, "flaky"),
        (TestGroupKind::Silenced, "silenced"),
        (TestGroupKind::RemovedFailing, gone_failing),
        (TestGroupKind::NoLongerChecked, "no longer checked"),
        (TestGroupKind::Removed, gone),
        (TestGroupKind::Different, "failing differently"),
    ] {
        parts.extend((size(kind) > 0).then(|| format!("{} {words}", thousands(size(kind)))));
    }
    if diff.unnamed_losses() > 0 {
        parts.push(format!("{} fewer checked", thousands(diff.unnamed_losses())));
    }
    let old = size(TestGroupKind::Preexisting) + size(TestGroupKind::Different);
    if old > 0 {
        parts.push(format!(
            "{} already failing on {}",
            thousands(old),
            base_name(context, one_line)
        ));
    }
    parts.join(", ")
}

fn base_name(context: &ReportContext, quote: QuoteFn) -> String {
    let branch = context.target.as_ref().map(|it| quote(&clip(it.as_str(), MAX_BRANCH_BYTES)));
    branch.unwrap_or_else(|| "the base".into())
}
