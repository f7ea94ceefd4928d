//! Notes on the files of failing tests.

use super::groups::TestGroupItem;
use crate::{
    check_run::{AnnotationLevel, FileAnnotation},
    render::markdown::{TITLE_LIMIT, clip, one_line},
    testdiff::{TestChangeStatus, TestDiff, TestEntry, failing_lit_line},
};

/// Annotates the new and the unclassified failures whose file is known.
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
    let remark = item.remark().unwrap_or_default();
    let output = item.plain_output();
    Some(FileAnnotation {
        line: failing_lit_line(&output).unwrap_or(1),
        path,
        level,
        title: clip(&one_line(&test.name), TITLE_LIMIT),
        message: format!("{remark}\n\n{output}").trim_end().into(),
    })
}
