//! The real server takes signed deliveries on loopback: `cargo bench --bench webhooks`.
//! It reads `/proc`, so it needs Linux.

#[path = "../tests/it/fake/mod.rs"]
#[allow(dead_code, unused_imports)]
mod fake;
#[path = "../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports)]
mod support;

use std::{
    fs::{self, File},
    io::{BufRead as _, BufReader, Read as _, Write as _},
    net::{SocketAddr, TcpListener, TcpStream},
    path::Path,
    process::{Child, ExitCode},
    thread,
    time::{Duration, Instant},
};

use fake::{APP_ID, Commit, Delivery, GitHub, WEBHOOK_SECRET, private_key_pem};
use proofgate::internals::{Clock, store::Store};
use serde_json::json;

const DELIVERY_BYTES: usize = 25_000;
const CONNECTIONS: usize = 64;
const PULL_REQUESTS: usize = 20;
const RATE: u32 = 2000;
const DELIVERIES: usize = 20_000;
const MAX_P99: Duration = Duration::from_millis(50);
const MAX_MEGABYTES: u64 = 150;

fn main() -> ExitCode {
    // Not in the system's temporary folder, which may be memory.
    let data = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let github = GitHub::start(Clock::System);
    let requests = requests(&github);
    let (mut server, address) = start(&github, data.path());

    let paced = load(address, &requests, "paced", Some(Duration::from_secs(1) / RATE));
    let cpu = cpu_time(&server) / DELIVERIES as u32;
    let flood = load(address, &requests, "flood", None);
    let megabytes = peak_megabytes(&server);
    server.kill().unwrap();
    server.wait().unwrap();
    let lost = missing(data.path(), &["paced", "flood"]);

    println!("offered {RATE}/s:        {paced}, {cpu:.0?} of the server's CPU each");
    println!("as fast as it answers: {flood}");
    println!("one fsync each:        {:.0}/s", fsync_rate(data.path()));
    println!("peak memory {megabytes} MB; missing after SIGKILL: {lost}");
    let is_met = flood.rate >= f64::from(RATE) && paced.p99 < MAX_P99;
    ExitCode::from(u8::from(!(is_met && megabytes < MAX_MEGABYTES && lost == 0)))
}

/// Events of open pull requests, each as a request up to the value of its delivery id, and the rest.
fn requests(github: &GitHub) -> Vec<(String, Vec<u8>)> {
    let repo = github.create_repo("acme/compiler");
    let policy = "version: 1\nrunners: { hosted: { labels: [linux] } }\n\
                  checks: { lint: { paths: ['src/**'], runner: hosted, run: lint } }";
    repo.push("main", Commit::new().write(".github/proofgate.yml", policy));
    repo.install();
    for n in 0..PULL_REQUESTS {
        repo.open_pr(
            format!("topic-{n}").as_str(),
            Commit::new().write("docs/a.md", n.to_string()),
        );
    }
    let opened = github.take_deliveries().into_iter().filter(|one| one.event == "pull_request");
    opened.map(padded).map(|delivery| request(&delivery)).collect()
}

/// With many short fields, as GitHub's own payloads have.
fn padded(mut delivery: Delivery) -> Delivery {
    for n in 0.. {
        if delivery.body().len() >= DELIVERY_BYTES {
            break;
        }
        delivery.payload["pull_request"][format!("link_{n}_url")] =
            json!(format!("https://example.com/repos/acme/compiler/links/{n}"));
    }
    delivery
}

fn request(delivery: &Delivery) -> (String, Vec<u8>) {
    let body = delivery.body();
    let mut head =
        format!("POST /webhook HTTP/1.1\r\nhost: bench\r\ncontent-length: {}\r\n", body.len());
    for (name, value) in delivery.headers(WEBHOOK_SECRET) {
        if name != "x-github-delivery" {
            head += &format!("{name}: {value}\r\n");
        }
    }
    (head + "x-github-delivery: ", [b"\r\n\r\n", &body[..]].concat())
}

fn start(github: &GitHub, data: &Path) -> (Child, SocketAddr) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    fs::write(data.join("app.pem"), private_key_pem()).unwrap();
    let mut server = support::proofgate()
        .arg("serve")
        .env("PROOFGATE_LISTEN", address.to_string())
        .env("PROOFGATE_DATA_DIR", data)
        .env("PROOFGATE_GITHUB_URL", github.url())
        .env("PROOFGATE_APP_ID", APP_ID.to_string())
        .env("PROOFGATE_PRIVATE_KEY_FILE", data.join("app.pem"))
        .env("PROOFGATE_WEBHOOK_SECRET", WEBHOOK_SECRET)
        .stderr(File::create(data.join("log")).unwrap())
        .spawn()
        .unwrap();
    // The pull requests are gated first; the load then has them read again and again.
    let gated = || {
        let created = github.requests().into_iter().filter(|one| one.is("POST", "/check-runs"));
        created.count() >= 2 * PULL_REQUESTS
    };
    while !gated() {
        assert_eq!(server.try_wait().unwrap(), None, "the server has stopped");
        thread::sleep(Duration::from_millis(100));
    }
    (server, address)
}

struct Measured {
    rate: f64,
    median: Duration,
    p99: Duration,
}

impl std::fmt::Display for Measured {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.0}/s, median {:.1?}, p99 {:.1?}", self.rate, self.median, self.p99)
    }
}

/// With a `gap`, latency counts from when a delivery was due, so a server that falls behind shows it.
fn load(
    address: SocketAddr,
    requests: &[(String, Vec<u8>)],
    name: &str,
    gap: Option<Duration>,
) -> Measured {
    let start = Instant::now() + Duration::from_millis(100);
    let connection = |first: usize| {
        let mut stream = BufReader::new(TcpStream::connect(address).unwrap());
        stream.get_ref().set_nodelay(true).unwrap();
        let send = |n: usize| {
            let due = gap.map_or(start.max(Instant::now()), |gap| start + gap * n as u32);
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let (head, rest) = &requests[n % requests.len()];
            exchange(&mut stream, &[format!("{head}{name}-{n}").as_bytes(), rest].concat());
            due.elapsed()
        };
        (first..DELIVERIES).step_by(CONNECTIONS).map(send).collect::<Vec<_>>()
    };
    let mut latencies: Vec<Duration> = thread::scope(|scope| {
        let senders: Vec<_> =
            (0..CONNECTIONS).map(|n| scope.spawn(move || connection(n))).collect();
        senders.into_iter().flat_map(|sender| sender.join().unwrap()).collect()
    });
    let rate = latencies.len() as f64 / start.elapsed().as_secs_f64();
    latencies.sort();
    Measured {
        rate,
        median: latencies[latencies.len() / 2],
        p99: latencies[latencies.len() * 99 / 100],
    }
}

fn exchange(stream: &mut BufReader<TcpStream>, request: &[u8]) {
    stream.get_mut().write_all(request).unwrap();
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(stream.read_line(&mut head).unwrap(), 0, "the server has hung up");
    }
    assert!(head.starts_with("HTTP/1.1 202"), "{head}");
    stream.read_exact(&mut [0; "stored\n".len()]).unwrap();
}

fn missing(data: &Path, loads: &[&str]) -> usize {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let store = Store::open(&Store::sqlite_url(data), Clock::System).await.unwrap();
        let mut missing = 0;
        for name in loads {
            for n in 0..DELIVERIES {
                let guid = proofgate::internals::model::DeliveryId::new(format!("{name}-{n}"));
                missing += usize::from(!store.has_delivery(&guid).await.unwrap());
            }
        }
        missing
    })
}

fn fsync_rate(dir: &Path) -> f64 {
    const WRITES: u32 = 2000;
    let (mut file, start) = (File::create(dir.join("appended")).unwrap(), Instant::now());
    for _ in 0..WRITES {
        file.write_all(&[b'x'; DELIVERY_BYTES]).unwrap();
        file.sync_all().unwrap();
    }
    f64::from(WRITES) / start.elapsed().as_secs_f64()
}

fn cpu_time(server: &Child) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{}/stat", server.id())).unwrap();
    let ticks = stat.split(' ').skip(13).take(2).map(|field| field.parse::<u64>().unwrap());
    Duration::from_millis(10 * ticks.sum::<u64>())
}

fn peak_megabytes(server: &Child) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024 / 1_000_000
}
