//! Times `proofgate compare-tests` on large lit reports, against Python's `json.load`.
//!
//! `cargo bench --bench test_reports` needs `python3` and GNU `time`, and fails on a missed target.

use std::{
    fs::File,
    io::{BufWriter, Write as _},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    time::Instant,
};

use anyhow::{Context as _, Result, ensure};

const ROUNDS: usize = 9;
const TESTS_PER_FOLDER: usize = 50;

/// Neither Python's start nor the freeing of a document is timed.
const JSON_LOAD: &str = "
import json, sys, time
total = 0
for path in sys.argv[1:]:
    start = time.perf_counter()
    document = json.load(open(path))
    total += time.perf_counter() - start
    del document
print(total)";

fn main() -> Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    let small = Pair::write(folder.path(), 100_000)?;
    let large = Pair::write(folder.path(), 1_000_000)?;
    let (mut python, mut smalls, mut larges) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        python.push(small.json_load()?);
        smalls.push(small.compare()?);
        larges.push(large.compare()?);
    }
    let python = median(python);
    println!("json.load of both files, 100,000 tests: {python:.3} s");
    let (small, large) = (small.summarise(&smalls)?, large.summarise(&larges)?);
    let targets = [
        ("seconds for 100,000 tests", small.seconds, 1.0),
        ("megabytes for 100,000 tests", small.megabytes, 200.0),
        ("time against json.load", small.seconds / python, 0.5),
        ("time for a million against 100,000", large.seconds / small.seconds, 12.0),
        ("memory for a million against 100,000", large.megabytes / small.megabytes, 12.0),
    ];
    for (name, value, limit) in targets {
        let word = if value <= limit { "met" } else { "MISSED" };
        println!("{name}: {value:.2} (at most {limit}: {word})");
    }
    let met = targets.iter().all(|(_, value, limit)| value <= limit);
    Ok(if met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Pair {
    tests: usize,
    base: PathBuf,
    head: PathBuf,
}

struct Cost {
    seconds: f64,
    cpu_seconds: f64,
    megabytes: f64,
}

impl Pair {
    /// Of each thousand tests, ten fail on both sides, one regresses and one is fixed.
    fn write(folder: &Path, tests: usize) -> Result<Self> {
        let [base, head] = ["base", "head"].map(|side| folder.join(format!("{side}-{tests}.json")));
        write_report(&base, tests, |test| test % 100 == 0 || test % 1000 == 1)?;
        write_report(&head, tests, |test| test % 100 == 0 || test % 1000 == 2)?;
        Ok(Self { tests, base, head })
    }

    fn json_load(&self) -> Result<f64> {
        let mut python = Command::new("python3");
        let output = python.args(["-c", JSON_LOAD]).args([&self.base, &self.head]).output();
        Ok(String::from_utf8(output.context("python3 is needed")?.stdout)?.trim().parse()?)
    }

    fn compare(&self) -> Result<Cost> {
        let mut command = Command::new("time");
        command.args(["-qf", "%U %S %M", env!("CARGO_BIN_EXE_proofgate"), "compare-tests"]);
        command.arg("--base").arg(&self.base).arg("--head").arg(&self.head);
        let start = Instant::now();
        let output = command.env_remove("GITHUB_ACTIONS").output().context("GNU time is needed")?;
        let seconds = start.elapsed().as_secs_f64();

        let report = String::from_utf8(output.stdout)?.replace(',', "");
        let (changed, old) = (self.tests / 1000, self.tests / 100);
        let headline = format!("{changed} new failures {changed} fixed {old} already failing");
        ensure!(report.starts_with(&headline), "unexpected report: {report}");
        let usage = String::from_utf8(output.stderr)?;
        let usage = usage.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let [user, system, kibibytes] = usage[..] else { anyhow::bail!("GNU time is needed") };
        Ok(Cost { seconds, cpu_seconds: user + system, megabytes: kibibytes * 1024.0 / 1e6 })
    }

    fn summarise(&self, costs: &[Cost]) -> Result<Cost> {
        let of = |part: fn(&Cost) -> f64| median(costs.iter().map(part).collect());
        let seconds = of(|it| it.seconds);
        let (cpu_seconds, megabytes) = (of(|it| it.cpu_seconds), of(|it| it.megabytes));
        println!(
            "compare-tests, {} tests, {} MB a file: {seconds:.3} s, {cpu_seconds:.2} s of CPU, {megabytes:.0} MB",
            self.tests,
            self.head.metadata()?.len() / 1_000_000,
        );
        Ok(Cost { seconds, cpu_seconds, megabytes })
    }
}

/// Laid out as lit does: a folder's tests stand together, and nothing is in the order of names.
fn write_report(path: &Path, tests: usize, fails: fn(usize) -> bool) -> Result<()> {
    let scrambled = |number: usize| (number as u32).wrapping_mul(0x9E37_79B1);
    let mut file = BufWriter::new(File::create(path)?);
    write!(file, "{{\n  \"__version__\": [23, 1, 8],\n  \"elapsed\": 1234.5,\n  \"tests\": [")?;
    for test in 0..tests {
        let (folder, name) = (scrambled(test / TESTS_PER_FOLDER), scrambled(test));
        let (code, exit) = if fails(test) { ("FAIL", 1) } else { ("PASS", 0) };
        write!(
            file,
            r#"{}
    {{
      "code": "{code}",
      "elapsed": {},
      "name": "LLVM :: CodeGen/AMDGPU/{folder:08x}/instruction-selection-{name:08x}.ll",
      "output": "Exit Code: {exit}\n\nCommand Output (stdout):\n--\n# RUN: at line 1\nllc < \"{name:08x}.ll\" | FileCheck\n# executed command: llc\n\n--\n"
    }}"#,
            if test == 0 { "" } else { "," },
            f64::from(name) / 1.7e9,
        )?;
    }
    writeln!(file, "\n  ]\n}}")?;
    // Writing to the disk would otherwise go on during the rounds.
    Ok(file.into_inner()?.sync_all()?)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
