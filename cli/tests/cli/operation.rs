//! What an operator sees: status, health, metrics and logs.

use serde_json::Value;

use crate::sandbox::{Sandbox, count, eventually, http, number};

#[test]
fn status_shows_rates_and_a_job_with_too_few_islands() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json("status")["served"], false);
    let _coordinator = sandbox.coordinator("127.0.0.1:0");
    sandbox.json("discover --evaluations 100000 --islands 1 --detach");
    assert_eq!(sandbox.json("status")["jobs"][0]["state"], "waiting");

    let _worker = sandbox.spawn("worker --threads 3 --name first");
    sandbox.wait_for_progress(1, 0);
    let status = sandbox.json("status");
    let node = &status["nodes"][0];
    assert!(node["name"] == "first" && number(&node["evaluations_per_second"]) > 100.0, "{status}");
    assert!(
        status["jobs"][0]["advice"].as_str().unwrap().contains("only 1 of the workers' 3 threads")
    );
    assert!(count(&status["archives"][0]["sounds"]) > 0);

    sandbox.json("jobs cancel 1");
    sandbox.json("discover --evaluations 10000000 --islands 3 --detach");
    let jobs = &sandbox.json("status")["jobs"];
    assert!(jobs.as_array().unwrap().len() == 1 && jobs[0]["job"] == 2, "{jobs}");
    assert_eq!(jobs[0].get("advice"), Some(&Value::Null));
}

#[test]
fn health_needs_a_coordinator_and_never_starts_one() {
    let sandbox = Sandbox::new();
    assert!(sandbox.error("health").contains("no coordinator"));
    assert!(!sandbox.path("home").exists());
    let _coordinator = sandbox.coordinator("127.0.0.1:0");
    assert_eq!(sandbox.json("health")["healthy"], true);
    assert!(sandbox.error("health --node").contains("not heard"));
    let _worker = sandbox.spawn("worker");
    eventually("the worker", || {
        sandbox.command("health --node").output().unwrap().status.success()
    });
}

#[test]
fn metrics_count_the_work_and_logs_are_json_without_the_token() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("coordinator --json --listen 127.0.0.1:0 --log-format json");
    let (coordinator, url) = sandbox.serve(command.env("TUNEFINCH_LOG", "trace"));
    let _worker = sandbox.spawn(r#"worker --name a"b"#);
    let found = sandbox.json("discover --evaluations 2000")["found"].clone();

    let bearer = format!("authorization: Bearer {}\r\n", sandbox.token());
    let metrics = String::from_utf8(http(&url, "GET /metrics", &bearer, b"").1).unwrap();
    for line in [
        "tunefinch_evaluations_total 2000\n".to_owned(),
        r#"tunefinch_jobs{state="done"} 1"#.to_owned(),
        format!(r#"tunefinch_entries{{archive="default",kind="sound"}} {found}"#),
        r#"tunefinch_node_tasks{node="a\"b",role="worker"}"#.to_owned(),
    ] {
        assert!(metrics.contains(&line), "{line} is not in {metrics}");
    }
    drop(coordinator);
    let log = sandbox.read("log");
    let whole_lines = log.rsplit_once('\n').unwrap().0.lines();
    let events: Vec<Value> = whole_lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["message"] == "job submitted" && event["job"] == 1));
    assert!(!log.contains(&sandbox.token()));
}
