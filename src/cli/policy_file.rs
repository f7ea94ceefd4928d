//! A policy for a command. One that is missing or invalid ends the command with exit status 2.

use std::{fs::File, io::Read as _, path::Path};

use anyhow::anyhow;

use super::exit::Failure;
use crate::{
    policy::{self, MAX_POLICY_BYTES, Policy},
    render,
};

/// The policy in a file, as `--policy` names it.
pub fn load(path: &Path) -> Result<Policy, Failure> {
    parse(&path.display().to_string(), &read(path)?)
}

/// `name` is what messages call the file. Warnings are left to `validate`.
pub fn parse(name: &str, bytes: &[u8]) -> Result<Policy, Failure> {
    policy::parse(bytes).map(|valid| valid.policy).map_err(|invalid| {
        let errors = render::diagnostics::terminal(name, &invalid.errors);
        let errors = strip_ansi_escapes::strip_str(errors);
        Failure::invalid(anyhow!("the policy is invalid\n\n{}", errors.trim_end()))
    })
}

/// Stops one byte past the limit, which is enough for the file to be refused.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_POLICY_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Failure::invalid(anyhow!("cannot read {}: {error}", path.display())))?;
    Ok(bytes)
}
