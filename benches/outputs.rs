//! 5 GB of outputs through the real `exec`: `cargo bench --bench outputs`. One job packs them, and
//! another downloads, verifies and unpacks them. It reads `/proc`, so it needs Linux, and it needs
//! 15 GB of temporary disk.

#[path = "../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports)]
mod support;

use std::{
    fs::{self, File},
    io::{self, BufRead as _, BufReader, Write as _},
    net::TcpListener,
    path::{Path, PathBuf},
    process::{ExitCode, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use support::{git, proofgate};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

const MAX_MEGABYTES: u64 = 100;

/// One file of 4.5 GB, past what a plain zip holds, and 5,000 of 100 KB. None can be compressed.
const BUILD: &str = r#"
mkdir build
head -c 100000000 /dev/urandom > block
for _ in $(seq 45); do cat block; done > build/large
for n in $(seq 5); do split -b 100000 -a 3 block "build/small$n"; done
find build -type f | sort | xargs cat | cksum > "$SUM""#;
const USE: &str = r#"find build -type f | sort | xargs cat | cksum | diff - "$SUM""#;

/// Returns the job's result, and the peak resident memory of `exec` in MB.
fn execute(root: &Path, job: &Value, api: &str) -> (Value, u64) {
    let mut exec = proofgate();
    exec.current_dir(root).args(["exec", "--out", "out"]).stdout(Stdio::null());
    exec.env("PROOFGATE_JOB", job.to_string()).env("PROOFGATE_OUTPUTS", root.join("outputs"));
    exec.env("GITHUB_SERVER_URL", format!("file://{}", root.display())).env("GITHUB_API_URL", api);
    exec.env("GITHUB_REPOSITORY", "acme/widget")
        .env("RUNNER_TEMP", root)
        .env("SUM", root.join("sum"));
    let mut child = exec.spawn().unwrap();
    let mut peak = 0;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        if let Some(line) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
            peak = line.trim_end_matches("kB").trim().parse::<u64>().unwrap() * 1024 / 1_000_000;
        }
        thread::sleep(Duration::from_millis(20));
    }
    let result: Value =
        serde_json::from_slice(&fs::read(root.join("out/result.json")).unwrap()).unwrap();
    let steps = result["steps"].as_array().unwrap();
    assert!(steps.len() == 3 && steps.iter().all(|step| step["end"]["exit"] == 0), "{result:#}");
    (result, peak)
}

/// As upload-artifact does without compression.
fn upload(archive: &Path) -> PathBuf {
    let path = archive.with_extension("zip");
    let mut zip = ZipWriter::new(File::create(&path).unwrap());
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    zip.start_file("outputs.tar.gz", options).unwrap();
    io::copy(&mut BufReader::with_capacity(1 << 20, File::open(archive).unwrap()), &mut zip)
        .unwrap();
    zip.finish().unwrap();
    fs::remove_file(archive).unwrap();
    path
}

/// Answers every request with the file, and returns its address.
fn serve(file: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            let length = file.metadata().unwrap().len();
            write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {length}\r\n\r\n").unwrap();
            io::copy(&mut File::open(&file).unwrap(), &mut stream).unwrap();
        }
    });
    address
}

fn main() -> ExitCode {
    let root = tempfile::tempdir().unwrap();
    let origin = root.path().join("acme/widget.git");
    git::init(&origin);
    let head = git::commit(&origin, &[("README", "")]);
    let job = |scripts: Value, handed: Value| {
        json!({
            "version": 4, "id": "job", "check": "check", "event": "push", "base": null, "head": head,
            "judge": { "kind": "plain" }, "timeout_seconds": 3600, "runner_timeout_minutes": 70,
            "scripts": scripts, "handed": handed,
        })
    };

    let start = Instant::now();
    let (built, packing) =
        execute(root.path(), &job(json!({ "run": BUILD, "outputs": ["build"] }), json!([])), "");
    let artifact = upload(&root.path().join("outputs/outputs.tar.gz"));
    let bytes = artifact.metadata().unwrap().len();
    let handed =
        json!([{ "check": "build", "side": "head", "artifact": 1, "packed": built["outputs"] }]);
    let (used, unpacking) =
        execute(root.path(), &job(json!({ "run": USE }), handed), &serve(artifact));

    let seconds = |step: &Value| step["milliseconds"].as_u64().unwrap() / 1000;
    println!("An artifact of {:.1} GB, in {:.0?} in all", bytes as f64 / 1e9, start.elapsed());
    println!("packing: {} s, {packing} MB", seconds(&built["steps"][2]));
    println!(
        "downloading, verifying and unpacking: {} s, {unpacking} MB",
        seconds(&used["steps"][1])
    );
    ExitCode::from(u8::from(packing.max(unpacking) > MAX_MEGABYTES))
}
