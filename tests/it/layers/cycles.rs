//! No two files import each other. Re-exports are followed to the file that defines the item.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;

use super::{
    modules::{self, Modules},
    sources,
};

/// Ends the search where globs lead in a circle, or into another crate.
const MAX_IMPORTS_FOLLOWED: usize = 6;

/// The file that defines what `path` names in the module `user`, and the item's name there.
/// `None` for a module, a local variable or another crate's item.
fn resolve<'a>(
    modules: &'a Modules,
    user: &[String],
    mut path: &[String],
    imports_followed: usize,
) -> Option<(&'a str, &'a str)> {
    let mut owner = user.to_vec();
    while let [first, rest @ ..] = path
        && !rest.is_empty()
    {
        let child = [&owner, &path[..1]].concat();
        match first.as_str() {
            "crate" => owner.clear(),
            "super" => _ = owner.pop(),
            "self" => {}
            _ if modules.contains_key(&child) => owner = child,
            _ => break,
        }
        path = rest;
    }
    let module = modules.get(&owner)?;
    let (name, rest) = path.split_first()?;
    let sees_private = user.starts_with(&owner);
    let mut definitions = module.definitions.iter().filter(|item| item.is_public || sees_private);
    if let Some(definition) = definitions.find(|item| item.name == *name) {
        return Some((&module.file, &definition.name));
    }
    if imports_followed == MAX_IMPORTS_FOLLOWED {
        return None;
    }
    let follow = |path: Vec<String>| resolve(modules, &owner, &path, imports_followed + 1);
    let imports = || module.imports.iter().filter(|import| import.is_public || sees_private);
    if let Some(import) = imports().find(|import| import.name.as_ref() == Some(name)) {
        return follow([&import.path, rest].concat());
    }
    let mut globs = imports().filter(|import| import.name.is_none());
    globs.find_map(|glob| follow([&glob.path, path].concat()))
}

fn mutual_imports(modules: &Modules) -> Vec<String> {
    let mut used: BTreeMap<(&str, &str), BTreeSet<&str>> = BTreeMap::new();
    for (user, module) in modules {
        for path in module.mentions.iter().unique() {
            if let Some((file, name)) = resolve(modules, user, path, 0) {
                used.entry((&module.file, file)).or_default().insert(name);
            }
        }
    }
    let mut found = Vec::new();
    for (&(one, other), names) in &used {
        if one < other
            && let Some(names_back) = used.get(&(other, one))
        {
            let names = names.iter().join(", ");
            let names_back = names_back.iter().join(", ");
            found.push(format!("{one} uses {names}; {other} uses {names_back}"));
        }
    }
    found
}

#[test]
fn no_two_files_import_each_other() {
    let found = mutual_imports(&modules::parse(&sources()));
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_cycle_is_found_however_its_imports_are_written() {
    let siblings = Some("m/a.rs uses B; m/b.rs uses A");
    let parent = Some("m/a.rs uses M; m/mod.rs uses A");
    for (in_mod, in_a, expected) in [
        ("", "", None),
        ("", "use super::b::B;", siblings),
        ("", "use crate::m::{b::{B as C}};", siblings),
        ("", "use super::b::{self}; fn f() { b::B::new() }", siblings),
        ("", "fn f() { format!(\"{}\", crate::m::b::B) }", siblings),
        ("", "use other::*; fn f(b: B) {} // super::b::B", None),
        ("pub use b::B;", "use super::B;", siblings),
        ("pub use a::*; pub use b::*;", "use crate::m::B;", siblings),
        ("pub use a::A; struct M;", "use super::M;", None),
        ("pub use a::A; struct M(A);", "use super::M;", parent),
        ("struct M(a::A);", "use super::*; fn f(m: M) {}", parent),
    ] {
        let modules = modules::parse(&[
            ("m/mod.rs", format!("mod a; mod b; {in_mod}")),
            ("m/a.rs", format!("pub struct A; {in_a}")),
            ("m/b.rs", "use super::a::A; pub struct B;".into()),
        ]);
        assert_eq!(mutual_imports(&modules), Vec::from_iter(expected), "{in_mod} | {in_a}");
    }
}
