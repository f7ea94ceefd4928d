//! Commands are obeyed once and answered, and buttons do the same under the same rules.

use std::time::Duration;

use insta::assert_snapshot;

use crate::{
    fake::Commit,
    world::{POLICY, World, report, states, steady},
};

const RULES: &str = r#"
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
  gpu: { labels: ['gpu-${{ inputs.gpu }}'] }
checks:
  build:
    paths: ['src/**']
    runner: hosted
    run: '! grep -r broken src'
  kernels:
    on: [command]
    required: false
    inputs: { gpu: { default: a100, options: [a100, h100] }, filter: { default: '' } }
    runner: gpu
    run: |
      printf '%s' "$PROOFGATE_INPUT_FILTER" >&2
      echo '[{"name": "reduce", "unit": "ms", "value": 10}]' > out.json
    benchmark: { reports: [out.json] }
"#;

#[tokio::test]
async fn only_a_command_on_a_line_of_its_own_in_a_persons_new_comment_counts() {
    let world = World::new(RULES).await;
    let pr = world.open("docs", &["docs/a.md"]).await;
    for text in ["Try `/bench`", "```\n/bench\n```", "> /bench", "please /bench", "/assign writer"]
    {
        pr.comment("writer", text);
    }
    world.repo.grant("helper[bot]", "write");
    pr.comment("helper[bot]", "/bench");
    let harmless = pr.comment("writer", "Looks fine");
    world.clock.advance(Duration::from_secs(2));
    pr.edit_comment(&harmless, "/bench");
    world.wait(Duration::from_mins(2)).await;
    assert!(world.repo.runs().is_empty() && pr.app_comments().is_empty());

    let reply = world.say(&pr, "writer", "Let us see.\r\n\r\n/bench\r\n").await;
    assert!(reply.contains("Started"), "{reply}");
    assert_eq!(world.repo.runs().len(), 1);
}

#[tokio::test]
async fn results_are_kept_apart_by_their_inputs_and_go_stale() {
    let world = World::new(RULES).await;
    let pr = world.open("docs", &["docs/a.md"]).await;
    world.say(&pr, "writer", "/bench").await;
    world.say(&pr, "writer", r"/bench kernels gpu=h100 filter='^cub\.reduce'").await;
    let labels: Vec<String> =
        world.repo.runs().iter().map(|run| run.inputs["runs-on"].clone()).collect();
    assert_eq!(labels, [r#"["gpu-a100"]"#, r#"["gpu-h100"]"#]);
    assert_eq!(pr.check("proofgate").state(), "success");

    world.run_jobs().await;
    let expected = [
        "build: skipped",
        r"kernels [filter=^cub\.reduce gpu=h100]: success",
        "kernels: success",
        "proofgate: success",
    ];
    assert_eq!(states(&pr.checks()), expected);
    assert_eq!(report(&pr).unwrap().matches("#### ").count(), 2);

    pr.push(Commit::new().write("docs/b.md", ""));
    world.settle().await;
    assert_eq!(world.repo.runs().len(), 2);
    assert_snapshot!(steady(&report(&pr).unwrap()));
}

#[tokio::test]
async fn text_from_a_comment_reaches_a_script_only_as_data() {
    let world = World::new(RULES).await;
    let pr = world.open("x$(touch${IFS}pwned)", &["docs/$(touch pwned).md"]).await;
    let text = r#"$(echo pwned) `id` "; exit 7 # ${{ github.token }} @everyone"#;
    world.say(&pr, "writer", &format!("/bench filter='{text}'")).await;
    assert!(world.repo.runs()[0].execute().contains(text));
    world.settle().await;
    assert!(pr.checks().iter().all(|check| check.is_green()));
}

#[tokio::test]
async fn every_command_is_answered() {
    let world = World::new(RULES).await;
    let pr = world.open("work", &["src/a.c"]).await;
    let mut transcript = String::new();
    for text in [
        "/test",
        "/test biuld",
        "/bench gpu=v100",
        "/bench filter='open",
        "/proofgate tset",
        "/retest",
        "/ok-to-test 0123456789abcdef0123456789abcdef01234567",
        "/cancel",
        "/cancel",
        "/retest\n/bench",
    ] {
        transcript += &format!(">>> {text}\n{}\n", world.say(&pr, "writer", text).await);
    }
    assert_snapshot!(steady(&transcript));
    assert!(world.say(&pr, "visitor", "/help").await.contains("kernels"));
    pr.close();
    assert!(world.say(&pr, "writer", "/test").await.contains("closed"));
}

#[tokio::test]
async fn a_cancellation_stands_until_someone_asks_again() {
    let world = World::new(RULES).await;
    let pr = world.open("work", &["src/a.c"]).await;
    world.say(&pr, "writer", "/cancel").await;
    world.wait(Duration::from_hours(1)).await;
    assert_eq!(states(&pr.checks()), ["build: cancelled", "proofgate: cancelled"]);
    assert_eq!(pr.check("build").title, "Cancelled by writer");
    assert!(world.repo.live_runs().is_empty());

    world.say(&pr, "writer", "/retest").await;
    world.finish_jobs(0).await;
    assert_eq!(states(&pr.checks()), ["build: success", "proofgate: success"]);
}

#[tokio::test]
async fn a_check_that_is_asked_for_runs_whatever_the_paths_and_then_counts() {
    let world = World::with(RULES, Commit::new().write("src/a.c", "broken"), &[]).await;
    let pr = world.open("docs", &["docs/a.md"]).await;
    world.say(&pr, "writer", "/test build").await;
    assert_eq!(states(&pr.checks()), ["build: queued", "proofgate: in_progress"]);
    world.run_jobs().await;
    assert_eq!(states(&pr.checks()), ["build: failure", "proofgate: failure"]);
}

#[tokio::test]
async fn only_default_inputs_satisfy_a_required_check() {
    let strict = "inputs: { mode: { default: strict } }\n    run: test $PROOFGATE_INPUT_MODE = lax";
    let world = World::new(&RULES.replace("run: '! grep -r broken src'", strict)).await;
    let pr = world.open("work", &["src/a.c"]).await;
    world.say(&pr, "writer", "/test build mode=lax").await;
    world.run_jobs().await;
    assert_eq!(
        states(&pr.checks()),
        ["build [mode=lax]: success", "build: failure", "proofgate: failure"]
    );
}

#[tokio::test]
async fn a_writer_can_try_the_pull_requests_own_policy_outside_the_roll_up() {
    let world = World::new(RULES).await;
    let extended = format!("{RULES}  fresh: {{ runner: hosted, run: 'false' }}\n");
    let pr = world.repo.open_pr("extend", Commit::new().write(POLICY, extended));
    world.settle().await;
    assert!(world.say(&pr, "writer", "/test fresh").await.contains("fresh"));
    assert!(world.repo.runs().is_empty());

    world.say(&pr, "writer", "/test fresh policy=head").await;
    world.run_jobs().await;
    let expected = [
        "build: skipped",
        "fresh [preview]: failure",
        "proofgate policy: success",
        "proofgate: success",
    ];
    assert_eq!(states(&pr.checks()), expected);
}

#[tokio::test]
async fn re_run_and_our_buttons_follow_the_rules_of_commands() {
    let world = World::new(RULES).await;
    let pr = world.repo.open_pr("work", Commit::new().write("src/a.c", "broken"));
    world.run_jobs().await;
    world.repo.rerun_check("visitor", &pr.check("build"));
    world.settle().await;
    assert_eq!(world.repo.runs().len(), 1);
    assert!(pr.app_comments().last().unwrap().body.contains("needs write access"));

    let comments = pr.app_comments().len();
    let presses: [&dyn Fn(); 4] = [
        &|| world.repo.rerun_check("writer", &pr.check("build")),
        &|| world.repo.rerun_check("writer", &pr.check("proofgate")),
        &|| world.repo.rerun_suite("writer", &pr.head()),
        &|| pr.press("writer", "build", "Run"),
    ];
    for (earlier, press) in presses.iter().enumerate() {
        press();
        press();
        world.settle().await;
        assert_eq!(states(&pr.checks()), ["build: queued", "proofgate: in_progress"]);
        assert_eq!(world.repo.runs().len(), earlier + 2);
        world.finish_jobs(1).await;
    }
    assert_eq!(pr.app_comments().len(), comments);
}

#[tokio::test]
async fn a_visitor_cannot_make_the_app_comment_without_end() {
    let world = World::new(RULES).await;
    let pr = world.open("docs", &["docs/a.md"]).await;
    (0..30).for_each(|_| drop(pr.comment("visitor", "/help")));
    world.settle().await;
    assert_eq!(pr.app_comments().len(), 20);
    assert!(world.say(&pr, "writer", "/bench").await.contains("Started"));
}

#[tokio::test]
async fn a_check_whose_need_has_failed_is_not_said_to_have_started() {
    let policy = format!("{RULES}  deploy: {{ needs: build, runner: hosted, run: 'true' }}\n");
    let world = World::new(&policy).await;
    let pr = world.repo.open_pr("work", Commit::new().write("src/a.c", "broken"));
    world.run_jobs().await;
    assert_eq!(
        steady(&world.say(&pr, "writer", "/test deploy").await),
        "For `writer`:\n\nNot started on `SHORT`: `deploy`. First `build` must pass.\n"
    );
    assert_eq!(
        steady(&world.say(&pr, "writer", "/retest").await),
        "For `writer`:\n\nStarted on `SHORT`: `build`, `deploy`.\n"
    );
}
