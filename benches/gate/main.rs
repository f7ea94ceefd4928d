//! The gate beside the git commands of a workflow's own gate job: `cargo bench --bench gate`.
//! It reads `/proc`, so it needs Linux.

mod repository;
mod reuse;

use std::{
    fmt, fs,
    path::Path,
    process::ExitCode,
    sync::Arc,
    time::{Duration, Instant},
};

use proofgate::internals::job::MergePreview;
use proofgate::internals::{
    gate,
    gate::{GateDecision, GateTrigger},
    git::{CommitSpan, MirrorPool, MirrorRemote},
    model::RunAllReason,
    policy,
    policy::Policy,
};
use repository::{COMMITS, FILES, FOLDERS, Repository, run};
use tempfile::TempDir;

const POLICY: &str = "
version: 1
runners: { hosted: { labels: [ubuntu-latest] } }
flags: { vendored: ['external/llvm-project/**'] }
checks:
  build:
    paths: ['mlir/**', 'external/**', '!external/llvm-project/**', 'cmake/**', '**/CMakeLists.txt']
    runner: hosted
    run: ninja
  lint:
    paths-ignore: ['**.md', 'docs/**', 'external/llvm-project/**']
    runner: hosted
    run: lint
";

const COLD: &str = "cold";
const ROUNDS: usize = 7;
const LONG_RUN: usize = 2000;

#[derive(Clone, Copy)]
struct Cost {
    time: Duration,
    cpu: Duration,
    bytes: u64,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (time, cpu) = (self.time.as_millis(), self.cpu.as_millis());
        write!(f, "{time:>5} ms ({cpu:>4} CPU) {:>6} KB", self.bytes / 1000)
    }
}

struct Server {
    dir: TempDir,
    mirrors: MirrorPool,
    remote: MirrorRemote,
    policy: Policy,
}

impl Server {
    fn new(remote: MirrorRemote) -> Self {
        let dir = TempDir::new().unwrap();
        let mirrors = MirrorPool::new(dir.path().into(), 1 << 30);
        Self { dir, mirrors, remote, policy: policy::parse(POLICY.as_bytes()).unwrap().policy }
    }

    async fn decide(&self, span: &CommitSpan) -> (GateDecision, Cost) {
        let (bytes, cpu, start) = (pack_bytes(self.dir.path()), cpu_time(), Instant::now());
        let change = self.mirrors.change_set(&self.remote, span).await;
        let decision =
            gate::decide(&self.policy, &GateTrigger::PullRequest { target: None }, &change);
        let (time, cpu) = (start.elapsed(), cpu_time() - cpu);
        (decision, Cost { time, cpu, bytes: pack_bytes(self.dir.path()).saturating_sub(bytes) })
    }

    async fn cost(&self, span: &CommitSpan, files: usize) -> Cost {
        let (decision, cost) = self.decide(span).await;
        assert_eq!((decision.doubt, decision.changed_files), (None, Some(files)));
        cost
    }
}

/// A fresh repository, the merge preview without trees, and a diff that fetches them as it goes.
fn script(remote: &MirrorRemote, span: &CommitSpan, files: usize) -> Cost {
    let CommitSpan::Merge { pull: Some(pull), .. } = span else { unreachable!() };
    let (dir, preview) = (TempDir::new().unwrap(), format!("refs/pull/{pull}/merge"));
    let git = |arguments: &[&str]| run(dir.path(), arguments);
    let (cpu, start) = (cpu_time(), Instant::now());
    git(&["init", "-q"]);
    git(&["remote", "add", "origin", &remote.url]);
    git(&["fetch", "-q", "--no-tags", "--filter=tree:0", "--depth=2", "origin", &preview]);
    let names = git(&["diff-tree", "-r", "--name-only", "FETCH_HEAD^1", "FETCH_HEAD"]);
    let (time, cpu) = (start.elapsed(), cpu_time() - cpu);
    assert_eq!(names.lines().count(), files);
    Cost { time, cpu, bytes: pack_bytes(dir.path()) }
}

/// The medians of the script and of the gate, taken in turns.
async fn side_by_side(
    label: &str,
    server: &Server,
    spans: &[CommitSpan],
    files: usize,
) -> [Cost; 2] {
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for span in spans {
        if label == COLD {
            server.mirrors.forget(server.remote.id).await;
        }
        theirs.push(script(&server.remote, span, files));
        ours.push(server.cost(span, files).await);
    }
    let medians = [median(&theirs), median(&ours)];
    println!("{label:20} {files:>5} files   script {}   gate {}", medians[0], medians[1]);
    medians
}

/// What a small change costs with twenty reusable checks, as a multiple of what it costs without.
async fn with_reuse(repository: &mut Repository, server: &Server) -> f64 {
    let policy = Arc::new(reuse::policy());
    let (mut without, mut with) = (Vec::new(), Vec::new());
    for pair in repository.open_pulls(2 * (ROUNDS + 1), 3).chunks(2) {
        without.push(server.cost(&pair[0], 3).await);
        let preview = repository.preview(&pair[1]);
        let (cpu, start) = (cpu_time(), Instant::now());
        if let MergePreview::Used { merge, .. } = &preview {
            server.mirrors.fetch_ahead(&server.remote, merge).await;
        }
        let change = server.mirrors.change_set(&server.remote, &pair[1]).await;
        let decision = gate::decide(&policy, &GateTrigger::PullRequest { target: None }, &change);
        reuse::find_fingerprints(
            &server.mirrors,
            &server.remote,
            policy.clone(),
            decision,
            preview,
        )
        .await;
        with.push(Cost { time: start.elapsed(), cpu: cpu_time() - cpu, bytes: 0 });
    }
    let (first, without, with) = (with[0], median(&without[1..]), median(&with[1..]));
    println!("20 reusable checks: first {first}, then {with}; without them {without}");
    with.time.div_duration_f64(without.time)
}

/// What the last 200 decisions of a long run cost, as a multiple of the first 200, with upkeep.
async fn drift(repository: &mut Repository, server: &Server) -> f64 {
    let spans = repository.open_pulls(LONG_RUN, 3);
    repository.pack_refs();
    let mut costs = Vec::new();
    for span in &spans {
        costs.push(server.cost(span, 3).await);
    }
    let mean = |costs: &[Cost]| costs.iter().map(|cost| cost.cpu).sum::<Duration>() / 200;
    let (first, last) = (mean(&costs[..200]), mean(&costs[LONG_RUN - 200..]));
    let most = costs.iter().map(|cost| cost.cpu).max().unwrap();
    let packs = packs(server.dir.path()).count();
    println!(
        "{LONG_RUN} decisions, CPU: first {first:.1?}, last {last:.1?}, most {most:.1?}; {packs} packs"
    );
    last.div_duration_f64(first)
}

fn median(costs: &[Cost]) -> Cost {
    fn middle<T: Ord>(values: impl Iterator<Item = T>) -> T {
        let mut values: Vec<T> = values.collect();
        values.sort();
        values.swap_remove(values.len() / 2)
    }
    Cost {
        time: middle(costs.iter().map(|cost| cost.time)),
        cpu: middle(costs.iter().map(|cost| cost.cpu)),
        bytes: middle(costs.iter().map(|cost| cost.bytes)),
    }
}

/// Of this process and all that it has waited for, the host's side of a fetch included.
fn cpu_time() -> Duration {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(11).take(4);
    Duration::from_millis(10) * ticks.map(|count| count.parse::<u32>().unwrap()).sum()
}

fn packs(dir: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    let files = walkdir::WalkDir::new(dir).into_iter().flatten();
    files.filter(|file| file.path().extension().is_some_and(|kind| kind == "pack"))
}

fn pack_bytes(dir: &Path) -> u64 {
    packs(dir).map(|pack| pack.metadata().unwrap().len()).sum()
}

/// This process's peak resident memory, mapped packs included.
fn peak_megabytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}

#[tokio::main]
async fn main() -> ExitCode {
    println!("Building {FILES} files in {FOLDERS} folders, on {COMMITS} commits");
    let mut repository = Repository::build();
    let server = Server::new(repository.remote());
    let cold = side_by_side(COLD, &server, &repository.open_pulls(ROUNDS, 3), 3).await;
    let small = side_by_side("warm", &server, &repository.open_pulls(ROUNDS, 3), 3).await;
    let reuse = with_reuse(&mut repository, &server).await;
    let pulls = [1800, 18_000].map(|files| repository.open_pulls(ROUNDS, files));
    repository.repack();
    let medium = side_by_side("warm, host repacked", &server, &pulls[0], 1800).await;
    let large = side_by_side("warm, host repacked", &server, &pulls[1], 18_000).await;
    side_by_side("warm", &server, &repository.open_pulls(ROUNDS, 18_000), 18_000).await;
    let drift = drift(&mut repository, &server).await;
    let memory = peak_megabytes();

    let (unrelated, cost) = server.decide(&repository.open_unrelated_pull()).await;
    assert_eq!(unrelated.doubt, Some(RunAllReason::UnrelatedHistories));
    println!("unrelated histories: {cost}\n");

    let ratio = |ours: Cost, other: Cost| ours.time.div_duration_f64(other.time);
    let targets = [
        ("small change, time against the script's", ratio(small[1], small[0]), 1.0 / 15.0),
        (
            "small change, bytes against the script's",
            small[1].bytes as f64 / small[0].bytes as f64,
            0.01,
        ),
        ("small change, 20 reusable checks against none", reuse, 2.0),
        ("18,000 files, time against the script's", ratio(large[1], large[0]), 1.0),
        ("cold start, time against the script's", ratio(cold[1], cold[0]), 1.0),
        ("18,000 files, time against 1,800", ratio(large[1], medium[1]), 12.0),
        ("end of a long run, CPU against its start", drift, 1.5),
        ("peak memory in MB", memory, 150.0),
        ("peak memory in MB, with unrelated histories", peak_megabytes(), 150.0),
    ];
    for (name, figure, limit) in targets {
        let verdict = if figure <= limit { "ok" } else { "MISSED" };
        println!("{name:45} {figure:8.4}   at most {limit:8.4}   {verdict}");
    }
    ExitCode::from(u8::from(targets.iter().any(|(_, figure, limit)| figure > limit)))
}
