//! Finding the first error of a compiler, a linker or CMake in a log. In a parallel build it can
//! stand thousands of lines before the end.

use std::sync::LazyLock;

use bstr::ByteSlice as _;
use regex::{Captures, Regex};

use super::outcome::{BuildError, SourceLine};
use crate::model::text::clip;

/// A linker's command or a template's name can fill pages.
const MAX_LINE_BYTES: usize = 500;
const MAX_LINES_BEFORE: usize = 4;
const MAX_LINES_AFTER: usize = 12;

/// How many lines after its message rustc or lld may say where the error is.
const PLACE_WITHIN_LINES: usize = 3;

/// Parts of the expressions below.
const FILE: &str = r#"(?<file>(?:[A-Za-z]:)?[^\s:|"][^:|"]*?)"#;
const LINE: &str = "(?<line>[0-9]+)";

/// Type checkers, linters and the tools under test also write `file:line: error:`.
const COMPILED: [&str; 27] = [
    "c", "c++", "cc", "cpp", "cppm", "cu", "cuh", "cxx", "def", "f", "f90", "go", "h", "h++", "hh",
    "hip", "hpp", "hxx", "inc", "inl", "ipp", "m", "mm", "rs", "s", "tcc", "td",
];

/// `FILE` and `LINE` in the text stand for the parts above.
fn expression(alternatives: &[&str]) -> Regex {
    let text = alternatives.join("|").replace("FILE", FILE).replace("LINE", LINE);
    // Unicode's classes take far longer to compile, and no tool's own words need them.
    let text = text.replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)");
    Regex::new(&text).expect("a valid expression")
}

/// Errors whose first line says where they are.
static PLACED: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        // gcc, clang, and rustc's short form
        r"^FILE:LINE(?::[0-9]+)?: (?:fatal error|[Ee]rror)(?:\[E[0-9]+\])?: ",
        // MSVC, clang-cl and nvcc, with MSBuild's number of the project
        r"^\s*(?:[0-9]+>)?FILE\(LINE(?:,[0-9]+)?\) ?: (?:fatal |catastrophic )?error(?: [A-Z]+[0-9]+| #[0-9]+(?:-D)?)? ?: ",
        // Go
        r"^(?:vet: )?(?<file>(?:[A-Za-z]:)?[^\s:]+\.go):LINE:[0-9]+: ",
        // GNU ld, with debugging information
        r"^(?:\S*ld(?:\.\w+)?: )?FILE:LINE:(?:\(\S+\):)? (?:undefined reference to|multiple definition of) ",
        r"^CMake Error at FILE:LINE\b",
    ]
    .map(|text| expression(&[text]))
});

static UNPLACED: LazyLock<Regex> = LazyLock::new(|| {
    expression(&[
        r"^error\[E[0-9]+\]: ",
        r"^error: (?:could not compile|linking with|failed to run custom build command) ",
        r"^CMake Error\b",
        r": (?:undefined reference to|multiple definition of) [`'‘]",
        r"^Undefined symbols for architecture ",
        r"\berror LNK[0-9]+: ",
        r"^(?:\S*[/\\-])?ld(?:\.\w+)?: (?:cannot find |library .*not found|duplicate symbol|[0-9]+ duplicate symbols?)",
        r"^(?:\S*[/\\-])?(?:ld|ld64|lld|lld-link|mold|collect2|cc|c\+\+|gcc|g\+\+|cc1|cc1plus|clang|clang\+\+|clang-cl)(?:-[0-9]+|\.\w+)?: (?:fatal )?error: ",
        r"^(?:nvcc|nvlink|ptxas)\b.*\b(?:fatal|error) +: ",
    ])
});

/// Where rustc and lld put the place.
static LATER_PLACE: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [r"^\s*--> FILE:LINE:[0-9]+$", r"^>>> referenced by \S+ \(FILE:LINE\)$"]
        .map(|it| expression(&[it]))
});

static LEADS_UP_TO_AN_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    expression(&[
        r"^In file included from |^ +from \S+:[0-9]+|: [Ii]n (?:\w+ )*(?:function|instantiation of) |: +required from ",
    ])
});

static FOLLOWS_AN_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    expression(&[
        r"^\[ *[0-9]+(?:%|/[0-9]+)\] |^(?:g?make(?:\[[0-9]+\])?|ninja|FAILED|error|warning): |^FAIL\b|^-- ",
    ])
});

/// What tests print may quote any compiler, so it is passed over until ninja names a failed step.
static TESTS_START: LazyLock<Regex> = LazyLock::new(|| {
    expression(&[
        r"^-- Testing: |^\*{20} TEST '|^Test project |^\[={10}\] Running |^=+ test session starts",
        r"^running [0-9]+ tests?$|^ *Starting [0-9]+ tests? across |^=== RUN ",
    ])
});

/// The place has the path as the tool printed it.
pub fn first_build_error(log: &[u8]) -> Option<BuildError> {
    let mut lines = log.lines().map(as_shown);
    let mut before: Vec<String> = Vec::new();
    let mut is_among_tests = false;
    while let Some(line) = lines.next() {
        is_among_tests =
            (is_among_tests && !line.starts_with("FAILED: ")) || TESTS_START.is_match(&line);
        if is_among_tests {
            continue;
        }
        // Most lines of a long log are spared the expressions.
        if !line.contains(':') {
            before.clear();
            continue;
        }
        let after = lines.clone().take(MAX_LINES_AFTER);
        if let Some(place) = error_at(&line, after.clone()) {
            before.push(line);
            before.extend(rest_of_error(after));
            return Some(BuildError { text: before.join("\n").trim_end().into(), place });
        }
        if !LEADS_UP_TO_AN_ERROR.is_match(&line) {
            before.clear();
        } else if before.len() < MAX_LINES_BEFORE {
            before.push(line);
        }
    }
    None
}

fn as_shown(line: &[u8]) -> String {
    let line = line.trim_end().rsplit_str("\r").next().unwrap_or_default();
    let line = line[..line.len().min(4 * MAX_LINE_BYTES)].to_str_lossy();
    if line.contains('\x1b') {
        return clip(&strip_ansi_escapes::strip_str(line.replace('\t', "    ")), MAX_LINE_BYTES);
    }
    clip(&line, MAX_LINE_BYTES)
}

/// `None` if no error starts in this line, and else its place, if it has one.
fn error_at(line: &str, after: impl Iterator<Item = String>) -> Option<Option<SourceLine>> {
    if line.contains(": warning: ") || line.contains(": note: ") {
        return None;
    }
    if let Some(found) = PLACED.iter().find_map(|placed| placed.captures(line)) {
        let is_of_a_build = line.starts_with("CMake") || is_compiled(&found["file"]);
        return is_of_a_build.then(|| place(&found));
    }
    let is_known = UNPLACED.is_match(line);
    // Any program may write `error:`. It is rustc's if a place follows.
    if !is_known && !line.starts_with("error: ") {
        return None;
    }
    let starts_a_message = |line: &String| line.is_empty() || line.starts_with(['e', 'w']);
    let mut same_message =
        after.take(PLACE_WITHIN_LINES).take_while(|line| !starts_a_message(line));
    let later_place = same_message
        .find_map(|line| place(&LATER_PLACE.iter().find_map(|later| later.captures(&line))?));
    (is_known || later_place.is_some()).then_some(later_place)
}

/// The C++ library's headers have no extension.
fn is_compiled(file: &str) -> bool {
    let name = file.rsplit(['/', '\\']).next().unwrap_or(file);
    match name.rsplit_once('.') {
        Some((_, extension)) => COMPILED.contains(&extension.to_ascii_lowercase().as_str()),
        None => name != file,
    }
}

fn place(found: &Captures<'_>) -> Option<SourceLine> {
    let line = found["line"].parse().ok().filter(|&line| line > 0)?;
    Some(SourceLine { path: found["file"].into(), line })
}

/// CMake has blank lines within a message, which goes on in indented ones.
fn rest_of_error(after: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let mut follows_a_blank = false;
    after.take_while(move |line| {
        let is_past_the_end = follows_a_blank && !line.starts_with("  ");
        follows_a_blank = line.is_empty();
        !is_past_the_end && !FOLLOWS_AN_ERROR.is_match(line)
    })
}
