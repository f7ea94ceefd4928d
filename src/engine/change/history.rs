//! A benchmark job's point: into the history, judged against it, and told to Slack.

use std::collections::HashMap;

use super::reconciler::ChangeReconciler;
use crate::{
    bench::BenchRound,
    change::JobCellIndex,
    check_run::CheckRunContent,
    engine::{Result, context::WorkContext, error::blocking},
    history::{HistoryPoint, PointKind, folder::UNSTATED, trend::assess},
    judge::{CheckOutcome, HistoryEntry, OutcomeWithEvidence},
    model::{BenchRules, CheckKind, Digest, EventName, MachineName, Verdict},
    plan::ChangePlan,
    policy::{InputValues, cell_values},
    queue::{Change, Origin, Purpose, RunRequest, WorkKey},
    render::{
        history::slack,
        markdown::{clip, one_line},
    },
    store::{NewPoint, SlackMessage, TrackKey},
};

const MAX_MACHINE_BYTES: usize = 200;

/// Why a run may enter the history.
#[derive(Debug, PartialEq, Eq)]
enum Trusted {
    DefaultBranch,
    Confirmation,
    Release(String),
}

impl ChangeReconciler<'_> {
    /// The point is stored first. It is judged against the points that arrived before it,
    /// so a pass that repeats this after a crash comes to the same verdict.
    pub async fn enter_history(
        &self,
        at: JobCellIndex,
        mut judgement: OutcomeWithEvidence,
    ) -> Result<OutcomeWithEvidence> {
        let WorkContext { engine, repo, .. } = self.task;
        let (job, part) = (&self.change.jobs[at.job], self.change.part(at));
        let (Some(round), CheckKind::Benchmark { rules, .. }) =
            (judgement.point.take(), &part.kind)
        else {
            return Ok(judgement);
        };
        let Some(trusted) = self.trusted().await?.filter(|_| part.default_inputs) else {
            return Ok(judgement);
        };
        let key = self.track_key(at, rules, judgement.machine.as_ref(), &round);
        let (name, source) = (self.cell_name(at), format!("{}/{}", job.id, at.part));
        let (check, point) = (Some((name.as_str(), rules)), self.new_point(at, &trusted).await?);
        let mut tx = self.task.begin().await?;
        let added =
            tx.add_point(NewPoint { key: &key, check, source: &source, point, round: &round });
        let id = match added.await? {
            Ok(id) => id,
            Err(refusal) => return Ok(CheckOutcome::unreadable(refusal.to_string()).into()),
        };
        tx.commit().await?;

        let mut assessment = None;
        if !matches!(trusted, Trusted::Release(_)) {
            let (history, rules) =
                (engine.store.history(&key.id(), Some(id)).await?, rules.clone());
            assessment = blocking("the judge", move || assess(&history, id, &rules)).await?;
        }
        let is_suspicious = assessment.as_ref().is_some_and(|it| it.wants_confirmation());
        let is_push = job.event == EventName::Push;
        if is_suspicious && !is_push && trusted != Trusted::Confirmation {
            self.confirm(at).await?;
        }
        let is_first_attempt = self.change.attempts_at(part).first() == Some(&at);
        judgement.outcome.place(HistoryEntry {
            track: key.id(),
            machine: key.machine,
            repo_url: engine.links(repo).github,
            assessment,
            awaits_confirmation: is_suspicious && is_push && is_first_attempt,
        });
        if is_push {
            judgement.outcome.hold_to_the_branch();
        }
        Ok(judgement)
    }

    async fn trusted(&self) -> Result<Option<Trusted>> {
        Ok(match (self.key, self.task.lease.origin()?) {
            (Change::Push { branch, .. }, _) => {
                (*branch == self.task.default_branch().await?).then_some(Trusted::DefaultBranch)
            }
            (_, Some(Origin::Errand(errand))) => match errand.purpose {
                Purpose::Schedule => Some(Trusted::DefaultBranch),
                Purpose::Confirm => Some(Trusted::Confirmation),
                Purpose::Manual { .. } => {
                    (errand.head == errand.policy_commit).then_some(Trusted::DefaultBranch)
                }
                Purpose::Release { tag, .. } => Some(Trusted::Release(tag)),
            },
            _ => None,
        })
    }

    /// A team's own workflow has no fingerprint but what its reports say, or its runner's id.
    fn track_key(
        &self,
        at: JobCellIndex,
        rules: &BenchRules,
        machine: Option<&MachineName>,
        round: &BenchRound,
    ) -> TrackKey {
        let (runner, slot) = (&self.change.jobs[at.job].runner, &self.change.part(at).slot);
        let machine =
            machine.or(round.machine()).map(MachineName::as_str).or(round.stated_machine());
        let machine = machine.or(runner.as_ref().map(|id| id.as_str())).unwrap_or(UNSTATED);
        TrackKey {
            repo: self.task.repo.id,
            check: slot.check.clone(),
            cell: cell_values(&slot.cell),
            machine: MachineName::new(clip(&one_line(machine), MAX_MACHINE_BYTES)),
            series: one_line(&rules.series),
        }
    }

    fn cell_name(&self, at: JobCellIndex) -> String {
        let part = self.change.part(at);
        let check =
            self.change.policy.policy().and_then(|policy| policy.checks.get(&part.slot.check));
        check.map_or_else(|| part.name.clone(), |check| check.cell_name(&part.slot.cell))
    }

    async fn new_point(&self, at: JobCellIndex, trusted: &Trusted) -> Result<HistoryPoint> {
        let job = &self.change.jobs[at.job];
        let committed = self.task.api.commit(job.head.as_str()).await?.map(|(_, time)| time);
        // A commit dated in the future would stay the newest point for ever.
        let time = committed.map_or(job.queued_at, |time| time.min(job.queued_at));
        let (label, kind) = match trusted {
            Trusted::Release(tag) => (tag.clone(), PointKind::Release),
            _ => (format!("{}-{}", time.strftime("%F"), job.head.short()), PointKind::Daily),
        };
        Ok(HistoryPoint::new(&label, kind, Some(job.head.clone()), Some(time)))
    }

    /// Named after this run, so that its cells and its repeated passes ask for one between them.
    async fn confirm(&self, at: JobCellIndex) -> Result<()> {
        let (check, revision) = (self.change.part(at).slot.check.clone(), &self.change.revision);
        let run = Digest::of(&self.task.lease.subject.to_string());
        let name = Change::Errand(format!("confirm/{check}/{}", &run.as_str()[..16]));
        let errand = RunRequest {
            check,
            inputs: InputValues::new(),
            head: revision.head.clone(),
            branch: revision.target.clone(),
            policy_commit: revision.head.clone(),
            purpose: Purpose::Confirm,
        };
        let mut tx = self.task.begin().await?;
        tx.introduce(&WorkKey::change(self.task.repo.id, name), &Origin::Errand(errand)).await?;
        Ok(tx.commit().await?)
    }

    /// How each scheduled benchmark ended, and a regression whichever run confirms it.
    pub fn notices(
        &self,
        plan: &ChangePlan,
        views: &[CheckRunContent],
        outcomes: &HashMap<JobCellIndex, CheckOutcome>,
    ) -> Vec<SlackMessage> {
        let WorkContext { engine, repo, lease, .. } = self.task;
        let policy =
            self.change.policy.policy().filter(|_| engine.settings.slack_webhook_url.is_some());
        let ended = plan.rows.iter().zip(views).filter(|(row, _)| row.state().is_completed());
        let notices = ended.filter_map(|(row, view)| {
            let is_benchmark =
                matches!(policy?.checks.get(&row.slot.check)?.kind, CheckKind::Benchmark { .. });
            let assessment = row.part.and_then(|at| outcomes.get(&at)?.assessment());
            let is_due = (is_benchmark && self.change.standing.event == EventName::Schedule)
                || assessment.is_some_and(|it| it.verdict() == Verdict::Fail);
            let (job, links) = (row.part.map(|at| &self.change.jobs[at.job]), engine.links(repo));
            let named = [
                ("Run", job.and_then(|job| links.run(job))),
                ("Report", job.and_then(|job| links.full_report(job))),
                ("Dashboard", links.dashboard.clone()),
            ];
            is_due.then(|| SlackMessage {
                subject: lease.subject.clone(),
                source: format!("{} {}", job.map_or("", |job| job.id.as_str()), row.name),
                text: slack::message(&slack::SlackReport {
                    repo: &repo.name,
                    repo_url: &links.github,
                    commit: &self.change.revision.head,
                    name: &row.name,
                    title: &view.title,
                    assessment,
                    links: named
                        .into_iter()
                        .filter_map(|(label, url)| Some((label, url?)))
                        .collect(),
                }),
            })
        });
        notices.collect()
    }
}
