//! Giving git the proxies and certificate authorities that the API client has.

use std::{env, fs, io, path::Path, process::Command};

use base64::{Engine as _, prelude::BASE64_STANDARD};

use crate::settings::NetworkSettings;

const PROXY_VARIABLES: [&str; 4] = ["all_proxy", "http_proxy", "https_proxy", "no_proxy"];

/// How many bytes fill one line of PEM.
const PEM_LINE_BYTES: usize = 48;

/// `scratch` is a folder that outlasts the command, and that nothing is committed from.
pub(super) fn route(
    git: &mut Command,
    network: &NetworkSettings,
    scratch: &Path,
) -> io::Result<()> {
    for name in PROXY_VARIABLES {
        git.env_remove(name).env_remove(name.to_ascii_uppercase());
    }
    git.envs(network.https_proxy.as_ref().map(|proxy| ("https_proxy", proxy.expose_secret())));
    git.envs(network.http_proxy.as_ref().map(|proxy| ("http_proxy", proxy.expose_secret())));
    git.env("no_proxy", &network.no_proxy);

    // Most builds of git ignore SSL_CERT_FILE and SSL_CERT_DIR, but all take one file of their own.
    let Some(authorities) = &network.authorities else { return Ok(()) };
    let bundle = std::path::absolute(scratch.join("authorities.pem"))?;
    fs::write(&bundle, authorities.iter().map(|der| pem(der)).collect::<String>())?;
    for name in ["GIT_SSL_CAINFO", "GIT_PROXY_SSL_CAINFO"] {
        if env::var_os(name).is_none_or(|own| own.is_empty()) {
            git.env(name, &bundle);
        }
    }
    Ok(())
}

fn pem(der: &[u8]) -> String {
    let lines: String =
        der.chunks(PEM_LINE_BYTES).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}
