//! Workflow files, and dispatching them.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    BOT, GitHub,
    exchange::{Call, Handled, Reply, found, ok, refuse, require},
    runs::{Attempt, WorkflowRun},
    world::Scope,
};

pub type Inputs = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Workflow {
    name: Option<String>,
    run_name: Option<String>,
    on: Value,
    #[serde(default)]
    jobs: BTreeMap<String, Value>,
}

impl Workflow {
    fn is_dispatchable(&self) -> bool {
        let event = "workflow_dispatch";
        self.on == event
            || self.on.get(event).is_some()
            || self.on.as_array().is_some_and(|events| events.iter().any(|it| it == event))
    }

    /// The given inputs and the defaults of the others.
    fn complete(&self, mut inputs: Inputs) -> Handled<Inputs> {
        let declared = &self.on["workflow_dispatch"]["inputs"];
        let unknown: Vec<_> = inputs.keys().filter(|name| declared.get(name).is_none()).collect();
        require(unknown.is_empty(), format!("Unexpected inputs provided: {unknown:?}"))?;
        for (name, input) in declared.as_object().into_iter().flatten() {
            let given = inputs.remove(name).filter(|value| !value.is_empty());
            let Some(value) = given.or_else(|| scalar(&input["default"])) else {
                require(
                    input["required"] != true,
                    format!("Required input '{name}' not provided"),
                )?;
                inputs.insert(name.clone(), String::new());
                continue;
            };
            let is_allowed = match (input["type"].as_str(), input["options"].as_array()) {
                (Some("choice"), Some(options)) => {
                    options.iter().any(|option| scalar(option).as_ref() == Some(&value))
                }
                (Some("boolean"), _) => value == "true" || value == "false",
                _ => true,
            };
            require(is_allowed, format!("Provided value '{value}' for '{name}' is not allowed"))?;
            inputs.insert(name.clone(), value);
        }
        Ok(inputs)
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

fn given_inputs(call: &Call) -> Handled<Inputs> {
    let given = &call.body["inputs"];
    require(call.body.get("inputs").is_none_or(Value::is_object), "inputs is not an object")?;
    require(given.to_string().chars().count() <= 65_535, "inputs are too large")?;
    let mut inputs = Inputs::new();
    for (name, value) in given.as_object().into_iter().flatten() {
        let Some(value) = scalar(value) else {
            return refuse(422, format!("Invalid value for input '{name}'"));
        };
        inputs.insert(name.clone(), value);
    }
    require(inputs.len() <= 25, "No more than 25 properties are allowed")?;
    Ok(inputs)
}

/// Fills in `${{ inputs.x }}` and `${{ fromJSON(inputs.x).y }}`, and leaves other expressions.
fn substitute(text: &str, inputs: &Inputs) -> String {
    static INPUT: LazyLock<Regex> = LazyLock::new(|| {
        let input = r"(?:github\.event\.)?inputs\.([^ })]+)";
        Regex::new(&format!(r"\$\{{\{{ *(?:fromJSON\()?{input}(?:\)\.([^ }}]+))? *\}}\}}")).unwrap()
    });
    let value = |found: &Captures| {
        let input = inputs.get(&found[1])?;
        match found.get(2) {
            Some(field) => scalar(&serde_json::from_str::<Value>(input).ok()?[field.as_str()]),
            None => Some(input.clone()),
        }
    };
    INPUT.replace_all(text, |found: &Captures| value(found).unwrap_or_default()).into_owned()
}

pub fn path_of(file: &str) -> String {
    format!(".github/workflows/{file}")
}

impl Scope<'_> {
    /// Gives it an id. It must be on the default branch.
    pub fn register_workflow(&mut self, file: &str) -> Handled<u64> {
        found(self.repo.file(&self.repo.default_tip(), &path_of(file)))?;
        let id = self.repo.workflow_ids.entry(file.into());
        Ok(*id.or_insert_with(|| self.site.next_id("workflow", 301)))
    }

    fn read_workflow(&self, sha: &str, file: &str) -> Handled<Workflow> {
        let Some(bytes) = self.repo.file(sha, &path_of(file)) else {
            return refuse(422, "Workflow does not have 'workflow_dispatch' trigger");
        };
        let text = String::from_utf8_lossy(&bytes);
        self.site.admit_workflow(&text)?;
        serde_saphyr::from_str(&text)
            .or_else(|error| refuse(422, format!("Failed to parse workflow: {error}")))
    }

    pub fn get_workflow(&mut self, file: &str) -> Handled {
        let id = self.register_workflow(file)?;
        let is_disabled = self.repo.disabled_workflows.iter().any(|it| it == file);
        let state = if is_disabled { "disabled_manually" } else { "active" };
        ok(json!({ "id": id, "path": path_of(file), "state": state }))
    }

    pub fn dispatch(&mut self, file: &str, call: &Call) -> Handled {
        self.site.admit_dispatch(call)?;
        let id = self.start_workflow(file, call.text("ref")?, given_inputs(call)?)?;
        if self.site.bare_dispatch || call.body["return_run_details"] != true {
            return Ok(Reply::empty(204));
        }
        ok(json!({
            "workflow_run_id": id,
            "run_url": format!("{}/actions/runs/{id}", self.api_url()),
            "html_url": format!("{}/actions/runs/{id}", self.html_url()),
        }))
    }

    fn start_workflow(&mut self, file: &str, git_ref: &str, inputs: Inputs) -> Handled<u64> {
        self.register_workflow(file)?;
        let branch = git_ref.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/");
        let tag = || self.repo.resolve(&format!("refs/tags/{branch}"));
        let Some(head_sha) = self.repo.tip(branch).or_else(tag) else {
            return refuse(422, format!("No ref found for: {git_ref}"));
        };
        let workflow = self.read_workflow(&head_sha, file)?;
        require(workflow.is_dispatchable(), "Workflow does not have 'workflow_dispatch' trigger")?;
        let inputs = workflow.complete(inputs)?;
        let name = workflow.name.unwrap_or_else(|| path_of(file));
        let job_names = (workflow.jobs.iter())
            .map(|(id, job)| substitute(job["name"].as_str().unwrap_or(id), &inputs));
        let run = WorkflowRun {
            id: self.site.next_id("run", 8_000_000_001),
            title: workflow.run_name.map_or(name.clone(), |title| substitute(&title, &inputs)),
            name,
            file: file.to_owned(),
            branch: branch.to_owned(),
            head_sha,
            attempts: vec![Attempt::queued(self.site, BOT, job_names)],
            inputs,
            listed_from: self.site.listed_from(),
            ignores_cancel: false,
            queued_from: jiff::Timestamp::MIN,
        };
        let id = run.id;
        self.repo.runs.insert(id, run);
        self.emit_run(id, "requested");
        Ok(id)
    }
}

impl GitHub {
    /// Answers a dispatch with 204 and no run id, whatever was asked for.
    pub fn set_bare_dispatch(&self, bare: bool) {
        self.shared.lock().site.bare_dispatch = bare;
    }
}
