//! Findings, and how much each of them matters.

use super::PermissionLevel;
use crate::{
    model::{AppId, Branch, Login, ROLLUP_NAME, RepoName, RunnerPlatform, Verdict},
    policy::Diagnostic,
};

#[derive(Debug, Clone, Default)]
pub struct AuditReport {
    /// The App's slug, once GitHub has accepted its key.
    pub app: Option<String>,
    pub repositories: Vec<RepoName>,
    pub findings: Vec<AuditFinding>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AuditFinding {
    pub target: AuditTarget,
    pub problem: AuditProblem,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AuditTarget {
    App,
    Installation(Login),
    Repository(RepoName),
    Branch(RepoName, Branch),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AuditLevel {
    /// Something does not work.
    Error,
    /// Something could not be read, so it may not work.
    Unknown,
    Warning,
}

/// What could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum UnreadResource {
    App,
    Webhook,
    Deliveries,
    Installations,
    Repositories,
    Repository,
    Branches,
    Policy,
    Workflow(String),
    Rulesets,
    ClassicProtection,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AuditProblem {
    Unread {
        resource: UnreadResource,
        cause: String,
    },

    KeyInvalid,
    KeyRefused {
        app: AppId,
        cause: String,
    },
    PermissionMissing {
        name: String,
        access: PermissionLevel,
    },
    PermissionUnneeded {
        name: String,
        access: PermissionLevel,
    },
    EventMissing {
        name: String,
    },

    GitFails {
        url: String,
        cause: String,
    },

    WebhookOff,
    WebhookUnsigned,
    WebhookUnverified,
    WebhookElsewhere {
        url: String,
        expected: String,
    },
    /// `status` and `answer` are those of the newest failure.
    DeliveriesFailed {
        failed: usize,
        of: usize,
        ongoing: bool,
        status: u16,
        answer: String,
    },

    OwnersUnrestricted,
    OwnerNotAllowed,
    /// `url` is where the App is installed.
    NotInstalled {
        url: String,
    },
    RepositoryNotServed,
    Suspended,
    Archived,

    PolicyMissing,
    PolicyInvalid(Diagnostic),
    PolicyWarning(Diagnostic),
    NotAFile {
        path: String,
    },
    WorkflowMissing {
        file: String,
        git_ref: String,
        is_job_workflow: bool,
    },
    WorkflowDisabled {
        file: String,
        state: String,
    },
    WorkflowRefuses {
        file: String,
        diagnostic: Diagnostic,
    },
    WorkflowWarning {
        file: String,
        diagnostic: Diagnostic,
    },
    DownloadUnpinned {
        file: String,
        label: String,
    },

    BuildNotOffered {
        label: String,
        platform: RunnerPlatform,
    },
    RollupNotRequired,
    /// `ours` if nothing but this App could satisfy the rule.
    NeverReported {
        name: String,
        ours: bool,
        nearest: Option<String>,
    },
    /// A rule requires a cell of `check`, whose cells share one check run.
    CellNotReported {
        name: String,
        check: String,
    },
    RequiredWithoutPolicy {
        name: String,
    },
    Unpinned {
        name: String,
    },
    PinnedElsewhere {
        name: String,
        app: AppId,
    },
}

impl AuditProblem {
    pub fn unread(resource: UnreadResource, cause: impl ToString) -> Self {
        Self::Unread { resource, cause: cause.to_string() }
    }

    pub fn level(&self) -> AuditLevel {
        match self {
            Self::Unread { .. } => AuditLevel::Unknown,
            // A resync notices a renamed repository too, only later.
            Self::EventMissing { name } if name == "repository" => AuditLevel::Warning,
            // Another CI may still report a check under the name that it had there.
            Self::PinnedElsewhere { name, .. } if name != ROLLUP_NAME => AuditLevel::Warning,
            Self::PermissionUnneeded { .. }
            | Self::WebhookUnverified
            | Self::WebhookElsewhere { .. }
            | Self::DeliveriesFailed { ongoing: false, .. }
            | Self::OwnersUnrestricted
            | Self::OwnerNotAllowed
            | Self::Archived
            | Self::PolicyMissing
            | Self::PolicyWarning(_)
            | Self::WorkflowWarning { .. }
            | Self::DownloadUnpinned { .. }
            | Self::BuildNotOffered { .. }
            | Self::RollupNotRequired
            | Self::NeverReported { ours: false, .. }
            | Self::Unpinned { .. } => AuditLevel::Warning,
            _ => AuditLevel::Error,
        }
    }

    /// The problem's name in JSON, which scripts rely on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unread { .. } => "unread",
            Self::KeyInvalid => "key_invalid",
            Self::KeyRefused { .. } => "key_refused",
            Self::PermissionMissing { .. } => "permission_missing",
            Self::PermissionUnneeded { .. } => "permission_unneeded",
            Self::EventMissing { .. } => "event_missing",
            Self::GitFails { .. } => "git_fails",
            Self::WebhookOff => "webhook_off",
            Self::WebhookUnsigned => "webhook_unsigned",
            Self::WebhookUnverified => "webhook_unverified",
            Self::WebhookElsewhere { .. } => "webhook_elsewhere",
            Self::DeliveriesFailed { .. } => "deliveries_failed",
            Self::OwnersUnrestricted => "owners_unrestricted",
            Self::OwnerNotAllowed => "owner_not_allowed",
            Self::NotInstalled { .. } => "not_installed",
            Self::RepositoryNotServed => "repository_not_served",
            Self::Suspended => "suspended",
            Self::Archived => "archived",
            Self::PolicyMissing => "policy_missing",
            Self::PolicyInvalid(_) => "policy_invalid",
            Self::PolicyWarning(_) => "policy_warning",
            Self::NotAFile { .. } => "not_a_file",
            Self::WorkflowMissing { .. } => "workflow_missing",
            Self::WorkflowDisabled { .. } => "workflow_disabled",
            Self::WorkflowRefuses { .. } => "workflow_refuses",
            Self::WorkflowWarning { .. } => "workflow_warning",
            Self::DownloadUnpinned { .. } => "download_unpinned",
            Self::BuildNotOffered { .. } => "build_not_offered",
            Self::RollupNotRequired => "rollup_not_required",
            Self::NeverReported { .. } => "never_reported",
            Self::CellNotReported { .. } => "cell_not_reported",
            Self::RequiredWithoutPolicy { .. } => "required_without_policy",
            Self::Unpinned { .. } => "unpinned",
            Self::PinnedElsewhere { .. } => "pinned_elsewhere",
        }
    }
}

impl AuditReport {
    pub fn add(&mut self, target: &AuditTarget, problems: impl IntoIterator<Item = AuditProblem>) {
        let found =
            problems.into_iter().map(|problem| AuditFinding { target: target.clone(), problem });
        self.findings.extend(found);
    }

    pub fn count(&self, level: AuditLevel) -> usize {
        self.findings.iter().filter(|finding| finding.problem.level() == level).count()
    }

    pub fn verdict(&self) -> Verdict {
        if self.count(AuditLevel::Error) > 0 {
            Verdict::Fail
        } else if self.count(AuditLevel::Unknown) > 0 {
            Verdict::Unknown
        } else {
            Verdict::Pass
        }
    }
}
