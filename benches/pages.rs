//! How long each page of the dashboard takes, over loopback, on a large repository.
//!
//! `cargo bench --bench pages`

use std::{
    io::{Read as _, Write as _},
    net::{SocketAddr, TcpStream},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use proofgate::internals::{
    Clock,
    bench::{BenchRound, Measurement},
    change::ChangeState,
    history::{HistoryPoint, PointKind, SuiteResults},
    job::{CellResult, Job, JobEvent, JobIds},
    judge::{CheckOutcome, LoggedStep, OutcomeDetail, OutcomeWithEvidence, StepRef},
    model::{
        Branch, CheckId, InstallationId, JobId, MachineName, RepoId, ReportFile, Sha, Side,
        TestRules,
    },
    overview::{CellStanding, CellSummary, HeadSummary},
    plan::plan,
    policy,
    protocol::StepPhase,
    run_reason::{RunReason, RunRequest},
    store::{NewPoint, ServedRepo, Store, SuiteKey, TrackKey, WantedChecks},
    testdiff, web,
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng};

const SERIES: usize = 1_000;
const POINTS: u32 = 1_000;
const PHASES: usize = 8;
const JOBS: u32 = 1_000;
const FAILURES: usize = 100_000;
const CELLS: usize = 600;
const PUSHES: u32 = 100;
const REQUESTS: usize = 9;

const REPO: RepoId = RepoId(1);
const POLICY: &str = "
version: 1
runners: { gpu: { labels: [gpu] } }
checks: { unit: { runner: gpu, run: make check, tests: { reports: [junit.xml] } } }
";

fn main() -> Result<()> {
    let (data, runtime) = (tempfile::tempdir()?, tokio::runtime::Runtime::new()?);
    let (address, track) = runtime.block_on(async {
        let store = Store::open(&Store::sqlite_url(data.path()), Clock::System).await?;
        add_repository(&store).await?;
        add_jobs(&store).await?;
        add_pushes(&store).await?;
        let track = add_history(&store).await?;
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        let router = web::dashboard::showcase(store, Clock::System);
        tokio::spawn(axum::serve(listener, router).into_future());
        anyhow::Ok((address, format!("/tracks/{}", track.id())))
    })?;

    println!("{SERIES} series of {POINTS} points; {JOBS} jobs, one with {FAILURES} failures");
    println!("{:28} {:>10} {:>10} {:>8}", "page", "median", "slowest", "size");
    for (name, path) in [
        ("overview", String::new()),
        ("series list", track.clone()),
        ("series list, sorted", format!("{track}?sort=-change&q=phase")),
        ("series list, JSON", format!("{track}?format=json")),
        ("chart", format!("{track}/series?name=workload-120|phase-0")),
        ("step", format!("{track}/steps/500")),
        ("open regressions", "/regressions".into()),
        ("phases", format!("{track}/phases?workload=workload-120")),
        ("test history", "/tests".into()),
        ("queue", "/queue".into()),
        ("jobs", "/jobs".into()),
        ("checks", "/checks".into()),
        ("change", format!("/changes/push/{PUSHES:040x}/main")),
        ("log", "/jobs/0/logs".into()),
        ("log, searched", "/jobs/0/logs?q=file-123".into()),
        ("report", "/jobs/0".into()),
        ("report, sorted and searched", "/jobs/0?sort=-test&q=case".into()),
    ] {
        let timed = (0..REQUESTS).map(|_| fetch(address, &path));
        let mut timed = timed.collect::<Result<Vec<_>>>()?;
        timed.sort();
        let ((median, bytes), (slowest, _)) = (timed[REQUESTS / 2], timed[REQUESTS - 1]);
        let [median, slowest] = [median, slowest].map(|time| time.as_secs_f64() * 1000.0);
        println!("{name:28} {median:7.1} ms {slowest:7.1} ms {:5} kB", bytes / 1000);
    }
    Ok(())
}

fn fetch(address: SocketAddr, path: &str) -> Result<(Duration, usize)> {
    let (start, mut answer) = (Instant::now(), Vec::new());
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(format!("GET /repos/acme/compiler{path} HTTP/1.0\r\n\r\n").as_bytes())?;
    stream.read_to_end(&mut answer)?;
    ensure!(answer.starts_with(b"HTTP/1.0 200"), "{path} was refused");
    Ok((start.elapsed(), answer.len()))
}

async fn add_repository(store: &Store) -> Result<()> {
    let mut tx = store.begin().await?;
    tx.save_repo(&ServedRepo {
        id: REPO,
        installation: InstallationId(1),
        name: "acme/compiler".parse()?,
        private: false,
        default_branch: Some(Branch::new("main")),
        active: true,
        archived: false,
        first_seen: Timestamp::now(),
    })
    .await?;
    Ok(tx.commit().await?)
}

/// Each series has noise of 1%, and steps up by 20% once.
async fn add_history(store: &Store) -> Result<TrackKey> {
    let (check, machine) = (CheckId::new("speed"), MachineName::new("bench-1"));
    let key = TrackKey { repo: REPO, check, cell: String::new(), machine, series: String::new() };
    let (mut random, mut tx) = (StdRng::seed_from_u64(1), store.begin().await?);
    for night in 0..POINTS {
        let series = |n: usize| {
            let level = if night as usize > n { 120.0 } else { 100.0 };
            let name = format!("workload-{}|phase-{}", n / PHASES, n % PHASES);
            Measurement::new(name, level * random.random_range(0.99..1.01), "ms")
        };
        let round: &BenchRound = &(0..SERIES).map(series).collect();
        let time = Timestamp::now() - Duration::from_hours(24) * (POINTS - night);
        let (label, commit) = (format!("night-{night}"), format!("{night:040x}").parse()?);
        let point = HistoryPoint::new(&label, PointKind::Daily, Some(commit), Some(time));
        tx.add_point(NewPoint { key: &key, check: None, source: &label, point, round }).await??;
    }
    tx.commit().await?;
    store.refresh_trends(REPO).await?;
    Ok(key)
}

/// The first has the large report, the last hundred wait, and each run has 200 failing tests.
async fn add_jobs(store: &Store) -> Result<()> {
    let judged = OutcomeWithEvidence::from(large_outcome());
    let first = job(&judged.outcome)?;
    let mut tx = store.begin().await?;
    let key = tx.add_change(REPO, &first.reason).await?;
    for serial in 0..JOBS {
        let mut job = Job { id: JobId::new(serial.to_string()), serial, ..first.clone() };
        if serial < JOBS - 100 {
            job.apply(JobEvent::RanLocally { started_at: job.queued_at }, Timestamp::now());
        }
        tx.save_job(REPO, &key, &job).await?;
        let failing = (serial..serial + 200).map(|n| format!("suite/case-{n}")).collect();
        let record = SuiteResults { passed: 50_000, failing, ..SuiteResults::default() };
        let suite = SuiteKey { repo: REPO, branch: &Branch::new("main"), cell: "unit" };
        tx.save_test_record(suite, &job.id, &job.head, &record).await?;
    }
    tx.save_evidence(&JobId::new("0"), 0, &judged).await?;
    let step = StepRef { side: Side::Head, phase: StepPhase::Build };
    let step = LoggedStep { number: 1, step, end: None, milliseconds: None };
    let log = (0..32_000).map(|n| format!("compiling the source file-{n}\n")).collect();
    tx.save_step_logs(&JobId::new("0"), &[(step, log)]).await?;
    Ok(tx.commit().await?)
}

/// Each has a large matrix.
async fn add_pushes(store: &Store) -> Result<()> {
    let main = Branch::new("main");
    let cell = |n| CellSummary {
        name: format!("unit (configuration-{n}) [push]"),
        shared_name: Some("unit [push]".into()),
        is_required: true,
        is_tests: true,
        standing: CellStanding::Passed,
        line: "Passed".into(),
        advice: String::new(),
        jobs: Vec::new(),
    };
    let mut tx = store.begin().await?;
    for push in 1..=PUSHES {
        let before = format!("{:040x}", push - 1).parse()?;
        let after: Sha = format!("{push:040x}").parse()?;
        let reason =
            RunReason::Push { branch: main.clone(), before, after: after.clone(), forced: false };
        let key = tx.add_change(REPO, &reason).await?;
        tx.want_checks(REPO, &WantedChecks::live(&key, &after, Vec::new())).await?;
        let head = HeadSummary {
            change: reason.change_key(),
            commit: after,
            seen_at: Timestamp::now(),
            standing: CellStanding::Passed,
            cells: (0..CELLS).map(cell).collect(),
        };
        tx.save_head(REPO, &reason, &main, &head).await?;
    }
    Ok(tx.commit().await?)
}

fn large_outcome() -> CheckOutcome {
    let run = |result: &str, exit| {
        let case = |n| format!("<testcase name=\"suite/case-{n}\">{result}</testcase>");
        let cases: String = (0..FAILURES).map(case).collect();
        let bytes = format!("<testsuite>{cases}<testcase name=\"sound\"/></testsuite>").into();
        let files = &[ReportFile { name: "junit.xml".into(), bytes }];
        testdiff::read_run(testdiff::ScriptOutput { files, exit: Some(exit), ..Default::default() })
    };
    let (base, head) = (run("", 0), run("<failure>expected 1, got 2</failure>", 1));
    let diff = testdiff::compare(Some(&base), &head, &[], &TestRules::default());
    let (verdict, detail) = (diff.verdict(), OutcomeDetail::Tests(diff.into()));
    CheckOutcome { verdict, detail, problem: None, summary: None }
}

fn job(outcome: &CheckOutcome) -> Result<Job> {
    let policy = policy::parse(POLICY.as_bytes()).expect("the policy is valid").policy;
    let main = Branch::new("main");
    let request =
        RunRequest::at_tip("nightly".into(), &policy.checks[0].id, &main, &"a".repeat(40).parse()?);
    let change = ChangeState::requested(RunReason::Schedule { request }, policy, Timestamp::now());
    let change = change.expect("a scheduled run is a request");

    let mut job =
        plan(&change, Timestamp::now(), &mut |_, _| JobIds::from_random(0, 0)).start.remove(0);
    job.cells[0].result = Some(CellResult::Judged(outcome.into()));
    Ok(job)
}
