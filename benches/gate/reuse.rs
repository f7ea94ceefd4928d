//! Twenty reusable checks, and finding their fingerprints as the server does.

use std::{collections::BTreeSet, sync::Arc};

use proofgate::internals::{
    gate::GateDecision,
    git::{MirrorPool, MirrorRemote},
    job::{CellKey, JobContext, MergePreview},
    model::{Branch, Patterns, TestedTree},
    policy,
    policy::Policy,
    reuse::Fingerprinter,
    run_reason::RunReason,
};

const CHECKS: usize = 20;

/// Each has tests, and so a fingerprint of its base too. Each takes other files, and every second one
/// leaves some out by their ending, for which all its folders must be read.
pub fn policy() -> Policy {
    let check = |number: usize| {
        let project = format!("external/llvm-project/project{}", number % 13);
        let checkout = match number % 4 {
            0 => format!("mlir, {project}"),
            1 => format!("mlir, {project}, '!**.md'"),
            2 => format!("'**', '!{project}'"),
            _ => format!("'**', '!{project}', '!**.md'"),
        };
        format!(
            "  c{number}: {{ checkout: [{checkout}], reuse: true, runner: r, run: x, tests: {{ reports: r.xml }} }}\n"
        )
    };
    let checks: String = (0..CHECKS).map(check).collect();
    let text = format!("version: 1\nrunners: {{ r: {{ labels: [linux] }} }}\nchecks:\n{checks}");
    policy::parse(text.as_bytes()).unwrap().policy
}

pub async fn find_fingerprints(
    mirrors: &MirrorPool,
    remote: &MirrorRemote,
    policy: Arc<Policy>,
    decision: GateDecision,
    merge_preview: MergePreview,
) {
    let GateDecision { against, base, head, flags, .. } = decision;
    let context = JobContext {
        reason: RunReason::Local,
        head,
        base,
        base_ref: Branch::new("main"),
        merge_preview,
        flags,
    };
    let found = mirrors.read_checkouts(remote, move |reader| {
        let mut read = |tree: &TestedTree, files: &Patterns| reader.id(tree, files);
        let mut fingerprinter = Fingerprinter::new(&policy, &context, &against, &mut read);
        let cells = policy.checks.values().map(|check| CellKey {
            check: check.id.clone(),
            matrix: check.cells[0].clone(),
            inputs: check.default_inputs(),
            own_policy: false,
        });
        let keys = cells.filter_map(|cell| fingerprinter.key(&cell, None));
        keys.map(|key| key.head.digest()).collect::<BTreeSet<_>>()
    });
    assert_eq!(found.await.unwrap().len(), CHECKS);
}
