//! Reaching GitHub through a proxy, and under a private certificate authority.

mod proxy;
mod tls;

use std::process::Command;

use axum::{
    Router,
    http::HeaderMap,
    response::Redirect,
    routing::{any, get},
};
use http::Request;
use proofgate::internals::{
    Clock,
    github::HttpTransport,
    settings::{NetworkSettings, ProxyAddress},
};
use tempfile::TempDir;

use self::{
    proxy::{PASSWORD, Proxy, credentials},
    tls::TlsFront,
};
use crate::{
    fake::{Commit, GitHub, Repo},
    support::{self, Ran, serve},
    world::{Binary, installed_repo, settings_for, states},
};

const POLICY: &str = "version: 1
runners: { hosted: { labels: [ubuntu-latest] } }
checks: { lint: { paths: ['src/**'], runner: hosted, run: 'true' } }
";

struct Stage {
    github: GitHub,
    repo: Repo,
    front: TlsFront,
    proxy: Proxy,
    data: TempDir,
}

impl Stage {
    async fn new() -> Self {
        let github = GitHub::start(Clock::System);
        let repo = installed_repo(&github, POLICY, Commit::new());
        let front = TlsFront::start(&github.url()).await;
        let proxy = Proxy::start(&[&front.url, &github.storage_url()]).await;
        let data = TempDir::new().unwrap();
        let another = TlsFront::start(&github.url()).await;
        for (folder, authority) in [("ours", &front.authority), ("theirs", &another.authority)] {
            std::fs::create_dir(data.path().join(folder)).unwrap();
            std::fs::write(data.path().join(folder).join("ca.pem"), authority).unwrap();
        }
        Self { github, repo, front, proxy, data }
    }

    /// `variables` is like `A=b C=d`, where `PROXY` stands for the proxy's address and password.
    fn command(&self, name: &str, variables: &str) -> Command {
        let api = format!("{}/api/v3", self.front.url);
        let settings =
            [("github_url", &*self.front.url), ("github_api_url", &api), ("listen", "127.0.0.1:0")];
        let mut command = support::proofgate();
        command.arg(name).current_dir(&self.data).env("SSL_CERT_FILE", "ours/ca.pem");
        for (key, value) in settings_for(&self.github, self.data.path(), &settings) {
            command.env(format!("PROOFGATE_{}", key.to_uppercase()), value);
        }
        for (name, value) in variables.split(' ').filter_map(|pair| pair.split_once('=')) {
            let value = value.replace("WRONG", &self.proxy.url("wrong-s3cret"));
            command.env(name, value.replace("PROXY", &self.proxy.url(PASSWORD)));
        }
        command
    }

    fn doctor(&self, variables: &str) -> Ran {
        self.github.set_webhook_url("https://ci.example.com/webhook");
        for delivery in self.github.take_deliveries() {
            self.github.record_outcome(&delivery, Some(202));
        }
        let ran = support::run(&mut self.command("doctor", variables));
        assert!(!ran.printed().contains("s3cret"), "{ran:?}");
        ran
    }

    /// For each connection to GitHub since the last call, whether it came through the proxy.
    fn take_routes(&self) -> Vec<bool> {
        let peers = self.front.take_peers();
        let passed = self.proxy.passed();
        peers.iter().map(|peer| passed.iter().any(|one| one.from == *peer)).collect()
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_api_git_and_downloads_take_the_proxy_and_its_password_is_in_no_log() {
    let stage = Stage::new().await;
    let variables = "HTTPS_PROXY=PROXY http_proxy=PROXY PROOFGATE_LOG=trace,sqlx=off";
    let server = Binary::spawn(&mut stage.command("serve", variables));
    for (branch, path, lint) in [("a", "docs/a", "lint: skipped"), ("b", "src/b", "lint: success")]
    {
        let pr = stage.repo.open_pr(branch, Commit::new().write(path, ""));
        server.judge(&stage.github, &pr).await;
        assert_eq!(states(&pr.checks()), [lint, "proofgate: success"]);
    }
    assert!(!stage.take_routes().contains(&false));
    let passed = stage.proxy.passed();
    assert!(passed.iter().any(|one| one.head.contains("/blobs/")), "{passed:?}");
    assert!(passed.iter().all(|one| !one.head.contains("Bearer")));
    let log = server.log();
    assert!(!log.contains("s3cret") && !log.contains(&credentials()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_api_and_git_agree_on_the_way_and_on_whom_to_trust() {
    let stage = Stage::new().await;
    for (variables, is_proxied) in [
        ("HTTPS_PROXY=PROXY", true),
        ("https_proxy=PROXY HTTPS_PROXY=WRONG", true),
        ("https_proxy= HTTPS_PROXY=PROXY", true),
        ("ALL_PROXY=PROXY NO_PROXY=.example.com", true),
        ("http_proxy=PROXY", false),
        ("HTTPS_PROXY=PROXY NO_PROXY=example.com,127.0.0.1", false),
        ("HTTPS_PROXY=PROXY no_proxy=*", false),
        ("SSL_CERT_FILE=theirs/ca.pem SSL_CERT_DIR=theirs:ours", false),
    ] {
        stage.doctor(variables).succeeded();
        let routes = stage.take_routes();
        assert!(routes.len() > 1 && !routes.contains(&!is_proxied), "{variables}: {routes:?}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn doctor_says_what_stands_in_the_way() {
    let stage = Stage::new().await;
    for (variables, status, cause) in [
        ("HTTPS_PROXY=WRONG", 3, "proxy authorization required"),
        ("SSL_CERT_FILE=theirs/ca.pem", 3, "invalid peer certificate"),
        ("GIT_SSL_CAINFO=/dev/null", 1, "git cannot fetch"),
        ("SSL_CERT_FILE=missing.pem", 2, "no certificate is found"),
        ("HTTPS_PROXY=http://ci:s3cret/pw@127.0.0.1:1", 2, "variable HTTPS_PROXY"),
    ] {
        let ran = stage.doctor(variables);
        assert!(ran.status == status && ran.printed().contains(cause), "{variables}: {ran:?}");
    }
}

#[test]
fn a_proxys_address_is_read_as_git_reads_it_and_its_password_is_hidden() {
    for (text, expected) in [
        ("proxy.test:3128", Some("http://proxy.test:3128")),
        ("HTTP://proxy.test:80/", Some("http://proxy.test:80")),
        ("http://proxy.test", Some("http://proxy.test:1080")),
        ("https://proxy.test", Some("https://proxy.test:443")),
        ("socks5h://a:b@[::1]:9", Some("socks5h://a:b@[::1]:9")),
        ("http://a:b@c@proxy.test:1", Some("http://a:b%40c@proxy.test:1")),
        ("http://a:12/34@proxy.test:1", None),
        ("http://a:12#34@proxy.test:1", None),
        ("ftp://proxy.test:1", None),
        ("http://", None),
    ] {
        let read = ProxyAddress::parse(text).map(|address| address.expose_secret());
        assert_eq!(read.as_deref(), expected, "{text}");
    }
    let https_proxy = ProxyAddress::parse(&format!("ci:{PASSWORD}@proxy.test:1"));
    let network = NetworkSettings { https_proxy, ..Default::default() };
    assert!(!format!("{network:?}").contains("s3cret"));
    assert_eq!(network.redact(&format!("{PASSWORD} s3cret/@pw {}", credentials())), "*** *** ***");
}

/// Slack's messages are sent in this way, and its address is a secret.
#[tokio::test]
async fn a_post_to_another_host_takes_the_proxy_and_no_error_shows_its_address() {
    let slack = serve(Router::new().route("/hook/s3cret", any(async |body: String| body))).await;
    let proxy = Proxy::start(&[&slack]).await;
    let send = async |password, url: &str| {
        let address = ProxyAddress::parse(&proxy.url(password));
        let network = NetworkSettings {
            https_proxy: address.clone(),
            http_proxy: address,
            ..Default::default()
        };
        let request = Request::post(format!("{url}/hook/s3cret")).body("text".into()).unwrap();
        HttpTransport::new(network).unwrap().send(request).await
    };
    assert_eq!(send(PASSWORD, &slack).await.unwrap().body, b"text");
    assert_eq!(proxy.passed().len(), 1);
    for url in [slack.clone(), slack.replace("http:", "https:")] {
        let error = send("wrong", &url).await.unwrap_err();
        assert!(!error.is_final() && !error.to_string().contains("s3cret"), "{error}");
    }
}

#[tokio::test]
async fn only_a_read_follows_redirects_and_its_token_stays_with_its_host() {
    let echo = get(async |headers: HeaderMap| format!("{headers:?}"));
    let routes = Router::new().route("/echo", echo);
    let routes = routes.route("/moved", any(async || Redirect::temporary("/echo")));
    let away = serve(routes.clone()).await + "/moved";
    let routes = routes.route("/away", get(async move || Redirect::temporary(&away)));
    let home = serve(routes.route("/loop", get(async || Redirect::temporary("/loop")))).await;
    let transport = HttpTransport::new(NetworkSettings::default()).unwrap();
    let send = async |method: &str, path: &str| {
        let request = Request::builder().method(method).uri(format!("{home}{path}"));
        transport.send(request.header("authorization", "token").body(String::new()).unwrap()).await
    };
    let at_home = support::text(&send("GET", "/moved").await.unwrap().body);
    for part in ["authorization", "proofgate/", "2022-11-28"] {
        assert!(at_home.contains(part), "{at_home}");
    }
    let elsewhere = support::text(&send("GET", "/away").await.unwrap().body);
    assert!(elsewhere.contains("proofgate/") && !elsewhere.contains("authorization"));
    assert_eq!(send("POST", "/moved").await.unwrap().status, 307);
    assert!(send("GET", "/loop").await.unwrap_err().to_string().contains("redirects"));
}
