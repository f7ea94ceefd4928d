//! What GitHub refuses in a check run. Sizes are counted in bytes, the stricter reading.

use jiff::Timestamp;
use serde_json::Value;

use super::exchange::{Handled, refuse, require};

const STATUSES: [&str; 3] = ["queued", "in_progress", "completed"];
const CONCLUSIONS: [&str; 7] =
    ["success", "failure", "neutral", "skipped", "cancelled", "timed_out", "action_required"];
const UNLIMITED: usize = usize::MAX;

pub fn validate(body: &Value) -> Handled<()> {
    for field in ["name", "external_id", "details_url"] {
        optional(body, field, UNLIMITED)?;
    }
    one_of(body, "status", &STATUSES)?;
    one_of(body, "conclusion", &CONCLUSIONS)?;
    let ends = body["status"] == "completed" || body.get("completed_at").is_some();
    require(!ends || body.get("conclusion").is_some(), "\"conclusion\" wasn't supplied")?;
    for time in ["started_at", "completed_at"].iter().filter_map(|field| body.get(field)) {
        let parses = time.as_str().is_some_and(|time| time.parse::<Timestamp>().is_ok());
        require(parses, format!("{time} is not a valid date-time"))?;
    }
    for button in list(body, "actions", 3)? {
        required(button, "label", 20)?;
        required(button, "identifier", 20)?;
        required(button, "description", 40)?;
    }
    let Some(output) = body.get("output") else { return Ok(()) };
    required(output, "title", UNLIMITED)?;
    required(output, "summary", 65_535)?;
    optional(output, "text", 65_535)?;
    list(output, "annotations", 50)?.iter().try_for_each(validate_annotation)
}

fn validate_annotation(annotation: &Value) -> Handled<()> {
    required(annotation, "path", UNLIMITED)?;
    required(annotation, "annotation_level", UNLIMITED)?;
    one_of(annotation, "annotation_level", &["notice", "warning", "failure"])?;
    required(annotation, "message", 65_536)?;
    optional(annotation, "raw_details", 65_536)?;
    optional(annotation, "title", 255)?;
    let lines = annotation["start_line"].as_u64().zip(annotation["end_line"].as_u64());
    require(lines.is_some_and(|(start, end)| start <= end), "The lines are missing or reversed")?;
    let has_columns = annotation.get("start_column").or(annotation.get("end_column")).is_some();
    let is_one_line = annotation["start_line"] == annotation["end_line"];
    require(!has_columns || is_one_line, "Columns need start_line and end_line to be equal")
}

fn required(object: &Value, field: &str, limit: usize) -> Handled<()> {
    require(object.get(field).is_some(), format!("\"{field}\" wasn't supplied"))?;
    optional(object, field, limit)
}

fn optional(object: &Value, field: &str, limit: usize) -> Handled<()> {
    match object.get(field) {
        None => Ok(()),
        Some(Value::String(text)) => {
            require(text.len() <= limit, format!("{field} exceeds a maximum bytesize of {limit}"))
        }
        Some(other) => refuse(422, format!("For '{field}', {other} is not a string")),
    }
}

fn one_of(object: &Value, field: &str, allowed: &[&str]) -> Handled<()> {
    let is_allowed = object.get(field).is_none_or(|value| allowed.iter().any(|it| value == it));
    require(is_allowed, format!("{field} is not one of {allowed:?}"))
}

fn list<'a>(object: &'a Value, field: &str, limit: usize) -> Handled<&'a [Value]> {
    match object.get(field) {
        None => Ok(&[]),
        Some(Value::Array(items)) if items.len() <= limit => Ok(items),
        Some(_) => refuse(422, format!("{field} must be a list of no more than {limit} items")),
    }
}
