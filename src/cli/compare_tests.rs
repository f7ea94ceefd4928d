//! `proofgate compare-tests`

use std::{
    collections::BTreeMap,
    fs::File,
    io::Read as _,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use anyhow::anyhow;
use walkdir::WalkDir;

use super::{
    actions,
    exit::{CliError, CliResult, Printer},
};
use crate::{
    git::LocalRepository,
    model::{
        BaselineMode, Branch, FileError, MAX_REPORT_BYTES, ReportFile, TestAllowance, TestConcern,
        TestRules,
    },
    public_json::{TestDiffJson, as_json},
    render,
    render::ReportContext,
    testdiff,
    testdiff::{MAX_RUN_BYTES, ScriptOutput, TestDiff, TestRun},
};

const MAX_SIDE_FILES: usize = 100_000;
/// A quarter of what GitHub takes from one step.
const SUMMARY_BYTES: usize = 256 << 10;

const EXAMPLES: &str = "\
Formats are recognised by content, gzipped or not: lit's JSON and console output, JUnit XML,
CTest's Test.xml and GoogleTest's JSON. Exit status: 0 pass, 1 fail, 2 bad usage, 3 unknown.

Examples:
  proofgate compare-tests --base base.json --head head.json
  proofgate compare-tests --base base.json base.log --head head.json head.log --head-exit 1
  proofgate compare-tests --base base/Testing --head head/Testing --fail-on silenced_failing";

/// Compare the head's test results with the base's, and fail only on what the change brings
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The files or folders of the base's run; without them, a head with failures is unknown
    #[arg(long, value_name = "PATH", num_args = 1..)]
    base: Vec<PathBuf>,

    /// The files or folders of the head's run
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    head: Vec<PathBuf>,

    /// The exit code of the base's run
    #[arg(long, value_name = "N", allow_negative_numbers = true, requires = "base")]
    base_exit: Option<i32>,

    /// The exit code of the head's run; it shows trouble that a report hides
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    head_exit: Option<i32>,

    /// What fails besides new failures
    #[arg(long, value_name = "WHAT", value_delimiter = ',', num_args = 1..)]
    fail_on: Vec<TestConcern>,

    /// What passes though it would be unknown
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    allow: Vec<TestAllowance>,

    /// The base's branch, to name in the report
    #[arg(long, value_name = "BRANCH", env = "GITHUB_BASE_REF")]
    target: Option<String>,
}

pub fn run(args: Args, output: Printer) -> CliResult {
    for path in args.base.iter().chain(&args.head) {
        path.metadata()
            .map_err(|error| CliError::invalid(anyhow!("{}: {error}", path.display())))?;
    }
    let (base, head) = std::thread::scope(|scope| {
        let base =
            scope.spawn(|| (!args.base.is_empty()).then(|| read_side(&args.base, args.base_exit)));
        let head = read_side(&args.head, args.head_exit);
        (base.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), head)
    });
    let rules = TestRules {
        baseline: BaselineMode::Always,
        fail_on: args.fail_on.into_iter().collect(),
        allow: args.allow.into_iter().collect(),
        ..TestRules::default()
    };
    let mut diff = testdiff::compare(base.as_ref(), &head, &[], &rules);
    // The process is about to end, and freeing each test's name would only delay it.
    std::mem::forget((base, head));
    let target = args.target.filter(|name| !name.is_empty()).map(Branch::new);
    let context = ReportContext { target, ..ReportContext::default() };
    output.print(&as_json::<TestDiffJson, _>(&diff), || render::tests::terminal(&diff, &context));
    if actions::is_step() {
        diff.set_sources(&find_test_sources(&diff).unwrap_or_default());
        publish(&diff, &context)?;
    }
    Ok(diff.verdict().into())
}

/// The source file of each failing test. `None` outside a checkout, where no file can be annotated.
fn find_test_sources(diff: &TestDiff) -> Option<BTreeMap<String, String>> {
    let repository = LocalRepository::open(".").ok()?;
    let paths = repository.paths(&repository.resolve("HEAD").ok()?).ok()?;
    let failures = diff.new_failures().chain(&diff.unclassified);
    Some(testdiff::find_sources(failures.map(|test| &test.name), &paths))
}

fn publish(diff: &TestDiff, context: &ReportContext) -> anyhow::Result<()> {
    let verdict = diff.verdict();
    let headline = render::tests::headline(diff, context);
    let mut annotations = render::tests::annotations(diff);
    if annotations.is_empty() {
        annotations.extend(actions::verdict_annotation("Tests", verdict, &headline));
    }
    let outputs = [
        ("verdict".into(), verdict.as_str().into()),
        ("headline".into(), headline),
        ("new-failures".into(), diff.new_failures().count().to_string()),
    ];
    // In Markdown, a branch's name is text only where the report itself quotes it.
    let title = render::tests::headline(diff, &ReportContext::default());
    let report = render::tests::markdown(diff, context, SUMMARY_BYTES);
    actions::publish(&outputs, &format!("### {title}\n\n{report}"), &annotations)
}

fn read_side(paths: &[PathBuf], exit: Option<i32>) -> TestRun {
    let named: Vec<String> = paths.iter().map(|path| name_of(path)).collect();
    let files: Result<Vec<_>, _> =
        list_files(paths).and_then(|files| files.iter().map(|file| read(file)).collect());
    match files {
        Ok(files) => testdiff::read_run(ScriptOutput {
            files: &files,
            named: &named,
            exit,
            ..ScriptOutput::default()
        }),
        Err(FileError { name, cause }) => TestRun::unreadable(name, cause),
    }
}

/// Lists one side's files, and refuses a file or a side that is too large before anything is read.
fn list_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, FileError> {
    let mut files = Vec::new();
    let mut total = 0;
    for path in paths {
        for entry in WalkDir::new(path).sort_by_file_name() {
            let entry = entry.map_err(|error| file_error(path, error))?;
            let metadata =
                entry.path().metadata().map_err(|error| file_error(entry.path(), error))?;
            // A pipe that the user names is read; one that lies in a folder would wait for ever.
            if metadata.is_dir() || (entry.depth() > 0 && !metadata.is_file()) {
                continue;
            }
            total += metadata.len();
            if metadata.len() > MAX_REPORT_BYTES {
                return Err(file_error(entry.path(), too_large()));
            }
            if total > MAX_RUN_BYTES || files.len() == MAX_SIDE_FILES {
                let gib = MAX_RUN_BYTES >> 30;
                return Err(file_error(
                    path,
                    format!("a side may have {MAX_SIDE_FILES} files and {gib} GiB"),
                ));
            }
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn read(path: &Path) -> Result<ReportFile, FileError> {
    let bytes = File::open(path).and_then(|file| {
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_REPORT_BYTES) as usize);
        file.take(MAX_REPORT_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
    });
    let bytes = bytes.map_err(|error| file_error(path, error))?;
    if bytes.len() as u64 > MAX_REPORT_BYTES {
        return Err(file_error(path, too_large()));
    }
    Ok(ReportFile { name: name_of(path), bytes })
}

fn name_of(path: &Path) -> String {
    path.display().to_string().replace(MAIN_SEPARATOR, "/")
}

fn too_large() -> String {
    format!("it is larger than {} MiB", MAX_REPORT_BYTES >> 20)
}

fn file_error(path: &Path, cause: impl ToString) -> FileError {
    FileError { name: path.display().to_string(), cause: cause.to_string() }
}
