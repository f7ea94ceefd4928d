//! Deliveries: their signature, and the little that we take from them.

use hmac::{Hmac, KeyInit as _, Mac as _};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::{GitHubRepository, GitHubUser, IssueComment, WorkflowRun};
use crate::{
    check_run::CheckButton,
    commands::ButtonPress,
    model::{Branch, InstallationId, PrNumber, Sha},
};

/// The largest delivery that GitHub sends.
pub const MAX_DELIVERY_BYTES: usize = 25 << 20;

/// Queue branches are judged as merge groups, not as pushes.
pub const QUEUE_PREFIX: &str = "gh-readonly-queue/";

/// The events that we act on, each with its actions; with none listed, whatever the action.
pub const EVENTS: &[(&str, &[&str])] = &[
    ("check_run", &["rerequested", "requested_action"]),
    ("check_suite", &["rerequested"]),
    ("installation", &[]),
    ("installation_repositories", &[]),
    ("issue_comment", &["created"]),
    ("merge_group", &["checks_requested", "destroyed"]),
    (
        "pull_request",
        &[
            "closed",
            "converted_to_draft",
            "edited",
            "labeled",
            "opened",
            "ready_for_review",
            "reopened",
            "stacked",
            "synchronize",
            "unlabeled",
        ],
    ),
    ("push", &[]),
    ("repository", &[]),
    ("workflow_run", &["completed", "in_progress", "requested"]),
];

pub fn is_relevant(event: &str, action: Option<&str>) -> bool {
    EVENTS.iter().any(|(name, actions)| {
        *name == event && (actions.is_empty() || action.is_some_and(|one| actions.contains(&one)))
    })
}

/// Compares in constant time. `signature` is the value of `X-Hub-Signature-256`.
pub fn is_signed(secret: &[u8], body: &[u8], signature: &[u8]) -> bool {
    let Some(Ok(digest)) = signature.strip_prefix(b"sha256=").map(hex::decode) else {
        return false;
    };
    Hmac::<Sha256>::new_from_slice(secret)
        .is_ok_and(|mac| mac.chain_update(body).verify_slice(&digest).is_ok())
}

#[derive(Debug, thiserror::Error)]
pub enum UnusableDelivery {
    #[error("the payload is not a JSON object")]
    NotJson,
    #[error("the event is of no concern to us")]
    Irrelevant,
    /// Only the line and column are given, as serde's own message quotes the payload.
    #[error("the payload does not fit its event at line {}, column {}", .0.line(), .0.column())]
    Misshapen(serde_json::Error),
}

/// The payload with only the fields that [`read`] takes: some hundred bytes of its tens of thousands.
pub fn essence(event: &str, body: &[u8]) -> Result<String, UnusableDelivery> {
    #[derive(Deserialize)]
    struct Envelope {
        action: Option<String>,
    }
    let (action, payload) = match serde_json::from_slice::<Payload>(body) {
        Ok(payload) => (payload.action.clone(), serde_json::to_string(&payload)),
        Err(error) => {
            let envelope: Envelope =
                serde_json::from_slice(body).map_err(|_| UnusableDelivery::NotJson)?;
            (envelope.action, Err(error))
        }
    };
    if !is_relevant(event, action.as_deref()) {
        return Err(UnusableDelivery::Irrelevant);
    }
    payload.map_err(UnusableDelivery::Misshapen)
}

/// What a delivery tells us.
#[derive(Debug, Clone)]
pub enum WebhookHint {
    /// Where the App is installed, or what a repository is called or who sees it, has changed.
    Installations,
    Repository {
        installation: InstallationId,
        repository: GitHubRepository,
        news: Box<RepoEvent>,
    },
}

#[derive(Debug, Clone)]
pub enum RepoEvent {
    Pull { number: PrNumber },
    Push { branch: Branch, before: Sha, after: Sha, forced: bool },
    Group { head: Sha, target: Branch, destroyed: bool },
    Comment { number: PrNumber, comment: IssueComment },
    Pressed { head: Sha, sender: GitHubUser, press: ButtonPress },
    Run(WorkflowRun),
}

/// Deliveries are stored in this form, so its field names and those of its parts must not change.
#[derive(Serialize, Deserialize)]
struct Payload {
    action: Option<String>,
    installation: Option<InstallationRef>,
    repository: Option<GitHubRepository>,
    sender: Option<GitHubUser>,
    pull_request: Option<IssueRef>,
    #[serde(rename = "ref")]
    git_ref: Option<String>,
    before: Option<Sha>,
    after: Option<Sha>,
    forced: Option<bool>,
    merge_group: Option<MergeGroup>,
    issue: Option<IssueRef>,
    comment: Option<IssueComment>,
    check_run: Option<CheckRef>,
    check_suite: Option<CheckRef>,
    requested_action: Option<RequestedAction>,
    workflow_run: Option<WorkflowRun>,
}

#[derive(Serialize, Deserialize)]
struct InstallationRef {
    id: InstallationId,
}

#[derive(Serialize, Deserialize)]
struct IssueRef {
    number: PrNumber,
    pull_request: Option<Present>,
}

#[derive(Serialize, Deserialize)]
struct Present {}

#[derive(Serialize, Deserialize)]
struct MergeGroup {
    head_sha: Sha,
    base_ref: String,
}

#[derive(Serialize, Deserialize)]
struct CheckRef {
    head_sha: Sha,
    name: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct RequestedAction {
    identifier: String,
}

/// `None` for a delivery that changes nothing for us.
pub fn read(event: &str, body: &str) -> serde_json::Result<Option<WebhookHint>> {
    let payload: Payload = serde_json::from_str(body)?;
    if !is_relevant(event, payload.action.as_deref()) {
        return Ok(None);
    }

    if matches!(event, "installation" | "installation_repositories" | "repository") {
        return Ok(Some(WebhookHint::Installations));
    }
    Ok(repository_hint(event, payload))
}

fn repository_hint(event: &str, mut payload: Payload) -> Option<WebhookHint> {
    Some(WebhookHint::Repository {
        installation: payload.installation.as_ref()?.id,
        repository: payload.repository.take()?,
        news: Box::new(repo_event(event, payload)?),
    })
}

fn repo_event(event: &str, payload: Payload) -> Option<RepoEvent> {
    let branch = |git_ref: &str| git_ref.strip_prefix("refs/heads/").map(Branch::new);
    Some(match event {
        "pull_request" => RepoEvent::Pull { number: payload.pull_request?.number },
        "push" => RepoEvent::Push {
            branch: branch(&payload.git_ref?)
                .filter(|branch| !branch.as_str().starts_with(QUEUE_PREFIX))?,
            before: payload.before?,
            after: payload.after.filter(|after| !after.is_zero())?,
            forced: payload.forced == Some(true),
        },
        "merge_group" => {
            let group = payload.merge_group?;
            RepoEvent::Group {
                head: group.head_sha,
                target: branch(&group.base_ref).unwrap_or_else(|| Branch::new(group.base_ref)),
                destroyed: payload.action? == "destroyed",
            }
        }
        "issue_comment" => RepoEvent::Comment {
            number: payload.issue.filter(|issue| issue.pull_request.is_some())?.number,
            comment: payload.comment?,
        },
        "check_run" => {
            let run = payload.check_run?;
            let button = match payload.requested_action {
                Some(requested) => CheckButton::from_identifier(&requested.identifier)?,
                None => CheckButton::Rerun,
            };
            let press = ButtonPress { button, check: Some(run.name?) };
            RepoEvent::Pressed { head: run.head_sha, sender: payload.sender?, press }
        }
        "check_suite" => RepoEvent::Pressed {
            head: payload.check_suite?.head_sha,
            sender: payload.sender?,
            press: ButtonPress { button: CheckButton::Rerun, check: None },
        },
        "workflow_run" => RepoEvent::Run(payload.workflow_run?),
        _ => return None,
    })
}
