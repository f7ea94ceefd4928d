use bstr::BString;
use insta::assert_snapshot;
use proofgate::internals::policy::{self, nearest};

use super::{table, with_keys, with_top};

#[test]
fn a_pattern_that_is_a_trap_gets_a_warning() {
    let cases = [
        "paths: ['c++/**']",
        r"paths: ['c\+\+/**', 'a+/**', 'src/**', '!src/x/**']",
        "paths-ignore: ['**.{md,txt}']",
        "paths: [/src/**, '!./docs/**']",
        "paths: [src/]",
        "paths: ['!docs/**']",
        "paths: [‘src/**’]",
        "on: { push: { branches: [refs/heads/main] } }",
        "on: {}\nrequired: false",
    ];
    assert_snapshot!(table(&cases, |case| policy::parse(with_keys(case).as_bytes())
        .unwrap()
        .warnings));
}

#[test]
fn a_path_pattern_that_matches_no_file_gets_a_warning() {
    let paths = ["src/main.c", "docs/a.md"].map(BString::from);
    let cases = [
        "paths: ['src/**', '!**.md']",
        "paths: [src]",
        "paths: ['*.md']",
        "paths: ['Src/**']",
        "on: { push: { branches: main } }\ntests: { reports: out.xml }",
    ];
    assert_snapshot!(table(&cases, |case| {
        policy::parse_in_repository(with_keys(case).as_bytes(), Some(&paths)).unwrap().warnings
    }));
}

#[test]
fn only_a_close_word_is_suggested() {
    let words = ["lint", "link", "paths-ignore", "translator"];
    let cases = [
        ("lnit", Some("lint")),
        ("LINK", Some("link")),
        ("paths_ignore", Some("paths-ignore")),
        ("tranlsater", Some("translator")),
        ("build", None),
        ("", None),
    ];
    for (word, expected) in cases {
        assert_eq!(nearest(word, words), expected, "{word}");
    }
}

#[test]
fn cells_that_a_workflow_cannot_tell_apart_get_a_warning() {
    for (passed, warnings) in [
        ("inputs: { head: '${{ head.sha }}' }", 1),
        ("inputs: { head: '${{ head.sha }}', os: '${{ matrix.os }}' }", 1),
        ("inputs: { head: '${{ head.sha }}', on: '${{ matrix.os }}-${{ matrix.gpu }}' }", 0),
        (
            "inputs: { head: '${{ head.sha }}', os: '${{ matrix.os }}' }, job: '${{ matrix.gpu }}'",
            0,
        ),
    ] {
        let matrix = "matrix: { os: [a, b], gpu: [x, y], note: [n] }";
        let text = with_top(&format!(
            "checks:\n  a:\n    {matrix}\n    workflow: {{ file: w.yml, {passed} }}"
        ));
        assert_eq!(policy::parse(text.as_bytes()).unwrap().warnings.len(), warnings, "{passed}");
    }
}
