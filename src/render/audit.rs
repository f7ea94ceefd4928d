//! What `doctor` found, and how to mend it.

use anstyle::AnsiColor;

use super::{
    markdown::{count, one_line},
    terminal::BOLD,
};
use crate::{
    audit::{
        AuditFinding, AuditLevel, AuditProblem, AuditReport, AuditTarget, PermissionLevel,
        UnreadResource,
    },
    model::{POLICY_PATH, ROLLUP_NAME},
    policy::Diagnostic,
};

const APP_SETTINGS: &str = "in the App's settings on GitHub";

/// A finding in words. Every field is plain text.
#[derive(Debug, Clone)]
pub struct FindingText {
    pub level: AuditLevel,
    pub code: &'static str,
    pub place: String,
    pub message: String,
    pub fix: String,
}

pub fn word(AuditFinding { target, problem }: &AuditFinding) -> FindingText {
    let (message, fix) = describe(target, problem);
    let place = match target {
        AuditTarget::App => "the App".into(),
        AuditTarget::Installation(owner) => format!("the installation for {owner}"),
        AuditTarget::Repository(name) => name.to_string(),
        AuditTarget::Branch(name, branch) => format!("{name}, branch {branch}"),
    };
    FindingText { level: problem.level(), code: problem.code(), place, message, fix }
}

pub fn terminal(report: &AuditReport) -> String {
    let cyan = AnsiColor::Cyan.on_default();
    let findings: Vec<_> = report.findings.iter().map(word).collect();
    let mut text = String::new();
    for group in findings.chunk_by(|a, b| a.place == b.place) {
        text += &format!("{BOLD}{}{BOLD:#}\n", one_line(&group[0].place));
        for FindingText { level, message, fix, .. } in group {
            let (label, colour) = match level {
                AuditLevel::Error => ("error", AnsiColor::Red),
                AuditLevel::Unknown => ("unknown", AnsiColor::Magenta),
                AuditLevel::Warning => ("warning", AnsiColor::Yellow),
            };
            let accent = colour.on_default().bold();
            text += &format!("  {accent}{label}:{accent:#} {}\n", one_line(message));
            text += &format!("    {cyan}fix:{cyan:#} {}\n", one_line(fix));
        }
        text.push('\n');
    }
    text + &conclusion(report)
}

fn conclusion(report: &AuditReport) -> String {
    let tallies = [
        (AuditLevel::Error, "error"),
        (AuditLevel::Unknown, "unknown"),
        (AuditLevel::Warning, "warning"),
    ];
    let tallies = tallies.map(|(level, noun)| (report.count(level), noun));
    let found: Vec<_> =
        tallies.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)).collect();
    let found = if found.is_empty() { "nothing to mend".into() } else { found.join(", ") };
    let Some(app) = &report.app else { return format!("Nothing else could be audited: {found}") };
    let repositories = match report.repositories.as_slice() {
        [one] => one.to_string(),
        all => format!("{} repositories", all.len()),
    };
    format!("Audited the App {} and {repositories}: {found}", one_line(app))
}

/// Why the App asks for a permission.
pub fn purpose(permission: &str, access: PermissionLevel) -> &'static str {
    match permission {
        "actions" => "start and cancel jobs, and read their results",
        "checks" => "report checks",
        "contents" if access > PermissionLevel::Read => "push to the results repositories",
        "contents" => "read the policy and see what a change touches",
        "issues" => "hear of commands in comments",
        "merge_queues" => "hear of the merge queue",
        "pull_requests" => "read pull requests and comment on them",
        _ => "read repositories' names, rules and collaborators",
    }
}

pub fn access(access: PermissionLevel) -> &'static str {
    match access {
        PermissionLevel::Read => "read",
        PermissionLevel::Write => "write",
        PermissionLevel::Admin => "admin",
    }
}

/// What is wrong, and how to fix it.
fn describe(target: &AuditTarget, problem: &AuditProblem) -> (String, String) {
    let grant = |what: &str| match target {
        AuditTarget::App => format!(
            "{what} {APP_SETTINGS}, under Permissions & events; each installation must then accept it"
        ),
        _ => "have an owner accept the App's request, in the account's settings under GitHub Apps"
            .into(),
    };
    match problem {
        AuditProblem::Unread { resource, cause } => unread(resource, cause),
        AuditProblem::KeyInvalid => (
            "the private key is not an RSA key in PEM".into(),
            format!("generate a key {APP_SETTINGS}, and name its file in `private_key_file`"),
        ),
        AuditProblem::KeyRefused { app, cause } => (
            format!("the private key is not accepted for App {app}: {cause}"),
            format!(
                "check `app_id`, `github_url` and this machine's clock; if the key was deleted, generate one {APP_SETTINGS}"
            ),
        ),
        AuditProblem::PermissionMissing { name, access: level } => (
            format!(
                "it lacks the permission `{name}: {}`, to {}",
                access(*level),
                purpose(name, *level)
            ),
            grant("grant it"),
        ),
        AuditProblem::PermissionUnneeded { name, access: level } => (
            format!("it holds `{name}: {}`, which is more than it needs", access(*level)),
            format!("reduce it {APP_SETTINGS}, under Permissions & events"),
        ),
        AuditProblem::EventMissing { name } => (
            format!("it is not subscribed to `{name}`, so {}", without_event(name)),
            grant("subscribe to it"),
        ),
        AuditProblem::GitFails { url, cause } => (
format!("git cannot fetch from {url}, so every check runs on every change: {cause}"),
"install git 2.39 or later, and check `github_url`; name a proxy in HTTPS_PROXY, and a private CA in SSL_CERT_FILE".into(),
),
AuditProblem::WebhookOff => (
            "the webhook is not active".into(),
            format!("activate it {APP_SETTINGS}, with the address PUBLIC_URL/webhook"),
        ),
        AuditProblem::WebhookUnsigned => (
            "the webhook has no secret, so the server refuses every delivery".into(),
            format!("enter the value of `webhook_secret` {APP_SETTINGS}"),
        ),
        AuditProblem::WebhookUnverified => (
            "GitHub does not verify the server's certificate".into(),
            format!("enable SSL verification {APP_SETTINGS}"),
        ),
        AuditProblem::WebhookElsewhere { url, expected } => (
            format!("webhooks go to {url}, not to {expected}"),
            format!("unless that address relays them, change it {APP_SETTINGS}, or `public_url`"),
        ),
        AuditProblem::DeliveriesFailed { failed, of, ongoing, status, answer } => (
            format!(
                "{failed} of the last {of} webhook deliveries failed ({answer}), {}",
                if *ongoing { "the newest among them" } else { "but the newest arrived" }
            ),
            delivery_fix(*status, *ongoing).into(),
        ),
        AuditProblem::OwnersUnrestricted => (
            "no owners are listed, so anyone who can install the App is served".into(),
            "name your organisations and users in `allowed_owners`".into(),
        ),
        AuditProblem::OwnerNotAllowed | AuditProblem::RepositoryNotServed => (
            "the owner is not allowed, so its repositories get no checks".into(),
            "add the owner to `allowed_owners`, or uninstall the App there".into(),
        ),
        AuditProblem::Archived => (
"it is archived, so nothing can be written to it".into(),
"unarchive it in its settings on GitHub, if it is still in use".into(),
),
AuditProblem::NotInstalled { url } => {
            ("the App is not installed".into(), format!("install it at {url}"))
        }
        AuditProblem::Suspended => (
            "it is suspended, so its repositories get no checks".into(),
            "unsuspend it in the account's settings, under GitHub Apps".into(),
        ),
        AuditProblem::PolicyMissing => (
            format!("there is no {POLICY_PATH}, so nothing is reported"),
            "run `proofgate init`, and commit both files to the default branch".into(),
        ),
        AuditProblem::PolicyInvalid(diagnostic) | AuditProblem::PolicyWarning(diagnostic) => {
            at_line(POLICY_PATH, diagnostic)
        }
        AuditProblem::NotAFile { path } => {
            (format!("{path} is not a plain file of under 1 MB"), "replace it with one".into())
        }
        AuditProblem::WorkflowMissing { file, git_ref, is_job_workflow } => (
            format!("the policy dispatches {file}, which Actions does not find on `{git_ref}`"),
            if *is_job_workflow {
                format!(
                    "commit the job workflow that `proofgate init` writes as .github/workflows/{file}"
                )
            } else {
                format!("commit .github/workflows/{file} there, or correct the policy")
            },
        ),
        AuditProblem::WorkflowDisabled { file, state } => (
            format!("the workflow {file} is not active ({state})"),
            "enable it on the repository's Actions page".into(),
        ),
        AuditProblem::WorkflowRefuses { file, diagnostic }
        | AuditProblem::WorkflowWarning { file, diagnostic } => {
            at_line(&format!(".github/workflows/{file}"), diagnostic)
        }
        AuditProblem::DownloadUnpinned { file, label } => (
            format!(
                "{file} pins no download, and GitHub's `{label}` runners have no `proofgate` of their own"
            ),
            "replace it with the job workflow that `proofgate init` writes, which downloads the server's build".into(),
),
AuditProblem::BuildNotOffered { label, platform } => (
format!("the server offers no build for GitHub's `{label}` runners"),
format!("set `public_url`, put {} in `builds_dir`, and restart the server", platform.file),
),
        AuditProblem::RollupNotRequired => (
            format!("no rule requires `{ROLLUP_NAME}`, so a failed check may not stop a merge"),
            format!(
                "in the repository's Settings > Rules, require the status check `{ROLLUP_NAME}` with this App as its source"
            ),
        ),
        AuditProblem::NeverReported { name, ours, nearest } => {
            never_reported(name, *ours, nearest.as_deref())
        }
        AuditProblem::CellNotReported { name, check } => (
            format!("a rule requires `{name}`, but all cells of `{check}` are one check run"),
            format!("require `{check}` instead, or give the check `check-runs: per-cell`"),
        ),
        AuditProblem::RequiredWithoutPolicy { name } => (
            format!("a rule requires `{name}`, which a branch without a policy never gets"),
            format!("commit {POLICY_PATH} to this branch, or take the branch out of the rule"),
        ),
        AuditProblem::Unpinned { name } => (
            format!("a rule takes `{name}` from any source, so anyone who can push can pass it"),
            "in the rule, choose this App as the check's source".into(),
        ),
        AuditProblem::PinnedElsewhere { name, app } => (
            format!("a rule takes `{name}` only from App {app}, so ours does not count"),
            "in the rule, choose this App as the check's source".into(),
        ),
    }
}

fn unread(resource: &UnreadResource, cause: &str) -> (String, String) {
    let what = match resource {
        UnreadResource::App => "the App",
        UnreadResource::Webhook => "the webhook's settings",
        UnreadResource::Deliveries => "the webhook's deliveries",
        UnreadResource::Installations => "the installations",
        UnreadResource::Repositories => "its repositories",
        UnreadResource::Repository => "the default branch",
        UnreadResource::Branches => "all protected branches",
        UnreadResource::Policy => POLICY_PATH,
        UnreadResource::Workflow(file) => file,
        UnreadResource::Rulesets => "its rulesets",
        UnreadResource::ClassicProtection => "its classic protection",
    };
    let fix = match resource {
        UnreadResource::App => "check `github_url` and the network, and try again",
        UnreadResource::ClassicProtection => {
            "look at Settings > Branches yourself, or grant the App `administration: read`"
        }
        UnreadResource::Branches => "try again, or look at the other branches' rules yourself",
        UnreadResource::Webhook | UnreadResource::Deliveries | UnreadResource::Installations => {
            "try again"
        }
        _ => "mend any missing permission, and try again",
    };
    (format!("could not read {what}: {cause}"), fix.into())
}

fn without_event(event: &str) -> &'static str {
    match event {
        "merge_group" => "a merge queue can wait for its checks until it times out",
        "issue_comment" => "commands in comments are obeyed late",
        "workflow_run" => "results are collected late",
        _ => "changes are noticed only by the sweep",
    }
}

fn delivery_fix(status: u16, ongoing: bool) -> &'static str {
    match status {
        _ if !ongoing => {
            "the server recovers missed deliveries; if it recurs, see the server's log"
        }
        401 => "make `webhook_secret` and the secret in the App's settings the same",
        300..500 => "correct the webhook's address, and let any proxy pass POST /webhook of 25 MB",
        _ => "start the server, and check that GitHub can reach the webhook's address",
    }
}

fn at_line(path: &str, diagnostic: &Diagnostic) -> (String, String) {
    let Diagnostic { line, column, message, hint, .. } = diagnostic;
    let fix =
        hint.clone().unwrap_or_else(|| "edit that line; `proofgate validate` shows it".into());
    (format!("{path}:{line}:{column}: {message}"), fix)
}

fn never_reported(name: &str, ours: bool, nearest: Option<&str>) -> (String, String) {
    let message = format!("a rule requires `{name}`, which Proofgate never reports by itself");
    let instead = match nearest {
        Some(nearest) => format!("require `{nearest}` instead"),
        None => format!("remove it: `{ROLLUP_NAME}` stands for all required checks"),
    };
    if ours {
        return (format!("{message}, so pull requests wait for ever"), instead);
    }
    (message, format!("if another CI reports it, choose that as its source; else {instead}"))
}
