//! `import mcp`, against small servers of both protocol generations.

use serde_json::{Value, json};

use crate::support::{Output, Project, Response, Server};

/// Two pages, with the empty string for a cursor.
fn page(cursor: &Value) -> Value {
    let tool = |name: &str, annotations: Value| json!({"name": name, "inputSchema": {"type": "object"}, "annotations": annotations});
    match cursor {
        Value::Null => {
            json!({"tools": [tool("files.read", json!({"readOnlyHint": true})), tool("silent", json!({}))], "nextCursor": ""})
        }
        _ => json!({"tools": [tool("append", json!({"destructiveHint": false}))]}),
    }
}

#[test]
fn every_page_is_listed_and_no_tool_is_called() {
    for is_new in [false, true] {
        let server = Server::start(move |request| {
            let result = match request.body["method"].as_str() {
                Some("server/discover") if is_new => {
                    json!({"resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "ttlMs": 0, "cacheScope": "private"})
                }
                Some("initialize") if !is_new => {
                    json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}})
                }
                Some("tools/list") => page(&request.body["params"]["cursor"]),
                _ if request.body["id"].is_null() => return Response::json(202, ""),
                _ => {
                    return Response::json(
                        200,
                        json!({"jsonrpc": "2.0", "id": request.body["id"], "error": {"code": -32601, "message": "No such method"}}),
                    );
                }
            };
            Response::json(200, json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}))
        });
        let project = Project::empty();
        Output::of(
            project
                .command(&format!("import mcp --url {} --token-env T --out tools.json", server.url()))
                .env("T", "token"),
        )
        .exits(0)
        .says("3 tools")
        .says("destructive: [silent]");
        assert!(
            server.requests().iter().all(|request| request.body["method"] != "tools/call"
                && request.header("authorization") == Some("Bearer token"))
        );
        project.harness("init suite --tools tools.json").exits(0);
        project.harness("check suite").exits(0).says("bad-name");
    }
}

#[test]
fn a_server_that_does_not_start_or_answer_is_reported() {
    let project = Project::empty();
    project.harness("import mcp -- ./no-such-server").exits(3).says("could not be started");
    project.harness("import mcp -- true").exits(3).says("did not list its tools");
    project.harness("import mcp --timeout 0.3 -- sh -c 'cat > /dev/null; true'").exits(3).says("within 0.3 s");
}
