//! The server's settings, for the commands that read them.

use std::path::PathBuf;

use super::exit::CliError;
use crate::settings::{RawSettings, Settings};

#[derive(Debug, clap::Args)]
pub struct SettingsFile {
    /// The server's TOML file of settings; PROOFGATE_* variables override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SettingsFile {
    pub fn source(&self) -> Result<RawSettings, CliError> {
        RawSettings::load(self.config.as_deref()).map_err(CliError::invalid)
    }

    pub fn settings(&self) -> Result<Settings, CliError> {
        Settings::new(self.source()?).map_err(CliError::invalid)
    }
}
