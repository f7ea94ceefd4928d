use insta::assert_snapshot;
use proofgate::internals::{
    commands,
    commands::{CheckSelectionError, RunVerb, SlashCommand},
    policy::{InputProblem, InputValues},
    render::{help, markdown::GITHUB_LIMIT},
};

use crate::policy::valid;

const POLICY: &str = r"
version: 1
runners: { r: { labels: x } }
checks:
  lint: { <<: &script { runner: r, run: x }, name: Static checks }
  unit: { <<: *script, matrix: { os: [a, b] }, inputs: { seed: { pattern: '\d+|random' } } }
  deploy: { <<: *script, on: push }
  kernels: &bench
    <<: *script
    on: command
    required: false
    inputs: { gpu: { default: a100, options: [a100, h100], description: 'Ask @team, or <b>a|b</b>.' } }
    benchmark: { reports: out.json }
";

fn select(policy: &str, line: &str) -> Result<String, CheckSelectionError> {
    let (verb, selection) = match commands::parse(line).remove(0).unwrap() {
        SlashCommand::Test(selection) => (RunVerb::Test, selection),
        SlashCommand::Bench(selection) => (RunVerb::Bench, selection),
        other => panic!("{other:?}"),
    };
    let chosen = commands::select(&valid(policy), verb, &selection)?;
    let words = chosen.into_iter().flat_map(|(id, inputs)| {
        [id.to_string()].into_iter().chain(inputs.into_iter().map(|(k, v)| format!("{k}={v}")))
    });
    Ok(words.collect::<Vec<_>>().join(" "))
}

#[test]
fn a_command_selects_checks_and_fills_in_their_inputs() {
    for (line, chosen) in [
        ("/test", "lint unit seed="),
        ("/test seed=7", "lint unit seed=7"),
        ("/test unit seed=", "unit seed="),
        ("/test unit 'Static checks' lint", "lint unit seed="),
        ("/test kernels unit gpu=h100", "unit seed= kernels gpu=h100"),
        ("/bench", "kernels gpu=a100"),
        ("/bench kernels gpu=h100", "kernels gpu=h100"),
    ] {
        assert_eq!(select(POLICY, line).as_deref(), Ok(chosen), "{line}");
    }
}

#[test]
fn a_refusal_says_what_to_type() {
    let two_benchmarks = format!("{POLICY}  memory: *bench");
    let on_command = POLICY.replace("checks:\n", "on: push\nchecks:\n");
    let cases = [
        (POLICY, "/test lnit"),
        (POLICY, "/test Static checks"),
        (POLICY, "/test 'unit (z)'"),
        (POLICY, "/test '`@all`'"),
        (POLICY, "/test deploy"),
        (POLICY, "/bench lint"),
        (POLICY, "/bench gup=h100"),
        (POLICY, "/bench gpu=H100"),
        (POLICY, "/bench gpu=none"),
        (POLICY, "/test gpu=h100"),
        (POLICY, "/test lint seed=1"),
        (POLICY, "/test seed=1x"),
        (POLICY, "/test seed='1\t'"),
        (&two_benchmarks, "/bench"),
        (&on_command, "/test"),
        (&POLICY.replace("on: command", "on: manual"), "/bench"),
    ];
    let answer = |(policy, line): (&str, &str)| {
        let error = select(policy, line).unwrap_err();
        format!("{line}\n  {}\n", help::select_error(&error))
    };
    assert_snapshot!(cases.map(answer).concat());
}

#[test]
fn a_check_refuses_an_input_that_it_does_not_declare() {
    let given = InputValues::from([("sead".into(), "1".into())]);
    let error = valid(POLICY).checks["unit"].resolve_inputs(&given).unwrap_err();
    assert_eq!(error.problem, InputProblem::Unknown { known: vec!["seed".into()] });
    assert_eq!(error.suggestion.as_deref(), Some("seed"));
}

#[test]
fn help_comes_from_the_policy_and_holds_no_command() {
    let text = help::help(&valid(POLICY));
    assert_eq!(commands::parse(&text), []);
    assert_snapshot!(text);
}

#[test]
fn help_for_a_large_policy_fits_a_comment() {
    let check = |n| format!("  c{n}: {{ <<: *bench, name: {n}{} }}\n", "x".repeat(190));
    let text = help::help(&valid(&(POLICY.to_owned() + &(0..250).map(check).collect::<String>())));
    assert!(text.len() < GITHUB_LIMIT && text.ends_with(" more.\n"));
}
