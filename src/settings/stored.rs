//! Writing the credentials that set-up has obtained.

use std::{
    io::{self, Write as _},
    path::Path,
};

use secrecy::ExposeSecret as _;
use tempfile::NamedTempFile;

use super::{AppCredentials, CREDENTIALS_FILE, OAuthCredentials, Settings};
use crate::platform;

const HEADER: &str = "\
# Written by Proofgate's set-up. Keep it secret, and back it up with the key that it names.
# The settings file and PROOFGATE_* variables override it.
";

impl Settings {
    /// Stores the credentials with these settings' addresses. The file that names the key is written
    /// last, so a crash leaves a server that is set up either wholly or not at all.
    pub fn store_credentials(
        &self,
        app: &AppCredentials,
        oauth: &OAuthCredentials,
        owner: &str,
    ) -> io::Result<()> {
        let key_file = format!("app-{}.pem", app.id);
        write_private(&self.data_dir, &key_file, app.private_key.expose_secret())?;
        let mut table = toml::Table::new();
        let mut set = |key: &str, value: toml::Value| table.insert(key.into(), value);
        set("app_id", app.id.0.into());
        set("private_key_file", key_file.into());
        set("webhook_secret", app.webhook_secret.expose_secret().into());
        set("client_id", oauth.client_id.as_str().into());
        set("client_secret", oauth.client_secret.expose_secret().into());
        set("allowed_owners", vec![owner].into());
        set("github_url", self.github_url.as_str().into());
        set("github_api_url", self.github_api_url.as_str().into());
        if let Some(url) = &self.public_url {
            set("public_url", url.as_str().into());
        }
        write_private(&self.data_dir, CREDENTIALS_FILE, &format!("{HEADER}{table}"))
    }
}

/// On Unix, a temporary file is made readable by its owner only.
fn write_private(dir: &Path, name: &str, text: &str) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(dir)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(dir.join(name))?;
    platform::sync_folder(dir)
}
