//! A repository the size of LLVM, written through `git fast-import`.

use std::{
    io::{BufWriter, Write},
    path::Path,
    process::Stdio,
};

use proofgate::internals::{
    git,
    git::{CommitSpan, MirrorRemote},
    job::MergePreview,
    model::{Branch, PrNumber, RepoId, Sha},
};
use tempfile::TempDir;

pub const FILES: usize = 162_000;
pub const FOLDERS: usize = 13_000;
pub const COMMITS: usize = 500_000;

/// A line of `main`, and the pull requests that were opened on the way.
pub struct Repository {
    dir: TempDir,
    written: usize,
    pulls: i64,
}

/// A stream of commands to `git fast-import`.
struct Import<'a> {
    out: &'a mut dyn Write,
    written: &'a mut usize,
}

impl Repository {
    pub fn build() -> Self {
        let mut repository = Self { dir: TempDir::new().unwrap(), written: 0, pulls: 0 };
        run(repository.dir.path(), &["init", "--quiet", "--bare"]);
        for key in ["uploadpack.allowFilter", "uploadpack.allowAnySHA1InWant"] {
            run(repository.dir.path(), &["config", key, "true"]);
        }
        repository.import(|import| {
            for _ in 1..COMMITS {
                import.commit("refs/heads/main", &[], &[]);
            }
            let all: Vec<usize> = (0..FILES).collect();
            let mark = import.commit("refs/heads/main", &[], &[]);
            import.files(&all, &mark);
        });
        repository
    }

    pub fn remote(&self) -> MirrorRemote {
        let url = url::Url::from_file_path(self.dir.path()).unwrap().into();
        MirrorRemote { id: RepoId(1), url, token: None }
    }

    /// Opens pull requests in turn. Each changes `files` files, and `main` gains a commit after it.
    pub fn open_pulls(&mut self, count: usize, files: usize) -> Vec<CommitSpan> {
        let numbers = self.pulls + 1..=self.pulls + count as i64;
        self.pulls = *numbers.end();
        self.import(|import| {
            let mut tip = String::from("refs/heads/main^0");
            for number in numbers.clone() {
                // The last file is left to `main`, so that no merge has a conflict.
                let spread = |n| (number as usize * 7919 + n * (FILES / files)) % (FILES - 1);
                let changed: Vec<usize> = (0..files).map(spread).collect();
                let head = import.commit(&format!("refs/pull/{number}/head"), &[&tip], &changed);
                tip = import.commit("refs/heads/main", &[&tip], &[FILES - 1]);
                import.commit(&format!("refs/pull/{number}/merge"), &[&tip, &head], &[]);
                import.files(&changed, &head);
            }
        });
        self.spans(numbers.collect())
    }

    /// A pull request that shares no history with `main`, so that all of it must be searched.
    pub fn open_unrelated_pull(&mut self) -> CommitSpan {
        self.pulls += 1;
        let number = self.pulls;
        self.import(|import| {
            let head = import.commit(&format!("refs/pull/{number}/head"), &[], &[0]);
            import.commit(&format!("refs/pull/{number}/merge"), &["refs/heads/main^0", &head], &[]);
        });
        self.spans(vec![number]).remove(0)
    }

    pub fn preview(&self, span: &CommitSpan) -> MergePreview {
        let CommitSpan::Merge { pull: Some(pull), target_tip, .. } = span else { unreachable!() };
        let merge = run(self.dir.path(), &["rev-parse", &format!("refs/pull/{pull}/merge")]);
        MergePreview::Used { merge: merge.trim().parse().unwrap(), parent: target_tip.clone() }
    }

    /// As a host does from time to time. `git fast-import` leaves trees without deltas.
    pub fn repack(&self) {
        run(self.dir.path(), &["repack", "-adq", "--no-write-bitmap-index"]);
    }

    pub fn pack_refs(&self) {
        run(self.dir.path(), &["pack-refs", "--all"]);
    }

    fn spans(&self, numbers: Vec<i64>) -> Vec<CommitSpan> {
        let previews: Vec<_> = numbers.iter().map(|n| format!("refs/pull/{n}/merge^@")).collect();
        let arguments: Vec<_> =
            ["rev-parse"].into_iter().chain(previews.iter().map(|p| &**p)).collect();
        let parents = run(self.dir.path(), &arguments);
        let parents: Vec<Sha> = parents.lines().map(|id| id.parse().unwrap()).collect();
        let span = |(number, parents): (i64, &[Sha])| CommitSpan::Merge {
            target: Branch::new("main"),
            target_tip: parents[0].clone(),
            head: parents[1].clone(),
            pull: Some(PrNumber(number)),
        };
        numbers.into_iter().zip(parents.chunks(2)).map(span).collect()
    }

    fn import(&mut self, write: impl FnOnce(&mut Import)) {
        let mut git = git::command(self.dir.path());
        let mut child = git.args(["fast-import", "--quiet"]).stdin(Stdio::piped()).spawn().unwrap();
        let mut out = BufWriter::new(child.stdin.take().unwrap());
        write(&mut Import { out: &mut out, written: &mut self.written });
        drop(out.into_inner().unwrap());
        assert!(child.wait().unwrap().success());
    }
}

impl Import<'_> {
    /// Returns the commit's mark.
    fn commit(&mut self, name: &str, parents: &[&str], files: &[usize]) -> String {
        *self.written += 1;
        let (mark, date) = (format!(":{}", self.written), 1_000_000_000 + *self.written * 60);
        let committer = format!("committer Bench <bench@example.com> {date} +0000");
        writeln!(self.out, "commit {name}\nmark {mark}\n{committer}\ndata 7\nChange").unwrap();
        for (keyword, parent) in ["from", "merge"].iter().zip(parents) {
            writeln!(self.out, "{keyword} {parent}").unwrap();
        }
        self.files(files, &mark);
        mark
    }

    /// Adds to the last commit.
    fn files(&mut self, files: &[usize], version: &str) {
        for &file in files {
            let content = format!("{file}{version}");
            writeln!(self.out, "M 644 inline {}\ndata {}\n{content}", path(file), content.len())
                .unwrap();
        }
    }
}

/// Most of it is vendored. Folders are five and six deep.
fn path(file: usize) -> String {
    let folder = file * FOLDERS / FILES;
    let top = if folder < 500 { "mlir" } else { "external/llvm-project" };
    let (project, area, group) = (folder / 1000, folder / 100 % 10, folder / 10 % 10);
    let leaf = match folder % 10 {
        0 => String::new(),
        leaf => format!("Part{leaf}/"),
    };
    format!("{top}/project{project}/area{area}/Group{group}/{leaf}SourceFile{file}.cpp")
}

pub fn run(dir: &Path, arguments: &[&str]) -> String {
    let output = git::command(dir).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
