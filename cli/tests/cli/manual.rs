//! Completions and man pages.

use crate::sandbox::Sandbox;

#[test]
fn completions_and_man_pages_cover_nested_commands() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.json(&format!("completions {shell}"));
        assert!(script["text"].as_str().unwrap().contains("unstar"), "{shell}");
    }
    sandbox.lines("man --out pages");
    assert!(sandbox.read("pages/tunefinch-archive-list.1").contains("starred"));
    assert_eq!(sandbox.json("man")["text"], sandbox.read("pages/tunefinch.1"));
}
