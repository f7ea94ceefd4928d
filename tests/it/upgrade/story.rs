//! What people and runners do to fill every table, with each shape that a row can have.
//!
//! The recordings depend on every commit, id and turn of it, so it stays as it is.

use std::sync::atomic::{AtomicUsize, Ordering};

use axum::{Router, http::StatusCode, routing::post};
use proofgate::internals::engine::{AcceptScope, SweepScope};
use proofgate::internals::model::{CheckId, Login};
use serde_json::json;

use super::{
    results::{self, TEST_ENDINGS, lit, run_step, saved},
    stage::{ANSWER_LOST, Stage},
};
use crate::{
    dashboard::visitor::Visitor,
    fake::{Artifact, Commit, Fault, Mergeability, NewPr, Pr, Run},
    support::{self, DAY, HOUR, MINUTE, serve},
    world::{POLICY, Server},
};

const RULES: &str = r#"
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
  gpu: { group: lab, labels: [gpu], max-parallel: 1 }
  absent: { labels: [absent], queue-timeout: 10m }
flags: { vendored: ['vendor/**'] }
checks:
  lint: { paths: ['lint/**'], runner: hosted, run: 'true', timeout: 1h }
  kernels: { paths: ['kernels/**'], runner: gpu, shell: bash, run: 'true' }
  unit:
    on: { pull_request: {}, push: { branches: [main] } }
    paths: ['src/**']
    runner: hosted
    container: { image: 'ubuntu:24.04', options: --init }
    env: { PR: '${{ pr }}' }
    shell: sh
    submodules: recursive
    build: 'true'
    run: cp src/report report
    tests: { reports: [report], retries: 1 }
  notes:
    on: { pull_request: { branches: ['release/**'] }, push: { branches: ['release/**'] } }
    paths-ignore: ['docs/**']
    runner: hosted
    run: 'true'
  title: { on: { pull_request: { branches: [other] } }, runner: hosted, run: 'true' }
  endings:
    on: [command]
    required: false
    matrix: { ending: ENDINGS }
    runner: hosted
    shell: pwsh
    submodules: true
    run: ./test
    tests:
      reports: [report]
      baseline: always
      fail-on: [silenced_failing, removed_failing, no_longer_checked, removed, changed_kind, flaky]
  stranded: { on: [command], required: false, runner: absent, run: 'true' }
  refused: { on: [command], required: false, runner: hosted, job-workflow: absent.yml, run: 'true' }
  nameless:
    on: [command]
    required: false
    workflow: { file: team.yml, ref: main, inputs: { head: '${{ head.sha }}' } }
  team:
    on: [command]
    required: false
    inputs: { case: { default: plain } }
    workflow: { file: team.yml, job: build, inputs: { id: '${{ id }}', head: '${{ head.sha }}', case: '${{ inputs.case }}' } }
    tests: { base-reports: ['*/base*'], head-reports: ['*/*head*', out/named] }
  strict:
    on: [command]
    required: false
    workflow: { file: team.yml, inputs: { id: '${{ id }}', head: '${{ head.sha }}', case: strict } }
    tests: { reports: ['out/*'] }
  speed:
    on: { command: {}, manual: {} }
    required: false
    inputs: { case: { default: slower } }
    runner: hosted
    run: ./bench
    benchmark:
      reports: [report]
      min-delta: 1ms
      include: ['**', 'slower|hits']
      higher-is-better: [score]
      lower-is-better: [cost]
  nightly:
    on: { schedule: [{ cron: '0 18,19,20 10 3 *' }], manual: {} }
    required: false
    runner: hosted
    workflow: { file: team.yml, inputs: { id: '${{ id }}', head: '${{ head.sha }}', case: night } }
    benchmark: { reports: ['**/results.json'], series: corpus }
"#;

const JOB_WORKFLOW: &str = "
run-name: Proofgate ${{ inputs.id }}
on: { workflow_dispatch: { inputs: { id: {}, runs-on: {}, container: {}, job: {} } } }
jobs: { job: { runs-on: any } }
";

const TEAM_WORKFLOW: &str = "
run-name: Team ${{ inputs.id }}
on: { workflow_dispatch: { inputs: { id: {}, head: {}, case: {} } } }
jobs: { build: { runs-on: big } }
";

/// What the tests go on with.
pub struct Cast {
    pub running: Pr,
    pub waiting: Pr,
    pub approved: Pr,
    pub overridden: Pr,
    pub accepted: Pr,
    /// One breaks the policy and one removes it. The first release let both be merged.
    pub harmful_edits: [Pr; 2],
    /// GitHub has refused the dispatch of one so far. The other waits for its merge preview.
    pub owed_jobs: [Pr; 2],
    /// With a reply that is owed, a command that is stored, and one in an unread delivery.
    pub unanswered: Pr,
}

/// Takes the first two messages, and asks for the others again later.
pub async fn slack() -> String {
    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    let receive = async || match TAKEN.fetch_add(1, Ordering::Relaxed) {
        0 | 1 => StatusCode::OK,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    serve(Router::new().route("/", post(receive))).await
}

pub async fn play(stage: &Stage) -> Cast {
    stage.install().await;
    stage.pushes().await;
    stage.history().await;
    stage.odd_changes().await;
    stage.endings().await;
    stage.stops().await;
    stage.present().await
}

fn policy() -> String {
    RULES.replace("ENDINGS", &json!(TEST_ENDINGS.as_slice()).to_string())
}

fn writing(path: &str) -> Commit {
    Commit::new().write(path, path)
}

impl Stage {
    async fn open(&self, new: impl Into<NewPr>, commit: Commit) -> Pr {
        let pr = self.repo.open_pr(new, commit);
        self.settle().await;
        pr
    }

    async fn say(&self, pr: &Pr, login: &str, text: &str) {
        pr.comment(login, text);
        self.settle().await;
    }

    fn newest_run(&self) -> Run {
        self.repo.runs().pop().unwrap()
    }

    /// Ends every live run with a script that exited so and wrote this report.
    async fn finish_all(&self, exit: i32, results: &str) {
        while let Some(run) = self.repo.live_runs().first() {
            run.finish("success", vec![saved(run, vec![run_step("head", exit, lit(results))])]);
            self.settle().await;
        }
    }

    async fn install(&self) {
        let files = Commit::new()
            .write(POLICY, policy())
            .write(".github/workflows/proofgate-job.yml", JOB_WORKFLOW)
            .write(".github/workflows/team.yml", TEAM_WORKFLOW)
            .write("old/a", "");
        self.repo.push("main", files);
        self.repo.grant("admin", "admin");
        self.repo.grant("writer", "write");
        self.github.take_deliveries();
        self.repo.install().grant("contents", "write");
        self.github.create_repo("acme/results").install();
        let left = self.github.create_repo("acme/private");
        left.set_private(true);
        left.install();
        self.settle().await;
        left.uninstall();
        self.open("idle", writing("docs/idle")).await;
        self.wait(8 * DAY).await;
        self.repo.push("main", Commit::new().write(POLICY, policy() + "# edited\n"));
        self.settle().await;
    }

    async fn pushes(&self) {
        for results in ["a=FAIL b=PASS", "a=FLAKYPASS b=PASS", "a=PASS b=PASS old=FAIL"] {
            self.repo.push("main", Commit::new().write("src/report", results));
            self.settle().await;
            self.finish_all(i32::from(results.contains("FAIL")), results).await;
        }
        let start = self.repo.sha("main");
        self.repo.push("release/1", writing("notes/a"));
        self.settle().await;
        self.repo.force_push("release/1", &self.repo.commit(&start, writing("notes/b")));
        self.settle().await;
        self.repo.push("release/1", writing("docs/release"));
        self.open(NewPr::from("backport").base("release/1"), writing("notes/c")).await;
        self.finish_all(0, "a=PASS").await;
    }

    async fn history(&self) {
        self.on_server(import_nights).await;
        let measure = async |millis| {
            let results = Artifact::new("sweep").file("results.json", results::night(millis, 40));
            self.newest_run().finish("success", vec![results]);
            self.settle().await;
        };
        self.wait(6 * HOUR).await;
        measure(100.1).await;
        self.wait(HOUR).await;
        measure(130.0).await;
        measure(130.4).await;
        self.wait(HOUR).await;
        measure(130.2).await;
        self.repo.tag("v1", &self.repo.sha("main~3"));
        self.on_server(decide_and_start).await;
        self.settle().await;
        for run in self.repo.live_runs() {
            let artifact = match run.workflow.as_str() {
                "team.yml" => Artifact::new("sweep").file("results.json", results::night(99.0, 0)),
                _ => saved(&run, vec![run_step("head", 0, Some(results::timing(5.0, "ms")))]),
            };
            run.finish("success", vec![artifact]);
        }
        self.settle().await;
    }

    /// Changes that the gate cannot list, that have no merge preview, or that went away.
    async fn odd_changes(&self) {
        self.open("empty", Commit::new()).await;
        let orphan = "tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904\n\
            author A <a@example.com> 0 +0000\ncommitter A <a@example.com> 0 +0000\n\nOrphan\n";
        let git = git2::Repository::open(self.repo.git_dir()).unwrap();
        git.treebuilder(None).unwrap().write().unwrap();
        let orphan = git.odb().unwrap().write(git2::ObjectType::Commit, orphan.as_bytes()).unwrap();
        self.repo.open_pr_at("unrelated", &orphan.to_string());
        let lower = self.open("lower", writing("docs/lower")).await;
        self.open(NewPr::from("upper").stacked_on(&lower), writing("docs/upper")).await;
        let conflicting = NewPr::from("conflicting").mergeability(Mergeability::Conflict);
        self.open(conflicting, writing("lint/conflicting")).await;
        let before_the_move = self.repo.commit(&self.repo.sha("main"), writing("old/a"));
        self.repo.push("main", Commit::new().delete("old"));
        self.settle().await;
        self.repo.open_pr_at("moved", &before_the_move);
        self.say(&lower, "writer", "/help").await;
        self.github.set_git_down(true);
        self.open("unfetched", writing("docs/unfetched")).await;
        self.github.set_git_down(false);
        self.finish_all(0, "a=PASS").await;

        let queued = self.open("queued", writing("docs/queued")).await.enqueue();
        self.settle().await;
        queued.dequeue();
        self.open("in-the-queue", writing("docs/in-the-queue")).await.enqueue();
        self.repo.push("invalid", Commit::new().write(POLICY, "version: 1\nchecks: 3\n"));
        self.open(NewPr::from("mend").base("invalid"), writing("docs/mend")).await;
        let trap = policy().replace("lint/**", "c++/**");
        let edit = self.open("edit", Commit::new().write(POLICY, trap)).await;
        self.say(&edit, "writer", "/test policy=head lint").await;
        self.finish_all(0, "a=PASS").await;
    }

    async fn endings(&self) {
        let pr = self.open("endings", writing("docs/endings")).await;
        self.wait(MINUTE).await;
        self.finish_all(0, "a=PASS").await;
        self.say(&pr, "writer", "/test endings").await;
        for run in self.repo.live_runs() {
            let ending = run.job()["matrix"]["ending"].as_str().unwrap().to_owned();
            run.finish("success", vec![results::test_ending(&run, &ending)]);
        }
        self.settle().await;

        let report = |name, results| Artifact::new("out").file(name, lit(results).unwrap());
        let shards = report("base-1", "a=FAIL b=PASS").file("base-2", lit("c=PASS").unwrap());
        let head = lit("a=FAIL b=PASS").unwrap();
        for (command, artifact) in [
            ("team case=both", report("base-head", "a=PASS")),
            ("team case=unexplained", report("head", "a=PASS")),
            ("team case=missing", report("base", "a=FAIL b=PASS").file("head", &head)),
            ("team case=parts", shards.file("head", &head)),
            ("team case=tools", results::other_tools()),
            ("strict", report("head", "a=FAIL b=PASS")),
        ] {
            self.say(&pr, "writer", &format!("/test {command}")).await;
            self.newest_run().finish("failure", vec![artifact]);
            self.settle().await;
        }

        let single = |unit, head| {
            let run = |side, value, unit| run_step(side, 0, Some(results::timing(value, unit)));
            vec![run("base", 100.0, "ms"), run("head", head, unit)]
        };
        let round = |round| {
            ["base", "head"]
                .map(|side| run_step(side, 0, Some(results::every_benchmark_status(side, round))))
        };
        for (case, steps) in [
            ("statuses", (0..3).flat_map(round).collect()),
            ("units", single("B", 100.0)),
            (
                "noise",
                results::UNUSUAL_NOISE
                    .map(|(side, report)| run_step(side, 0, Some(report.into())))
                    .into(),
            ),
            ("reports", vec![run_step("base", 0, None), run_step("head", 0, None)]),
            ("unconfirmed", single("ms", 110.0)),
        ] {
            self.say(&pr, "writer", &format!("/bench speed case={case}")).await;
            let run = self.newest_run();
            run.finish("success", vec![saved(&run, steps).file("summary.md", "A summary")]);
            self.settle().await;
        }
        self.say(&pr, "writer", "/cancel").await;
    }

    async fn stops(&self) {
        let pr = self.open("stops", writing("lint/stops")).await;
        pr.push(writing("lint/again"));
        self.settle().await;
        let first = self.newest_run();
        let duplicate = json!({ "ref": "main", "inputs": first.inputs });
        self.send(
            "POST",
            "/repos/acme/compiler/actions/workflows/proofgate-job.yml/dispatches",
            &duplicate,
        );
        self.settle().await;
        first.cancel();
        self.settle().await;
        pr.press("writer", "lint", "Run");
        self.settle().await;
        let rerun = self.newest_run();
        self.finish_all(1, "").await;
        rerun.rerun("writer");
        rerun.start();
        self.say(&pr, "writer", "/test stranded refused").await;
        self.github.fault_once("POST", "/dispatches", Fault::FailBefore(500));
        self.say(&pr, "writer", "/test nameless").await;
        self.github.set_list_lag(2 * MINUTE);
        self.github.fault_once("POST", "/dispatches", Fault::FailAfter(ANSWER_LOST));
        self.say(&pr, "writer", "/test strict").await;
        self.github.set_list_lag(std::time::Duration::ZERO);
        self.newest_run().delete();
        self.wait(2 * MINUTE).await;
        self.newest_run().delete();
        for time in [6 * MINUTE, 2 * MINUTE, 2 * HOUR] {
            self.wait(time).await;
        }
        self.repo.rerun_suite("writer", &pr.head());
        self.settle().await;
        pr.close();
        self.settle().await;
    }

    /// The decisions that must hold after an upgrade, and the work that is under way during it.
    async fn present(&self) -> Cast {
        let hidden = self.open("hidden", writing("docs/hidden")).await;
        let approved = self.open(NewPr::from("fork").fork("guest"), writing("lint/fork")).await;
        approved.press("writer", "lint", "Approve this commit");
        self.settle().await;
        self.finish_all(1, "").await;
        self.open("flaky", writing("src/flaky")).await;
        self.finish_all(1, "a=FAIL b=PASS old=FAIL").await;
        self.open(NewPr::from("unapproved").fork("stranger"), writing("lint/unapproved")).await;
        let overridden = self.open("overridden", writing("lint/overridden")).await;
        self.finish_all(1, "").await;
        self.say(&overridden, "admin", "/override lint the disk is full").await;
        self.say(&overridden, "admin", "/override proofgate the release is today").await;

        let accepted = self.open("accepted", writing("docs/accepted")).await;
        self.say(&accepted, "writer", "/bench speed").await;
        let slower = (0..3).flat_map(|round| {
            let run = |side, value| run_step(side, 0, Some(results::timing(value, "ms")));
            [run("base", 100.0), run("head", 150.0 + f64::from(round) / 10.0)]
        });
        let run = self.newest_run();
        run.finish("success", vec![saved(&run, slower.collect())]);
        self.settle().await;
        accepted.press("writer", "speed", "Accept regression");
        let harmful_edits = [
            self.open("breaks", Commit::new().write(POLICY, "version: 1\nchecks: 4\n")).await,
            self.open("removes", Commit::new().delete(POLICY)).await,
        ];

        let number = hidden.number;
        let is_hidden = move |path: &str| path.ends_with(&format!("/pulls/{number}"));
        self.github.fault_always(Fault::FailBefore(404), move |request| is_hidden(&request.path));
        hidden.edit_title("Hidden");
        for _ in 0..7 {
            self.wait(MINUTE).await;
        }
        self.github.clear_faults();

        let forced = self.open("forced", writing("lint/forced")).await;
        self.newest_run().ignore_cancel();
        self.say(&forced, "writer", "/cancel").await;
        self.github.fault_once("POST", "/force-cancel", Fault::FailBefore(500));
        self.wait(7 * MINUTE).await;
        let asked = self.open("asked", writing("lint/asked")).await;
        self.newest_run().ignore_cancel();
        self.say(&asked, "writer", "/cancel").await;

        let running = self.open("running", writing("kernels/running")).await;
        self.newest_run().start();
        let waiting = self.open("waiting", writing("kernels/waiting")).await;
        self.repo.push("main", Commit::new().write("src/report", "a=PASS b=PASS old=FAIL "));
        self.settle().await;
        let run = self.newest_run();
        let tests = vec![run_step("head", 1, lit("a=PASS b=PASS old=FAIL"))];
        run.finish("success", vec![saved(&run, tests)]);
        self.settle().await;
        self.open("with-baseline", writing("src/with-baseline")).await;
        let unanswered = self.open("unanswered", writing("docs/unanswered")).await;
        self.on_server(async |server| drop(Visitor::sign_in(&self.github, server, "admin").await))
            .await;
        let owed_jobs = self.last_turn(&unanswered).await;
        Cast {
            running,
            waiting,
            approved,
            overridden,
            accepted,
            harmful_edits,
            owed_jobs,
            unanswered,
        }
    }

    /// GitHub falters just before the server stops.
    async fn last_turn(&self, unanswered: &Pr) -> [Pr; 2] {
        self.repo.push("unreadable", writing("docs/unreadable"));
        let unreadable = self.repo.sha("unreadable");
        self.repo.open_pr(NewPr::from("blind").base("unreadable"), writing("docs/blind"));
        let computing = NewPr::from("computing").mergeability(Mergeability::Computing);
        let computing = self.repo.open_pr(computing, writing("lint/computing"));
        self.repo.open_pr("answer-lost", writing("lint/answer-lost"));
        let unsent = self.repo.open_pr("unsent", writing("lint/unsent"));
        unanswered.comment("writer", "/help");
        unanswered.comment("admin", "/help");
        let unsent_number = unsent.number;
        self.github.set_list_lag(MINUTE / 2);
        self.github.on_request(move |request| {
            let job = request.body["inputs"]["job"].as_str().unwrap_or("");
            if job.contains(&format!("\"pr\":{unsent_number},")) {
                Fault::FailBefore(401)
            } else if request.is("POST", "/dispatches") {
                Fault::FailAfter(ANSWER_LOST)
            } else if request.is("POST", "/comments")
                || request.is("GET", "/admin/permission")
                || request.is("GET", "/hook/deliveries")
                || request.is("GET", "/installation/repositories")
                || request.query.get("ref") == Some(&unreadable)
            {
                Fault::FailBefore(500)
            } else {
                Fault::Proceed
            }
        });
        self.github.create_repo("acme/unlisted").install();
        self.deaf_turn().await;
        self.github.clear_faults();
        self.github.set_list_lag(std::time::Duration::ZERO);
        unanswered.comment("guest", "/help");
        self.on_server(async |server| {
            self.github.deliver_all(&server.webhook_url()).await;
        })
        .await;
        self.github.take_deliveries();
        [unsent, computing]
    }
}

async fn import_nights(server: &Server) {
    let folder = tempfile::tempdir().unwrap();
    for (millis, day) in [100.0, 100.5, 99.6, 100.2, 99.5].into_iter().cycle().zip(1..=24) {
        let commit = format!("{day:09}{}", "a".repeat(31));
        let meta = json!({
            "date": format!("2025-12-{day:02}"), "commit": commit, "corpus_sha": "corpus",
            "commit_time": format!("2025-12-{day:02}T00:00:00Z"), "own": "kept",
        });
        let [meta_file, results_file] =
            ["meta", "results"].map(|name| format!("daily/night-{day}/{name}.json"));
        let files =
            [(&*meta_file, &*meta.to_string()), (&results_file, &results::night(millis, day))];
        support::write(folder.path(), &files);
    }
    let index = json!([{ "tag": "v0", "date": "2025-11-01" }]).to_string();
    let release =
        [("index.json", &*index), ("releases/v0/results.json", &results::night(100.0, 0))];
    support::write(folder.path(), &release);
    let mut import = support::proofgate();
    import.env("PROOFGATE_DATA_DIR", server.data_dir()).args(["history", "import"]);
    import.arg(folder.path()).args(["--repo", "acme/compiler", "--check", "nightly"]);
    support::run(import.args(["--machine", "hosted", "--series", "corpus"])).succeeded();
}

/// A maintainer accepts the step, excludes a point, sweeps the releases and starts a run.
async fn decide_and_start(server: &Server) {
    let (engine, by) = (&server.engine, &Login::new("writer"));
    let repo = &engine.store.active_repo_named("acme/compiler").await.unwrap().unwrap();
    let track = engine.store.tracks(repo.id).await.unwrap().remove(0);
    let step = track.trend.open_regressions().iter().find(|it| !it.gradual).unwrap().first.id;
    engine
        .accept_step(repo, by, &track.id, step, AcceptScope::Steps, "the new linker")
        .await
        .unwrap();
    let point = engine.store.points(&track.id).await.unwrap()[2].id;
    engine.exclude_point(repo, by, &track.id, point, "a busy machine").await.unwrap();
    engine
        .sweep_releases(repo, by, &CheckId::new("nightly"), "v1", SweepScope::Missing)
        .await
        .unwrap();
    let speed = &CheckId::new("speed");
    engine.start_manual(repo, by, speed, "release/1", &Default::default()).await.unwrap();
}
