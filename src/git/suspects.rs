//! What the trees tell of the commits of a search.

use super::checkouts::CheckoutReader;
use crate::{
    bisect::{Bisection, CommitPlace, Culprit, SuspectFacts},
    gate::CheckScope,
    model::{PatternFilter, Sha},
};

impl CheckoutReader<'_> {
    /// For each of `commits`, which follow `good`. A diff that is empty or unknown is in scope.
    pub fn suspects(
        &mut self,
        good: &Sha,
        commits: &[Sha],
        paths: &PatternFilter,
    ) -> Vec<SuspectFacts> {
        if matches!(paths, PatternFilter::Everything) {
            return vec![SuspectFacts::default(); commits.len()];
        }
        let facts = |(parent, commit): (&Sha, &Sha)| {
            let changed = self.paths_between(parent, commit).filter(|paths| !paths.is_empty());
            let is_out_of_scope = !CheckScope::of_paths(paths, changed.as_deref()).runs();
            SuspectFacts { is_out_of_scope, ..SuspectFacts::default() }
        };
        [good].into_iter().chain(commits).zip(commits).map(facts).collect()
    }

    /// Without its pull request, which only GitHub knows.
    pub fn culprit(&mut self, bisection: &Bisection, place: CommitPlace) -> Culprit {
        let commit = bisection.commit(place).clone();
        let facts = self.commit_facts(bisection.commit(place.saturating_sub(1)), &commit);
        Culprit { commit, facts, pull: None }
    }
}
