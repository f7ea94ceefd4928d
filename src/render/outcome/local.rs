//! The report on checks that were done on this machine.

use crate::{
    gate::GateDecision,
    judge::OutcomeDetail,
    local_report::{LocalCheckResult, LocalRun},
    model::CheckId,
    policy::{cell_values, with_cell},
    render::{
        ReportContext, gate,
        markdown::{count, one_line},
        terminal::{BOLD, DIM, style_of},
    },
};

const RULE_WIDTH: usize = 72;

/// Each job that has something to tell, and then a line for every check: the end is what stays on
/// the screen.
pub fn terminal(run: &LocalRun, decision: &GateDecision, context: &ReportContext) -> String {
    let mut text = String::new();
    let mut rows = Vec::new();
    for (id, check) in &run.checks {
        let optional = if check.counts { "" } else { " (not required)" };
        let LocalCheckResult::Done(jobs) = &check.result else {
            let reason = reason(id, &check.result, decision, context);
            rows.push((check.result.verdict(), one_line(id.as_str()), reason + optional));
            continue;
        };
        for job in jobs {
            let name = one_line(&with_cell(id.as_str(), &cell_values(&job.cell)));
            let outcome = &job.outcome;
            if outcome.detail != OutcomeDetail::Success {
                text += &format!("{}\n{}\n", rule(&name), super::terminal(outcome, context));
            }
            rows.push((outcome.verdict, name, super::headline(outcome, context) + optional));
        }
    }
    text += &format!("{}\n", rule("Checks"));
    let width = rows.iter().map(|(_, name, _)| name.chars().count()).max().unwrap_or(0);
    for (verdict, name, reason) in rows {
        let style = style_of(verdict);
        let word = verdict.as_str();
        text += &format!("{style}{word:7}{style:#}  {name:width$}  {reason}\n");
    }
    let style = style_of(run.verdict());
    let word = run.verdict().as_str();
    text + &format!(
        "\n{BOLD}Verdict:{BOLD:#} {style}{word}{style:#} {DIM}({}){DIM:#}\n",
        compared(decision)
    )
}

/// One plain line on a check.
pub fn reason(
    id: &CheckId,
    result: &LocalCheckResult,
    decision: &GateDecision,
    context: &ReportContext,
) -> String {
    match result {
        LocalCheckResult::OutOfScope => gate::reason(decision, id),
        LocalCheckResult::NeedsActions { workflow } => {
            format!("Not run: its workflow {} runs only on GitHub Actions", one_line(workflow))
        }
        LocalCheckResult::Blocked { by } => format!("Not run: it needs {by}, which did not pass"),
        LocalCheckResult::Interrupted => "Interrupted".into(),
        LocalCheckResult::Done(jobs) => {
            let worst = jobs.iter().find(|job| job.outcome.verdict == result.verdict());
            worst.map_or_else(String::new, |job| super::headline(&job.outcome, context))
        }
    }
}

fn compared(decision: &GateDecision) -> String {
    let base = decision.base.as_ref().unwrap_or(&decision.against);
    let files = decision.changed_files.map(|n| format!(", {}", count(n, "changed file")));
    format!("{} against {}{}", decision.head.short(), base.short(), files.unwrap_or_default())
}

fn rule(title: &str) -> String {
    let rest = "─".repeat(RULE_WIDTH.saturating_sub(title.chars().count() + 4));
    format!("{DIM}──{DIM:#} {BOLD}{title}{BOLD:#} {DIM}{rest}{DIM:#}")
}
