//! The page's files, which are built into the binary.

use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../explorer/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "index.html",
    "style.css",
    "icon.svg",
    "api.js",
    "audio.js",
    "chart.js",
    "dom.js",
    "jobs-view.js",
    "keys.js",
    "main.js",
    "map.js",
    "map-input.js",
    "roll.js",
    "scopes.js",
    "sound-list.js",
    "sound-panel.js",
    "sounds-view.js",
    "state.js",
    "training.js",
    "tune-panel.js",
    "tunes-view.js"
];

pub async fn file(uri: Uri) -> Response {
    let wanted = Some(uri.path().trim_start_matches('/'))
        .filter(|name| !name.is_empty())
        .unwrap_or("index.html");
    let Some(&(name, text)) = FILES.iter().find(|(name, _)| *name == wanted) else {
        return (StatusCode::NOT_FOUND, "There is no such page.").into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    ([(CONTENT_TYPE, kind)], text).into_response()
}
