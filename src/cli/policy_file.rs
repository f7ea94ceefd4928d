//! A policy for a command. One that is missing or invalid ends the command with exit status 2.

use std::{fs::File, io::Read as _, path::Path};

use anyhow::anyhow;

use super::exit::CliError;
use crate::{
    git::LocalRepository,
    model::{POLICY_PATH, Sha},
    policy,
    policy::{MAX_POLICY_BYTES, Policy},
    render,
};

/// Loads the policy that `--policy` names, else the one in `revision`, else the working tree's.
/// `revision` is as the user typed it, and `commit` is `None` if the clone lacks it.
pub fn find(
    file: Option<&Path>,
    repo: &LocalRepository,
    (revision, commit): (&str, Option<&Sha>),
) -> Result<Policy, CliError> {
    if let Some(file) = file {
        return load(file);
    }
    if let Some(commit) = commit
        && let Some(bytes) = repo.read(commit, POLICY_PATH)?
    {
        return parse(&format!("{revision}:{POLICY_PATH}"), &bytes);
    }
    let file = repo.root().join(POLICY_PATH);
    if !file.exists() {
        let error = anyhow!("{POLICY_PATH} is neither in {revision} nor in the working tree");
        return Err(CliError::invalid(error).hint("run `proofgate init`, or give --policy FILE"));
    }
    anstream::eprintln!("note: found no {POLICY_PATH} in {revision}; using the working tree's");
    load(&file)
}

fn load(path: &Path) -> Result<Policy, CliError> {
    parse(&path.display().to_string(), &read(path)?)
}

/// `name` is what messages call the file. Warnings are left to `validate`.
pub fn parse(name: &str, bytes: &[u8]) -> Result<Policy, CliError> {
    policy::parse(bytes).map(|valid| valid.policy).map_err(|invalid| {
        let errors = render::diagnostics::terminal(name, &invalid.errors);
        let errors = strip_ansi_escapes::strip_str(errors);
        CliError::invalid(anyhow!("the policy is invalid\n\n{}", errors.trim_end()))
    })
}

/// Stops one byte past the limit, which is enough for the file to be refused.
pub fn read(path: &Path) -> Result<Vec<u8>, CliError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_POLICY_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| CliError::invalid(anyhow!("cannot read {}: {error}", path.display())))?;
    Ok(bytes)
}
