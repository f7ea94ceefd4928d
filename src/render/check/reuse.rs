//! Why a result is reused, a job goes on, or a check with `reuse` runs again.

use itertools::Itertools as _;

use super::report::RepoLinks;
use crate::{
    job::{
        BaseReliance, FingerprintPart, Job, RerunCause, RerunReason, ResultOrigin, ResultSource,
    },
    render::markdown::{code, count, prose},
    run_reason::RunReason,
};

const NAMED_PATTERNS: usize = 5;

/// Markdown. It is empty for a job that simply ran.
pub fn note(job: &Job, links: Option<&RepoLinks>) -> String {
    match &job.source {
        ResultSource::Own => String::new(),
        ResultSource::Rerun(cause) => rerun(cause),
        ResultSource::CarriedOver(_) => format!(
            "The job was started for {}, and was kept: this commit would give it {}.\n",
            code(job.head.short()),
            the_same(job),
        ),
        ResultSource::Reused { origin, reliance } => {
            let run = match origin.run.zip(links) {
                Some((run, links)) => format!("[A run]({})", links.of_run(run)),
                None => "A run".into(),
            };
            let base = match reliance {
                BaseReliance::Excused => {
                    " The base, which has its failures too, is the same as well."
                }
                BaseReliance::None | BaseReliance::Compared | BaseReliance::LacksReports => "",
            };
            format!(
                "No job ran for this commit. {run} passed {} on {}, and this commit would give it {}.{base} \
                 Re-run the check to run it afresh.\n",
                place(origin),
                origin.finished_at.strftime("%F %R UTC"),
                the_same(job),
            )
        }
    }
}

fn place(origin: &ResultOrigin) -> String {
    let commit = code(origin.head.short());
    match &origin.reason {
        RunReason::MergeGroup { .. } => format!("in the merge queue at {commit}"),
        RunReason::Push { branch, .. } => format!("on {} at {commit}", prose(branch.as_str())),
        reason if let Some(number) = reason.pull_request() => format!("for #{number} at {commit}"),
        _ => format!("at {commit}"),
    }
}

fn the_same(job: &Job) -> String {
    let patterns =
        job.spec.scripts().map_or_else(Vec::new, |spec| spec.scripts.checkout.entries().collect());
    let mut named = patterns.iter().take(NAMED_PATTERNS).map(|it| code(it[0].as_str())).join(", ");
    if patterns.len() > NAMED_PATTERNS {
        named += ", …";
    }
    let files = if patterns.is_empty() { "files".into() } else { format!("files ({named})") };
    format!("the same {files}, scripts, job workflow, image, runner, inputs, flags and needs")
}

fn rerun(RerunCause { since, reason }: &RerunCause) -> String {
    let because = match reason {
        RerunReason::Changed { parts, files, file_count } => {
            let changed = parts.iter().map(|part| match part {
                FingerprintPart::Files => changed_files(files, *file_count),
                FingerprintPart::Definition => "the check's definition".into(),
                FingerprintPart::Workflow => "the job workflow".into(),
                FingerprintPart::Image => "the container".into(),
                FingerprintPart::Runner => "the runner".into(),
                FingerprintPart::Cell => "its inputs".into(),
                FingerprintPart::Flags => "the flags".into(),
                FingerprintPart::Needs => "a check that it needs".into(),
            });
            format!("this has changed since: {}", changed.format("; "))
        }
        RerunReason::NotPassed => "it was no pass".into(),
        RerunReason::Expired => "it has expired".into(),
        RerunReason::BaseChanged => "it was not compared with this base".into(),
        RerunReason::Excused => "it has failures, which nothing excuses on a branch".into(),
    };
    format!("The result of {} is not reused, as {because}.\n", code(since.short()))
}

fn changed_files(names: &[String], all: usize) -> String {
    let named = names.iter().map(|name| code(name)).join(", ");
    match all.saturating_sub(names.len()) {
        _ if names.is_empty() => "its files".into(),
        0 => named,
        more => format!("{named} and {}", count(more, "more file")),
    }
}
