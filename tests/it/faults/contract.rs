//! Our requests, held against GitHub's API description.

use super::*;

const POLICY: &str = "
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  lint: { runner: hosted, run: ./lint }
  team: { workflow: { file: team.yml, job: build, inputs: { sha: '${{ head.sha }}' } } }
";

/// The engine's requests, with `N` for numbers and commits.
const ENDPOINTS: &[&str] = &[
    "GET /app",
    "GET /app/installations",
    "POST /app/installations/N/access_tokens",
    "GET /app/hook/deliveries",
    "GET /app/hook/deliveries/N",
    "GET /installation/repositories",
    "GET ~",
    "GET ~/git/ref/heads/main",
    "GET ~/git/matching-refs/heads/gh-readonly-queue/",
    "GET ~/git/commits/N",
    "GET ~/compare/N...N",
    "GET ~/contents/.github/proofgate.yml",
    "GET ~/pulls",
    "GET ~/pulls/N",
    "GET ~/collaborators/writer/permission",
    "POST ~/check-runs",
    "PATCH ~/check-runs/N",
    "GET ~/check-runs/N",
    "GET ~/commits/N/check-runs",
    "GET ~/issues/N/comments",
    "POST ~/issues/N/comments",
    "PATCH ~/issues/comments/N",
    "POST ~/actions/workflows/proofgate-job.yml/dispatches",
    "GET ~/actions/workflows/proofgate-job.yml/runs",
    "GET ~/actions/runs",
    "GET ~/actions/runs/N",
    "GET ~/actions/runs/N/attempts/N",
    "GET ~/actions/runs/N/attempts/N/jobs",
    "GET ~/actions/runs/N/artifacts",
    "GET ~/actions/artifacts/N/zip",
    "POST ~/actions/runs/N/cancel",
    "POST ~/actions/runs/N/force-cancel",
];

#[tokio::test]
#[ignore = "needs ../shared"]
async fn every_request_of_the_engine_fits_the_description() {
    let files = Commit::new().write(".github/workflows/team.yml", TEAM_WORKFLOW);
    let world = World::with(POLICY, files, &[]).await;
    let mut to_lose = vec!["job.yml/dispatches", "/check-runs", "/comments", "PATCH"];
    world.github.on_request(move |request| {
        let is_hit = |what: &&str| request.is("POST", what) || request.method == *what;
        to_lose.iter().position(is_hit).map_or(Fault::Proceed, |at| {
            to_lose.remove(at);
            Fault::FailAfter(502)
        })
    });
    world.github.set_list_lag(5 * SECOND);
    let pr = world.repo.open_pr("tidy", source(""));
    // Soon after the lost answer, before a sweep can find the run in the delivery log.
    world.github.deliver_all(&world.server.webhook_url()).await;
    work_unheard(&world, SECOND).await;
    work_unheard(&world, 3 * SECOND).await;
    work_unheard(&world, MINUTE).await;
    work_unheard(&world, 10 * SECOND).await;

    let [lint, team] = &world.repo.runs()[..] else { panic!("two runs") };
    finish(lint, 0);
    lint.rerun("writer");
    finish(lint, 1);
    team.start();
    team.ignore_cancel();
    world.wait(MINUTE).await;
    world.wait(MINUTE).await;
    world.say(&pr, "writer", "/cancel").await;
    world.wait(7 * MINUTE).await;
    world.github.set_git_down(true);
    world.repo.open_pr("unfetched", source("unfetched"));
    world.wait_out_fetch_retries().await;
    world.repo.push("bare", Commit::new().delete(crate::world::POLICY));
    world.settle().await;

    let id = regex::Regex::new(r"\b([0-9a-f]{40}|[0-9]+)\b").unwrap();
    let shape = |request: &Request| {
        let path = request.path.replace("/repos/acme/compiler", "~");
        format!("{} {}", request.method, id.replace_all(&path, "N"))
    };
    let made: Vec<String> = world.github.requests().iter().map(shape).collect();
    let missed = ENDPOINTS.iter().filter(|endpoint| !made.iter().any(|one| one == *endpoint));
    assert_eq!(missed.collect::<Vec<_>>(), [&""; 0]);
    world.github.assert_contract();
}
