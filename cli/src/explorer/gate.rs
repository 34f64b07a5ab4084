//! Lets in only the browser that opened the printed link, and only from the explorer's own page.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use subtle::ConstantTimeEq;

const COOKIE: &str = "tunefinch";
/// On every reply, unless it has its own.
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
    /// The random path that all is served under. A browser sends a cookie to every port of its
    /// host, so only its path keeps it from other servers on this machine.
    pub folder: Arc<str>,
    listening: IpAddr,
}

impl Gate {
    pub fn new(listening: IpAddr) -> Self {
        // The thread's generator is a cryptographic one, seeded by the system.
        let folder = format!("/{}", hex::encode(rand::random::<[u8; 8]>())).into();
        Self { key: hex::encode(rand::random::<[u8; 16]>()).into(), folder, listening }
    }

    /// The path and query of the link that lets a browser in.
    pub fn entrance(&self) -> String {
        format!("{}/?key={}", self.folder, self.key)
    }

    fn is_key(&self, offered: &str) -> bool {
        offered.as_bytes().ct_eq(self.key.as_bytes()).into()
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
}

pub async fn admit(
    State(gate): State<Gate>,
    cookies: CookieJar,
    request: Request,
    next: Next,
) -> Response {
    let host = request
        .headers()
        .get(header::HOST)
        .and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let origin = request.headers().get(header::ORIGIN).cloned();
    let is_own_origin =
        |host: &Authority| origin.is_none_or(|origin| origin == format!("http://{host}"));
    if !host.is_some_and(|host| gate.is_own(&host) && is_own_origin(&host)) {
        return (
            StatusCode::FORBIDDEN,
            "The explorer answers only its own page, at the address that it printed.",
        )
            .into_response();
    }
    let Query(query) =
        Query::<BTreeMap<String, String>>::try_from_uri(request.uri()).unwrap_or_default();
    let mut response = if request.uri().path() == format!("{}/", gate.folder)
        && query.get("key").is_some_and(|key| gate.is_key(key))
    {
        let cookie = Cookie::build((COOKIE, gate.key.to_string()))
            .path(gate.folder.to_string())
            .http_only(true)
            .same_site(SameSite::Strict);
        (cookies.add(cookie), next.run(request).await).into_response()
    } else if cookies.get(COOKIE).is_some_and(|cookie| gate.is_key(cookie.value())) {
        next.run(request).await
    } else {
        (StatusCode::UNAUTHORIZED, "Open the link that tunefinch printed when it last started.")
            .into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
