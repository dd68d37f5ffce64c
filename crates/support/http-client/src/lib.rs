//! How donegate's adapters speak HTTP: TLS, no redirects, a deadline and a bounded body.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, StatusCode, Url, redirect};
use url::Host;

const LONGEST_CONNECT: Duration = Duration::from_secs(15);
pub const MAX_BODY_BYTES: usize = 8 << 20;

/// No message holds the URL, which may be a secret.
#[derive(Clone, Debug, thiserror::Error)]
pub enum HttpError {
    #[error("could not connect: {}", root_cause(.0))]
    Unreachable(#[source] Arc<reqwest::Error>),
    #[error("its certificate is not trusted ({}); for a private CA, set SSL_CERT_FILE to a PEM file that holds it", root_cause(.0))]
    Untrusted(#[source] Arc<reqwest::Error>),
    #[error("no answer in time")]
    TimedOut,
    #[error("the connection broke before the answer was complete: {}", root_cause(.0))]
    Broken(#[source] Arc<reqwest::Error>),
    #[error("the answer is larger than {} MiB", MAX_BODY_BYTES >> 20)]
    TooLarge,
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        let error = Arc::new(error.without_url());
        if is_bad_certificate(error.as_ref()) {
            Self::Untrusted(error)
        } else if error.is_connect() || error.is_builder() {
            Self::Unreachable(error)
        } else if error.is_timeout() {
            Self::TimedOut
        } else {
            Self::Broken(error)
        }
    }
}

/// An I/O error does not give what it wraps as its source.
fn is_bad_certificate(error: &(dyn std::error::Error + 'static)) -> bool {
    let wrapped = error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
    matches!(error.downcast_ref(), Some(rustls::Error::InvalidCertificate(_)))
        || wrapped.map(|inner| inner as _).or(error.source()).is_some_and(is_bad_certificate)
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    /// How long the server asked us to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        let number = |name| self.header(name)?.parse::<f64>().ok();
        let date = || {
            let parser = jiff::fmt::rfc2822::DateTimeParser::new();
            let date = parser.parse_timestamp(self.header("retry-after")?).ok()?;
            Some(date.duration_since(Timestamp::now()).as_secs_f64())
        };
        let millis = number("retry-after-ms").map(|millis| millis / 1000.0);
        let seconds = millis.or_else(|| number("retry-after")).or_else(date)?;
        Some(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX))
    }
}

/// A client for the server at `url`. It follows no redirect, which would carry a key or a body to another host.
///
/// For `https` this reads the system's certificates, so call it when there is something to send.
pub fn client(url: &Url) -> Result<Client, HttpError> {
    // An error only means that a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but the SQL store uses it too"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("donegate/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(LONGEST_CONNECT);
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    Ok(builder.build()?)
}

/// Sends the request and reads the whole answer, whatever its status, within `timeout`.
pub async fn send(request: RequestBuilder, timeout: Duration) -> Result<Response, HttpError> {
    let mut response = request.timeout(timeout).send().await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MAX_BODY_BYTES {
            return Err(HttpError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Response {
        status: response.status(),
        headers: std::mem::take(response.headers_mut()),
        body,
    })
}

pub fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}
