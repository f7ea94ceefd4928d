//! The proxies and certificate authorities that the environment names. The API client and git
//! both get them from here, as each would read the variables in a way of its own.

use std::{env, fmt, sync::Arc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

const PROXY_SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];

/// The port that git takes for a proxy without one.
const USUAL_PROXY_PORT: u16 = 1080;

/// The default connects directly, and trusts what the system trusts.
#[derive(Debug, Clone, Default)]
pub struct NetworkSettings {
    pub https_proxy: Option<ProxyAddress>,
    pub http_proxy: Option<ProxyAddress>,
    /// The hosts that are reached directly, separated by commas.
    pub no_proxy: String,
    /// Certificates in DER, which take the place of the system's.
    pub authorities: Option<Arc<[Vec<u8>]>>,
}

/// A proxy's address may hold a password, which `Debug` leaves out.
#[derive(Clone)]
pub struct ProxyAddress(Url);

#[derive(Debug, thiserror::Error)]
pub enum NetworkSettingsError {
    #[error(
        "variable {0}: write `http://HOST:PORT`, or `http://USER:PASSWORD@HOST:PORT` with the password percent-encoded"
    )]
    Proxy(&'static str),
    #[error("no certificate is found where SSL_CERT_FILE and SSL_CERT_DIR point: {0}")]
    NoAuthorities(String),
}

impl NetworkSettings {
    /// The names and their order are git's, which does not read `HTTP_PROXY` in capitals.
    pub fn from_env() -> Result<Self, NetworkSettingsError> {
        let no_proxy = first_set(&["no_proxy", "NO_PROXY"]).map(|(_, hosts)| hosts);
        let no_proxy = no_proxy.unwrap_or_default();
        let authorities = named_authorities()?;
        if no_proxy.split(',').any(|host| host.trim() == "*") {
            return Ok(Self { authorities, ..Self::default() });
        }
        Ok(Self {
            https_proxy: proxy(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"])?,
            http_proxy: proxy(&["http_proxy", "all_proxy", "ALL_PROXY"])?,
            no_proxy,
            authorities,
        })
    }

    /// Hides the proxies' passwords in a text that may quote an address or a request.
    pub fn redact(&self, text: &str) -> String {
        let proxies = self.https_proxy.iter().chain(&self.http_proxy);
        let secrets = proxies.flat_map(ProxyAddress::spellings_of_password);
        secrets.fold(text.into(), |text, secret| text.replace(&secret, "***"))
    }
}

impl ProxyAddress {
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        let scheme = scheme.to_ascii_lowercase();
        // Under a scheme that it knows, the parser would not tell a usual port from none.
        let mut url = Url::parse(&format!("proxy://{rest}")).ok()?;
        // What follows the port is the rest of a password with a bare `/`, `?` or `#`.
        let ends_with_port = matches!(&url[Position::AfterPort..], "" | "/");
        if !PROXY_SCHEMES.contains(&scheme.as_str()) || !ends_with_port {
            return None;
        }
        if url.port().is_none() && scheme != "https" {
            url.set_port(Some(USUAL_PROXY_PORT)).ok()?;
        }
        Url::parse(&format!("{scheme}{}", &url[Position::AfterScheme..])).ok().map(Self)
    }

    /// The whole address, with its password and its port.
    pub fn expose_secret(&self) -> String {
        let port = self.0.port_or_known_default().unwrap_or(USUAL_PROXY_PORT);
        format!("{}:{port}", &self.0[..Position::AfterHost])
    }

    fn spellings_of_password(&self) -> Vec<String> {
        let Some(encoded) = self.0.password() else { return Vec::new() };
        let user = percent_decode_str(self.0.username()).decode_utf8_lossy();
        let password = percent_decode_str(encoded).decode_utf8_lossy();
        vec![BASE64_STANDARD.encode(format!("{user}:{password}")), encoded.into(), password.into()]
    }
}

impl fmt::Debug for ProxyAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0[Position::BeforeHost..Position::AfterPort])
    }
}

/// An empty value sets nothing, as Compose and systemd pass unset variables that way.
fn first_set(names: &[&'static str]) -> Option<(&'static str, String)> {
    names.iter().find_map(|&name| {
        let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then_some((name, value))
    })
}

fn proxy(names: &[&'static str]) -> Result<Option<ProxyAddress>, NetworkSettingsError> {
    let Some((name, value)) = first_set(names) else { return Ok(None) };
    ProxyAddress::parse(&value).map(Some).ok_or(NetworkSettingsError::Proxy(name))
}

fn named_authorities() -> Result<Option<Arc<[Vec<u8>]>>, NetworkSettingsError> {
    if first_set(&["SSL_CERT_FILE", "SSL_CERT_DIR"]).is_none() {
        return Ok(None);
    }
    let loaded = rustls_native_certs::load_native_certs();
    if loaded.certs.is_empty() {
        let cause = loaded.errors.first().map_or("write them in PEM".into(), ToString::to_string);
        return Err(NetworkSettingsError::NoAuthorities(cause));
    }
    Ok(Some(loaded.certs.iter().map(|certificate| certificate.to_vec()).collect()))
}
