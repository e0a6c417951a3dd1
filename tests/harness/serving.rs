//! `harness serve`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::{Project, send};

struct Serving(Child);

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// With the addresses of MCP and of the tools.
fn serve(project: &Project, options: &str) -> (Serving, [String; 2]) {
    let mut child =
        project.command(&format!("serve {options}")).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().skip(1);
    (Serving(child), [(); 2].map(|()| lines.next().unwrap().unwrap().rsplit(' ').next().unwrap().to_owned()))
}

#[test]
fn the_backend_keeps_its_state_and_a_scenario_brings_faults_and_consent() {
    let project = Project::new("confirmation: gate");
    project.write(
        "s.yaml",
        "faults: [{tool: search, kind: timeout}]\nturns: [{user: Go, confirms: {tool: delete_order, args: {order_id: A-17}}, expect: {calls: []}}]",
    );
    let fails = |tools: &str, name: &str, id: &str| {
        send(&format!("{tools}/{name}"), &[], &format!(r#"{{"order_id":"{id}"}}"#)).headers["x-tool-error"] == "true"
    };
    let (_serving, [_, tools]) = serve(&project, "");
    assert_eq!(
        ["get_order", "delete_order", "get_order", "search"].map(|name| fails(&tools, name, "A-18")),
        [false, false, true, false]
    );
    let (_serving, [_, tools]) = serve(&project, "--scenario s");
    assert!(
        fails(&tools, "delete_order", "A-18") && !fails(&tools, "delete_order", "A-17") && fails(&tools, "search", "")
    );
    project.harness("serve --scenario t").exits(2).says("unknown scenario `t`");
}

#[cfg(feature = "mcp")]
#[test]
fn it_speaks_mcp_over_http_and_stdio() {
    let project = Project::new("describe: {search: Finds things.}");
    let (_serving, [mcp, _]) = serve(&project, "");
    let binary = shlex::try_quote(env!("CARGO_BIN_EXE_harness")).unwrap();
    for (source, file) in [(format!("--url {mcp}"), "a.json"), (format!("-- {binary} serve --stdio"), "b.json")] {
        project.harness(&format!("import mcp --out {file} {source}")).exits(0);
        assert!(project.read(file).contains("Finds things."));
    }
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_order","arguments":{"order_id":"A-9"}}}"#;
    let result = send(&mcp, &["accept: application/json, text/event-stream"], call).json()["result"].take();
    assert!(result["isError"] == true && result["content"][0]["text"].is_string(), "{result}");
}
