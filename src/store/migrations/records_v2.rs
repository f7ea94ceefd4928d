//! From version 1 of the records to version 2. Only this file knows version 1.
//!
//! A row that cannot be converted is left as it is, and is then treated like any damaged row.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use sqlx::{AnyConnection, Row as _, any::AnyRow};

use crate::{
    job::{Fingerprint, Job, JobSpec},
    model::{Digest, EventName, RunsOn, json::compact},
    store::{Result, records::decode},
};

pub async fn migrate(db: &mut AnyConnection) -> Result<()> {
    give_changes_their_reasons(db).await?;
    convert_jobs(db).await?;
    convert_missing_reports(db).await
}

/// The next rows after `id`, which is moved on. Only a page of a large table is in memory at once.
async fn next_page(
    db: &mut AnyConnection,
    query: &'static str,
    id: &mut String,
) -> Result<Vec<AnyRow>> {
    let rows = sqlx::query(query).bind(id.as_str()).fetch_all(db).await?;
    if let Some(last) = rows.last() {
        *id = last.try_get(0)?;
    }
    Ok(rows)
}

async fn give_changes_their_reasons(db: &mut AnyConnection) -> Result<()> {
    let query =
        "SELECT work_key, reason FROM work_items WHERE work_key > $1 ORDER BY work_key LIMIT 500";
    let mut key = String::new();
    while let rows @ [_, ..] = &next_page(db, query, &mut key).await?[..] {
        for row in rows {
            let key: String = row.try_get("work_key")?;
            let Some(reason) = reason_of(&key, row.try_get("reason")?) else { continue };
            let update = sqlx::query("UPDATE work_items SET reason = $2 WHERE work_key = $1");
            update.bind(key).bind(compact(&reason)).execute(&mut *db).await?;
        }
    }
    Ok(())
}

/// Version 1 kept a part of the reason in the key, and the rest as an origin.
fn reason_of(key: &str, origin: Option<String>) -> Option<Value> {
    let (kind, name) = key.split_once('/')?.1.split_once('/')?;
    if kind == "pull" {
        return Some(json!({ "pull_request": { "number": name.parse::<i64>().ok()? } }));
    }
    let origin: Value = serde_json::from_str(&origin?).ok()?;
    let origin = origin.get(kind)?;
    match kind {
        "group" => Some(json!({ "merge_group": { "head": name, "target": origin["target"] } })),
        "push" => {
            let (after, branch) = name.split_once('/')?;
            let mut push = json!({ "branch": branch, "after": after });
            copy(origin, &mut push, &["before", "forced"]);
            Some(json!({ "push": push }))
        }
        "errand" => {
            let mut request = json!({ "name": name });
            copy(origin, &mut request, &["check", "inputs", "head", "branch", "policy_commit"]);
            let mut fields = json!({ "request": request });
            let variant = match &origin["purpose"] {
                purpose if purpose == "schedule" => "schedule",
                purpose if purpose == "confirm" => "confirmation",
                purpose if let Some(manual) = purpose.get("manual") => {
                    copy(manual, &mut fields, &["by", "git_ref"]);
                    "manual"
                }
                purpose => {
                    copy(purpose.get("release")?, &mut fields, &["by", "tag"]);
                    "release"
                }
            };
            Some(json!({ variant: fields }))
        }
        _ => None,
    }
}

async fn convert_jobs(db: &mut AnyConnection) -> Result<()> {
    let query = "SELECT j.id, j.repo_id, j.job, w.reason FROM jobs j
                 JOIN work_items w ON w.work_key = j.work_key WHERE j.id > $1 ORDER BY j.id LIMIT 500";
    let mut id = String::new();
    while let rows @ [_, ..] = &next_page(db, query, &mut id).await?[..] {
        for row in rows {
            let old: String = row.try_get("job")?;
            let Some(record) = convert_job(&old, row.try_get("reason")?) else { continue };
            let Ok(job) = decode::<Job>(&record) else { continue };
            let names: Vec<&String> = job.cells.iter().map(|cell| &cell.name).collect();
            sqlx::query("UPDATE jobs SET job = $2, cell_names = $3 WHERE id = $1")
                .bind(row.try_get::<String, _>("id")?)
                .bind(record)
                .bind(compact(&names))
                .execute(&mut *db)
                .await?;
            if matches!(job.reason.event(), EventName::Push | EventName::Schedule) {
                rekey_baselines(db, row.try_get("repo_id")?, &old, &job).await?;
            }
        }
    }
    Ok(())
}

fn convert_job(old_json: &str, change_reason: Option<String>) -> Option<String> {
    let old: Value = serde_json::from_str(old_json).ok()?;
    let mut reason: Value = serde_json::from_str(&change_reason?).ok()?;
    if old["event"] == "command" {
        reason = json!({ "command": { "pull_request": reason["pull_request"]["number"] } });
    }
    let dispatch = &old["dispatch"];
    let spec = spec_of(dispatch);
    let mut placement = json!({ "runs_on": dispatch["runs_on"] });
    copy(&old, &mut placement, &["runner", "max_parallel", "queue_timeout"]);

    // The planner takes fingerprints with `${{ id }}` left empty.
    let id = dispatch["id"].as_str()?;
    let without_id = |value: &Value| compact(value).replace(id, "");
    let plain_spec: JobSpec = decode(&without_id(&spec)).ok()?;
    let plain_runs_on: RunsOn = decode(&without_id(&dispatch["runs_on"])).ok()?;

    let mut fields = json!({
        "dispatch_id": id,
        "reason": reason,
        "spec": spec,
        "fingerprint": Fingerprint::of_spec(&plain_spec),
        "runner_fingerprint": Fingerprint::of_runner(&plain_spec, &plain_runs_on),
        "placement": placement,
        "state": state_of(&old),
        "outage": old["trouble"],
    });
    let unchanged = [
        "id",
        "revision",
        "serial",
        "head",
        "timeout",
        "queued_at",
        "sends",
        "cancel",
        "duplicates",
    ];
    copy(&old, &mut fields, &unchanged);
    let OldCells { parts } = serde_json::from_str(old_json).ok()?;
    Some(compact(&NewJob { cells: parts.into_iter().map(convert_cell).collect(), fields }))
}

fn spec_of(dispatch: &Value) -> Value {
    let work = match dispatch["payload"].get("exec") {
        Some(exec) => {
            let mut spec =
                json!({ "pull_request": exec["job"]["pr"], "container": exec["container"] });
            let unchanged =
                ["check", "base", "head", "scripts", "env", "inputs", "matrix", "flags"];
            copy(&exec["job"], &mut spec, &unchanged);
            json!({ "scripts": spec })
        }
        None => {
            let mut spec = json!({ "git_ref": dispatch["git_ref"] });
            copy(&dispatch["payload"]["workflow"], &mut spec, &["inputs", "carries_id"]);
            json!({ "workflow": spec })
        }
    };
    json!({ "workflow": dispatch["workflow"], "work": work })
}

/// Version 1 did not keep when a finished job had started.
fn state_of(old: &Value) -> Value {
    let run = &old["run"];
    match &old["phase"] {
        phase if phase == "done" => {
            json!({ "done": { "run": run, "finished_at": old["finished_at"] } })
        }
        phase if phase == "awaiting_runner" => json!({ "awaiting_runner": { "run": run } }),
        phase if let Some(running) = phase.get("running") => {
            json!({ "running": { "run": run, "since": running["since"] } })
        }
        phase => phase.clone(),
    }
}

// Cells go through structs, as a `Value` would sort the keys of their matrix.
#[derive(Deserialize)]
struct OldCells {
    parts: Vec<OldCell>,
}

#[derive(Deserialize)]
struct OldCell {
    slot: Key,
    #[serde(flatten)]
    fields: Value,
}

#[derive(Serialize, Deserialize)]
struct Key {
    #[serde(rename(deserialize = "cell"))]
    matrix: IndexMap<String, String>,
    #[serde(flatten)]
    fields: Value,
}

#[derive(Serialize)]
struct NewJob {
    cells: Vec<NewCell>,
    #[serde(flatten)]
    fields: Value,
}

#[derive(Serialize)]
struct NewCell {
    key: Key,
    #[serde(flatten)]
    fields: Value,
}

fn convert_cell(OldCell { slot, fields: old }: OldCell) -> NewCell {
    let fields = json!({
        "name": old["name"],
        "has_default_inputs": old["default_inputs"],
        "judging": { "kind": old["kind"], "workflow_job": old["workflow_job"] },
        "result": old["ending"],
        "is_rerun_requested": old["rerun"],
    });
    NewCell { key: slot, fields }
}

/// A baseline is found by the set-up of the job that stored it.
async fn rekey_baselines(db: &mut AnyConnection, repo: i64, old: &str, job: &Job) -> Result<()> {
    let Some((old_key, Fingerprint(new_key))) = old_baseline_key(old).zip(job.test_setup()) else {
        return Ok(());
    };
    sqlx::query(
        "UPDATE baselines SET test_setup = $4 WHERE repo_id = $1 AND sha = $2 AND test_setup = $3
         AND machine NOT IN (SELECT machine FROM baselines WHERE repo_id = $1 AND sha = $2 AND test_setup = $4)",
    )
    .bind(repo)
    .bind(job.head.as_str())
    .bind(old_key.as_str())
    .bind(new_key.as_str())
    .execute(db)
    .await?;
    Ok(())
}

/// The key was a digest of these parts of the job, exactly as they were written.
fn old_baseline_key(job: &str) -> Option<Digest> {
    fn object(json: &str) -> Option<HashMap<&str, &RawValue>> {
        serde_json::from_str(json).ok()
    }
    let dispatch = object(object(job)?.get("dispatch")?.get())?;
    let exec = object(object(dispatch.get("payload")?.get())?.get("exec")?.get())?;
    let sent = object(exec.get("job")?.get())?;
    let place = [dispatch.get("workflow"), dispatch.get("runs_on"), exec.get("container")];
    let [check, scripts, judge, env, inputs, matrix, flags] =
        ["check", "scripts", "judge", "env", "inputs", "matrix", "flags"]
            .map(|name| sent.get(name));
    Some(Digest::of(&(place, check, scripts, judge, env, inputs, matrix, flags)))
}

/// `missing_report` is one case of `absent_report`.
async fn convert_missing_reports(db: &mut AnyConnection) -> Result<()> {
    let query =
        r#"SELECT job_id, cell, outcome FROM evidence WHERE outcome LIKE '%{"missing_report":%'"#;
    for row in sqlx::query(query).fetch_all(&mut *db).await? {
        let Ok(mut outcome) = row.try_get::<String, _>("outcome")?.parse::<Value>() else {
            continue;
        };
        let Some(cause) = outcome.pointer_mut("/trouble/cause") else { continue };
        let Some(name) = cause.get("missing_report") else { continue };
        *cause = json!({ "absent_report": { "named": { "side": "head", "name": name } } });
        sqlx::query("UPDATE evidence SET outcome = $3 WHERE job_id = $1 AND cell = $2")
            .bind(row.try_get::<String, _>("job_id")?)
            .bind(row.try_get::<i64, _>("cell")?)
            .bind(compact(&outcome))
            .execute(&mut *db)
            .await?;
    }
    Ok(())
}

fn copy(from: &Value, to: &mut Value, fields: &[&str]) {
    for field in fields {
        to[field] = from[field].clone();
    }
}
