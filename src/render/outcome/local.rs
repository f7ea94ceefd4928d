//! The report on checks that were done on this machine.

use crate::{
    gate::GateDecision,
    judge::{Fate, LocalRun, OutcomeDetail},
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
        let Fate::Done(jobs) = &check.fate else {
            let reason = reason(id, &check.fate, decision, context);
            rows.push((check.fate.verdict(), one_line(id.as_str()), reason + optional));
            continue;
        };
        for job in jobs {
            let (name, outcome) = (with_cell(id.as_str(), &cell_values(&job.cell)), &job.outcome);
            let name = one_line(&name);
            if outcome.finding != OutcomeDetail::Success {
                text += &format!("{}\n{}\n", rule(&name), super::terminal(outcome, context));
            }
            rows.push((outcome.verdict, name, super::headline(outcome, context) + optional));
        }
    }
    text += &format!("{}\n", rule("Checks"));
    let width = rows.iter().map(|(_, name, _)| name.chars().count()).max().unwrap_or(0);
    for (verdict, name, reason) in rows {
        let (style, word) = (style_of(verdict), verdict.as_str());
        text += &format!("{style}{word:7}{style:#}  {name:width$}  {reason}\n");
    }
    let (style, word) = (style_of(run.verdict()), run.verdict().as_str());
    text + &format!(
        "\n{BOLD}Verdict:{BOLD:#} {style}{word}{style:#} {DIM}({}){DIM:#}\n",
        compared(decision)
    )
}

/// One plain line on a check.
pub fn reason(
    id: &CheckId,
    fate: &Fate,
    decision: &GateDecision,
    context: &ReportContext,
) -> String {
    match fate {
        Fate::OutOfScope => gate::reason(decision, id),
        Fate::NeedsActions { workflow } => {
            format!("Not run: its workflow {} runs only on GitHub Actions", one_line(workflow))
        }
        Fate::Blocked { by } => format!("Not run: it needs {by}, which did not pass"),
        Fate::Interrupted => "Interrupted".into(),
        Fate::Done(jobs) => {
            let worst = jobs.iter().find(|job| job.outcome.verdict == fate.verdict());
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
