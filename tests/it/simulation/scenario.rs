//! What people and runners do. Each person acts on what GitHub shows, whenever that comes.

use std::collections::{BTreeMap, VecDeque};

use rand::{RngExt as _, rngs::StdRng};

use crate::{
    fake::{Commit, Pr, Repo, Run},
    world::{finish, report},
};

pub const POLICY: &str = "
version: 1
runners:
  hosted: { labels: [ubuntu-latest] }
  gpu: { labels: [gpu], max-parallel: 1 }
checks:
  lint: { paths: ['src/**'], runner: hosted, run: ./lint }
  kernels: { paths: ['kernels/**'], runner: gpu, run: ./test }
";
pub const GPU_SLOTS: usize = 1;

/// How a commit's jobs go.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Nature {
    Passes,
    Fails,
    FailsOnce,
    RunsForEver,
}

#[derive(Debug, Clone, Copy)]
enum Step {
    /// Opens the pull request, the first time.
    Push(&'static [&'static str], Nature),
    Until(&'static str, &'static str),
    UntilReported,
    Say(&'static str),
    Close,
}

const SCRIPTS: [(&str, &[Step]); 6] = {
    use Nature::*;
    use Step::*;
    const GREEN: Step = Until("proofgate", "success");
    const RED: Step = Until("proofgate", "failure");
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
    steps: VecDeque<Step>,
}

/// A commit that has been a pull request's head.
pub struct Head {
    pub label: String,
    pub in_scope: Vec<&'static str>,
    nature: Nature,
}

pub type Heads = BTreeMap<String, Head>;

pub fn authors() -> Vec<Author> {
    let author = |(name, steps): (_, &[Step])| Author {
        name,
        pr: None,
        commands: Vec::new(),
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
            (Some(Step::Until(check, state)), Some(pr))
                if repo.find_check(&pr.head(), check).is_some_and(|run| run.state() == state) => {}
            (Some(Step::UntilReported), Some(pr)) if report(pr).is_some() => {}
            (Some(Step::Say(text)), Some(pr)) => self.commands.push(pr.comment("writer", text).id),
            (Some(Step::Close), Some(pr)) => pr.close(),
            _ => return,
        }
        self.steps.pop_front();
    }

    fn push(&mut self, repo: &Repo, heads: &mut Heads, folders: &[&str], nature: Nature) {
        let label = format!("{} ({nature:?})", self.name);
        let write =
            |commit: Commit, folder| commit.write(format!("{folder}/{}", self.name), &label);
        let commit = folders.iter().fold(Commit::new(), write);
        let head = match &self.pr {
            Some(pr) => pr.push(commit),
            None => self.pr.insert(repo.open_pr(self.name, commit)).head(),
        };
        let checks = [("src", "lint"), ("kernels", "kernels")].into_iter();
        let in_scope = checks.filter(|(folder, _)| folders.contains(folder));
        heads.insert(head, Head { label, in_scope: in_scope.map(|(_, id)| id).collect(), nature });
    }
}

/// A head and a check.
pub type Work = (String, String);

#[derive(Default)]
pub struct Runners {
    /// Whether each finished run really passed.
    pub truth: BTreeMap<Work, Vec<bool>>,
    /// A planted fault.
    pub hide_failures: bool,
    pub work_of: BTreeMap<u64, Work>,
}

impl Runners {
    pub fn notice(&mut self, runs: &[Run], heads: &Heads) {
        for run in runs {
            self.work_of.entry(run.id).or_insert_with(|| {
                let job = run.job();
                let [tested, check] = ["head", "check"].map(|key| job[key].as_str().unwrap());
                let is_preview = !heads.contains_key(tested);
                let head =
                    if is_preview { run.repo.sha(&format!("{tested}^2")) } else { tested.into() };
                (head, check.into())
            });
        }
    }

    pub fn act(&mut self, repo: &Repo, heads: &Heads, dice: &mut StdRng) {
        let live = repo.live_runs();
        self.notice(&live, heads);
        for run in live {
            let work = &self.work_of[&run.id];
            let nature = heads[&work.0].nature;
            match dice.random_range(0..3) {
                0 => {}
                n if n == 1 || nature == Nature::RunsForEver => run.start(),
                _ => {
                    let earlier = self.truth.entry(work.clone()).or_default();
                    let passes = nature == Nature::Passes
                        || (nature == Nature::FailsOnce && !earlier.is_empty());
                    earlier.push(passes);
                    finish(&run, i32::from(!passes && !self.hide_failures));
                }
            }
        }
    }
}

impl Head {
    pub fn runs_allowed(&self) -> usize {
        if self.nature == Nature::FailsOnce { 2 } else { 1 }
    }
}
