//! The ids of checkouts and of merges, against what git itself makes of the same files.

use std::collections::{BTreeMap, BTreeSet};

use git2::{Index, IndexEntry, IndexTime, Oid, Repository, Signature, Time};
use proofgate::internals::{
    git::LocalRepository,
    model::{Patterns, Sha, TestedTree},
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng, seq::IndexedRandom as _};
use tempfile::TempDir;

type Files = BTreeMap<String, (u32, u8)>;

const FOLDERS: [&str; 6] = ["", "a/", "a/b/", "a.b/", "ab/", "c/a/"];
const NAMES: [&str; 3] = ["x.c", "x.md", "y"];
const PATTERNS: [&str; 10] =
    ["**", "a/**", "a/*", "a**", "**.c", "**/a/**", "*/b/**", "*", "a/b/y", "a?b/**"];

fn edit(files: &Files, count: usize, dice: &mut StdRng) -> Files {
    let mut files = files.clone();
    for _ in 0..count {
        let path = format!("{}{}", FOLDERS.choose(dice).unwrap(), NAMES.choose(dice).unwrap());
        match dice.random_range(0..5) {
            0 => files.remove(&path),
            1 => files.insert(path, (0o100_755, dice.random())),
            _ => files.insert(path, (0o100_644, dice.random())),
        };
    }
    files
}

fn tree_of(repository: &Repository, files: &Files) -> Oid {
    let mut index = Index::new().unwrap();
    for (path, (mode, content)) in files {
        let time = IndexTime::new(0, 0);
        let id = repository.blob(format!("{path} {content}").as_bytes()).unwrap();
        let entry = IndexEntry {
            ctime: time,
            mtime: time,
            dev: 0,
            ino: 0,
            mode: *mode,
            uid: 0,
            gid: 0,
            file_size: 0,
            id,
            flags: 0,
            flags_extended: 0,
            path: path.clone().into(),
        };
        index.add(&entry).unwrap();
    }
    index.write_tree_to(repository).unwrap()
}

fn commit_of(repository: &Repository, files: &Files) -> Sha {
    let tree = repository.find_tree(tree_of(repository, files)).unwrap();
    let author = Signature::new("A", "a@example.com", &Time::new(0, 0)).unwrap();
    repository.commit(None, &author, &author, "", &tree, &[]).unwrap().to_string().parse().unwrap()
}

#[test]
fn a_checkouts_id_is_that_of_exactly_the_files_that_match() {
    let folder = TempDir::new().unwrap();
    let repository = Repository::init_bare(folder.path()).unwrap();
    let local = LocalRepository::open(folder.path()).unwrap();
    let mut dice = StdRng::seed_from_u64(1);
    let mut ids = BTreeSet::new();
    let compared = local.read_checkouts(|reader| {
        for _ in 0..20 {
            let files = edit(&Files::new(), 25, &mut dice);
            let tree = TestedTree::Commit(commit_of(&repository, &files));
            for _ in 0..20 {
                let pattern = |_| {
                    format!(
                        "{}{}",
                        ["", "", "!"].choose(&mut dice).unwrap(),
                        PATTERNS.choose(&mut dice).unwrap()
                    )
                };
                let patterns = Patterns::parse(&Vec::from_iter((0..3).map(pattern))).unwrap();
                let mut matching = files.clone();
                matching.retain(|path, _| patterns.matches(path.as_bytes()));
                let id = reader.id(&tree, &patterns).unwrap();
                assert_eq!(
                    id.as_str(),
                    tree_of(&repository, &matching).to_string(),
                    "{patterns:?} {files:?}"
                );
                ids.insert(id);
            }
        }
    });
    compared.unwrap();
    assert!(ids.len() > 100);
}

#[test]
fn a_merge_without_conflicts_has_gits_id_and_no_other_has() {
    let folder = TempDir::new().unwrap();
    let repository = Repository::init_bare(folder.path()).unwrap();
    let local = LocalRepository::open(folder.path()).unwrap();
    let mut dice = StdRng::seed_from_u64(2);
    let mut exact = 0;
    for _ in 0..150 {
        let base = edit(&Files::new(), 20, &mut dice);
        let sides = [base.clone(), edit(&base, 3, &mut dice), edit(&base, 3, &mut dice)];
        let [base, target, head] = sides.each_ref().map(|files| commit_of(&repository, files));
        let merge = TestedTree::Merge { base, target, head };
        let Some(id) =
            local.read_checkouts(|reader| reader.id(&merge, &Patterns::default())).unwrap()
        else {
            continue;
        };

        let [base, target, head] =
            sides.map(|files| repository.find_tree(tree_of(&repository, &files)).unwrap());
        let mut merged = repository.merge_trees(&base, &target, &head, None).unwrap();
        let is_real = repository.find_tree(id.as_str().parse().unwrap()).is_ok();
        if merged.has_conflicts() {
            assert!(!is_real);
        } else if merged.write_tree_to(&repository).unwrap().to_string() == id.as_str() {
            exact += 1;
        } else {
            // One side has changed the mode of a file that the other has edited.
            assert!(!is_real);
        }
    }
    assert!(exact > 70, "{exact}");
}
