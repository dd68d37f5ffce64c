//! A POST of the notice, with a whole message in `text` for Slack and in `content` for Discord.
//! Each ignores the other's fields, so one body serves both, also through a relay.

use std::time::{Duration, Instant};

use donegate_domain::escalation::Notice;
use donegate_domain::policy::Notify;
use donegate_domain::{Error, Result};
use donegate_http_client::{HttpError, client, send};
use donegate_ports::Environment;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;
use sha2::Sha256;
use url::Url;

/// Discord's limit, here counted in UTF-16 units, of which a character has at least one.
const MAX_CONTENT: usize = 2000;
/// Discord's flag for showing no previews of links.
const SUPPRESS_EMBEDS: u32 = 1 << 2;
/// The pause after a 429 that asks for none.
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);

pub async fn deliver(
    route: &Notify,
    notice: &Notice,
    environment: &dyn Environment,
    timeout: Duration,
) -> Result<()> {
    let variable = |name: &str| {
        let unset = || {
            Error::unavailable(format!("the webhook's variable {name} is not set"))
                .next("set it where donegate runs")
        };
        environment.variable(name).ok_or_else(unset)
    };
    let name = route.url_env.as_deref().unwrap_or_default();
    let failed = |how: String| {
        Error::unavailable(format!("the webhook in {name} {how}"))
            .next("check the URL and its receiver")
    };
    let unreachable = |error: HttpError| failed(format!("failed: {error}")).because(error);
    let url = Url::parse(variable(name)?.trim())
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or_else(|| failed("is no http or https URL".into()))?;

    let url = with_confirmation(url);
    let body = body(notice);
    let signature = match &route.secret_env {
        Some(name) => Some(signature(&variable(name)?, &body)),
        None => None,
    };
    let client = client(&url).map_err(unreachable)?;
    let began = Instant::now();
    let time_left = || timeout.saturating_sub(began.elapsed());
    loop {
        let mut request = client.post(url.clone()).header("content-type", "application/json");
        if let Some(signature) = &signature {
            request = request.header("x-donegate-signature", signature);
        }
        let response = send(request.body(body.clone()), time_left()).await.map_err(unreachable)?;
        // The answer's body is not quoted, since servers repeat the URL in it.
        let refusal = match response.status.as_u16() {
            200..300 => return Ok(()),
            429 => failed(format!("answered {}", response.status)),
            _ => return Err(failed(format!("answered {}", response.status))),
        };
        // A backlog runs into a chat's rate limit, which lifts in a second or two.
        let pause = response.retry_after().unwrap_or_default().max(SHORTEST_PAUSE);
        if pause.saturating_add(SHORTEST_PAUSE) > time_left() {
            let seconds = pause.as_secs().max(1);
            return Err(refusal.next(format!("run `donegate deliver` in {seconds} s or later")));
        }
        tokio::time::sleep(pause).await;
    }
}

/// Unless it is asked to wait, Discord answers with success even for a message that it does not save.
fn with_confirmation(mut url: Url) -> Url {
    let path: Vec<&str> = url.path().split('/').filter(|part| !part.is_empty()).collect();
    let is_discord =
        matches!(path[..], ["api", .., "webhooks", id, _token] if id.parse::<u64>().is_ok());
    if is_discord && !url.query_pairs().any(|(key, _)| key == "wait") {
        url.query_pairs_mut().append_pair("wait", "true");
    }
    url
}

fn body(notice: &Notice) -> String {
    let message = donegate_render::notice::message(notice);
    let mut event = json!(notice);
    // These three are Slack's control characters: unescaped, a title could ping a channel or hide a link.
    event["text"] = message.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").into();
    event["mrkdwn"] = false.into();
    event["content"] = code_block(&message).into();
    event["allowed_mentions"] = json!({"parse": []});
    event["flags"] = SUPPRESS_EMBEDS.into();
    event.to_string()
}

/// The message as Discord shows it unformatted. A long one keeps its last line, which says where the rest is.
fn code_block(message: &str) -> String {
    // A zero-width space between backticks keeps them from closing the block.
    let message = message.replace("``", "`\u{200B}`").replace("``", "`\u{200B}`");
    let block = format!("```\n{message}\n```");
    if block.encode_utf16().count() <= MAX_CONTENT {
        return block;
    }
    let end = format!("…\n{}\n```", message.lines().next_back().unwrap_or_default());
    let mut room = MAX_CONTENT.checked_sub(end.encode_utf16().count());
    let start = block.chars().take_while(|character| {
        room = room.and_then(|room| room.checked_sub(character.len_utf16()));
        room.is_some()
    });
    start.chain(end.chars()).collect()
}

fn signature(key: &str, body: &str) -> String {
    let mac =
        Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes a key of any length");
    format!("sha256={}", hex::encode(mac.chain_update(body).finalize().into_bytes()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_signature_is_that_of_rfc_4231_case_2() {
        let expected = "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
        assert_eq!(super::signature("Jefe", "what do ya want for nothing?"), expected);
    }
}
