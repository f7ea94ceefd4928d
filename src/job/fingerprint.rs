//! What makes two jobs the same job.
//!
//! Fingerprints are stored. Each is made from a list of named fields, so that nothing else can
//! change it. An empty field is left out, so a new field changes only the jobs that set it.

use std::{collections::BTreeMap, hash::Hash};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    placement::JobPlacement,
    spec::{JobSpec, JobWork, ScriptSpec, WorkflowSpec},
};
use super::{
    pool::RunnerPool,
    reuse::{FingerprintPart, ReuseFingerprint},
};
use crate::model::{CheckKind, CheckScripts, Digest, RunsOn};
use crate::policy::{Check, TemplateValues};
use std::collections::BTreeSet;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fingerprint(pub Digest);

type Fields = Vec<(&'static str, Value)>;

impl Fingerprint {
    /// Of what is run. The spec must be filled in without a dispatch's id.
    pub fn of_spec(spec: &JobSpec) -> Self {
        let mut fields = vec![("workflow", json!(spec.workflow))];
        match &spec.work {
            JobWork::Scripts(scripts) => {
                fields.extend(script_fields(scripts));
                fields.push(("pull_request", json!(scripts.pull_request)));
                fields.push(("base", json!(scripts.base)));
                fields.push(("head", json!(scripts.head)));
                fields.push(("merge_into", json!(scripts.merge_into)));
            }
            JobWork::Workflow(WorkflowSpec { git_ref, inputs, carries_id, asked_series: _ }) => {
                fields.push(("git_ref", json!(git_ref)));
                fields.push(("inputs", json!(inputs)));
                fields.push(("carries_id", json!(carries_id)));
            }
        }
        Self::of(fields)
    }

    /// Of the kind of machine that the policy asks for. A team's own workflow chooses its own.
    pub fn of_runner(spec: &JobSpec, runs_on: &RunsOn) -> Option<Self> {
        spec.scripts()?;
        Some(Self::of(runner_fields(runs_on)))
    }

    /// A pool is known by its id, so that members can come and go without anything running again.
    pub fn of_placement(spec: &JobSpec, placement: &JobPlacement) -> Option<Self> {
        if placement.pool.is_some() && placement.runs_on == RunsOn::default() {
            return Some(Self::of(vec![("pool", json!(placement.runner))]));
        }
        Self::of_runner(spec, &placement.runs_on)
    }

    /// Of the way that a check's outputs are built, whatever the commit.
    pub fn of_build(spec: &JobSpec, runner: Option<&Self>) -> Self {
        let mut fields = spec.scripts().map(script_fields).unwrap_or_default();
        fields.push(("workflow", json!(spec.workflow)));
        fields.push(("runner", json!(runner)));
        Self::of(fields)
    }

    /// Of the way that tests are run and read, whatever the commit. A stored baseline must match it.
    pub fn of_test_setup(spec: &JobSpec, runs_on: &RunsOn, kind: &CheckKind) -> Option<Self> {
        let CheckKind::Tests { reports, .. } = kind else { return None };
        let mut fields = script_fields(spec.scripts()?);
        fields.extend(runner_fields(runs_on));
        fields.push(("workflow", json!(spec.workflow)));
        fields.push(("reports", json!(reports.of_head())));
        Some(Self::of(fields))
    }

    fn of(fields: Fields) -> Self {
        let is_empty = |value: &Value| [json!(null), json!([]), json!({})].contains(value);
        let fields: BTreeMap<_, _> =
            fields.into_iter().filter(|(_, value)| !is_empty(value)).collect();
        Self(Digest::of(&fields))
    }
}

impl ReuseFingerprint {
    /// Of the parts that the policy and the flags decide. The caller adds those that trees decide.
    pub fn of_definition(check: &Check, values: &TemplateValues<'_>, spec: &JobSpec) -> Self {
        let mut by_part = BTreeMap::<_, Fields>::new();
        for (name, value) in spec.scripts().map(script_fields).unwrap_or_default() {
            let part = match name {
                "image" | "container_options" => FingerprintPart::Image,
                "inputs" | "matrix" => FingerprintPart::Cell,
                "flags" => FingerprintPart::Flags,
                _ => FingerprintPart::Definition,
            };
            by_part.entry(part).or_default().push((name, value));
        }
        by_part.entry(FingerprintPart::Definition).or_default().extend([
            ("workflow", json!(spec.workflow)),
            ("judge", json!(check.kind)),
            ("timeout", json!(check.timeout.as_secs())),
        ]);

        let JobPlacement { runs_on, pool, .. } = JobPlacement::new(check, values);
        let mut runner = runner_fields(&runs_on);
        if let Some(RunnerPool { members, from, .. }) = pool {
            let members: BTreeSet<_> = members.iter().map(|it| Digest::of(&it.runs_on)).collect();
            runner.push(("pool", json!(members)));
            runner.push(("from", json!(from.map(|from| (from.repo, from.path, from.pointer)))));
        }
        by_part.insert(FingerprintPart::Runner, runner);

        let parts = by_part.into_iter().map(|(part, fields)| (part, Fingerprint::of(fields).0));
        Self { parts: parts.collect() }
    }
}

/// All of the spec but its commits and its pull request.
fn script_fields(spec: &ScriptSpec) -> Fields {
    // No `..`, so that a new field cannot be forgotten here.
    let ScriptSpec {
        check,
        scripts,
        container,
        env,
        inputs,
        matrix,
        flags,
        builds,
        pull_request: _,
        base: _,
        head: _,
        merge_into: _,
    } = spec;
    let CheckScripts { build, run, shell, submodules, lfs, outputs, shards, checkout, is_reusable } =
        scripts;
    vec![
        ("check", json!(check)),
        ("build", json!(build)),
        ("run", json!(run.as_slice())),
        ("shell", json!(shell)),
        ("submodules", json!(submodules)),
        ("lfs", json!(lfs.then_some(true))),
        ("outputs", json!(outputs)),
        ("shards", json!(shards)),
        ("checkout", json!(checkout)),
        ("is_reusable", json!(is_reusable.then_some(true))),
        ("image", json!(container.as_ref().map(|container| &container.image))),
        ("container_options", json!(container.as_ref().map(|container| &container.options))),
        ("env", json!(env)),
        ("inputs", json!(inputs)),
        ("matrix", json!(matrix)),
        ("flags", json!(flags)),
        ("builds", json!(builds)),
    ]
}

fn runner_fields(RunsOn { group, labels }: &RunsOn) -> Fields {
    vec![("group", json!(group)), ("labels", json!(labels))]
}
