//! A type that can be used outside its file has a name of its own.

use itertools::Itertools as _;

use super::{
    modules::{self, Modules},
    sources,
};

/// Names that each module may define for itself, by convention.
const CONVENTIONAL: [&str; 3] = ["Error", "Result", "Args"];

fn shared_names(modules: &Modules) -> Vec<String> {
    let types = modules.values().flat_map(|module| {
        let public = module.definitions.iter().filter(|item| item.is_type && item.is_public);
        public.map(|item| (item.name.as_str(), &module.file))
    });
    let files_by_name = types.filter(|(name, _)| !CONVENTIONAL.contains(name)).into_group_map();
    let shared = files_by_name.into_iter().filter(|(_, files)| files.len() > 1);
    shared.map(|(name, files)| format!("{name}: {}", files.iter().join(", "))).sorted().collect()
}

#[test]
fn no_two_public_types_share_a_name() {
    let found = shared_names(&modules::parse(&sources()));
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_shared_name_is_found_for_each_kind_of_type() {
    let shared = Some("Job: a.rs, b.rs");
    for (source, expected) in [
        ("pub struct Job;", shared),
        ("pub(super) enum Job {}", shared),
        ("pub(crate) trait Job {}", shared),
        ("pub type Job = u8;", shared),
        ("text_ids! { /** An id. */ Other, Job, }", shared),
        ("struct Job;", None),
        ("pub use crate::a::Job;", None),
        ("pub struct Error;", None),
        ("pub fn run() {}", None),
    ] {
        let first = "pub struct Job; pub struct Error; pub fn run() {}";
        let modules = modules::parse(&[("a.rs", first), ("b.rs", source)]);
        assert_eq!(shared_names(&modules), Vec::from_iter(expected), "{source}");
    }
}
