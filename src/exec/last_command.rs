//! Finding out whether a script got to its last command.
//!
//! A failing command ends a script, so an old failure can keep a later suite from running on both
//! sides alike. The script is given a mark just before its last command, which touches a file.
//! A failure that the script catches with `||` is noted too, as an old one would explain its exit code.

use std::path::Path;

use tree_sitter::Node;

use super::{
    early_stop::{called_script, fail_fast_flag, is_suite, stops_among_suites},
    shell_syntax::{
        HOUSEKEEPING, called_functions, commands_in, descendants, has_token, is_compound,
        is_statement, parse, program, statements, words,
    },
};
use crate::protocol::ScriptReach;

/// Names the file that the mark touches.
pub const MARK_FILE: &str = "PROOFGATE_LAST_COMMAND_FILE";

/// Goes on the script's first line, so that its lines keep their numbers. The mark keeps `$?` as it
/// is, ends no script under `set -e`, and shows in no trace.
const DEFINITION: &str = concat!(
    r#"proofgate_mark() { set -- $?; : >>"$PROOFGATE_LAST_COMMAND_FILE"; return "$1"; }; "#,
    r#"proofgate_caught() { set -- $? "$1"; echo "$2" >>"$PROOFGATE_LAST_COMMAND_FILE.caught"; return "$1"; }; "#,
);
const MARK: &str = "{ proofgate_mark && :; } 2>/dev/null";

const PWSH_MARK: &str = "[IO.File]::WriteAllText($env:PROOFGATE_LAST_COMMAND_FILE, ''); ";

pub struct MarkedScript {
    pub text: String,
    /// What would stop the last command itself at a failing suite.
    pub stop: Option<ScriptReach>,
}

/// Marks a bash or sh script. One that cannot be parsed is marked only at its end.
pub fn mark_shell(script: &str, checkout: &Path) -> MarkedScript {
    let tree = parse(script);
    let mut marks =
        MarkPlacer { source: script, insertions: Vec::new(), last_commands: Vec::new() };
    let mut may_mark_end = true;
    if let Some(tree) = &tree {
        may_mark_end = marks.in_sequence(statements(tree.root_node()));
        marks.note_caught_failures(tree.root_node());
    }
    let mut calls =
        marks.last_commands.iter().filter_map(|&it| called_script(it, script, checkout, 0));
    let stop = fail_fast_flag(script).or_else(|| calls.next());
    let mut text = script.to_owned();
    marks.insertions.sort_unstable();
    for (at, mark) in marks.insertions.into_iter().rev() {
        text.insert_str(at, &mark);
    }
    let end = if may_mark_end { format!("\n{MARK}\n") } else { String::new() };
    MarkedScript { text: format!("{DEFINITION}{text}{end}"), stop }
}

/// PowerShell's last line is marked if it is one whole command.
pub fn mark_pwsh(script: &str) -> MarkedScript {
    let script = script.trim_end();
    let (earlier, last) = script.split_at(script.rfind('\n').map_or(0, |end| end + 1));
    let is_continued = earlier.trim_end().ends_with(['`', '|', ',', '(', '=', '&', '+']);
    let is_paired = |mark| last.matches(mark).count() % 2 == 0;
    let is_whole = !is_continued
        && !last.contains([';', '{', '}'])
        && !last.contains("&&")
        && !last.trim_start().starts_with([')', '|'])
        && is_paired('"')
        && is_paired('\'');
    let before = if is_whole { PWSH_MARK } else { "" };
    let after = if last.contains("&&") { "" } else { PWSH_MARK };
    MarkedScript { text: format!("{earlier}{before}{last}\n{after}"), stop: fail_fast_flag(script) }
}

struct MarkPlacer<'a> {
    source: &'a str,
    /// Where a mark goes, and its text.
    insertions: Vec<(usize, String)>,
    last_commands: Vec<Node<'a>>,
}

/// Each method says whether getting past the statement shows that all of it was run.
impl<'a> MarkPlacer<'a> {
    fn in_sequence(&mut self, statements: Vec<Node<'a>>) -> bool {
        let checks = |statement: &Node<'_>| !self.is_housekeeping(*statement);
        let Some(last) = statements.iter().rposition(checks) else {
            if let Some(&first) = statements.first() {
                self.insert(first, format!("{MARK}; "));
            }
            return true;
        };
        let is_whole_afterwards = self.in_statement(statements[last], "; ");
        if is_whole_afterwards && let Some(next) = statements.get(last + 1) {
            self.insert(*next, format!("{MARK}; "));
        }
        is_whole_afterwards
    }

    fn in_statement(&mut self, statement: Node<'a>, separator: &'static str) -> bool {
        let parts = statements(statement);
        match (statement.kind(), &parts[..]) {
            ("list", &[left, right])
                if has_token(statement, "||") || self.is_housekeeping(right) =>
            {
                self.in_statement(left, separator)
            }
            ("list", &[_, right]) => {
                self.in_statement(right, " && ");
                false
            }
            ("compound_statement" | "subshell", _) => self.in_sequence(parts),
            ("redirected_statement", [body, ..]) => self.in_statement(*body, separator),
            ("pipeline", _) if let Some(&group) = parts.iter().find(|it| is_compound(**it)) => {
                self.in_statement(group, separator)
            }
            ("if_statement", _) => self.in_branches(statement),
            // Which of a loop's rounds is the last cannot be told from inside.
            ("for_statement" | "c_style_for_statement" | "while_statement", _) => true,
            ("case_statement", _) => self.in_cases(parts),
            _ if self.calls_several_suites(statement) => true,
            _ => {
                self.insert(statement, format!("{MARK}{separator}"));
                self.last_commands.extend(commands_in(statement));
                true
            }
        }
    }

    /// Marks an `if`, or one of its `elif` and `else` clauses.
    fn in_branches(&mut self, clause: Node<'a>) -> bool {
        let (clauses, body) = later_clauses_and_body(clause);
        if self.is_guarded_by_suite(clause) {
            self.in_sequence(body);
            return false;
        }
        let mut is_whole = self.in_sequence(body);
        for clause in clauses {
            is_whole &= self.in_branches(clause);
            if self.is_guarded_by_suite(clause) {
                break;
            }
        }
        is_whole
    }

    fn in_cases(&mut self, parts: Vec<Node<'a>>) -> bool {
        let mut is_whole = true;
        for item in parts.into_iter().filter(|part| part.kind() == "case_item") {
            let mut cursor = item.walk();
            let body = item.children(&mut cursor).skip_while(|it| it.kind() != ")");
            is_whole &= self.in_sequence(body.filter(is_statement).collect());
        }
        is_whole
    }

    /// Whether the clause's work runs only if a suite in its condition passes. The clauses after it
    /// then follow a failure, and are no sign that the script did all its work.
    fn is_guarded_by_suite(&self, clause: Node<'a>) -> bool {
        let mut cursor = clause.walk();
        let condition =
            clause.children(&mut cursor).take_while(|it| !matches!(it.kind(), "then" | "else"));
        let has_suite = condition.flat_map(commands_in).any(|it| is_suite(&words(it, self.source)));
        let (_, body) = later_clauses_and_body(clause);
        has_suite && !body.iter().all(|&it| self.is_housekeeping(it))
    }

    /// `|| true` says that the failure does not matter.
    fn note_caught_failures(&mut self, root: Node<'a>) {
        for list in descendants(root, "list").into_iter().filter(|&it| has_token(it, "||")) {
            let &[left, right] = &statements(list)[..] else { continue };
            if !self.is_housekeeping(left) && !matches!(program(right, self.source), "true" | ":") {
                let line = left.end_position().row + 1;
                self.insert(right, format!("{{ proofgate_caught {line}; }} 2>/dev/null || "));
            }
        }
    }

    /// A mark is a command too, so it is left out before one that asks about the command before it.
    fn insert(&mut self, before: Node<'a>, mark: String) {
        let looks_back = |node: Node<'_>| {
            let names = ["variable_name", "special_variable_name"].map(|it| descendants(node, it));
            let mut names = names.iter().flatten().map(|name| &self.source[name.byte_range()]);
            names.any(|name| matches!(name, "PIPESTATUS" | "_"))
        };
        if !called_functions(before, self.source).into_iter().chain([before]).any(looks_back) {
            self.insertions.push((before.start_byte(), mark));
        }
    }

    fn is_housekeeping(&self, statement: Node<'_>) -> bool {
        let is_one = |command: &Node<'_>| HOUSEKEEPING.contains(&program(*command, self.source));
        commands_in(statement).iter().all(is_one)
    }

    /// Whether the statement calls a function of the script that stops among several suites.
    fn calls_several_suites(&self, statement: Node<'a>) -> bool {
        let stops = |function| stops_among_suites(function, self.source, true).is_some();
        called_functions(statement, self.source).into_iter().any(stops)
    }
}

fn later_clauses_and_body(clause: Node<'_>) -> (Vec<Node<'_>>, Vec<Node<'_>>) {
    let mut cursor = clause.walk();
    let children = clause.children(&mut cursor);
    let after_keyword = children.skip_while(|it| !matches!(it.kind(), "then" | "else"));
    after_keyword.filter(is_statement).partition(|it| it.kind().ends_with("_clause"))
}
