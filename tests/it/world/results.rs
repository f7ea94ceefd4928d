//! Results as `exec` saves them, without the cost of running it.

use proofgate::internals::protocol::RESULT_FILE;
use serde_json::json;

use crate::fake::{Artifact, Run};

/// The artifact of a job whose one step, the head's `run`, exited so and wrote these reports.
pub fn result_of(run: &Run, exit: i32, reports: &[(&str, &str)]) -> Artifact {
    let (job, folder) = (run.job(), "steps/001-head-run");
    let names: Vec<_> = reports.iter().map(|(name, _)| name).collect();
    let result = json!({
        "version": job["version"],
        "id": job["id"],
        "base": job["base"],
        "head": job["head"],
        "merge": job["merge_into"],
        "machine": "sample",
        "steps": [{
            "side": "head",
            "phase": "run",
            "round": 1,
            "end": { "exit": exit },
            "milliseconds": 1000,
            "folder": folder,
            "reports": names,
            "reach": "last_command",
        }],
    });
    let artifact = Artifact::new(&run.artifact_name())
        .file(RESULT_FILE, result.to_string())
        .file(&format!("{folder}/output.log"), "");
    reports.iter().fold(artifact, |artifact, (name, text)| {
        artifact.file(&format!("{folder}/reports/{name}"), text)
    })
}

/// Completes the run of a plain check whose script exited so.
pub fn finish(run: &Run, exit: i32) {
    run.finish("success", vec![result_of(run, exit, &[])]);
}
