//! The fingerprints of cells, with those of all that they need.

use std::collections::HashMap;

use crate::{
    job::{
        CellKey, Fingerprint, FingerprintPart, JobContext, JobSpec, ResultScope, ReuseFingerprint,
        ReuseKey,
    },
    model::{CheckKind, Digest, Pattern, Patterns, Sha, Side, TestedTree, TreeId},
    policy::{Check, Policy},
};

/// Gives the id of the files in a tree that match, if that is known. No patterns take all files.
pub type ReadTreeId<'a> = dyn FnMut(&TestedTree, &Patterns) -> Option<TreeId> + 'a;

/// For the cells of one policy on one pair of commits.
pub struct Fingerprinter<'a> {
    policy: &'a Policy,
    context: &'a JobContext,
    /// The default branch's tip, whose job workflows GitHub runs.
    workflow_commit: &'a Sha,
    read: &'a mut ReadTreeId<'a>,
    workflows: HashMap<&'a str, Option<Digest>>,
    /// Many cells may need one, so each is worked out once.
    cells: HashMap<(CellKey, Side), Option<ReuseFingerprint>>,
}

impl<'a> Fingerprinter<'a> {
    pub fn new(
        policy: &'a Policy,
        context: &'a JobContext,
        workflow_commit: &'a Sha,
        read: &'a mut ReadTreeId<'a>,
    ) -> Self {
        Self {
            policy,
            context,
            workflow_commit,
            read,
            workflows: HashMap::new(),
            cells: HashMap::new(),
        }
    }

    /// `None` if some files cannot be told.
    pub fn key(&mut self, cell: &CellKey, scope: Option<ResultScope>) -> Option<ReuseKey> {
        let check = self.policy.checks.get(&cell.check)?;
        let may_run_base = check.has_outputs() || matches!(check.kind, CheckKind::Tests { .. });
        let mut base = None;
        if may_run_base && self.context.tested_tree(Side::Base).is_some() {
            base = Some(self.fingerprint(cell, Side::Base)?.digest());
        }
        Some(ReuseKey {
            scope,
            head: self.fingerprint(cell, Side::Head)?,
            base,
            tree: self.context.tested_tree(Side::Head)?,
            workflow_commit: self.workflow_commit.clone(),
        })
    }

    pub fn fingerprint(&mut self, cell: &CellKey, side: Side) -> Option<ReuseFingerprint> {
        let key = (cell.clone(), side);
        if let Some(known) = self.cells.get(&key) {
            return known.clone();
        }
        let found = self.work_out(cell, side);
        self.cells.insert(key, found.clone());
        found
    }

    fn work_out(&mut self, cell: &CellKey, side: Side) -> Option<ReuseFingerprint> {
        let check = self.policy.checks.get(&cell.check)?;
        let values = self.context.template_values(cell, None);
        let spec = JobSpec::new(check, self.context, &values);
        let files = (self.read)(&self.context.tested_tree(side)?, &check.scripts()?.checkout)?;

        let mut fingerprint = ReuseFingerprint::of_definition(check, &values, &spec);
        fingerprint.parts.extend([
            (FingerprintPart::Files, Digest::new(files.as_str())),
            (FingerprintPart::Workflow, self.workflow(check.workflow_file())?),
            (FingerprintPart::Needs, self.needs(check, cell, side)?),
        ]);
        Some(fingerprint)
    }

    fn needs(&mut self, check: &Check, cell: &CellKey, side: Side) -> Option<Digest> {
        let mut digests = Vec::new();
        // The policy's order decides whose outputs win.
        for need in self.policy.checks.values().filter(|need| check.needs.contains(&need.id)) {
            for matrix in need.cells_needed_by(&cell.matrix) {
                let key = cell.of_need(need, matrix);
                if need.depends_on_commit() {
                    let values = self.context.template_values(&key, None);
                    digests
                        .push(Fingerprint::of_spec(&JobSpec::new(need, self.context, &values)).0);
                    digests.push(Digest::of(&self.context.head));
                }
                if need.scripts().is_some() {
                    digests.push(self.fingerprint(&key, side)?.digest());
                }
            }
        }
        Some(Digest::of(&digests))
    }

    fn workflow(&mut self, file: &'a str) -> Option<Digest> {
        let Self { workflows, read, workflow_commit, .. } = self;
        workflows
            .entry(file)
            .or_insert_with(|| workflow_digest(file, workflow_commit, *read))
            .clone()
    }
}

/// Of a job workflow's content at a commit.
pub fn workflow_digest(file: &str, commit: &Sha, read: &mut ReadTreeId<'_>) -> Option<Digest> {
    let path: Pattern = format!(".github/workflows/{file}").parse().ok()?;
    let id = read(&TestedTree::Commit(commit.clone()), &Patterns(vec![path]))?;
    Some(Digest::new(id.as_str()))
}
