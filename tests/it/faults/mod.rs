//! Stories in which something goes wrong around the server, and nothing is lost.

mod backup;
mod contract;
mod damage;
mod deliveries;
mod fetches;
mod isolation;
mod lost_answers;
mod monitoring;
mod passing;
mod process;
mod rate_limits;
mod recovery;
mod replicas;
mod repositories;
mod restricted_repositories;
mod runs;
mod scale;
mod storage;

use std::time::Duration;

use crate::{
    fake::{Answer, Commit, Fault, Pr, Repo, Request, Run, send},
    support::{MINUTE, SECOND},
    world::{World, finish, states},
};

const LINT: &str = "
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
checks:
  lint: { paths: ['src/**'], runner: hosted, run: ./lint }
";

const TEAM_WORKFLOW: &str =
    "on: { workflow_dispatch: { inputs: { sha: {} } } }\njobs: { build: {} }\n";

const GREEN: [&str; 2] = ["lint: success", "proofgate: success"];

/// [`LINT`], on a runner that takes so many jobs at once.
fn with_slots(slots: usize) -> String {
    LINT.replace("latest] }", &format!("latest], max-parallel: {slots} }}"))
}

/// Under [`LINT`], with the App installed.
fn another_repo(world: &World, name: &str) -> Repo {
    let repo = world.github.create_repo(name);
    repo.push("main", Commit::new().write(crate::world::POLICY, LINT).job_workflow());
    repo.install();
    repo
}

fn source(content: &str) -> Commit {
    Commit::new().write("src/a.c", content)
}

/// A pull request whose one job has been dispatched.
async fn dispatched() -> (World, Pr, Run) {
    let world = World::new(LINT).await;
    let pr = world.open("tidy", &["src/a.c"]).await;
    let run = world.repo.runs().remove(0);
    (world, pr, run)
}

/// A policy whose one check is `team.yml`, with these lines under the check.
async fn with_team_workflow(more: &str, settings: &[(&str, &str)]) -> World {
    let workflow = "workflow: { file: team.yml, inputs: { sha: '${{ head.sha }}' } }";
    let policy = format!("version: 1\nchecks:\n  team:\n    {workflow}\n    {more}");
    let files = Commit::new().write(".github/workflows/team.yml", TEAM_WORKFLOW);
    World::with(&policy, files, settings).await
}

async fn assert_ends_green(world: &World, pr: &Pr) {
    world.repo.live_runs().iter().for_each(|run| finish(run, 0));
    world.settle().await;
    assert_eq!(states(&pr.checks()), GREEN);
}

/// Does the work that is due, as every delivery is lost.
async fn work_unheard(world: &World, after: Duration) {
    world.clock.advance(after);
    world.server.drain().await;
    world.github.take_deliveries();
}

fn without_delivery_log(request: &Request) -> Fault {
    if request.path.starts_with("/app/hook/") { Fault::FailBefore(500) } else { Fault::Proceed }
}

fn requests(world: &World, method: &str, path_end: &str) -> usize {
    world.github.requests().iter().filter(|request| request.is(method, path_end)).count()
}

/// Off the runtime's thread, which the server needs.
async fn ask(
    method: &'static str,
    url: String,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
) -> Answer {
    tokio::task::spawn_blocking(move || send(method, &url, &headers, &body)).await.unwrap().unwrap()
}

/// For work that the engine does by itself, side by side.
async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let wait = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(2 * MINUTE, wait).await.unwrap_or_else(|_| panic!("never: {what}"));
}
