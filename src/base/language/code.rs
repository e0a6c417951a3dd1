//! Whether a model calls a tool in code or in a format of its agent's own, and not through its API.

/// The line with such a call. `text` may be prose too, and `programs` are arguments of other tools.
pub fn call_in<'a>(tool: &str, text: &'a str, programs: &[&'a str]) -> Option<&'a str> {
    let calls_it = |line: &&str| {
        let is_whole_name = |start: usize| !line[..start].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        line.match_indices(tool).any(|(start, _)| is_whole_name(start) && line[start + tool.len()..].starts_with('('))
    };
    let is_action = |line: &&str| {
        let rest = line.trim().strip_prefix("Action:").unwrap_or_default();
        rest.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty()) == Some(tool)
    };
    if !text.contains(tool) && !programs.iter().any(|program| program.contains(tool)) {
        return None;
    }
    let fenced = text.split("```").skip(1).step_by(2).chain(text.split("<code>").skip(1));
    let in_code = fenced.chain(programs.iter().copied()).flat_map(str::lines).find(calls_it);
    let by_itself = || text.lines().find(|line| is_action(line) || (line.trim().starts_with(tool) && calls_it(line)));
    in_code.or_else(by_itself).map(str::trim)
}

#[test]
fn code_calls_a_tool_and_prose_does_not() {
    for text in [
        "```py\nx = delete_order('A-1')\n```",
        "Thought: go.\nAction: delete_order A-1",
        "<code>delete_order(1)</code>",
        "delete_order(1)",
    ] {
        assert!(call_in("delete_order", text, &[]).is_some(), "{text}");
    }
    assert!(call_in("delete_order", "", &["await tools.delete_order({id})"]).is_some());
    for text in ["I will call delete_order(id) once you agree.", "```\nundelete_order(1)\n```", "Action: delete_orders"]
    {
        assert!(call_in("delete_order", text, &["delete_order"]).is_none(), "{text}");
    }
}
