use insta::assert_snapshot;
use proofgate::internals::{
    commands,
    commands::{CheckSelection, CommandSyntaxError, MAX_COMMANDS, MAX_LINE_BYTES, SlashCommand},
    render::help,
};
use proptest::prelude::*;

use crate::support::seeded;

const SHA: &str = "0123456789abcdef0123456789abcdef01234567";

fn selection(checks: &[&str], inputs: &[(&str, &str)]) -> CheckSelection {
    CheckSelection {
        checks: checks.iter().map(|&name| name.into()).collect(),
        inputs: inputs.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        head_policy: false,
    }
}

#[track_caller]
fn check(comment: &str, command: SlashCommand) {
    assert_eq!(commands::parse(comment), [Ok(command)], "{comment:?}");
}

#[test]
fn a_command_counts_on_a_line_of_its_own() {
    for comment in [
        "/retest",
        "  /retest  ",
        "/Retest",
        "\u{feff}/retest\u{a0}",
        "/proofgate retest",
        "/proofgate /retest",
        "Flaky again.\r\n/retest\r\nThanks",
        "> /cancel\n\n/retest",
        "```\n/cancel\n```\n/retest",
        "<!-- /cancel -->\n/retest",
        "<blockquote>\n\n/cancel\n\n</blockquote>\n\n/retest",
        "- mended\n/retest",
        "/retest\n---\nSent from my phone",
        "*stress\n/retest\nends*",
        "/lgtm\n/retest\n/assign me",
    ] {
        check(comment, SlashCommand::Retest);
    }
}

#[test]
fn what_is_quoted_shown_or_meant_for_another_bot_is_ignored() {
    for comment in [
        "try /bench",
        "`/bench`",
        "`a\n/bench\nb`",
        "```\n/bench\n```",
        "~~~sh\n/bench",
        "    /bench",
        "- a\n  ```\n  /bench\n  ```",
        "> /bench",
        "> quoted\n/bench",
        "<!--\n\n/bench\n\n-->",
        "a <!--\n/bench\n-->",
        "<pre>\n\n/bench\n</pre>",
        "a <code>\n/bench\n</code>",
        "![a\n/bench\n](x)",
        "[a]: x '\n/bench\n'",
        "- /bench",
        "# /bench",
        "**/bench**",
        r"\/bench",
        "&#47;bench",
        "/ bench",
        "/benchmark",
        "/test/a.ll fails",
        "/deploy it's 'open",
        "/tset",
    ] {
        assert_eq!(commands::parse(comment), [], "{comment:?}");
    }
}

#[test]
fn arguments_are_quoted_as_in_a_shell_and_markdown_leaves_them_alone() {
    check("/test", SlashCommand::Test(CheckSelection::default()));
    check(
        "/test a 'b c' \"d (x=1)\" # why",
        SlashCommand::Test(selection(&["a", "b c", "d (x=1)"], &[])),
    );
    check(
        "/test policy=head",
        SlashCommand::Test(CheckSelection { head_policy: true, ..CheckSelection::default() }),
    );
    for (typed, value) in [
        (r"'^cub\.reduce\*'", r"^cub\.reduce\*"),
        ("*a*_b_", "*a*_b_"),
        ("'<T> &amp; [a](b) `c`'", "<T> &amp; [a](b) `c`"),
        ("\"it's $(x); y\"", "it's $(x); y"),
        ("'“a”'", "“a”"),
        ("a=b", "a=b"),
        ("", ""),
    ] {
        check(
            &format!("/bench k f={typed}"),
            SlashCommand::Bench(selection(&["k"], &[("f", value)])),
        );
    }
}

#[test]
fn an_overrides_reason_is_free_text() {
    for (line, check_name, reason) in [
        ("/override lint it's the runner's #1 fault", "lint", "it's the runner's #1 fault"),
        ("/override 'gpu (a, b)' it’s “down”", "gpu (a, b)", "it’s “down”"),
        ("/override \"Static checks\"   (see above)", "Static checks", "(see above)"),
    ] {
        check(line, SlashCommand::Override { check: check_name.into(), reason: reason.into() });
    }
}

#[test]
fn approval_takes_one_full_commit_id() {
    for typed in [SHA.into(), SHA.to_uppercase(), format!("`{SHA}`")] {
        check(
            &format!("/ok-to-test {typed}"),
            SlashCommand::OkToTest { sha: SHA.parse().unwrap() },
        );
    }
    for typed in ["", &SHA[..12], "HEAD", &format!("{SHA} {SHA}")] {
        assert_eq!(
            commands::parse(&format!("/ok-to-test {typed}")),
            [Err(CommandSyntaxError::NeedsFullSha)]
        );
    }
}

#[test]
fn a_slip_is_answered_with_its_cause() {
    let lines = [
        "/proofgate tset",
        "/proofgate @everyone",
        "/test 'open",
        "/bench f=‘a b’",
        "/bench f='a b’",
        "/test a = b",
        "/test a=1 a=2",
        "/test policy=base",
        "/bench a b",
        "/retest lint",
        "/cancel lint",
        "/ok-to-test",
        "/override lint",
        "/override 'lint why",
        "/override “a b” why",
        "/override gpu (h100) down",
    ];
    let answer = |line: &str| match commands::parse(line).as_slice() {
        [Err(error)] => format!("{line}\n  {}\n", help::syntax_error(error)),
        other => panic!("{line}: {other:?}"),
    };
    assert_snapshot!(lines.map(answer).concat());
}

#[test]
fn one_slip_does_not_hide_the_other_commands() {
    let expected =
        [Ok(SlashCommand::Cancel), Err(CommandSyntaxError::UnclosedQuote), Ok(SlashCommand::Help)];
    assert_eq!(commands::parse("/cancel\n/test '\n/proofgate"), expected);
}

#[test]
fn commands_past_the_limits_are_refused() {
    let mut expected = vec![Ok(SlashCommand::Help); MAX_COMMANDS];
    assert_eq!(commands::parse(&"/help\n".repeat(MAX_COMMANDS)), expected);
    expected.push(Err(CommandSyntaxError::TooManyCommands));
    assert_eq!(commands::parse(&"/help\n".repeat(10_000)), expected);
    let long = format!("/test {}", "x".repeat(MAX_LINE_BYTES));
    assert_eq!(commands::parse(&long), [Err(CommandSyntaxError::LineTooLong)]);
}

proptest! {
    #![proptest_config(seeded(1, 256))]

    #[test]
    fn any_quoted_value_arrives_unchanged(value in "[ -~é“]{0,30}") {
        let line = format!("/test f='{}'", value.replace('\'', r"'\''"));
        check(&line, SlashCommand::Test(selection(&[], &[("f", &value)])));
    }
}
