//! Finding out why a check with `reuse` runs again.

use std::collections::HashMap;

use super::reconciler::ChangeReconciler;
use crate::{
    engine::{Result, context::WorkContext},
    job::{FingerprintPart, Job, RerunCause, RerunReason, ResultSource},
    model::{Patterns, TestedTree},
    render::markdown::clip,
    reuse::ReuseRequest,
};

const NAMED_FILES: usize = 5;
const MAX_NAME_BYTES: usize = 200;

/// Whose files are to be compared: the job's place, the earlier tree and its own, and its `checkout`.
type FileQuestion = (usize, (TestedTree, TestedTree), Patterns);

impl ChangeReconciler<'_> {
    pub async fn explain_reruns(&self, jobs: &mut [Job]) -> Result<()> {
        let WorkContext { engine, repo, .. } = self.context;
        let Some(policy) = self.change.policy.policy() else { return Ok(()) };
        let mut questions = Vec::<FileQuestion>::new();
        for (place, job) in jobs.iter_mut().enumerate() {
            let cell = &job.cells[0].key;
            let (Some(key), Some(spec)) = (&job.reuse_key, job.spec.scripts()) else { continue };
            let last = engine.store.last_kept_result(repo.id, &self.readable_scopes, cell).await?;
            let Some(last) = last else { continue };
            let check = &policy.checks[&cell.check];
            let request =
                ReuseRequest { check, key, reason: &self.change.reason, now: self.context.now() };
            let Some(reason) = request.obstacle(&last) else { continue };

            if matches!(&reason, RerunReason::Changed { parts, .. } if parts.contains(&FingerprintPart::Files))
            {
                questions.push((
                    place,
                    (last.key.tree, key.tree.clone()),
                    spec.scripts.checkout.clone(),
                ));
            }
            job.source = ResultSource::Rerun(RerunCause { since: last.origin.head, reason });
        }

        for (place, names, count) in self.changed_files(questions).await {
            if let ResultSource::Rerun(RerunCause {
                reason: RerunReason::Changed { files, file_count, .. },
                ..
            }) = &mut jobs[place].source
            {
                *files = names;
                *file_count = count;
            }
        }
        Ok(())
    }

    /// For each job's place, the first names and the count. No job waits for a message, so a failure gives none.
    async fn changed_files(
        &self,
        questions: Vec<FileQuestion>,
    ) -> Vec<(usize, Vec<String>, usize)> {
        if questions.is_empty() {
            return Vec::new();
        }
        let answers = self.context.read_checkouts(move |reader| {
            let mut diffs = HashMap::new();
            let mut answers = Vec::new();
            for (place, trees, checkout) in &questions {
                let paths =
                    diffs.entry(trees).or_insert_with(|| reader.changed_paths(&trees.0, &trees.1));
                let own = || {
                    paths
                        .iter()
                        .flatten()
                        .filter(|path| checkout.is_empty() || checkout.matches(path))
                };
                let names =
                    own().take(NAMED_FILES).map(|path| clip(&path.to_string(), MAX_NAME_BYTES));
                answers.push((*place, names.collect(), own().count()));
            }
            answers
        });
        answers.await.unwrap_or_default()
    }
}
