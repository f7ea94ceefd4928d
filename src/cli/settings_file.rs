//! The server's settings, for the commands that read them.

use std::path::PathBuf;

use super::exit::Failure;
use crate::settings::{Settings, Source};

#[derive(Debug, clap::Args)]
pub struct SettingsFile {
    /// The server's TOML file of settings; PROOFGATE_* variables override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SettingsFile {
    pub fn source(&self) -> Result<Source, Failure> {
        Source::load(self.config.as_deref()).map_err(Failure::invalid)
    }

    pub fn settings(&self) -> Result<Settings, Failure> {
        Settings::new(self.source()?).map_err(Failure::invalid)
    }
}
