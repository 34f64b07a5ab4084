//! The explorer's server, without a browser; `explorer/tests/browser` drives the page.

use serde_json::{Value, json};

use crate::sandbox::{Running, Sandbox, http};

struct Visit {
    url: String,
    /// The path that the page is under.
    folder: String,
    /// `Host` and `Cookie`.
    headers: String,
    explorer: Running,
}

impl Visit {
    fn start(sandbox: &Sandbox) -> Self {
        let (explorer, url) = sandbox.serve(&mut sandbox.command("explore --json"));
        let (host, link) = url.trim_start_matches("http://").split_once('/').unwrap();
        let (status, reply) =
            http(&url, &format!("GET /{link}"), &format!("host: {host}\r\n"), b"");
        let reply = String::from_utf8(reply).unwrap();
        let cookie = reply.lines().find_map(|line| line.strip_prefix("set-cookie: ")).unwrap();
        assert!(status == 200 && cookie.contains("SameSite=Strict") && cookie.contains("HttpOnly"));
        let headers = format!("host: {host}\r\ncookie: {}\r\n", cookie.split(';').next().unwrap());
        let folder = format!("/{}", link.split_once('/').unwrap().0);
        assert!(
            folder.len() > 16 && cookie.split("; ").any(|part| part == format!("Path={folder}")),
            "{cookie}"
        );
        Self { url, folder, headers, explorer }
    }

    fn ask(&self, request: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let headers = format!("{}content-type: application/json\r\n", self.headers);
        let (status, reply) = http(
            &self.url,
            &request.replacen(' ', &format!(" {}", self.folder), 1),
            &headers,
            body,
        );
        let end = reply.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
        (status, reply[end + 4..].to_vec())
    }

    fn get(&self, path: &str) -> Value {
        serde_json::from_slice(&self.ask(&format!("GET /api/{path}"), b"").1).unwrap()
    }
}

#[test]
fn only_the_key_lets_in_and_only_from_the_page_itself() {
    let sandbox = Sandbox::new();
    let visit = Visit::start(&sandbox);
    let (host, cookie) = visit.headers.split_at(visit.headers.find("cookie").unwrap());
    let port = host.trim().rsplit(':').next().unwrap();
    for (path, headers, expected) in [
        ("/api/state?after=0", visit.headers.clone(), 200),
        ("/api/state?after=0", format!("host: localhost:{port}\r\n{cookie}"), 200),
        (
            "/api/state?after=0",
            format!("{}origin: http://127.0.0.1:{port}\r\n", visit.headers),
            200,
        ),
        ("/api/state?after=0", host.to_owned(), 401),
        ("/", host.to_owned(), 401),
        ("/?key=", host.to_owned(), 401),
        ("/", format!("{host}cookie: tunefinch=0123\r\n"), 401),
        ("/", format!("host: elsewhere.test:{port}\r\n{cookie}"), 403),
        ("/", cookie.to_owned(), 403),
        ("/", format!("{}origin: http://elsewhere.test\r\n", visit.headers), 403),
        ("/", format!("{}origin: http://127.0.0.1:1\r\n", visit.headers), 403),
        ("/../Cargo.toml", visit.headers.clone(), 404),
    ] {
        assert_eq!(
            http(&visit.url, &format!("GET {}{path}", visit.folder), &headers, b"").0,
            expected,
            "{path} {headers}"
        );
    }
}

#[test]
fn commands_share_the_home_and_downloads_are_what_export_writes() {
    let sandbox = Sandbox::new();
    let visit = Visit::start(&sandbox);
    let first = sandbox.json("discover --evaluations 600 --seed 1")["found"].clone();
    let listed = visit.get("sounds?archive=default");
    assert_eq!(listed["rows"].as_array().unwrap().len(), first);
    let second = sandbox.json("discover --evaluations 600 --seed 2")["found"].clone();
    let later =
        visit.get(&format!("sounds?archive=default&from={}", listed["next"].as_str().unwrap()));
    assert_eq!(later["rows"].as_array().unwrap().len(), second);

    let sound = sandbox.json("archive list --pitched --limit 1")["id"].as_str().unwrap().to_owned();
    let tune =
        sandbox.json("compose --count 1 --seed 1")["tunes"][0]["id"].as_str().unwrap().to_owned();
    for (id, formats) in
        [(&sound, &["wav", "wavetable", "json"][..]), (&tune, &["abc", "midi", "wav", "json"])]
    {
        for format in formats {
            let written =
                sandbox.json(&format!("export {id} --format {format}"))["files"][0].clone();
            let downloaded = visit.ask(&format!("GET /api/entries/{id}/download/{format}"), b"").1;
            assert!(
                downloaded == std::fs::read(sandbox.path(written.as_str().unwrap())).unwrap(),
                "{format}"
            );
        }
    }
}

#[test]
fn bad_requests_get_plain_words() {
    let sandbox = Sandbox::new();
    let visit = Visit::start(&sandbox);
    let compose = json!({
        "kind": "compose", "archive": "default", "style": "nottingham", "count": 1, "key": "H"
    });
    let train = json!({"kind": "train", "name": "../x", "replace": false, "books": []});
    for (request, body, cause) in [
        ("GET /api/sounds/abcd/take", String::new(), "no sound or tune has the id abcd"),
        ("POST /api/sounds/nearest?archive=default", "not audio".into(), "not WAV"),
        ("POST /api/books?name=shopping.txt", "eggs".into(), "shopping.txt holds no ABC tune"),
        ("POST /api/jobs", compose.to_string(), "key"),
        ("POST /api/jobs", train.to_string(), "is not a name"),
    ] {
        let (status, said) = visit.ask(request, body.as_bytes());
        let said = String::from_utf8(said).unwrap();
        assert!(status == 400 && said.contains(cause), "{request}: {status} {said}");
    }
}

#[cfg(unix)]
#[test]
fn an_album_resumes_whole_and_stops_with_the_explorer() {
    let sandbox = Sandbox::new();
    let album = sandbox.spawn("album --evaluations 100000000 --threads 1");
    sandbox.wait_for_progress(1, 0);
    album.signal("INT");
    album.finish();
    let visit = Visit::start(&sandbox);
    assert_eq!(visit.ask("POST /api/jobs/2/resume", b"").0, 200);
    let search = sandbox.lines("jobs list").remove(0);
    assert!(search["state"] == "running" || search["state"] == "waiting", "{search}");
    visit.explorer.signal("INT");
    assert!(visit.explorer.finish().status.success());
    assert_eq!(sandbox.lines("jobs list")[0]["state"], "stopped");
}
