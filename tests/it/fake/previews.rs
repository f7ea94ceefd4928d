//! The test merge behind `refs/pull/N/merge`, `merge_commit_sha` and `mergeable`.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    Pr,
    commits::{merge, merge_base},
    world::Scope,
};

const LIFETIME: Duration = Duration::from_secs(12 * 3600);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mergeability {
    /// As a real merge turns out.
    #[default]
    Computed,
    /// `mergeable` is null, and the preview stays that of an earlier head.
    Computing,
    Conflict,
}

#[derive(Default)]
pub struct Preview {
    pub sha: Option<String>,
    mode: Mergeability,
    merge_base: Option<String>,
    built_at: Timestamp,
}

impl Preview {
    pub fn new(mode: Mergeability) -> Self {
        Self { mode, ..Self::default() }
    }

    pub fn mergeable(&self) -> Option<bool> {
        (self.mode != Mergeability::Computing).then_some(self.sha.is_some())
    }
}

impl Scope<'_> {
    pub fn rebuild_preview(&mut self, number: u64) {
        let (git, pull) = (&self.repo.git, &self.repo.pulls[&number]);
        let Some(tip) = self.repo.tip(&pull.base) else { return };
        let mode = pull.preview.mode;
        let sha = match mode {
            Mergeability::Computed => merge(git, &tip, &pull.head),
            Mergeability::Computing => return,
            Mergeability::Conflict => None,
        };
        self.repo.write_ref(&format!("refs/pull/{number}/merge"), sha.as_deref());
        let merge_base = merge_base(git, &tip, &pull.head);
        self.pull(number).preview = Preview { sha, mode, merge_base, built_at: self.site.now() };
    }

    /// A target that merely moves on does not renew the preview; age or a new merge base does.
    pub fn refresh_preview(&mut self, number: u64) {
        let pull = &self.repo.pulls[&number];
        let tip = self.repo.tip(&pull.base);
        let base = tip.and_then(|tip| merge_base(&self.repo.git, &tip, &pull.head));
        let is_old = self.site.now() > pull.preview.built_at + LIFETIME;
        if pull.closed_at.is_none() && (is_old || base != pull.preview.merge_base) {
            self.rebuild_preview(number);
        }
    }
}

impl Pr {
    pub fn merge_preview(&self) -> Option<String> {
        self.with(|pull| pull.preview.sha.clone())
    }

    /// As on GitHub, no event tells of the change.
    pub fn set_mergeability(&self, mode: Mergeability) {
        self.with(|pull| pull.preview.mode = mode);
        self.repo.with(|scope| scope.rebuild_preview(self.number));
    }
}
