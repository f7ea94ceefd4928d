//! From nothing to a first check: set-up mode, `doctor`, what is shipped, and the pages that say how.

mod act;
mod builds;
mod doctor;
mod enterprise;
mod flow;
mod getting_started;
mod person;
mod shipped;
mod without_a_server;

use std::{path::Path, process::Command};

use crate::{
    fake::GitHub,
    support::{git::as_author, run},
    world::Binary,
};

/// A script as Actions runs it, with the built binary on the `PATH`.
fn shell(script: &str, dir: &Path) -> Command {
    let built = Path::new(env!("CARGO_BIN_EXE_proofgate")).parent().unwrap().to_owned();
    let usual = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([built].into_iter().chain(std::env::split_paths(&usual)));
    let mut command = Command::new("bash");
    as_author(&mut command).env("PATH", path.unwrap()).env("no_proxy", "*");
    command.args(["-e", "-o", "pipefail", "-c", script]).current_dir(dir);
    command
}

/// Returns what it printed.
#[track_caller]
fn succeed(script: &str, dir: &Path) -> String {
    run(&mut shell(script, dir)).succeeded().stdout
}

/// `proofgate serve` with no credentials and no addresses but these.
fn bare_server(github: &GitHub, data: &Path, settings: &[(&str, &str)]) -> Binary {
    let unset =
        "app_id private_key_file webhook_secret client_id client_secret github_url github_api_url";
    let unset = unset.split(' ').map(|key| (key, ""));
    Binary::start(github, data, &unset.chain(settings.iter().copied()).collect::<Vec<_>>())
}

fn setup_link(server: &Binary) -> String {
    let log = server.log();
    log.split_whitespace().find(|word| word.contains("/setup?token=")).expect("a link").into()
}

/// What `proofgate init --github PRODUCT` writes.
fn job_workflow_for(product: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    succeed(&format!("proofgate init --github {product}"), folder.path());
    crate::support::read(folder.path().join(".github/workflows/proofgate-job.yml"))
}
