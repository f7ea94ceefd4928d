//! How often the trend rule is wrong on Slang's nights, and what a large history costs:
//! `cargo bench --bench trend`.

#[path = "../tests/it/history/slang.rs"]
mod slang;

use std::{path::Path, process::ExitCode, time::Instant};

use proofgate::internals::{
    Clock,
    bench::{BenchRound, Measurement},
    history::{
        HistoryPoint, PointKind,
        trend::{LevelChangeStatus, assess, folder_rules},
    },
    model::{BenchRules, CheckId, MachineName, PointId, RepoId},
    render::history::chart,
    store::{NewPoint, Store, TrackKey},
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng};
use slang::{KNOWN_STEPS, Nights};

const SHUFFLES: usize = 1000;
const SERIES: usize = 1000;
const POINTS: usize = 1000;

#[tokio::main]
async fn main() -> ExitCode {
    let is_quick = speed().await;
    let is_right = errors();
    if is_quick && is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn errors() -> bool {
    let nights =
        Nights::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/benchmarks/slang"));
    let policy = BenchRules { threshold: BenchRules::default().threshold, ..folder_rules() };
    println!("threshold  known steps  false alarms per 1,000 points  +10% caught  +5% caught");
    let rows = [folder_rules(), policy].map(|rules| {
        let found = |(name, day): &&(&str, &str)| nights.regressions(name, &rules) == [*day];
        let known = KNOWN_STEPS.iter().filter(found).count();
        let [tenth, twentieth] = [0.1, 0.05].map(|step| nights.errors(&rules, step, SHUFFLES));
        println!(
            "{:>8}%  {known:>6} of 4  {:>29.3}  {:>10.1}%  {:>9.1}%",
            rules.threshold.0 * 100.0,
            tenth.false_alarms_per_1000,
            tenth.caught * 100.0,
            twentieth.caught * 100.0,
        );
        known == KNOWN_STEPS.len() && tenth.false_alarms_per_1000 <= 0.5 && tenth.caught >= 0.95
    });
    rows == [true; 2]
}

/// Noise of ±3% has many points pass the threshold, and every series steps at the last two: both
/// are the rule's costly cases.
async fn speed() -> bool {
    let data = tempfile::tempdir().unwrap();
    let store = Store::open(&Store::sqlite_url(data.path()), Clock::System).await.unwrap();
    let (repo, check, machine) = (RepoId(1), CheckId::new("perf"), MachineName::new("box"));
    let key = TrackKey { repo, check, cell: String::new(), machine, series: String::new() };
    let mut random = StdRng::seed_from_u64(7);
    let mut night = |level: f64| -> BenchRound {
        let mut value = || level * random.random_range(0.97..1.03);
        (0..SERIES)
            .map(|n| Measurement::new(format!("w{}|t{}", n / 20, n % 20), value(), "ms"))
            .collect()
    };
    for number in 1..POINTS {
        add(&store, &key, number, &night(if number + 1 == POINTS { 130.0 } else { 100.0 })).await;
    }
    let (last, track) = (night(130.0), key.id());

    println!("{SERIES} series of {POINTS} points, on SQLite");
    let judged = timed("store and judge a new point", async {
        let id = add(&store, &key, POINTS, &last).await;
        let history = store.history(&track, Some(id)).await.unwrap();
        let found = assess(&history, id, &BenchRules::default()).unwrap();
        assert!(found.count(LevelChangeStatus::Regressed) + found.more_changes >= SERIES * 9 / 10);
    });
    let judged = judged.await;
    timed("renew the stored trend", async { store.refresh_trends(repo).await.unwrap() }).await;
    timed("read the trend and chart a series", async {
        let trend = store.track(repo, &track).await.unwrap().unwrap().trend;
        let history = store.series_history(&track, "w49|t19").await.unwrap();
        chart::series(&history, &history.columns[0], &trend, None, &|_| String::new())
    })
    .await;
    timed("chart a workload's phases", async {
        chart::phases(
            &store.workload_history(&track, "w49").await.unwrap(),
            "w49",
            &Default::default(),
            &|_| String::new(),
        )
        .unwrap()
    })
    .await;
    judged < 1.0
}

async fn add(store: &Store, key: &TrackKey, number: usize, round: &BenchRound) -> PointId {
    let (source, time) = (number.to_string(), jiff::Timestamp::from_second(number as i64).ok());
    let point = HistoryPoint::new(&source, PointKind::Daily, None, time);
    let mut tx = store.begin().await.unwrap();
    let id = tx.add_point(NewPoint { key, check: None, source: &source, point, round }).await;
    tx.commit().await.unwrap();
    id.unwrap().unwrap()
}

async fn timed<T>(what: &str, work: impl Future<Output = T>) -> f64 {
    let start = Instant::now();
    std::hint::black_box(work.await);
    let seconds = start.elapsed().as_secs_f64();
    println!("{:>7.0} ms  {what}", seconds * 1e3);
    seconds
}
