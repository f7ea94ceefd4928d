//! The promises, checked from GitHub's side alone.

use std::{collections::BTreeMap, fmt::Write as _};

use proofgate::internals::render::dashboard::DASHBOARD_CHECK;

use super::{
    scenario::{GPU_SLOTS, Work},
    stage::Stage,
};
use crate::{fake::CheckRun, world::steady};

/// Names the promise that is broken.
pub type Kept<T = ()> = Result<T, String>;

fn require(holds: bool, breach: impl FnOnce() -> String) -> Kept {
    holds.then_some(()).ok_or_else(breach)
}

impl Stage {
    /// After every pass. It reads each write to a check run, so no brief green escapes it.
    pub fn check_safety(&mut self) -> Kept {
        let writes = self.repo.check_history();
        let verdicts = writes[self.writes_checked..].iter().filter(|it| it.name != DASHBOARD_CHECK);
        for write in verdicts.filter(|write| write.is_green()) {
            require(self.is_deserved(write), || {
                format!("false green: {} on {}", write.name, self.heads[&write.head_sha].label)
            })?;
        }
        self.writes_checked = writes.len();
        self.check_jobs()?;
        self.check_comments()
    }

    fn is_deserved(&self, write: &CheckRun) -> bool {
        let head = &self.heads[&write.head_sha];
        let in_scope = &head.in_scope;
        let tested = head.has_files_of.as_ref().unwrap_or(&write.head_sha);
        let finished =
            |work: &str| self.runners.finished.get(&(tested.clone(), work.into())).copied();
        let passed = |check: &str| match check {
            "build" => finished(check).is_some(),
            // Its old failure needs every shard of both sides.
            "sharded" => ["head 1", "head 2", "base 1", "base 2"].iter().all(|part| {
                let work = format!("sharded {part}");
                finished(&work).is_some_and(|runs| {
                    runs == head.runs_allowed(&work) && head.deserves_green_after(runs)
                })
            }),
            _ => finished(check).is_some_and(|runs| head.deserves_green_after(runs)),
        };
        match (write.name.trim_end_matches(" [push]"), write.state()) {
            ("proofgate", _) => in_scope.iter().all(|check| passed(check)),
            (check, "skipped") => !in_scope.contains(&check),
            (check, _) => passed(check),
        }
    }

    fn check_jobs(&mut self) -> Kept {
        let runs = self.repo.runs();
        self.runners.notice(&runs, &self.heads);
        let mut liveness = BTreeMap::<&Work, Vec<bool>>::new();
        for run in &runs {
            liveness.entry(&self.runners.work_of[&run.id]).or_default().push(run.is_live());
        }
        let mut on_gpus = 0;
        for ((head, check), runs) in liveness {
            let (head, live) = (&self.heads[head], runs.iter().filter(|live| **live).count());
            require(live <= 1 && runs.len() <= head.runs_allowed(check), || {
                format!("second job: {check} on {}", head.label)
            })?;
            on_gpus += if check == "kernels" { live } else { 0 };
        }
        require(on_gpus <= GPU_SLOTS, || format!("{on_gpus} jobs are on the GPU runner"))
    }

    /// A comment's first line says whether it is the report, or which command it answers.
    fn check_comments(&self) -> Kept {
        for pr in self.authors.iter().filter_map(|author| author.pr.as_ref()) {
            let comments = pr.app_comments();
            let markers: Vec<_> = comments.iter().map(|one| one.body.lines().next()).collect();
            let is_first = |(index, marker)| !markers[..index].contains(marker);
            require(markers.iter().enumerate().all(is_first), || {
                format!("second comment: {markers:?}")
            })?;
        }
        Ok(())
    }

    /// What is still open, if anything is.
    pub fn check_rest(&self) -> Kept {
        for author in &self.authors {
            author.waits_for().map_or(Ok(()), |wait| Err(format!("stuck check: {wait}")))?;
            let comments = author.pr.as_ref().unwrap().app_comments();
            for id in &author.commands {
                let is_answered = comments.iter().any(|one| one.body.contains(&format!(":{id} ")));
                require(is_answered, || format!("lost command: on {}", author.name))?;
            }
        }
        for (sha, head) in &self.heads {
            let is_concluded = self.repo.checks(sha).iter().all(|run| run.status == "completed");
            require(is_concluded, || format!("stuck check: on {}", head.label))?;
        }
        require(self.repo.live_runs().is_empty(), || "a run was left alive".into())
    }

    /// What people see in the end, and what was run to get there.
    pub fn end_state(&self) -> String {
        let mut state = String::new();
        for author in &self.authors {
            let pr = author.pr.as_ref().unwrap();
            writeln!(state, "{}", author.name).unwrap();
            for check in pr.checks() {
                writeln!(state, "  {}: {}, {}", check.name, check.state(), check.title).unwrap();
            }
            let headline = |body: &str| {
                let lines = body.lines().skip(1).filter(|line| !line.is_empty());
                lines.take(2).collect::<Vec<_>>().join(" / ")
            };
            let mut said: Vec<_> =
                pr.app_comments().iter().map(|one| headline(&one.body)).collect();
            said.sort();
            said.iter().for_each(|line| writeln!(state, "  > {line}").unwrap());
        }
        let ran = |((head, check), runs): (&Work, _)| {
            format!("{check} on {}: {runs} finished\n", self.heads[head].label)
        };
        let mut runs: Vec<String> = self.runners.finished.iter().map(ran).collect();
        runs.sort();
        steady(&(state + &runs.concat()))
    }
}
