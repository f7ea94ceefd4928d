//! Random histories through the real server: pull requests, forks, rebases, a moving target, edits of
//! the policy and the queue. Whenever a check rests on another commit's run, git must show that its
//! own job would have got the same, and the run must be one that it may trust.

use std::collections::{HashMap, HashSet};

use rand::{RngExt as _, SeedableRng as _, rngs::StdRng, seq::IndexedRandom as _};
use regex::Regex;
use serde_json::{Value, json};

use super::stories::write;
use crate::{
    fake::{Commit, MergeGroup, Mergeability, NewPr, Pr, Run},
    simulation::seeds_or,
    support::{MINUTE, git::as_author, read},
    world::{POLICY, World, finish},
};

const WORKFLOW: &str = ".github/workflows/proofgate-job.yml";
const STEPS: usize = 45;
/// Few contents, so that the same files come up again and in other pull requests.
const PATHS: [&str; 8] =
    ["src/a", "src/a", "ci/lint", "tools/x", "docs/a", "docs/b", "docs/c", "docs/d"];

/// What the policy and the job workflow give a job. Each is 0 or 1.
#[derive(Debug, Clone, Copy, Default)]
struct Rules([u8; 5]);

impl Rules {
    fn commit(self) -> Commit {
        let [script, image, label, input, workflow] = self.0;
        let policy = format!(
            "version: 1
on: {{ pull_request: {{}}, push: {{ branches: [main] }} }}
flags: {{ tools: ['tools/**'] }}
runners: {{ cpu: {{ labels: [cpu] }}, gpu: {{ labels: [gpu{label}] }} }}
checks:
  lint: {{ checkout: [ci], reuse: true, runner: cpu, run: ./lint }}
  unit:
    needs: [lint]
    checkout: [src]
    reuse: true
    runner: gpu
    container: image{image}
    inputs: {{ seed: {{ default: '{input}' }} }}
    run: ./test{script}"
        );
        write(POLICY, &policy)
            .write(WORKFLOW, format!("{}# {workflow}\n", read("config/proofgate-job.yml")))
    }

    fn of_run(run: &Run, workflow: u8) -> Self {
        let last = |text: &str| u8::from(text.trim_end_matches(['"', '}']).ends_with('1'));
        let job = run.job();
        let text = |value: &Value| last(value.as_str().unwrap());
        Self([
            text(&job["scripts"]["run"]),
            last(&run.inputs["container"]),
            last(&run.labels()),
            text(&job["inputs"]["seed"]),
            workflow,
        ])
    }
}

#[derive(Debug, Clone, PartialEq)]
enum Owner {
    Pull { number: u64, is_fork: bool },
    Queue { pull: u64, is_fork: bool },
    Main { queued: Option<Box<Owner>> },
}

impl Owner {
    fn may_trust(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::Main { .. }) => true,
            (Self::Queue { pull, .. }, Self::Pull { number, is_fork }) => {
                pull == number && !is_fork
            }
            (Self::Main { queued: Some(queue) }, _) => queue.may_trust(other),
            _ => self == other,
        }
    }
}

/// A commit with checks on it.
struct Subject {
    owner: Owner,
    head: String,
    /// Its files and its flag, at each time when its jobs may have been pinned.
    pinned: Vec<(String, Option<bool>)>,
}

struct History {
    world: World,
    dice: StdRng,
    rules: Rules,
    /// The paths that a job's verdict depends on.
    read_by_jobs: &'static [&'static str],
    pulls: Vec<(Pr, bool)>,
    queue: Option<(MergeGroup, Owner)>,
    subjects: Vec<Subject>,
    /// Whose each run of `unit` is, and what it got.
    runs: HashMap<u64, (Owner, Value)>,
    verified: HashSet<(usize, u64)>,
}

impl History {
    async fn play(seed: u64, read_by_jobs: &'static [&'static str]) -> Result<usize, String> {
        let world = World::with("", Commit::new(), &[]).await;
        let files = Rules::default().commit().write("src/a", "0").write("ci/lint", "0");
        let mut history = Self {
            world,
            dice: StdRng::seed_from_u64(seed),
            rules: Rules::default(),
            read_by_jobs,
            pulls: Vec::new(),
            queue: None,
            subjects: Vec::new(),
            runs: HashMap::new(),
            verified: HashSet::new(),
        };
        history.push_to_main(files);
        for _ in 0..STEPS {
            history.settle().await?;
            history.act().await;
        }
        Ok(history.verified.len())
    }

    async fn act(&mut self) {
        let edit = write(
            PATHS.choose(&mut self.dice).unwrap(),
            ["0", "1"].choose(&mut self.dice).unwrap(),
        );
        let chosen = self.pulls.choose(&mut self.dice).cloned();
        match (self.dice.random_range(0..20), chosen, self.queue.clone()) {
            (0..=3, _, Some((group, queued))) => {
                group.merge();
                self.pulls.retain(|(pr, _)| pr.number != group.pr.number);
                self.queue = None;
                self.add_subject(Owner::Main { queued: Some(queued.into()) }, group.head);
            }
            (0..=1, Some((pr, is_fork)), None) if self.merged(&pr.head()).is_some() => {
                let group = pr.enqueue();
                let owner = Owner::Queue { pull: pr.number, is_fork };
                self.add_subject(owner.clone(), group.head.clone());
                self.queue = Some((group, owner));
            }
            (2..=3, _, None) => self.push_to_main(edit),
            (4..=5, _, None) => {
                self.rules.0[self.dice.random_range(0..5)] ^= 1;
                self.push_to_main(self.rules.commit());
            }
            (6..=7, Some((pr, is_fork)), _) => {
                pr.force_push(
                    &self
                        .world
                        .repo
                        .commit(&self.world.repo.sha("main"), edit.write("own", pr.head())),
                );
                self.add_subject(Owner::Pull { number: pr.number, is_fork }, pr.head());
            }
            (8..=16, Some((pr, is_fork)), _) => {
                pr.set_mergeability(
                    *[Mergeability::Computed, Mergeability::Computing]
                        .choose(&mut self.dice)
                        .unwrap(),
                );
                pr.push(edit);
                self.add_subject(Owner::Pull { number: pr.number, is_fork }, pr.head());
            }
            _ if self.pulls.len() < 3 => {
                let is_fork = self.dice.random_bool(0.4);
                let name = format!("work-{}", self.subjects.len());
                let new = if is_fork {
                    NewPr::from(&*name).fork("stranger")
                } else {
                    NewPr::from(&*name)
                };
                let pr = self.world.repo.open_pr(new, edit.write(&name, ""));
                self.add_subject(Owner::Pull { number: pr.number, is_fork }, pr.head());
                self.pulls.push((pr, is_fork));
            }
            _ => {}
        }
        // A pull request with a conflict has no merge to compare with.
        for (pr, _) in self.pulls.clone() {
            if self.merged(&pr.head()).is_none()
                && self.queue.as_ref().is_none_or(|it| it.0.pr.number != pr.number)
            {
                pr.close();
                self.pulls.retain(|(other, _)| other.number != pr.number);
            }
        }
    }

    fn push_to_main(&mut self, commit: Commit) {
        let head = self.world.repo.push("main", commit);
        self.add_subject(Owner::Main { queued: None }, head);
    }

    fn add_subject(&mut self, owner: Owner, head: String) {
        self.subjects.push(Subject { owner, head, pinned: Vec::new() });
        for place in 0..self.subjects.len() {
            let Subject { owner, head, .. } = &self.subjects[place];
            let is_open = self.pulls.iter().any(|(pr, _)| pr.head() == *head);
            if !is_open && place + 1 < self.subjects.len() {
                continue;
            }
            // A push keeps a flag until a run with it has passed, which is not modelled here.
            let pinned = match owner {
                Owner::Main { .. } => (self.files(head), None),
                _ => {
                    let changed = self.git(&[
                        "diff",
                        "--name-only",
                        &format!("main...{head}"),
                        "--",
                        "tools",
                    ]);
                    let files = self.merged(head).map(|tree| self.files(&tree)).unwrap_or_default();
                    (files, changed.map(|changed| !changed.is_empty()))
                }
            };
            self.subjects[place].pinned.push(pinned);
        }
    }

    /// Lets the server work, approves the forks, and ends some of the jobs.
    async fn settle(&mut self) -> Result<(), String> {
        self.world.settle().await;
        self.world.wait(MINUTE / 4).await;
        self.verify()?;
        for (pr, _) in self.pulls.iter().filter(|(_, is_fork)| *is_fork) {
            if pr.checks().iter().any(|check| check.state() == "action_required") {
                self.world.say(pr, "writer", &format!("/ok-to-test {}", pr.head())).await;
                self.world.wait(MINUTE / 4).await;
            }
        }
        for _ in 0..2 {
            self.verify()?;
            for run in self.world.repo.live_runs() {
                if self.dice.random_bool(0.75) {
                    let fails = self.runs.get(&run.id).is_some_and(|(_, got)| fails(got));
                    finish(&run, fails.into());
                }
            }
            self.world.settle().await;
        }
        self.verify()
    }

    fn verify(&mut self) -> Result<(), String> {
        for run in self.world.repo.runs() {
            if run.job()["check"] == "unit" && !self.runs.contains_key(&run.id) {
                self.runs.insert(run.id, self.owner_and_inputs(&run));
            }
        }
        let link = Regex::new(r"/actions/runs/(\d+)").unwrap();
        for (place, subject) in self.subjects.iter().enumerate() {
            let name =
                if matches!(subject.owner, Owner::Main { .. }) { "unit [push]" } else { "unit" };
            let Some(check) = self.world.repo.find_check(&subject.head, name) else { continue };
            let is_reused = check.title.starts_with("Reused");
            let Some(run) = link
                .captures(&check.summary)
                .filter(|_| is_reused || check.summary.contains("was kept"))
            else {
                continue;
            };
            let run = run[1].parse().unwrap();
            if !self.verified.insert((place, run)) {
                continue;
            }
            let (owner, got) = &self.runs[&run];
            if !subject.owner.may_trust(owner) {
                return Err(format!("{:?} trusts {owner:?}", subject.owner));
            }
            // A push is judged by the policy of its own commit.
            let is_same = |(files, flag): &(String, Option<bool>)| {
                got["files"] == *files && flag.is_none_or(|flag| got["flag"] == flag)
            };
            let is_newest =
                place + 1 == self.subjects.len() || !matches!(subject.owner, Owner::Main { .. });
            let has_same_rules = !is_newest || got["rules"] == json!(self.rules.0);
            if !subject.pinned.iter().any(is_same) || !has_same_rules || (is_reused && fails(got)) {
                return Err(format!(
                    "another job: {:?} with {:?} under {:?} rests on {got}",
                    subject.owner, subject.pinned, self.rules
                ));
            }
        }
        Ok(())
    }

    fn owner_and_inputs(&self, run: &Run) -> (Owner, Value) {
        let job = run.job();
        let head = job["head"].as_str().unwrap();
        let is_its = |subject: &&Subject| match subject.owner {
            Owner::Pull { number, .. } => job["pr"] == number,
            Owner::Queue { .. } => job["event"] == "merge_group" && subject.head == head,
            Owner::Main { .. } => job["event"] == "push",
        };
        let tested = match job["merge_into"].as_str() {
            Some(target) => self.git(&["merge-tree", "--write-tree", target, head]).unwrap(),
            None => head.into(),
        };
        let rules = Rules::of_run(run, self.rules.0[4]);
        let got = json!({ "files": self.files(&tested), "flag": job["flags"]["tools"], "rules": rules.0 });
        (self.subjects.iter().find(is_its).unwrap().owner.clone(), got)
    }

    fn merged(&self, head: &str) -> Option<String> {
        self.git(&["merge-tree", "--write-tree", "main", head])
    }

    fn files(&self, tree: &str) -> String {
        self.git(&[&["ls-tree", "-r", tree, "--"], self.read_by_jobs].concat()).unwrap()
    }

    fn git(&self, arguments: &[&str]) -> Option<String> {
        let mut git = proofgate::internals::git::command(&self.world.repo.git_dir());
        let output = as_author(git.args(arguments)).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().into())
    }
}

/// A job's verdict follows from all that it gets.
fn fails(got: &Value) -> bool {
    got.to_string().bytes().map(usize::from).sum::<usize>().is_multiple_of(5)
}

#[tokio::test]
async fn a_check_rests_only_on_a_trusted_run_that_got_the_same() {
    let mut taken_over = 0;
    for seed in seeds_or(0..2) {
        taken_over += History::play(seed, &["src", "ci"])
            .await
            .unwrap_or_else(|breach| panic!("seed {seed}: {breach}"));
    }
    eprintln!("{taken_over} checks rested on another commit's run");
    assert!(taken_over >= 10);
}

#[tokio::test]
async fn an_input_that_the_fingerprint_lacks_is_caught() {
    let breach = History::play(0, &["src", "ci", "docs"]).await.unwrap_err();
    assert!(breach.starts_with("another job"), "{breach}");
}
