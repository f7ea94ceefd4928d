//! The gate beside the git commands of a workflow's own gate job: `cargo bench --bench gate`.

mod repository;

use std::{
    fs,
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

use proofgate::internals::{
    gate::{self, Decision, Trigger},
    git::{Mirrors, Remote, Span},
    model::Doubt,
    policy::{self, Policy},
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

const ROUNDS: usize = 5;
const LONG_RUN: usize = 2000;

#[derive(Clone, Copy)]
struct Cost {
    time: Duration,
    bytes: u64,
}

struct Server {
    dir: TempDir,
    mirrors: Mirrors,
    remote: Remote,
    policy: Policy,
}

impl Server {
    fn new(remote: Remote) -> Self {
        let dir = TempDir::new().unwrap();
        let mirrors = Mirrors::new(dir.path().into(), 1 << 30);
        Self { dir, mirrors, remote, policy: policy::parse(POLICY.as_bytes()).unwrap().policy }
    }

    async fn decide(&self, span: &Span) -> (Decision, Cost) {
        let (bytes, start) = (pack_bytes(self.dir.path()), Instant::now());
        let change = self.mirrors.change_set(&self.remote, span).await;
        let decision = gate::decide(&self.policy, &Trigger::PullRequest { target: None }, &change);
        let time = start.elapsed();
        (decision, Cost { time, bytes: pack_bytes(self.dir.path()).saturating_sub(bytes) })
    }

    async fn cost(&self, span: &Span, files: usize) -> Cost {
        let (decision, cost) = self.decide(span).await;
        assert_eq!((decision.doubt, decision.changed_files), (None, Some(files)));
        cost
    }
}

/// A fresh repository, the merge preview without trees, and a diff that fetches them as it goes.
fn script(remote: &Remote, span: &Span, files: usize) -> Cost {
    let Span::Merge { pull: Some(pull), .. } = span else { unreachable!() };
    let (dir, preview) = (TempDir::new().unwrap(), format!("refs/pull/{pull}/merge"));
    let git = |arguments: &[&str]| run(dir.path(), arguments);
    let start = Instant::now();
    git(&["init", "-q"]);
    git(&["remote", "add", "origin", &remote.url]);
    git(&["fetch", "-q", "--no-tags", "--filter=tree:0", "--depth=2", "origin", &preview]);
    let names = git(&["diff-tree", "-r", "--name-only", "FETCH_HEAD^1", "FETCH_HEAD"]);
    let time = start.elapsed();
    assert_eq!(names.lines().count(), files);
    Cost { time, bytes: pack_bytes(dir.path()) }
}

/// The medians of the script and of the gate, taken in turns. Without a server, each round is cold.
async fn side_by_side(
    repository: &mut Repository,
    warm: Option<&Server>,
    files: usize,
) -> [Cost; 2] {
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for span in repository.open_pulls(ROUNDS, files) {
        theirs.push(script(&repository.remote(), &span, files));
        ours.push(warm.unwrap_or(&Server::new(repository.remote())).cost(&span, files).await);
    }
    let medians = [median(theirs), median(ours)];
    let shown = medians.map(|c| format!("{:>6} ms {:>8} KB", c.time.as_millis(), c.bytes / 1000));
    let state = if warm.is_some() { "warm" } else { "cold" };
    println!("{state}, {files:>5} files   script {}   gate {}", shown[0], shown[1]);
    medians
}

/// What the last 200 decisions of a long run cost, as a multiple of the first 200, with upkeep.
async fn drift(repository: &mut Repository, server: &Server) -> f64 {
    let spans = repository.open_pulls(LONG_RUN, 3);
    repository.tidy();
    let mut times = Vec::new();
    for span in &spans {
        times.push(server.cost(span, 3).await.time);
    }
    let mean = |times: &[Duration]| times.iter().sum::<Duration>() / times.len() as u32;
    let (first, last) = (mean(&times[..200]), mean(&times[LONG_RUN - 200..]));
    let (slowest, packs) = (times.iter().max().unwrap(), packs(server.dir.path()).count());
    println!(
        "{LONG_RUN} decisions: first {first:.1?}, last {last:.1?}, slowest {slowest:.1?}; {packs} packs"
    );
    last.div_duration_f64(first)
}

fn median(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by_key(|cost| cost.bytes);
    let bytes = costs[costs.len() / 2].bytes;
    costs.sort_by_key(|cost| cost.time);
    Cost { bytes, ..costs[costs.len() / 2] }
}

fn packs(dir: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    let files = walkdir::WalkDir::new(dir).into_iter().flatten();
    files.filter(|file| file.path().extension().is_some_and(|kind| kind == "pack"))
}

fn pack_bytes(dir: &Path) -> u64 {
    packs(dir).map(|pack| pack.metadata().unwrap().len()).sum()
}

/// This process's peak resident memory, mapped packs included. Linux only.
fn peak_megabytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}

#[tokio::main]
async fn main() -> ExitCode {
    println!("Building {FILES} files in {FOLDERS} folders, on {COMMITS} commits");
    let mut repository = Repository::build();
    let cold = side_by_side(&mut repository, None, 3).await;
    let server = Server::new(repository.remote());
    server.cost(&repository.open_pulls(1, 3)[0], 3).await;
    let small = side_by_side(&mut repository, Some(&server), 3).await;
    let medium = side_by_side(&mut repository, Some(&server), 1800).await;
    let large = side_by_side(&mut repository, Some(&server), 18_000).await;
    let drift = drift(&mut repository, &server).await;
    let memory = peak_megabytes();

    let (unrelated, cost) = server.decide(&repository.open_unrelated_pull()).await;
    assert_eq!(unrelated.doubt, Some(Doubt::UnrelatedHistories));
    println!("unrelated histories: {:.1?}, {} KB\n", cost.time, cost.bytes / 1000);

    let ratio = |ours: Cost, other: Cost| ours.time.div_duration_f64(other.time);
    let targets = [
        ("small change, time against the script's", ratio(small[1], small[0]), 1.0 / 15.0),
        (
            "small change, bytes against the script's",
            small[1].bytes as f64 / small[0].bytes as f64,
            0.01,
        ),
        ("18,000 files, time against the script's", ratio(large[1], large[0]), 1.0),
        ("cold start, time against the script's", ratio(cold[1], cold[0]), 1.0),
        ("18,000 files, time against 1,800", ratio(large[1], medium[1]), 12.0),
        ("end of a long run, time against its start", drift, 1.5),
        ("peak memory in MB", memory, 150.0),
        ("peak memory in MB, with unrelated histories", peak_megabytes(), 150.0),
    ];
    for (name, figure, limit) in targets {
        let verdict = if figure <= limit { "ok" } else { "MISSED" };
        println!("{name:45} {figure:8.4}   at most {limit:8.4}   {verdict}");
    }
    ExitCode::from(u8::from(targets.iter().any(|(_, figure, limit)| figure > limit)))
}
