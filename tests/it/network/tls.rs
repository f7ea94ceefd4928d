//! TLS in front of a loopback server, under a certificate authority that no system trusts.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivateKeyDer};
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
};
use tokio_rustls::TlsAcceptor;

use super::proxy::address_in;

pub struct TlsFront {
    pub url: String,
    /// The authority's certificate, in PEM.
    pub authority: String,
    peers: Arc<Mutex<Vec<SocketAddr>>>,
}

impl TlsFront {
    pub async fn start(server: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, format!("The authority for {url}"));
        let authority =
            CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let mut leaf = CertificateParams::new(["127.0.0.1".into()]).unwrap();
        leaf.distinguished_name.push(DnType::CommonName, "127.0.0.1");
        let chain = vec![leaf.signed_by(&key, &authority).unwrap().into()];
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap();
        let config = config.with_no_client_auth().with_single_cert(chain, key);
        let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));

        let front = Self { url, authority: authority.pem(), peers: Arc::default() };
        let peers = front.peers.clone();
        let server = address_in(server).unwrap();
        tokio::spawn(async move {
            while let Ok((client, peer)) = listener.accept().await {
                let handshake = acceptor.accept(client);
                let peers = peers.clone();
                tokio::spawn(async move {
                    let mut client = handshake.await?;
                    peers.lock().unwrap().push(peer);
                    copy_bidirectional(&mut client, &mut TcpStream::connect(server).await?).await
                });
            }
        });
        front
    }

    /// Where the connections since the last call came from.
    pub fn take_peers(&self) -> Vec<SocketAddr> {
        std::mem::take(&mut self.peers.lock().unwrap())
    }
}
