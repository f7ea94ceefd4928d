//! The real server's peak memory while three jobs with large reports end at once:
//! `cargo bench --bench judging`. It reads `/proc`, so it needs Linux.
//!
//! `PROOFGATE_BENCH_SERVER` names another build of the server to measure.

#[path = "../tests/it/fake/mod.rs"]
#[allow(dead_code, unused_imports)]
mod fake;
#[path = "../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports)]
mod support;

use std::{
    env,
    fs::{self, File},
    net::{TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, ExitCode},
    time::{Duration, Instant},
};

use fake::{APP_ID, Artifact, Commit, GitHub, Pr, WEBHOOK_SECRET, private_key_pem};
use proofgate::internals::Clock;

const JOBS: usize = 3;
const MAX_MEGABYTES: u64 = 1_500;
const PATIENCE: Duration = Duration::from_hours(2);

const POLICY: &str = "version: 1
checks:
  unit:
    workflow: { file: unit.yml, inputs: { id: '${{ id }}', sha: '${{ head.sha }}' } }
    tests: { base-reports: ['out/base/*'], head-reports: ['out/head/*'] }";

const WORKFLOW: &str = "run-name: ${{ inputs.id }}
on: { workflow_dispatch: { inputs: { id: {}, sha: {} } } }
jobs: { test: { runs-on: linux, steps: [{ run: test }] } }";

struct Shape {
    name: &'static str,
    /// For each side.
    files: usize,
    tests_in_a_file: usize,
    start: &'static str,
    test: fn(name: &str, fails: bool) -> String,
    separator: &'static str,
    end: &'static str,
}

const SHAPES: [Shape; 2] = [
    Shape {
        name: "lit JSON",
        files: 2,
        tests_in_a_file: 1_000_000,
        start: r#"{"__version__": [23, 1, 8], "tests": ["#,
        test: lit_test,
        separator: ",\n",
        end: "]}",
    },
    Shape {
        name: "JUnit",
        files: 1,
        tests_in_a_file: 2_500_000,
        start: r#"<testsuites><testsuite name="all">"#,
        test: junit_test,
        separator: "\n",
        end: "</testsuite></testsuites>",
    },
];

fn lit_test(name: &str, fails: bool) -> String {
    let code = if fails { "FAIL" } else { "PASS" };
    let output = "# executed command: llc -mtriple=amdgcn < %s | FileCheck %s\\n".repeat(7);
    format!(r#"{{"code": "{code}", "name": "LLVM :: {name}.ll", "output": "{output}"}}"#)
}

fn junit_test(name: &str, fails: bool) -> String {
    let failure = if fails { r#"<failure message="no"/>"# } else { "" };
    let output = "executed command: llc -mtriple=amdgcn %s | FileCheck %s";
    format!(
        r#"<testcase classname="codegen" name="{name}" time="0.25">{failure}<system-out>{output}</system-out></testcase>"#
    )
}

#[tokio::main]
async fn main() -> ExitCode {
    let mut is_met = true;
    for shape in &SHAPES {
        is_met &= measure(shape).await < MAX_MEGABYTES;
    }
    ExitCode::from(u8::from(!is_met))
}

/// Returns the server's peak in megabytes.
async fn measure(shape: &Shape) -> u64 {
    let data = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let github = GitHub::start(Clock::System);
    let repo = github.create_repo("acme/compiler");
    let files = Commit::new().write(".github/proofgate.yml", POLICY);
    repo.push("main", files.write(".github/workflows/unit.yml", WORKFLOW));
    repo.install();
    let server = Server::start(&github, data.path());
    let open =
        |n: usize| repo.open_pr(&*format!("topic-{n}"), Commit::new().write("a", n.to_string()));
    let pulls: Vec<Pr> = (0..JOBS).map(open).collect();
    server.until(&github, || repo.live_runs().len() == JOBS).await;

    let artifact = artifact(shape);
    let file_megabytes = artifact.files.values().map(Vec::len).max().unwrap() / 1_000_000;
    let runs = repo.live_runs();
    let zip = artifact.zip();
    runs.iter().for_each(|run| run.upload_zip(&artifact.name, zip.clone()));
    drop(artifact);
    let start = Instant::now();
    runs.iter().for_each(|run| run.finish("success", Vec::new()));
    server.until(&github, || pulls.iter().all(|pr| pr.check("unit").status == "completed")).await;

    for pr in &pulls {
        let title = pr.check("unit").title;
        assert!(title.starts_with("1 new failure"), "{title}");
    }
    let megabytes = server.peak_megabytes();
    println!(
        "{}, each side {} tests in {} of {file_megabytes} MB: peak {megabytes} MB, {:.0?} for {JOBS} jobs",
        shape.name,
        shape.files * shape.tests_in_a_file,
        shape.files,
        start.elapsed(),
    );
    megabytes
}

/// The head's first test fails.
fn artifact(shape: &Shape) -> Artifact {
    let mut artifact = Artifact::new("out");
    for (side, file) in itertools::iproduct!(["base", "head"], 0..shape.files) {
        let mut text = shape.start.to_owned();
        for test in 0..shape.tests_in_a_file {
            if test > 0 {
                text += shape.separator;
            }
            let name =
                format!("CodeGen/AMDGPU/{file}/{:05}/instruction-selection-{test:07}", test / 50);
            text += &(shape.test)(&name, (side, file, test) == ("head", 0, 0));
        }
        artifact.files.insert(format!("{side}/{file}"), (text + shape.end).into_bytes());
    }
    artifact
}

struct Server {
    child: Child,
    webhook_url: String,
}

impl Server {
    fn start(github: &GitHub, data: &Path) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        fs::write(data.join("app.pem"), private_key_pem()).unwrap();
        let program = env::var_os("PROOFGATE_BENCH_SERVER");
        let mut command = program.map_or_else(support::proofgate, Command::new);
        let mut child = support::isolate(&mut command)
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
        while TcpStream::connect(address).is_err() {
            assert!(child.try_wait().unwrap().is_none(), "{}", support::read(data.join("log")));
            std::thread::sleep(Duration::from_millis(20));
        }
        Self { child, webhook_url: format!("http://{address}/webhook") }
    }

    async fn until(&self, github: &GitHub, is_done: impl Fn() -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !is_done() {
            assert!(Instant::now() < deadline, "the server did not get there");
            github.deliver_all(&self.webhook_url).await;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    fn peak_megabytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024 / 1_000_000
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
