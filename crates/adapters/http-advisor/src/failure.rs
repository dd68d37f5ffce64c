//! A request that brought no reply: whether to try again, and what to tell the user.

use std::time::Duration;

use donegate_domain::policy::Timeout;
use donegate_domain::{Error, text};
use donegate_http_client::{HttpError, Response};
use serde_json::Value;

use crate::endpoint::Endpoint;
use crate::provider::SET_CONTEXT;

const OUT_OF_CREDIT: [&str; 5] =
    ["insufficient_quota", "spend_limit", "credit_balance", "credit balance", "billing_hard_limit"];
const OVERFLOW: [&str; 6] = [
    "context size",
    "context_size",
    "context length",
    "context_length",
    "context window",
    "too long",
];

/// Why one request gave no reply.
pub enum Failure {
    Transport(HttpError),
    /// An error status, or a body that is an error or is not JSON.
    Answered(Box<Response>),
}

impl Failure {
    /// Whether the same request may succeed a moment later.
    pub fn is_transient(&self) -> bool {
        let response = match self {
            Self::Transport(error) => {
                return matches!(error, HttpError::Unreachable(_) | HttpError::Broken(_));
            }
            Self::Answered(response) => response,
        };
        match response.header("x-should-retry") {
            _ if mentions(response, &OUT_OF_CREDIT) || mentions(response, &OVERFLOW) => false,
            Some("true") => true,
            Some("false") => false,
            // OpenRouter holds credit for the requests in flight, and then says when to come back.
            _ if response.status == 402 => self.retry_after().is_some(),
            _ => matches!(response.status.as_u16(), 408 | 409 | 429 | 500..),
        }
    }

    pub fn is_overload(&self) -> bool {
        matches!(self, Self::Answered(response) if response.status == 529)
    }

    /// How long the server asked us to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        let Self::Answered(response) = self else { return None };
        response.retry_after()
    }

    /// Whether the server refused the request for a parameter that goes by one of these words.
    pub fn refuses(&self, words: &[&str]) -> bool {
        matches!(self, Self::Answered(response)
            if matches!(response.status.as_u16(), 400 | 422) && mentions(response, words))
    }

    /// The provider's own reason, with the setting to change.
    pub fn explain(&self, endpoint: &Endpoint, timeout: Timeout) -> Error {
        let server = endpoint.server();
        let response = match self {
            Self::Answered(response) => response,
            Self::Transport(HttpError::TimedOut) => {
                return Error::unavailable(format!("{server} gave no reply within {timeout}"))
                    .next("check the server, or raise `timeout` under [advisor]");
            }
            Self::Transport(error @ HttpError::Untrusted(_)) => {
                return Error::unavailable(format!("{server}: {error}"))
                    .next("set SSL_CERT_FILE, or check `base_url` under [advisor]")
                    .because(error.clone());
            }
            Self::Transport(error) => {
                return Error::unavailable(format!("{server}: {error}"))
                    .next("check that the server is up, and `base_url` under [advisor]")
                    .because(error.clone());
            }
        };
        let wait = self.retry_after().map(|wait| format!(" (retry after {} s)", wait.as_secs()));
        let next = match response.status.as_u16() {
            status if status == 402 || mentions(response, &OUT_OF_CREDIT) => {
                "add credit or raise the spend limit with the provider"
            }
            401 | 403 => &endpoint.how_to_set_key(),
            413 => SET_CONTEXT,
            _ if mentions(response, &OVERFLOW) => SET_CONTEXT,
            400 if mentions(response, &["max_tokens"]) => "lower `reply_tokens` under [advisor]",
            300..=399 => {
                "redirects are not followed: set `base_url` under [advisor] to the final address"
            }
            408 | 409 | 429 | 500.. => "review again later, or set another `model` under [advisor]",
            _ => "check `model` and `base_url` under [advisor]",
        };
        let status = response.status;
        let wait = wait.unwrap_or_default();
        Error::unavailable(format!("{server} answered {status}{wait}: {}", reason(response)))
            .next(next)
    }
}

fn mentions(response: &Response, phrases: &[&str]) -> bool {
    let body = text::decode(&response.body).to_lowercase();
    !response.status.is_success() && phrases.iter().any(|phrase| body.contains(phrase))
}

/// The provider's own words, wherever its API puts them.
fn reason(response: &Response) -> String {
    let raw = text::decode(&response.body);
    let body = match serde_json::from_str::<Value>(&raw) {
        Ok(body) => body,
        Err(error) if response.status.is_success() && error.is_eof() => {
            return "the body was cut short".into();
        }
        Err(_) if response.status.is_success() => return format!("the body is not JSON: {raw}"),
        Err(_) if raw.trim().is_empty() => return "it gave no reason".into(),
        Err(_) => Value::Null,
    };
    let places = [
        "/error/message",
        "/0/error/message",
        "/choices/0/error/message",
        "/error",
        "/message",
        "/detail",
    ];
    places.iter().find_map(|place| body.pointer(place)?.as_str()).unwrap_or(&raw).to_owned()
}
