//! A proxy on loopback that asks for a password, and leads only to the servers that it is given.

use std::{
    io,
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use tokio::{
    io::{AsyncReadExt as _, AsyncWriteExt as _, copy_bidirectional},
    net::{TcpListener, TcpStream},
};

/// As it is written in an address.
pub const PASSWORD: &str = "s3cret%2F%40pw";

#[derive(Clone)]
pub struct Proxy {
    address: SocketAddr,
    servers: Vec<SocketAddr>,
    passed: Arc<Mutex<Vec<Passed>>>,
}

/// A connection that was let through.
#[derive(Debug, Clone)]
pub struct Passed {
    /// Of the first request.
    pub head: String,
    /// The address that the server saw it come from.
    pub from: SocketAddr,
}

pub fn credentials() -> String {
    BASE64_STANDARD.encode("ci:s3cret/@pw")
}

impl Proxy {
    pub async fn start(servers: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let servers = servers.iter().map(|url| address_in(url).unwrap()).collect();
        let proxy =
            Self { address: listener.local_addr().unwrap(), servers, passed: Arc::default() };
        let serving = proxy.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serving.clone().relay(client));
            }
        });
        proxy
    }

    pub fn url(&self, password: &str) -> String {
        format!("http://ci:{password}@{}", self.address)
    }

    pub fn passed(&self) -> Vec<Passed> {
        self.passed.lock().unwrap().clone()
    }

    async fn relay(self, mut client: TcpStream) -> io::Result<()> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(client.read_u8().await?.into());
        }
        if !head.contains(&credentials()) {
            let refusal = "HTTP/1.1 407 No\r\nproxy-authenticate: Basic realm=\"proxy\"\r\n\
                content-length: 0\r\nconnection: close\r\n\r\n";
            return client.write_all(refusal.as_bytes()).await;
        }
        let target = head.split(' ').nth(1).and_then(address_in);
        let Some(target) = target.filter(|target| self.servers.contains(target)) else {
            return client.write_all(b"HTTP/1.1 502 No\r\ncontent-length: 0\r\n\r\n").await;
        };
        let mut server = TcpStream::connect(target).await?;
        self.passed.lock().unwrap().push(Passed { head: head.clone(), from: server.local_addr()? });
        if head.starts_with("CONNECT") {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        } else {
            server.write_all(head.as_bytes()).await?;
        }
        copy_bidirectional(&mut client, &mut server).await.map(drop)
    }
}

/// Of `HOST:PORT`, or of a whole address.
pub fn address_in(target: &str) -> Option<SocketAddr> {
    target.split('/').find_map(|part| part.parse().ok())
}
