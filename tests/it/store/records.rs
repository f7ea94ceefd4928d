//! The stored format, held to the golden files in `tests/fixtures/records`.
//!
//! Users' databases hold the like of each line. Add lines, but never edit one.

use std::collections::BTreeSet;

use proofgate::internals::{
    bench::RoundPair,
    bisect::Bisection,
    change::{BranchResults, SavedChange},
    check_run::CheckRunContent,
    commands::CommandRequest,
    history::{HistoryPoint, SeriesInfo, SuiteResults, folder::ImportedFiles, trend::HistoryTrend},
    job::{Job, KeptResult, ResultSource},
    judge::{CheckOutcome, LoggedStep},
    model::BenchRules,
    overview::{CellStanding, CellSummary},
    run_reason::RunReason,
    store::records::{
        AppResyncState, PublishedCheckRuns, PushedResults, RepoResyncState, Stored, decode,
    },
    testdiff::TestRun,
};
use regex::Regex;
use serde_json::Value;

use crate::support::{files_below, project, read, stored_json};

fn assert_round_trips<T: Stored>(name: &str) {
    for line in read(format!("tests/fixtures/records/{name}.jsonl")).lines() {
        let value: T = decode(line).unwrap_or_else(|error| panic!("{name}: {error}: {line}"));
        assert_eq!(stored_json(&value), line.parse::<Value>().unwrap(), "{name}");
    }
}

#[test]
fn each_golden_record_is_read_and_written_back_as_it_was() {
    assert_round_trips::<AppResyncState>("app_resync_state");
    assert_round_trips::<BenchRules>("bench_rules");
    assert_round_trips::<Bisection>("bisection");
    assert_round_trips::<BranchResults>("branch_results");
    assert_round_trips::<CellStanding>("cell_standing");
    assert_round_trips::<CellSummary>("cell_summary");
    assert_round_trips::<CheckOutcome>("check_outcome");
    assert_round_trips::<CheckRunContent>("check_run_content");
    assert_round_trips::<CommandRequest>("command_request");
    assert_round_trips::<HistoryPoint>("history_point");
    assert_round_trips::<HistoryTrend>("history_trend");
    assert_round_trips::<ImportedFiles>("imported_files");
    assert_round_trips::<Job>("job");
    assert_round_trips::<KeptResult>("kept_result");
    assert_round_trips::<LoggedStep>("logged_step");
    assert_round_trips::<ResultSource>("result_source");
    assert_round_trips::<PublishedCheckRuns>("published_check_runs");
    assert_round_trips::<PushedResults>("pushed_results");
    assert_round_trips::<RepoResyncState>("repo_resync_state");
    assert_round_trips::<RoundPair>("round_pair");
    assert_round_trips::<RunReason>("run_reason");
    assert_round_trips::<SavedChange>("saved_change");
    assert_round_trips::<SeriesInfo>("series_info");
    assert_round_trips::<SuiteResults>("suite_results");
    assert_round_trips::<TestRun>("test_run");
}

/// Without the differences between Rust's spelling of a name and serde's.
fn plain(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

/// The names under which the fields and variants in a file of records are stored.
fn stored_names(source: &str) -> Vec<String> {
    let file = syn::parse_file(source).unwrap();
    let mut fields = Vec::new();
    let mut members = Vec::new();
    for item in &file.items {
        match item {
            syn::Item::Struct(item) if matches!(item.vis, syn::Visibility::Public(_)) => {
                fields.extend(&item.fields)
            }
            syn::Item::Enum(item) if !serde_options(&item.attrs).contains("untagged") => {
                fields.extend(item.variants.iter().flat_map(|variant| &variant.fields));
                members
                    .extend(item.variants.iter().map(|variant| (&variant.ident, &variant.attrs)));
            }
            _ => {}
        }
    }
    members.extend(fields.iter().filter_map(|field| Some((field.ident.as_ref()?, &field.attrs))));
    let renamed = Regex::new(r#"rename = "(\w+)""#).unwrap();
    let unnamed = Regex::new(r"\b(skip|flatten)\b").unwrap();
    let mut names = Vec::new();
    for (name, attributes) in members {
        let options = serde_options(attributes);
        if let Some(found) = renamed.captures(&options) {
            names.push(found[1].to_owned());
        } else if !unnamed.is_match(&options) {
            names.push(name.to_string());
        }
    }
    names
}

fn serde_options(attributes: &[syn::Attribute]) -> String {
    let serde = attributes.iter().filter(|attribute| attribute.path().is_ident("serde"));
    serde.map(|attribute| format!("{} ", attribute.meta.require_list().unwrap().tokens)).collect()
}

#[test]
fn every_stored_name_is_in_a_golden_file() {
    let golden: String = files_below(&project("tests/fixtures/records")).iter().map(read).collect();
    let pinned: BTreeSet<String> = golden.split('"').map(plain).collect();

    let sources = files_below(&project("src/store/records"));
    let mut names: Vec<String> =
        sources.iter().flat_map(|file| stored_names(&read(file))).collect();
    assert!(names.len() > 400);
    // A base's default tree, and a job's default share, are left out when they are written.
    names.retain(|name| {
        !pinned.contains(&plain(name)) && !["Clean", "Whole"].contains(&name.as_str())
    });
    assert_eq!(names, [""; 0]);
}
