//! What Slack is told: how each scheduled benchmark ended, and a regression whichever run confirms it.

use super::reconciler::ChangeReconciler;
use crate::{
    engine::context::WorkContext,
    model::{CheckKind, EventName, Verdict},
    plan::CellStatus,
    render::{check::ChangeReport, history::slack},
    store::SlackMessage,
};

impl ChangeReconciler<'_> {
    pub fn slack_messages(&self, report: &ChangeReport<'_>) -> Vec<SlackMessage> {
        if self.context.engine.settings.slack_webhook_url.is_none() {
            return Vec::new();
        }
        let ended = report.plan.cells.iter().filter(|cell| cell.check_run_state().is_completed());
        ended.filter_map(|cell| self.slack_message(report, cell)).collect()
    }
    fn slack_message(&self, report: &ChangeReport<'_>, cell: &CellStatus) -> Option<SlackMessage> {
        let WorkContext { repo, lease, .. } = self.context;
        let check = self.change.policy.policy()?.checks.get(&cell.key.check)?;
        let is_scheduled_benchmark = matches!(check.kind, CheckKind::Benchmark { .. })
            && self.change.reason.event() == EventName::Schedule;
        let assessment = cell.job.and_then(|at| report.outcomes.get(&at)?.assessment());
        let is_regression = assessment.is_some_and(|it| it.verdict() == Verdict::Fail);
        if !is_scheduled_benchmark && !is_regression {
            return None;
        }

        let job = report.job_of(cell);
        let links = [
            ("Run", job.and_then(|job| report.links.run(job))),
            ("Report", job.and_then(|job| report.links.full_report(job))),
            ("Dashboard", report.links.dashboard.clone()),
        ];
        Some(SlackMessage {
            key: lease.key.clone(),
            source: format!("{} {}", job.map_or("", |job| job.id.as_str()), cell.name),
            text: slack::message(&slack::SlackReport {
                repo: &repo.name,
                repo_url: &report.links.github,
                commit: &self.change.revision.head,
                name: &cell.name,
                title: &report.title_of(cell),
                assessment,
                links: links.into_iter().filter_map(|(label, url)| Some((label, url?))).collect(),
            }),
        })
    }
}
