//! Mistakes get a plain message, and change nothing.

mod costly;

use crate::sandbox::Sandbox;

const NETWORK: &str = r#"{
    "inputNodes": [{"w": [1], "t": 0, "gain": 1, "bias": 0.5}],
    "hiddenNodes": [{"w": [1, 0], "t": 0, "gain": 1, "bias": 0.5}]
}"#;

#[test]
fn bad_input_gets_one_line_that_names_the_cause() {
    let sandbox = Sandbox::new();
    for (name, contents) in [
        ("mine.abc", "my work"),
        ("cut.json", "{\"iNs\": 4,"),
        ("fake.wav", "RIFF"),
        ("net.json", NETWORK),
        ("token", "0123456789abcdef"),
    ] {
        sandbox.write(name, contents);
    }
    sandbox.write("bad.abc", "X:1\nK:C\nC0|");
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let unreachable = format!("jobs list --coordinator {closed_port} --token-file token");
    let cases = [
        ("analyze missing.abc", "cannot read missing.abc"),
        ("analyze mine.abc", "holds no ABC tune"),
        ("analyze bad.abc", "bad.abc, line 3"),
        ("analyze fake.wav", "fake.wav: "),
        ("train missing --name x", "cannot read missing"),
        ("train mine.abc --name ../x", "not a name"),
        ("render cut.json --out a.wav", "cut.json: not a network"),
        ("render net.json --out a.wav --dt -1", "dt must be above 0"),
        ("render net.json --out a.wav --inputs=1,2", "takes 1 inputs"),
        ("render net.json --out a.wav --inputs=NaN", "an input is a number"),
        ("render net.json --out a.wav --samples 0", "--samples"),
        ("render net.json --out mine.abc", "already exists"),
        ("discover --evaluations 0", "evaluations must be from 1"),
        ("discover --hidden 65", "1 to 64 hidden"),
        ("discover --islands 5000", "islands must be from 1"),
        ("discover --metrics mfcc", "--method paper"),
        ("discover --method paper --metrics loudness", "possible values"),
        ("discover --out mine.abc/sounds", "mine.abc is not a folder"),
        ("discover --detach", "standing coordinator"),
        ("discover --threads 0", "--threads"),
        ("compose --count 0", "count must be from 1"),
        ("compose --style none", "no style named 'none'"),
        ("album --style none", "no style named 'none'"),
        ("compose --out mine.abc", "already exists"),
        ("sample --temperature 0", "temperature must be from"),
        ("sample --key H", "not a key"),
        ("sample --meter 5/4", "is not one of"),
        ("sample --type jig --meter 4/4", "a jig cannot be in 4/4"),
        ("sample --unconstrained --bars 8", "takes no key"),
        ("archive list --archive none", "no archive named 'none'"),
        ("archive list --pitch 400..100", "LOW..HIGH"),
        ("archive show xyz", "not an id"),
        ("archive show abcdef", "no sound or tune"),
        ("jobs wait 9", "no job 9"),
        ("jobs list --home mine.abc", "cannot use mine.abc"),
        (&unreachable, "cannot reach the coordinator"),
    ];
    for (command, cause) in cases {
        let said = sandbox.error(command);
        assert!(said.contains(cause), "{command}: {said}");
    }
    assert_eq!(sandbox.read("mine.abc"), "my work");
    assert!(sandbox.lines("jobs list").is_empty() && !sandbox.path("a.wav").exists());
}

#[test]
fn store_of_another_format_is_refused_untouched() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("home")).unwrap();
    sandbox.write("home/format", "99\n");
    assert!(sandbox.error("archive list").contains("store format '99'"));
    assert!(!sandbox.path("home/store").exists() && sandbox.read("home/format") == "99\n");
}
