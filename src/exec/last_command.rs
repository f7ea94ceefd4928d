//! Finding out whether a script got to its last command.
//!
//! A failing command ends a script, so an old failure can keep a later suite from running on both
//! sides alike. The script is given a mark just before its last command, which touches a file.

use std::{fs, path::Path};

use tree_sitter::{Node, Parser, Tree};

use crate::accounting::looks_like_a_suite;

/// Names the file that the mark touches.
pub const MARK_FILE: &str = "PROOFGATE_LAST_COMMAND_FILE";

/// On the script's first line, so that its lines keep their numbers. The mark keeps `$?` as it is,
/// ends no script under `set -e`, and shows in no trace.
const DEFINITION: &str =
    r#"proofgate_mark() { set -- $?; : >>"$PROOFGATE_LAST_COMMAND_FILE"; return "$1"; }; "#;
const MARK: &str = "{ proofgate_mark && :; } 2>/dev/null";

const PWSH_MARK: &str = "[IO.File]::WriteAllText($env:PROOFGATE_LAST_COMMAND_FILE, ''); ";

/// Commands that check nothing, so that it does not matter whether they ran.
const CHORES: [&str; 20] = [
    ":", "cat", "cd", "cp", "date", "echo", "exit", "gzip", "ls", "mkdir", "mv", "popd", "printf",
    "pushd", "return", "rm", "set", "tail", "tar", "true",
];

/// Programs that are given the names of tests, and run none.
const SET_UP: [&str; 9] = ["[", "apt-get", "chmod", "cmake", "git", "ln", "pip", "test", "touch"];

const MAX_CALLED_SCRIPT_BYTES: u64 = 1 << 20;

pub struct MarkedScript {
    pub text: String,
    /// A script in the repository that the last command calls, which stops at a failing suite.
    pub calls: Option<String>,
}

/// For bash and sh. A script that cannot be parsed is marked only at its end.
pub fn mark_shell(script: &str, checkout: &Path) -> MarkedScript {
    let tree = parse(script);
    let mut marks = Marks { source: script, insertions: Vec::new(), last_commands: Vec::new() };
    let may_mark_end = match &tree {
        Some(tree) => marks.in_sequence(statements(tree.root_node())),
        None => true,
    };
    let calls =
        marks.last_commands.iter().find_map(|&command| called_script(command, script, checkout));
    let mut text = script.to_owned();
    marks.insertions.sort_unstable();
    for (at, joint) in marks.insertions.into_iter().rev() {
        text.insert_str(at, &format!("{MARK}{joint}"));
    }
    let end = if may_mark_end { format!("\n{MARK}\n") } else { String::new() };
    MarkedScript { text: format!("{DEFINITION}{text}{end}"), calls }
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
    MarkedScript { text: format!("{earlier}{before}{last}\n{after}"), calls: None }
}

struct Marks<'a> {
    source: &'a str,
    /// Where a mark goes, and what joins it to the command after it.
    insertions: Vec<(usize, &'static str)>,
    last_commands: Vec<Node<'a>>,
}

/// Each method says whether getting past the statement shows that all of it was run.
impl<'a> Marks<'a> {
    fn in_sequence(&mut self, statements: Vec<Node<'a>>) -> bool {
        let checks = |statement: &Node<'_>| !self.is_chore(*statement);
        let Some(last) = statements.iter().rposition(checks) else {
            self.insertions.extend(statements.first().map(|first| (first.start_byte(), "; ")));
            return true;
        };
        let is_whole_afterwards = self.in_statement(statements[last], "; ");
        if let Some(chore) = statements.get(last + 1).filter(|_| is_whole_afterwards) {
            self.insertions.push((chore.start_byte(), "; "));
        }
        is_whole_afterwards
    }

    fn in_statement(&mut self, statement: Node<'a>, joint: &'static str) -> bool {
        let parts = statements(statement);
        match (statement.kind(), &parts[..]) {
            ("list", &[left, right]) if has_token(statement, "||") || self.is_chore(right) => {
                self.in_statement(left, joint)
            }
            ("list", &[_, right]) => {
                self.in_statement(right, " && ");
                false
            }
            ("compound_statement" | "subshell", _) => self.in_sequence(parts),
            ("redirected_statement", [body, ..]) => self.in_statement(*body, joint),
            ("pipeline", _) if let Some(&group) = parts.iter().find(|it| is_compound(**it)) => {
                self.in_statement(group, joint)
            }
            ("if_statement", _) => self.in_branches(statement),
            // Which of its rounds is the last cannot be told from inside.
            (
                "for_statement" | "c_style_for_statement" | "while_statement" | "case_statement",
                _,
            ) => true,
            _ if self.calls_several_suites(statement) => true,
            _ => {
                self.insertions.push((statement.start_byte(), joint));
                self.last_commands.extend(commands_in(statement));
                true
            }
        }
    }

    /// For `if`, and for its `elif` and `else`.
    fn in_branches(&mut self, clause: Node<'a>) -> bool {
        let mut cursor = clause.walk();
        let children = clause.children(&mut cursor);
        let after_keyword = children.skip_while(|it| !matches!(it.kind(), "then" | "else"));
        let (clauses, body): (Vec<_>, Vec<_>) =
            after_keyword.filter(is_statement).partition(|it| it.kind().ends_with("_clause"));
        let is_whole = self.in_sequence(body);
        clauses.into_iter().fold(is_whole, |is_whole, clause| self.in_branches(clause) && is_whole)
    }

    fn is_chore(&self, statement: Node<'_>) -> bool {
        let is_one = |command: &Node<'_>| CHORES.contains(&program(*command, self.source));
        commands_in(statement).iter().all(is_one)
    }

    /// Whether it calls a function of the script that does.
    fn calls_several_suites(&self, statement: Node<'a>) -> bool {
        let called: Vec<&str> =
            commands_in(statement).iter().map(|it| program(*it, self.source)).collect();
        let root = std::iter::successors(Some(statement), Node::parent).last().unwrap_or(statement);
        descendants(root, "function_definition").into_iter().any(|function| {
            called.contains(&program(function, self.source))
                && runs_several_suites(function, self.source)
        })
    }
}

/// The mark cannot go into a script of the repository, so that is judged by its text.
fn called_script(command: Node<'_>, source: &str, checkout: &Path) -> Option<String> {
    let words = words(command, source);
    let is_through_a_shell = matches!(*words.first()?, "bash" | "sh" | "source" | ".");
    let name = words.iter().skip(is_through_a_shell.into()).find(|word| !word.starts_with('-'))?;
    let path = checkout.join(name);
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_CALLED_SCRIPT_BYTES)?;
    let text = fs::read_to_string(path).ok()?;
    let interpreter = text.lines().next()?.strip_prefix("#!").unwrap_or_default();
    if !is_through_a_shell && !interpreter.contains("sh") {
        return None;
    }
    let tree = parse(&text)?;
    let sets_e = |words: &[&str]| {
        words.iter().any(|it| {
            *it == "errexit" || (it.starts_with('-') && !it.starts_with("--") && it.contains('e'))
        })
    };
    let settings = commands_in(tree.root_node()).into_iter().map(|it| self::words(it, &text));
    let stops_on_failure = matches!(words[0], "source" | ".")
        || (is_through_a_shell && sets_e(&words))
        || sets_e(&interpreter.split(' ').collect::<Vec<_>>())
        || settings.filter(|words| words.first() == Some(&"set")).any(|words| sets_e(&words));
    (stops_on_failure && runs_several_suites(tree.root_node(), &text)).then(|| (*name).into())
}

/// Whether a suite whose failure ends it has another suite after it.
fn runs_several_suites(body: Node<'_>, source: &str) -> bool {
    let mut suites = commands_in(body);
    suites.retain(|&command| is_suite(&words(command, source)));
    suites.iter().enumerate().any(|(index, &suite)| {
        let ancestors = || std::iter::successors(suite.parent(), Node::parent);
        let is_guarded = ancestors().any(|it| it.kind() == "list" && has_token(it, "||"));
        let is_repeated = ancestors().any(|it| it.kind() == "do_group");
        !is_guarded && (is_repeated || index + 1 < suites.len())
    })
}

fn is_suite(words: &[&str]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    if CHORES.contains(program) || SET_UP.contains(program) {
        return false;
    }
    if matches!(*program, "make" | "ninja") {
        return arguments.iter().any(|target| target.starts_with("check") || *target == "test");
    }
    words.iter().any(|word| !word.starts_with('-') && looks_like_a_suite(word))
}

fn parse(script: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(script, None).filter(|tree| !tree.root_node().has_error())
}

fn is_statement(node: &Node<'_>) -> bool {
    node.is_named() && node.kind() != "comment"
}

fn is_compound(node: Node<'_>) -> bool {
    let body = node.child_by_field_name("body").filter(|_| node.kind() == "redirected_statement");
    !matches!(body.unwrap_or(node).kind(), "command" | "negated_command")
}

fn statements(parent: Node<'_>) -> Vec<Node<'_>> {
    parent.children(&mut parent.walk()).filter(is_statement).collect()
}

fn has_token(node: Node<'_>, token: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == token)
}

fn commands_in(node: Node<'_>) -> Vec<Node<'_>> {
    descendants(node, "command")
}

/// In the order of the text, and the node itself if it is of that kind.
fn descendants<'a>(node: Node<'a>, kind: &str) -> Vec<Node<'a>> {
    let mut found = Vec::new();
    let mut open = vec![node];
    while let Some(next) = open.pop() {
        open.extend(statements(next).into_iter().rev());
        found.extend((next.kind() == kind).then_some(next));
    }
    found
}

/// The name of a command or of a function.
fn program<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    node.child_by_field_name("name").map_or("", |name| &source[name.byte_range()])
}

/// A command's name and arguments, without their quotes.
fn words<'s>(command: Node<'_>, source: &'s str) -> Vec<&'s str> {
    let mut cursor = command.walk();
    let arguments =
        command.children_by_field_name("argument", &mut cursor).map(|it| &source[it.byte_range()]);
    [program(command, source)]
        .into_iter()
        .chain(arguments)
        .map(|word| word.trim_matches(['"', '\'']))
        .collect()
}
