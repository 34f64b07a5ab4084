//! The token and the explorer's key reach only those that they are meant for.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::time::Duration;

use crate::sandbox::{Sandbox, eventually, http};

fn port_of(url: &str) -> &str {
    url.rsplit(':').next().unwrap()
}

#[test]
fn worker_sends_nothing_to_the_port_of_a_killed_coordinator_and_finds_the_next() {
    let sandbox = Sandbox::new();
    let (coordinator, url) = sandbox.coordinator("127.0.0.1:0");
    let _worker = sandbox.spawn("worker");
    eventually("the worker", || sandbox.json("status")["nodes"][0]["role"] == "worker");
    drop(coordinator);

    let stranger = TcpListener::bind(url.trim_start_matches("http://")).unwrap();
    stranger.set_nonblocking(true).unwrap();
    for _ in 0..100 {
        std::thread::sleep(Duration::from_millis(10));
        if let Ok((mut stream, _)) = stranger.accept() {
            stream.set_nonblocking(false).unwrap();
            assert_eq!(stream.read(&mut [0; 64]).unwrap_or(0), 0);
        }
    }
    let _next = sandbox.coordinator("127.0.0.1:0");
    assert_eq!(sandbox.json("discover --evaluations 300")["state"], "done");
}

#[test]
fn coordinator_beyond_loopback_serves_tls_to_nodes_that_have_its_two_files() {
    let sandbox = Sandbox::new();
    let (coordinator, url) = sandbox.coordinator("0.0.0.0:0");
    assert!(url.starts_with("https://"), "{url}");
    fs::create_dir(sandbox.path("given")).unwrap();
    let give = |name| fs::copy(sandbox.path("home").join(name), sandbox.path("given").join(name));
    give("token").unwrap();
    let options = format!("--coordinator 127.0.0.1:{} --token-file given/token", port_of(&url));
    assert!(sandbox.error(&format!("status {options}")).contains("tls.crt beside the token"));

    give("tls.crt").unwrap();
    let _worker = sandbox.spawn(&format!("worker {options} --home elsewhere"));
    assert_eq!(sandbox.json(&format!("discover --evaluations 300 {options}"))["state"], "done");

    drop(coordinator);
    let (_coordinator, url) = sandbox.coordinator("0.0.0.0:0");
    sandbox.json(&format!("status --coordinator {url} --token-file given/token"));
    sandbox.json("make-secret other");
    let said = sandbox.error(&format!("status --coordinator {url} --tls-ca other/tls.crt"));
    assert!(said.contains("certificate"), "{said}");
}

#[test]
fn secrets_made_beforehand_serve_a_coordinator_and_its_nodes() {
    let sandbox = Sandbox::new();
    sandbox.json("make-secret secret --name archive.test");
    let made = sandbox.tree("secret");
    let token = "--token-file secret/token";
    let serve = format!("coordinator --json --listen 0.0.0.0:0 {token}");
    let (_coordinator, url) = sandbox.serve(&mut sandbox.command(&serve));
    sandbox.json(&format!("status --coordinator {url} {token} --tls-name archive.test"));
    assert!(made.len() == 3 && sandbox.tree("secret") == made);
}

#[test]
fn only_plaintext_lets_a_secret_cross_the_network_in_clear() {
    let sandbox = Sandbox::new();
    for command in ["explore --listen", "coordinator --listen 127.0.0.1:0 --explore"] {
        assert!(sandbox.error(&format!("{command} 0.0.0.0:0")).contains("--plaintext"));
    }
    let serve = "coordinator --json --listen 0.0.0.0:0 --explore 0.0.0.0:0 --plaintext";
    let (_coordinator, url) = sandbox.serve(&mut sandbox.command(serve));
    assert!(url.starts_with("http://") && !sandbox.path("home/tls.crt").exists());
    sandbox.json(&format!("status --coordinator {url}"));
}

#[cfg(unix)]
#[test]
fn explorers_key_is_printed_when_asked_for_and_never_logged() {
    let sandbox = Sandbox::new();
    assert!(sandbox.error("explore --link").contains("no coordinator"));
    for format in ["", "--json"] {
        let serve = format!("coordinator --listen 127.0.0.1:0 --explore 127.0.0.1:0 {format}");
        let coordinator = sandbox.start(sandbox.command(&serve).env("TUNEFINCH_LOG", "tunefinch"));
        eventually("the coordinator", || sandbox.path("home/address").exists());
        let link = sandbox.json("explore --link")["url"].as_str().unwrap().to_owned();
        let path = link.splitn(4, '/').last().unwrap();
        assert_eq!(http(&link, &format!("GET /{path}"), "host: localhost\r\n", b"").0, 200);

        coordinator.signal("TERM");
        let output = coordinator.finish();
        let log = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let key = link.rsplit('=').next().unwrap();
        assert!(log.contains("127.0.0.1") && !log.contains(key), "{log}");
    }
}
