//! What a change touches.

use bstr::BString;

use super::Sha;

/// The difference between two commits, and whether it can justify a skip.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangeSet {
    /// What the head was compared with: the target's tip, or a push's last judged commit.
    pub against: Sha,
    /// Where the difference starts: the merge base of `against` and `head`, whenever it is known.
    pub base: Option<Sha>,
    pub head: Sha,
    pub paths: ChangedPaths,
}

/// The files that one side of a job is checked out from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TestedTree {
    Commit(Sha),
    /// The merge that a runner makes.
    Merge {
        base: Sha,
        target: Sha,
        head: Sha,
    },
}

/// The most changed files and folders that are listed. All of LLVM has about a third as many.
pub const MAX_CHANGED_PATHS: usize = 500_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ChangedPaths {
    /// Every changed path in byte order, with both sides of a rename. Never empty.
    Complete(Vec<BString>),
    Doubtful(RunAllReason),
}

/// Why a change set proves nothing, so that every check runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RunAllReason {
    NewBranch,
    ForcePush,
    UnrelatedHistories,
    EmptyDiff,
    /// The target has since moved or deleted a changed path, so the change may land elsewhere.
    MovedOnTarget {
        path: String,
        changed_files: usize,
    },
    /// The change is past the limits on what is listed.
    TooLarge,
    Unreadable {
        cause: String,
    },
}

/// What a reader is told of one commit.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CommitFacts {
    /// The first line of its message. Untrusted.
    pub subject: String,
    /// Empty unless that is all that it does.
    pub moved_submodules: Vec<SubmoduleMove>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SubmoduleMove {
    pub path: String,
    pub from: Sha,
    pub to: Sha,
}
