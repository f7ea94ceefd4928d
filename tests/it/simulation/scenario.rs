//! What people and runners do. Each person acts on what GitHub shows, whenever that comes.

use std::collections::{BTreeMap, VecDeque};

use rand::{RngExt as _, rngs::StdRng};

use crate::{
    fake::{Commit, NewPr, Pr, Repo, Run},
    world::{finish, report},
};

pub const POLICY: &str = r#"
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
  gpu: { labels: [gpu], max-parallel: 1 }
checks:
  lint: { paths: ['src/**'], runner: hosted, run: ./lint }
  kernels: { paths: ['kernels/**'], runner: gpu, run: ./test }
  unit:
    on: { pull_request: {}, push: { branches: [release] } }
    paths: ['tests/**']
    runner: hosted
    run: sh tests/run > junit.xml
    tests: { reports: junit.xml }
  build: { paths: ['lib/**'], runner: hosted, run: 'mkdir out && cat lib/* > out/lib', outputs: out }
  sharded:
    paths: ['lib/**']
    needs: build
    shards: 2
    runner: hosted
    run: sh tests/shard > junit.xml
    tests: { reports: junit.xml }
  reusable: { paths: ['core/**'], checkout: core, reuse: true, runner: hosted, run: ./test }
"#;
pub const GPU_SLOTS: usize = 1;
const RELEASE: &str = "release";

/// `old` always fails. `fragile` fails on a push, and at a commit that breaks it.
const SUITE: &str = r#"
    if [ "$PROOFGATE_EVENT" = push ] || grep -rq '(Fails)$' tests; then fragile='<failure/>'; fi
    echo "<testsuite><testcase name='sound'/><testcase name='old'><failure/></testcase>"
    echo "<testcase name='fragile'>$fragile</testcase></testsuite>"
    exit 1
"#;

/// `old` always fails, in a shard that differs between the sides. `fragile` reads the outputs.
const SHARD: &str = r#"
if grep -q '(Fails)$' out/lib; then fragile='<failure/>'; fi
echo "<testsuite><testcase name='sound $PROOFGATE_SHARD'/>"
case $PROOFGATE_SIDE$PROOFGATE_SHARD in
  head1 | base2) echo "<testcase name='old'><failure/></testcase>" ;;
  *) echo "<testcase name='fragile'>$fragile</testcase>" ;;
esac
echo "</testsuite>"
"#;

/// The head's outputs expire before its second shard gets them, and its first shard loses its runner.
const LOST_ONCE: &str = "sharded head 1";
const OUTPUTS_EXPIRE_BEFORE: &str = "sharded head 2";

pub fn first_commit() -> Commit {
    Commit::new().write("tests/run", SUITE).write("tests/shard", SHARD).write("lib/first", "")
}

/// The truth about a commit, and so how its jobs go.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Nature {
    Passes,
    /// It passes, after a lost runner and expired outputs.
    PassesWithMishaps,
    Fails,
    FailsOnce,
    RunsForEver,
}

#[derive(Debug, Clone, Copy)]
enum Step {
    /// Opens the pull request, the first time.
    Push(&'static [&'static str], Nature),
    /// Pushes a commit that gives the job of the one before the same files.
    PushProse,
    /// Pushes to the release branch, which a later pull request of this author is for.
    Release(&'static [&'static str]),
    Until(&'static str, &'static str),
    UntilReported,
    Say(&'static str),
    Close,
}

const SCRIPTS: [(&str, &[Step]); 10] = {
    use Nature::*;
    use Step::*;
    const GREEN: Step = Until("proofgate", "success");
    const RED: Step = Until("proofgate", "failure");
    const RED_BRANCH: Step = Until("proofgate [push]", "failure");
    [
        ("flaky", &[Push(&["kernels"], FailsOnce), RED, UntilReported, Say("/retest"), GREEN]),
        ("fixed", &[Push(&["src"], Fails), RED, UntilReported, Push(&["src"], Passes), GREEN]),
        (
            "replaced",
            &[
                Push(&["src", "kernels"], RunsForEver),
                Until("lint", "in_progress"),
                Push(&["src", "kernels"], Passes),
                GREEN,
            ],
        ),
        (
            "pipeline",
            &[Push(&["lib"], Fails), RED, UntilReported, Push(&["lib"], PassesWithMishaps), GREEN],
        ),
        (
            "reused",
            &[
                Push(&["core"], FailsOnce),
                RED,
                UntilReported,
                Say("/retest"),
                GREEN,
                PushProse,
                GREEN,
            ],
        ),
        ("innocent", &[Push(&["tests"], Passes), GREEN]),
        (
            "backport",
            &[
                Release(&["tests"]),
                RED_BRANCH,
                Release(&["tests", "docs"]),
                RED_BRANCH,
                Release(&["docs"]),
                RED_BRANCH,
                Push(&["tests"], Fails),
                RED,
                UntilReported,
            ],
        ),
        ("docs", &[Push(&["docs"], Passes), GREEN, Say("/test lint"), Until("lint", "success")]),
        (
            "cancelled",
            &[
                Push(&["kernels"], RunsForEver),
                Until("kernels", "in_progress"),
                Say("/cancel"),
                Until("proofgate", "cancelled"),
            ],
        ),
        (
            "closed",
            &[
                Push(&["src"], RunsForEver),
                Until("lint", "in_progress"),
                Close,
                Until("proofgate", "cancelled"),
            ],
        ),
    ]
};

pub struct Author {
    pub name: &'static str,
    pub pr: Option<Pr>,
    /// The ids of their comments.
    pub commands: Vec<u64>,
    /// The commit that they pushed last.
    head: String,
    target: &'static str,
    steps: VecDeque<Step>,
}

/// A commit that has been the head of a pull request, or of the release branch.
pub struct Head {
    pub label: String,
    pub in_scope: Vec<&'static str>,
    /// The earlier head whose jobs stand for this one's.
    pub has_files_of: Option<String>,
    nature: Nature,
}

pub type Heads = BTreeMap<String, Head>;

pub fn authors() -> Vec<Author> {
    let author = |(name, steps): (_, &[Step])| Author {
        name,
        pr: None,
        commands: Vec::new(),
        head: String::new(),
        target: "main",
        steps: steps.iter().copied().collect(),
    };
    SCRIPTS.map(author).into()
}

impl Author {
    pub fn waits_for(&self) -> Option<String> {
        self.steps.front().map(|step| format!("{} waits for {step:?}", self.name))
    }

    /// Takes the next step, if its time has come.
    pub fn act(&mut self, repo: &Repo, heads: &mut Heads) {
        match (self.steps.front().copied(), &self.pr) {
            (Some(Step::Push(folders, nature)), _) => self.push(repo, heads, folders, nature),
            (Some(Step::PushProse), Some(pr)) => {
                let earlier = self.head.clone();
                self.head = pr.push(self.commit(&["docs"], "prose"));
                let head =
                    Head::new(format!("{} (prose)", self.name), &["core"], heads[&earlier].nature);
                heads.insert(self.head.clone(), Head { has_files_of: Some(earlier), ..head });
            }
            (Some(Step::Release(folders)), _) => self.release(repo, heads, folders),
            (Some(Step::Until(check, state)), _)
                if repo.find_check(&self.head, check).is_some_and(|run| run.state() == state) => {}
            (Some(Step::UntilReported), Some(pr)) if report(pr).is_some() => {}
            (Some(Step::Say(text)), Some(pr)) => self.commands.push(pr.comment("writer", text).id),
            (Some(Step::Close), Some(pr)) => pr.close(),
            _ => return,
        }
        self.steps.pop_front();
    }

    fn push(&mut self, repo: &Repo, heads: &mut Heads, folders: &[&str], nature: Nature) {
        let head = Head::new(format!("{} ({nature:?})", self.name), folders, nature);
        let commit = self.commit(folders, &head.label);
        self.head = match &self.pr {
            Some(pr) => pr.push(commit),
            None => {
                let new = NewPr::from(self.name).base(self.target);
                self.pr.insert(repo.open_pr(new, commit)).head()
            }
        };
        heads.insert(self.head.clone(), head);
    }

    /// The branch's tests fail, whatever a push to it touches.
    fn release(&mut self, repo: &Repo, heads: &mut Heads, folders: &[&str]) {
        let head = Head::new(format!("a push of {folders:?}"), &["tests"], Nature::Fails);
        self.head = repo.push(RELEASE, self.commit(folders, &head.label));
        self.target = RELEASE;
        heads.insert(self.head.clone(), head);
    }

    fn commit(&self, folders: &[&str], text: &str) -> Commit {
        let write = |commit: Commit, folder| commit.write(format!("{folder}/{}", self.name), text);
        folders.iter().fold(Commit::new(), write)
    }
}

/// A head, and a check with its part.
pub type Work = (String, String);

#[derive(Default)]
pub struct Runners {
    /// How many runs have ended.
    pub finished: BTreeMap<Work, usize>,
    /// A planted fault.
    pub hide_failures: bool,
    pub work_of: BTreeMap<u64, Work>,
}

impl Runners {
    pub fn notice(&mut self, runs: &[Run], heads: &Heads) {
        for run in runs {
            self.work_of.entry(run.id).or_insert_with(|| {
                let job = run.job();
                let tested = job["head"].as_str().unwrap();
                let is_preview = !heads.contains_key(tested);
                let head =
                    if is_preview { run.repo.sha(&format!("{tested}^2")) } else { tested.into() };
                (head, run.work())
            });
        }
    }

    pub fn act(&mut self, repo: &Repo, heads: &Heads, dice: &mut StdRng) {
        let live = repo.live_runs();
        self.notice(&live, heads);
        for run in live {
            let work = &self.work_of[&run.id];
            let nature = heads[&work.0].nature;
            // The order of the two mishaps decides how many jobs they cost, so it is fixed.
            let other_shard = (work.0.clone(), LOST_ONCE.to_owned());
            let is_too_soon = nature == Nature::PassesWithMishaps
                && work.1 == OUTPUTS_EXPIRE_BEFORE
                && self.finished.get(&other_shard) != Some(&2);
            match dice.random_range(0..3) {
                0 => {}
                _ if is_too_soon => {}
                n if n == 1 || nature == Nature::RunsForEver => run.start(),
                _ => {
                    let finished = self.finished.entry(work.clone()).or_default();
                    *finished += 1;
                    let has_mishap = nature == Nature::PassesWithMishaps && *finished == 1;
                    if has_mishap && work.1 == LOST_ONCE {
                        run.lose_runner("failure");
                    } else if has_mishap && work.1 == OUTPUTS_EXPIRE_BEFORE {
                        let build = (work.0.clone(), "build".to_owned());
                        let first_build =
                            self.work_of.iter().find(|(_, work)| **work == build).unwrap().0;
                        repo.runs()
                            .iter()
                            .filter(|run| run.id == *first_build)
                            .for_each(Run::expire_artifacts);
                        run.execute();
                    } else if !["lint", "kernels", "reusable"].contains(&work.1.as_str()) {
                        run.execute();
                    } else {
                        let passes = heads[&work.0].deserves_green_after(*finished);
                        finish(&run, i32::from(!passes && !self.hide_failures));
                    }
                }
            }
        }
    }
}

impl Head {
    fn new(label: String, folders: &[&str], nature: Nature) -> Self {
        let checks = [
            ("src", "lint"),
            ("kernels", "kernels"),
            ("tests", "unit"),
            ("lib", "build"),
            ("lib", "sharded"),
            ("core", "reusable"),
        ]
        .into_iter();
        let in_scope = checks.filter(|(folder, _)| folders.contains(folder));
        Self { label, in_scope: in_scope.map(|(_, id)| id).collect(), has_files_of: None, nature }
    }

    /// It goes by what the commit is, and not by what its runs have reported.
    pub fn deserves_green_after(&self, finished_runs: usize) -> bool {
        match self.nature {
            Nature::Passes | Nature::PassesWithMishaps => finished_runs >= 1,
            Nature::FailsOnce => finished_runs >= 2,
            Nature::Fails | Nature::RunsForEver => false,
        }
    }

    pub fn runs_allowed(&self, work: &str) -> usize {
        if self.has_files_of.is_some() {
            return 0;
        }
        let is_repeated = match self.nature {
            Nature::FailsOnce => true,
            Nature::PassesWithMishaps => {
                ["build", LOST_ONCE, OUTPUTS_EXPIRE_BEFORE].contains(&work)
            }
            _ => false,
        };
        if is_repeated { 2 } else { 1 }
    }
}
