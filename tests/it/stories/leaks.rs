//! A credential that a job prints reaches neither GitHub's pages nor ours.

use crate::{
    dashboard::{SIGN_IN, visitor::Visitor},
    fake::Commit,
    world::{World, report},
};

const RULES: &str = r#"
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  deploy:
    runner: hosted
    run: set -x; test "$REGISTRY_TOKEN" = expired
  unit:
    runner: hosted
    run: |
      key=$(echo made-at-run-time | tr a-z A-Z); echo "::add-mask::$key"
      failure="<failure>refused $key and $REGISTRY_TOKEN</failure>"
      echo "<testsuite><testcase name='a'/><testcase name='b'>$failure</testcase></testsuite>" > junit.xml
    tests: { reports: junit.xml, baseline: never }
"#;

#[tokio::test]
async fn a_traced_credential_is_masked_wherever_the_failure_is_shown() {
    let world = World::with(RULES, Commit::new(), &SIGN_IN).await;
    let pr = world.repo.open_pr("work", Commit::new().write("a", ""));
    world.settle().await;
    for run in world.repo.live_runs() {
        run.execute_with(&[("REGISTRY_TOKEN", "hunter2-hunter2")]);
    }
    world.settle().await;

    let mut visitor = Visitor::signed_in(&world, "reader").await;
    for (check, masked) in [("deploy", "*** = expired"), ("unit", "*** and ***")] {
        let check = pr.check(check);
        let page = visitor.html(check.details_url.strip_prefix(&world.server.url).unwrap()).await;
        let logs = format!("{}/logs", check.details_url.strip_prefix(&world.server.url).unwrap());
        let logs = visitor.html(&logs).await;
        assert!(
            logs.contains("***") && !logs.contains("hunter2") && !logs.contains("MADE-AT-RUN-TIME")
        );
        for shown in [check.summary, report(&pr).unwrap(), page] {
            assert!(shown.contains(masked), "{shown}");
            assert!(!shown.contains("hunter2") && !shown.contains("MADE-AT-RUN-TIME"), "{shown}");
        }
    }
}
