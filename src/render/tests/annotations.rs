//! Notes on the files of failing tests.

use super::groups::TestGroupItem;
use crate::{
    check_run::{AnnotationLevel, FileAnnotation},
    render::markdown::{TITLE_LIMIT, clip, one_line},
    testdiff::{TestChangeStatus, TestDiff, TestEntry},
};

/// For the new and the unclassified failures whose file is known.
pub fn annotations(diff: &TestDiff) -> Vec<FileAnnotation> {
    let new = diff.tests.iter().filter(|it| it.status.is_new_failure());
    let level =
        if diff.doubt.is_some() { AnnotationLevel::Warning } else { AnnotationLevel::Failure };
    new.filter_map(|it| annotation(&it.test, Some(it.status), AnnotationLevel::Failure))
        .chain(diff.unclassified.iter().filter_map(|test| annotation(test, None, level)))
        .take(FileAnnotation::MAX_COUNT)
        .collect()
}

fn annotation(
    test: &TestEntry,
    status: Option<TestChangeStatus>,
    level: AnnotationLevel,
) -> Option<FileAnnotation> {
    let path = test.source.clone()?;
    let item = TestGroupItem::of(test, status);
    let (remark, output) = (item.remark().unwrap_or_default(), item.plain_output());
    Some(FileAnnotation {
        line: failing_line(&output).unwrap_or(1),
        path,
        level,
        title: clip(&one_line(&test.name), TITLE_LIMIT),
        message: format!("{remark}\n\n{output}").trim_end().into(),
    })
}

/// lit echoes each `RUN:` line as it reaches it, so the last one is the one that failed.
fn failing_line(output: &str) -> Option<u32> {
    let (_, rest) = output.rsplit_once("RUN: at line ")?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().filter(|&line| line > 0)
}
