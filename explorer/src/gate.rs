//! Lets in only the browser that opened the printed link, and only from the explorer's own page.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use subtle::ConstantTimeEq;

const COOKIE: &str = "tunefinch";
/// These go on every reply that lacks its own.
const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

#[derive(Clone)]
pub struct Gate {
    key: Arc<str>,
    folder: Arc<str>,
    listening: IpAddr,
}

/// What a request has shown of its right to an answer.
#[derive(Debug, PartialEq, Eq)]
enum Credentials {
    /// It is for another host's name, or from another site's page.
    Foreign,
    Missing,
    /// It opens the printed link.
    Link,
    Cookie,
}

impl Gate {
    pub fn new(listening: IpAddr) -> Self {
        // The thread's generator is a cryptographic one, seeded by the system.
        let folder = format!("/{}", hex::encode(rand::random::<[u8; 8]>())).into();
        Self { key: hex::encode(rand::random::<[u8; 16]>()).into(), folder, listening }
    }

    /// The random path that all is served under. A browser sends a cookie to every port of its
    /// host, so only its path keeps it from other servers on this machine.
    pub fn folder(&self) -> &str {
        &self.folder
    }

    /// The path and query of the link that lets a browser in.
    pub fn entrance(&self) -> String {
        format!("{}/?key={}", self.folder, self.key)
    }

    fn credentials(&self, uri: &Uri, headers: &HeaderMap) -> Credentials {
        if !self.is_from_own_page(headers) {
            return Credentials::Foreign;
        }
        let Query(query) = Query::<BTreeMap<String, String>>::try_from_uri(uri).unwrap_or_default();
        let is_entrance = uri.path() == format!("{}/", self.folder);
        if is_entrance && query.get("key").is_some_and(|key| self.is_key(key)) {
            return Credentials::Link;
        }
        match CookieJar::from_headers(headers).get(COOKIE) {
            Some(cookie) if self.is_key(cookie.value()) => Credentials::Cookie,
            _ => Credentials::Missing,
        }
    }

    fn is_key(&self, offered: &str) -> bool {
        offered.as_bytes().ct_eq(self.key.as_bytes()).into()
    }

    fn is_from_own_page(&self, headers: &HeaderMap) -> bool {
        let host = headers.get(header::HOST).map(|host| Authority::try_from(host.as_bytes()));
        let Some(Ok(host)) = host else { return false };
        let own_origin = format!("http://{host}");
        self.is_own(&host) && headers.get(header::ORIGIN).is_none_or(|origin| *origin == own_origin)
    }

    /// Any other name could be another site's, pointed at this machine. The port is free, since
    /// a container's or a tunnel's differs from ours.
    fn is_own(&self, host: &Authority) -> bool {
        let is_ours = |ip: IpAddr| {
            ip.is_loopback() || ip == self.listening || self.listening.is_unspecified()
        };
        host.host() == "localhost"
            || host.host().trim_matches(['[', ']']).parse().is_ok_and(is_ours)
    }

    fn cookie(&self) -> CookieJar {
        let cookie = Cookie::build((COOKIE, self.key.to_string()))
            .path(self.folder.to_string())
            .http_only(true)
            .same_site(SameSite::Strict);
        CookieJar::new().add(cookie)
    }
}

pub async fn admit(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let mut response = match gate.credentials(request.uri(), request.headers()) {
        Credentials::Foreign => {
            let words = "The explorer answers only its own page, at the address that it printed.";
            return (StatusCode::FORBIDDEN, words).into_response();
        }
        Credentials::Missing => {
            let words = "Open the link that `tunefinch explore` printed; a coordinator's is \
                         printed by `tunefinch explore --link`.";
            (StatusCode::UNAUTHORIZED, words).into_response()
        }
        Credentials::Link => (gate.cookie(), next.run(request).await).into_response(),
        Credentials::Cookie => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: (&str, &str) = ("host", "127.0.0.1:8000");

    fn gate_on(address: &str) -> Gate {
        Gate::new(address.parse().unwrap())
    }

    fn shown(gate: &Gate, uri: &str, headers: &[(&str, &str)]) -> Credentials {
        let header = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
        gate.credentials(&uri.parse().unwrap(), &headers.iter().map(header).collect())
    }

    #[test]
    fn the_key_lets_in_only_at_the_entrance_or_as_a_cookie() {
        let gate = gate_on("127.0.0.1");
        let cookie = format!("{COOKIE}={}", gate.key);
        assert_eq!(shown(&gate, &gate.entrance(), &[HOST]), Credentials::Link);
        assert_eq!(shown(&gate, "/api", &[HOST, ("cookie", &cookie)]), Credentials::Cookie);

        let elsewhere = format!("{}/api?key={}", gate.folder, gate.key);
        let another_key = format!("{}/?key={}", gate.folder, gate_on("127.0.0.1").key);
        for uri in [elsewhere, another_key, format!("{}/?key=", gate.folder)] {
            assert_eq!(shown(&gate, &uri, &[HOST]), Credentials::Missing, "{uri}");
        }
        let cut_short = ("cookie", &cookie[..cookie.len() - 1]);
        assert_eq!(shown(&gate, "/api", &[HOST, cut_short]), Credentials::Missing);
    }

    #[test]
    fn the_key_is_no_help_from_another_origin() {
        let gate = gate_on("127.0.0.1");
        let from = |origin| shown(&gate, &gate.entrance(), &[HOST, ("origin", origin)]);
        assert_eq!(from("http://127.0.0.1:8000"), Credentials::Link);
        for origin in ["http://127.0.0.1:8001", "http://elsewhere.test", "null"] {
            assert_eq!(from(origin), Credentials::Foreign, "{origin}");
        }
        assert_eq!(shown(&gate, &gate.entrance(), &[]), Credentials::Foreign);
    }

    #[test]
    fn a_host_is_localhost_or_an_address_that_is_listened_on() {
        for (listening, host, is_own) in [
            ("127.0.0.1", "localhost:1", true),
            ("127.0.0.1", "[::1]:1", true),
            ("127.0.0.1", "192.0.2.1:1", false),
            ("192.0.2.1", "192.0.2.1:1", true),
            ("0.0.0.0", "192.0.2.1:1", true),
            ("0.0.0.0", "elsewhere.test:1", false),
        ] {
            let found = gate_on(listening).is_own(&host.parse().unwrap());
            assert_eq!(found, is_own, "{host} on {listening}");
        }
    }
}
