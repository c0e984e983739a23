//! The HTTP client, which applies the download policy to `ureq`.

mod connection;
mod proxy;
mod session;
mod transfer;
mod url;

use std::sync::Arc;

use connection::StrictConnector;
pub(crate) use session::{HttpResolver, ResponseBody, Session};
pub(crate) use transfer::ResponseHead;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, DefaultConnector};
pub(crate) use url::HttpUrl;
pub use url::{file_name, side_file_url};

use super::Limits;

/// Downloads models. Clones share a connection pool.
///
/// It trusts the system's certificates, and reads curl's proxy variables. Loopback addresses are
/// never proxied.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
    limits: Limits,
}

impl Client {
    /// Creates a client with the default [`Limits`].
    pub fn new() -> Self {
        Self::with_limits(Limits::default())
    }

    /// Creates a client that applies `limits` to each load.
    pub fn with_limits(limits: Limits) -> Self {
        #[allow(deprecated, reason = "ring has no post-quantum ciphers, but builds in seconds")]
        let tls_config = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let agent_config = Agent::config_builder()
            .user_agent(concat!("meshwright/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls_config.build())
            .http_status_as_error(false)
            // `transfer` follows redirects, so that it can check each target before requesting it.
            .max_redirects(0)
            .timeout_resolve(Some(limits.silence))
            .timeout_connect(Some(limits.silence))
            .timeout_per_write(Some(limits.silence))
            .timeout_per_read(Some(limits.silence));
        let connector = DefaultConnector::new().chain(StrictConnector);
        let agent = Agent::with_parts(agent_config.build(), connector, DefaultResolver::default());
        Self { agent, limits }
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::new()
    }
}
