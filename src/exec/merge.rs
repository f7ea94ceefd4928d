//! Merging a pull request into its target, for when GitHub's own preview is out of date.

use std::path::Path;

use git2::{Oid, Repository, Signature, Time};

use crate::model::Sha;

/// Writes the merge commit into the repository, and touches no file. The same three commits always
/// give the same id.
pub fn merge_commit(
    repository: &Path,
    merge_base: &Sha,
    target: &Sha,
    head: &Sha,
) -> anyhow::Result<Sha> {
    // A partial clone lacks the contents of the files that neither side has changed.
    git2::opts::strict_object_creation(false);
    let repository = Repository::open(repository)?;
    let find = |commit: &Sha| repository.find_commit(commit.as_str().parse::<Oid>()?);
    let target = find(target)?;
    let head = find(head)?;

    let mut merged =
        repository.merge_trees(&find(merge_base)?.tree()?, &target.tree()?, &head.tree()?, None)?;
    anyhow::ensure!(!merged.has_conflicts(), "they conflict");
    let tree = repository.find_tree(merged.write_tree_to(&repository)?)?;

    let time = Time::new(target.time().seconds().max(head.time().seconds()), 0);
    let author = Signature::new("Proofgate", "proofgate@example.invalid", &time)?;
    let message = format!("Merge {} into {}", head.id(), target.id());
    let commit = repository.commit(None, &author, &author, &message, &tree, &[&target, &head])?;
    Ok(commit.to_string().parse()?)
}
