//! What differs between GitHub's products, and between runners' platforms.

use std::time::Duration;

/// The most that a job can have on one of GitHub's own runners. Those are ended after six hours,
/// and the rest is for setting up, saving the logs and uploading them.
pub const HOSTED_TIMEOUT: Duration = Duration::from_mins(5 * 60 + 45);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum GitHubProduct {
    /// github.com, and Enterprise Cloud on ghe.com.
    #[default]
    Cloud,
    EnterpriseServer,
}

impl GitHubProduct {
    /// The product behind a git remote's address. An SSH alias, a local proxy or a path does not
    /// tell, and counts as github.com.
    pub fn of_remote(address: &str) -> Self {
        let url = url::Url::parse(address);
        let host = match &url {
            Ok(url) if url.has_host() => url.host_str(),
            // The short form for SSH, `user@host:path`.
            _ => address.split_once(':').and_then(|(login, _)| login.rsplit('@').next()),
        };
        let host = host.unwrap_or_default().to_ascii_lowercase();
        // `github.com-work` is the usual alias for a second account.
        let is_cloud = matches!(host.as_str(), "github.com" | "ssh.github.com" | "www.github.com")
            || host.starts_with("github.com-")
            || host.ends_with(".ghe.com");
        let is_loopback = host.starts_with("127.");
        if is_cloud || is_loopback || !host.contains('.') {
            return Self::Cloud;
        }
        Self::EnterpriseServer
    }
}

/// A kind of runner that Proofgate can be built for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunnerPlatform {
    /// `runner.os` and `runner.arch`, as a workflow spells them.
    pub name: &'static str,
    /// The build's name in a release, and in the server's `builds_dir`.
    pub file: &'static str,
}

impl RunnerPlatform {
    pub const LINUX_X64: Self =
        Self { name: "Linux-X64", file: "proofgate-x86_64-unknown-linux-musl" };
    pub const LINUX_ARM64: Self =
        Self { name: "Linux-ARM64", file: "proofgate-aarch64-unknown-linux-musl" };
    pub const MACOS_X64: Self = Self { name: "macOS-X64", file: "proofgate-x86_64-apple-darwin" };
    pub const MACOS_ARM64: Self =
        Self { name: "macOS-ARM64", file: "proofgate-aarch64-apple-darwin" };
    pub const WINDOWS_X64: Self =
        Self { name: "Windows-X64", file: "proofgate-x86_64-pc-windows-msvc.exe" };
    pub const ALL: [Self; 5] =
        [Self::LINUX_X64, Self::LINUX_ARM64, Self::MACOS_X64, Self::MACOS_ARM64, Self::WINDOWS_X64];

    /// From Rust's names for a system and a processor.
    pub fn of_target(os: &str, arch: &str) -> Option<Self> {
        match (os, arch) {
            ("linux", "x86_64") => Some(Self::LINUX_X64),
            ("linux", "aarch64") => Some(Self::LINUX_ARM64),
            ("macos", "x86_64") => Some(Self::MACOS_X64),
            ("macos", "aarch64") => Some(Self::MACOS_ARM64),
            ("windows", "x86_64") => Some(Self::WINDOWS_X64),
            _ => None,
        }
    }

    /// `None` unless the label is that of one of GitHub's own runners.
    pub fn of_hosted_label(label: &str) -> Option<Self> {
        match label.split_once('-')? {
            ("ubuntu", rest) if rest.ends_with("-arm") => Some(Self::LINUX_ARM64),
            ("ubuntu", _) => Some(Self::LINUX_X64),
            ("macos", rest) if rest.ends_with("-intel") || rest.ends_with("-large") => {
                Some(Self::MACOS_X64)
            }
            ("macos", _) => Some(Self::MACOS_ARM64),
            ("windows", _) => Some(Self::WINDOWS_X64),
            _ => None,
        }
    }
}
