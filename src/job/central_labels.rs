//! A pool's members from a central JSON file, as a runner's `from` names it.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::pool::PoolMember;
use crate::{
    model::{MemberId, RunsOn},
    policy::limits::{MAX_LABEL_BYTES, MAX_POOL_MEMBERS},
};

/// A file's weights may be fractions, such as 0.59.
const WEIGHT_SCALE: f64 = 1_000.0;

#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    Label(String),
    Sized { label: String, weight: Option<f64>, count: Option<u32> },
}

/// The members at `pointer`, each in the runner's own `group`. The error quotes nothing of the file.
pub fn central_members(
    file: &Value,
    pointer: &str,
    group: Option<&str>,
) -> Result<Vec<PoolMember>, &'static str> {
    let entries = match file.pointer(pointer).ok_or("the pointer leads nowhere")? {
        Value::Array(entries) => entries.as_slice(),
        one => std::slice::from_ref(one),
    };
    if entries.len() > MAX_POOL_MEMBERS {
        return Err("it lists too many labels");
    }
    let mut members = Vec::new();
    for entry in entries {
        let (label, weight, count) =
            match Entry::deserialize(entry).map_err(|_| "an entry is no label")? {
                Entry::Label(label) => (label, None, None),
                Entry::Sized { label, weight, count } => (label, weight, count),
            };
        if label.len() > MAX_LABEL_BYTES || label.contains(char::is_control) {
            return Err("a label is too long, or has a control character");
        }
        let weight = count.map(f64::from).or(weight).unwrap_or(1.0);
        // An empty label, or a size of 0, is how a file takes machines out of service.
        if label.trim().is_empty() || weight <= 0.0 {
            continue;
        }
        members.push(PoolMember {
            id: MemberId::new(&label),
            runs_on: RunsOn { group: group.map(Into::into), labels: vec![label] },
            slots: count,
            weight: (weight * WEIGHT_SCALE).ceil() as u32,
        });
    }
    if members.is_empty() {
        return Err("it gives no label");
    }
    Ok(members.into_iter().unique_by(|member| member.id.clone()).collect())
}
