//! Telling from its text that a command stops at the first suite that fails. No mark can go into a
//! script of the repository.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;
use tree_sitter::Node;

use super::shell_syntax::{
    HOUSEKEEPING, commands_in, has_token, parse, program, root_of, statements, words,
};
use crate::protocol::ScriptReach;

/// Programs that are given the names of tests, and run none.
const SET_UP: [&str; 6] = ["[", "apt-get", "cmake", "git", "pip", "test"];

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_CALL_DEPTH: usize = 3;

/// The flag with which a script tells a runner to stop at its first failures.
pub fn fail_fast_flag(script: &str) -> Option<ScriptReach> {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        let flags = r"(?:test\.|gtest_)?fail[-_]?fast|bail|exitfirst|maxfail|stop-on-failure";
        Regex::new(&format!(r"(?m)^[^#\n]*\s(--?(?:{flags}))(?:=[^0f\s]\S*)?(?:\s|$)"))
            .expect("a valid expression")
    });
    Some(ScriptReach::FailFast(FLAG.captures(script)?[1].into()))
}

/// A script that `command` calls, in the repository or after `-c`, and that stops at a failing suite.
pub fn called_script(
    command: Node<'_>,
    source: &str,
    folder: &Path,
    depth: usize,
) -> Option<ScriptReach> {
    let words = words(command, source);
    let is_shell = |word: &&str| matches!(*word, "bash" | "sh" | "source" | ".");
    let shell = words.iter().position(is_shell);
    let is_strict =
        matches!(words[0], "source" | ".") || shell.is_some_and(|at| sets_e(&words[at..]));
    let is_inline =
        |word: &&str| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
    if let Some(shell) = shell
        && let Some(at) = words.iter().position(is_inline)
        && shell < at
    {
        return stop_in_script("-c", words.get(at + 1)?, is_strict, folder, depth);
    }
    // Any word may be the script, after a wrapper such as `timeout 600`.
    let folders = working_folders(root_of(command), source, folder);
    words.iter().find_map(|name| {
        let (folder, text) =
            folders.iter().find_map(|it| Some((it, read_small_file(&it.join(name))?)))?;
        let interpreter = text.lines().next()?.strip_prefix("#!").unwrap_or_default();
        let is_shell_script =
            interpreter.contains("sh") || (shell.is_some() && interpreter.is_empty());
        if !is_shell_script {
            return None;
        }
        let is_strict = is_strict || sets_e(&interpreter.split(' ').collect::<Vec<_>>());
        stop_in_script(name, &text, is_strict, folder, depth)
    })
}

fn stop_in_script(
    name: &str,
    text: &str,
    is_strict: bool,
    folder: &Path,
    depth: usize,
) -> Option<ScriptReach> {
    let tree = parse(text)?;
    let commands = commands_in(tree.root_node());
    let is_strict = is_strict
        || commands.iter().any(|&it| program(it, text) == "set" && sets_e(&words(it, text)));
    if let Some(suites) = stops_among_suites(tree.root_node(), text, is_strict) {
        return Some(ScriptReach::CalledScript { name: name.into(), suites });
    }
    let flag = fail_fast_flag(text);
    if flag.is_some() || depth >= MAX_CALL_DEPTH {
        return flag;
    }
    commands
        .into_iter()
        .filter(|&it| !HOUSEKEEPING.contains(&program(it, text)))
        .find_map(|it| called_script(it, text, folder, depth + 1))
}

/// The checkout, and each folder that the script changes to.
pub fn working_folders(root: Node<'_>, source: &str, start: &Path) -> Vec<PathBuf> {
    let changes = commands_in(root).into_iter().map(|command| words(command, source));
    let entered = changes.filter_map(|words| match words[..] {
        ["cd" | "pushd", folder] => Some(start.join(folder)),
        _ => None,
    });
    entered.chain([start.to_owned()]).collect()
}

fn sets_e(words: &[&str]) -> bool {
    let is_short = |word: &str| word.starts_with('-') && !word.starts_with("--");
    words.iter().any(|word| *word == "errexit" || (is_short(word) && word.contains('e')))
}

/// How many suites the body has at least, if the failure of one keeps another from running.
pub fn stops_among_suites(body: Node<'_>, source: &str, is_strict: bool) -> Option<usize> {
    let mut suites = commands_in(body);
    suites.retain(|&command| is_suite(&words(command, source)));
    let stops = (0..suites.len()).any(|index| stops_other_suite(&suites, index, source, is_strict));
    stops.then_some(suites.len().max(2))
}

/// Whether a failure of the suite at `index` keeps another from running.
fn stops_other_suite(suites: &[Node<'_>], index: usize, source: &str, is_strict: bool) -> bool {
    let suite = suites[index];
    let ancestors = || std::iter::successors(suite.parent(), Node::parent);
    let is_repeated = ancestors().any(|it| it.kind() == "do_group");
    let mut ends_the_script = is_strict;
    for list in ancestors().filter(|it| it.kind() == "list") {
        let Some(right) = statements(list).pop() else { continue };
        if right.start_byte() <= suite.start_byte() {
            continue;
        }
        let after = commands_in(right);
        if has_token(list, "||") {
            ends_the_script =
                after.iter().any(|&it| matches!(program(it, source), "exit" | "return" | "break"));
            break;
        }
        if after.iter().any(|it| suites.contains(it)) {
            return true;
        }
    }
    ends_the_script && (is_repeated || index + 1 < suites.len())
}

pub fn is_suite(words: &[&str]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    if HOUSEKEEPING.contains(program) || SET_UP.contains(program) {
        return false;
    }
    if matches!(*program, "make" | "ninja") {
        return arguments.iter().any(|target| target.starts_with("check") || *target == "test");
    }
    words.iter().any(|word| !word.starts_with('-') && looks_like_a_suite(word))
}

pub fn read_small_file(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    if file.is_file() && file.len() <= MAX_FILE_BYTES {
        fs::read_to_string(path).ok()
    } else {
        None
    }
}

/// Whether a word is spelt as a program that runs tests is.
fn looks_like_a_suite(name: &str) -> bool {
    const ENDINGS: [&str; 6] = ["test", "tests", "suite", "suites", "check", "spec"];
    const RUNNERS: [&str; 5] = ["lit", "jest", "mocha", "tox", "e2e"];
    let name = name.to_ascii_lowercase();
    let mut words =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| *word != "latest");
    words.any(|word| RUNNERS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending)))
}
