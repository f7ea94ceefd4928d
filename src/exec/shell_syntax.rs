//! Reading a bash or sh script as a tree of statements.

use tree_sitter::{Node, Parser, Tree};

/// Commands that check nothing, so that it does not matter whether they ran.
pub const HOUSEKEEPING: [&str; 31] = [
    ":", "cat", "cd", "chmod", "chown", "cp", "date", "df", "du", "echo", "exit", "gzip", "head",
    "ln", "ls", "mkdir", "mv", "popd", "printf", "pushd", "return", "rm", "set", "sleep", "sync",
    "tail", "tar", "touch", "true", "wc", "zip",
];

pub fn parse(script: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(script, None).filter(|tree| !tree.root_node().has_error())
}

pub fn is_statement(node: &Node<'_>) -> bool {
    node.is_named() && node.kind() != "comment"
}

pub fn is_compound(node: Node<'_>) -> bool {
    let mut statement = node;
    if node.kind() == "redirected_statement" {
        statement = node.child_by_field_name("body").unwrap_or(node);
    }
    !matches!(statement.kind(), "command" | "negated_command")
}

pub fn statements(parent: Node<'_>) -> Vec<Node<'_>> {
    parent.children(&mut parent.walk()).filter(is_statement).collect()
}

pub fn has_token(node: Node<'_>, token: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == token)
}

pub fn commands_in(node: Node<'_>) -> Vec<Node<'_>> {
    descendants(node, "command")
}

/// The whole script that the node is part of.
pub fn root_of(node: Node<'_>) -> Node<'_> {
    std::iter::successors(Some(node), Node::parent).last().unwrap_or(node)
}

/// The definitions of the script's own functions that the statement calls.
pub fn called_functions<'a>(statement: Node<'a>, source: &str) -> Vec<Node<'a>> {
    let called: Vec<&str> =
        commands_in(statement).into_iter().map(|it| program(it, source)).collect();
    let mut functions = descendants(root_of(statement), "function_definition");
    functions.retain(|&function| called.contains(&program(function, source)));
    functions
}

/// The nodes of a kind at or below `node`, in the order of the text.
pub fn descendants<'a>(node: Node<'a>, kind: &str) -> Vec<Node<'a>> {
    let mut found = Vec::new();
    let mut open = vec![node];
    while let Some(next) = open.pop() {
        open.extend(statements(next).into_iter().rev());
        if next.kind() == kind {
            found.push(next);
        }
    }
    found
}

/// The name of a command or of a function.
pub fn program<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    node.child_by_field_name("name").map_or("", |name| &source[name.byte_range()])
}

/// A command's name and arguments, without their quotes.
pub fn words<'s>(command: Node<'_>, source: &'s str) -> Vec<&'s str> {
    let mut cursor = command.walk();
    let arguments =
        command.children_by_field_name("argument", &mut cursor).map(|it| &source[it.byte_range()]);
    let words = std::iter::once(program(command, source)).chain(arguments);
    words.map(|word| word.trim_matches(['"', '\''])).collect()
}
