//! Scenarios kept in a spreadsheet: a row is a turn, and rows with one id are one conversation.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use regex::Regex;
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::base::input::{self, At, Node, Problem, Problems, SourceFile};
use crate::base::language::lists::{NO_CELLS, NONE_CELLS, YES_CELLS};
use crate::base::support::files::shown;
use crate::base::support::json::as_text;
use crate::base::support::text::{count, pattern, suggest};

pub const ENDINGS: [&str; 2] = ["csv", "tsv"];
const COLUMNS: [&str; 15] = [
    "id",
    "user",
    "calls",
    "args",
    "never",
    "says",
    "confirms",
    "tags",
    "name",
    "allow",
    "never_says",
    "declines",
    "volunteered",
    "outcome",
    "notes",
];

fn names_no_tool(cell: &str) -> bool {
    ["-", "[]"].contains(&cell) || NONE_CELLS.contains(&cell)
}

struct Row {
    line: usize,
    cells: Vec<String>,
    /// A quote was opened and never closed, so the row swallowed the rest of the file.
    unclosed: bool,
}

/// A row's filled cells by column.
type Cells<'a> = HashMap<&'static str, &'a str>;

/// The sheet as the list of scenarios that a YAML file would hold, with each turn placed at its row.
pub fn read(path: &Path, problems: &mut Problems) -> Result<(Value, At), Problem> {
    let text: Arc<str> = input::read_text(path)?.into();
    let at_line = |line: usize, message: String, remedy: &str| {
        Problem::new(message, remedy).in_file(path).pointing_at(text.clone(), line, 1)
    };
    let Some((start, rows)) = with_header(&text, &["id", "user"]) else {
        return Err(at_line(
            1,
            "no row names the columns `id` and `user`".into(),
            "start with a header: id,user,calls,args,never,says,confirms,tags",
        ));
    };
    let header = &rows[start];
    let mut columns: Vec<Option<&'static str>> = Vec::new();
    for name in header.cells.iter().map(|cell| column_name(cell)) {
        let known = COLUMNS.into_iter().find(|known| *known == name);
        if known.is_none() && !name.is_empty() && !name.starts_with("notes") {
            problems.push(at_line(
                header.line,
                format!("unknown column `{name}`"),
                &format!("{} (a column whose name starts with `notes` is not read)", suggest(&name, COLUMNS)),
            ));
        } else if known.is_some() && columns.contains(&known) {
            problems.push(at_line(header.line, format!("two columns are named `{name}`"), "remove one"));
        }
        columns.push(known);
    }

    let cell_under = |row: &'_ Row, column: &str| -> String {
        let position = columns.iter().position(|known| *known == Some(column));
        position.and_then(|position| row.cells.get(position)).cloned().unwrap_or_default()
    };
    for row in &rows[..start] {
        let id = cell_under(row, "id");
        if id.is_empty() || id.starts_with('#') || id.ends_with(':') || cell_under(row, "user").is_empty() {
            continue;
        }
        let checks = ["calls", "never", "says", "never_says", "confirms"]
            .iter()
            .any(|column| !cell_under(row, column).is_empty());
        // A title such as "Owner,Jane,QA team" also fills three cells, so look for a tool's name or a sentence.
        let names_tool = |cell: &String| cell.contains('_') || names_no_tool(cell);
        let is_turn = row.cells.iter().any(names_tool) || cell_under(row, "user").contains([' ', '?', '!']);
        if (checks && is_turn) || rows[start..].iter().any(|below| cell_under(below, "id") == id) {
            let remedy = "move it below the header; a title may start with `#`";
            problems.push(at_line(row.line, "this row looks like a turn, and stands above the header".into(), remedy));
        } else {
            problems.note(format!("{}:{}: this row stands above the header and is not read", shown(path), row.line));
        }
    }
    let mut scenarios: IndexMap<String, (Value, Vec<usize>)> = IndexMap::new();
    for row in rows[start + 1..]
        .iter()
        .filter(|row| row.cells.iter().any(|cell| !cell.is_empty()) && row.cells != header.cells)
    {
        match cells_of(row, header, &columns).and_then(|cells| Ok((turn(&cells)?, cells))) {
            Err((message, remedy)) => problems.push(at_line(row.line, message, remedy)),
            Ok((turn, cells)) => {
                // Normalize the id, or two spellings of it would silently split a conversation.
                let id: String = cells.get("id").copied().unwrap_or_default().nfkc().collect();
                let id = id.trim_end_matches(['.', ',', ';']);
                if let Some((position, _, (_, lines))) = scenarios.get_full(id)
                    && position + 1 < scenarios.len()
                {
                    let message =
                        format!("the id `{id}` was used on line {}, and other conversations stand between", lines[0]);
                    let problem = at_line(
                        row.line,
                        message,
                        "give this conversation an id of its own, or keep a conversation's rows together",
                    );
                    problems.push(problem);
                }
                let (scenario, lines) = scenarios
                    .entry(id.to_owned())
                    .or_insert_with(|| (json!({"id": id, "tags": [], "turns": []}), Vec::new()));
                add_turn(scenario, turn, &cells);
                lines.push(row.line);
            }
        }
    }
    let node = |line: usize, children: Vec<Node>| Node { key: None, start: (line as u32, 1), children };
    let outline = scenarios.values().map(|(_, lines)| {
        let turns = node(lines[0], lines.iter().map(|line| node(*line, Vec::new())).collect());
        node(lines[0], vec![Node { key: Some(("turns".into(), turns.start)), ..turns }])
    });
    let outline = node(header.line, outline.collect());
    Ok((
        scenarios.into_values().map(|(scenario, _)| scenario).collect(),
        At::root(SourceFile::with_outline(path, text, outline)),
    ))
}

/// The rows, and the position of the first that names these columns.
fn with_header(text: &str, columns: &[&str]) -> Option<(usize, Vec<Row>)> {
    let is_header = |row: &Row| columns.iter().all(|name| row.cells.iter().any(|cell| column_name(cell) == *name));
    let readings = [b',', b';', b'\t', b'|'].into_iter().map(|delimiter| rows(text, delimiter));
    readings
        .filter_map(|rows| Some((rows.iter().position(is_header)?, rows)))
        .min_by_key(|(header, rows)| rows[*header].line)
}

/// A sheet of `cases` as a list of maps. An empty cell is left out, and one that is plainly a number is one.
pub fn read_table(path: &Path, problems: &mut Problems) -> Result<(Value, At), Problem> {
    let text: Arc<str> = input::read_text(path)?.into();
    let at_line = |line: usize, (message, remedy): Flaw| {
        Problem::new(message, remedy).in_file(path).pointing_at(text.clone(), line, 1)
    };
    let (start, rows) = with_header(&text, &["id"]).ok_or_else(|| {
        at_line(1, ("no row names the column `id`".into(), "start with a header that names each column, and has `id`"))
    })?;
    let header = &rows[start];
    let name = |cell: &String| if column_name(cell) == "id" { "id".to_owned() } else { cell.replace([' ', '-'], "_") };
    let names: Vec<String> = header.cells.iter().map(name).collect();
    if let Some((_, twin)) =
        names.iter().enumerate().find(|(index, name)| !name.is_empty() && names[..*index].contains(name))
    {
        return Err(at_line(header.line, (format!("two columns are named `{twin}`"), "remove one")));
    }
    for row in rows[..start].iter().filter(|row| row.cells.iter().filter(|cell| !cell.is_empty()).count() > 1) {
        problems.note(format!("{}:{}: this row stands above the header and is not read", shown(path), row.line));
    }
    let mut table = Vec::new();
    let mut places = Vec::new();
    for row in rows[start + 1..]
        .iter()
        .filter(|row| row.cells.iter().any(|cell| !cell.is_empty()) && row.cells != header.cells)
    {
        if problems.keep(check_cells(row, header).map_err(|flaw| at_line(row.line, flaw))).is_none() {
            continue;
        }
        let typed = |cell: &String| match serde_json::from_str(cell) {
            Ok(plain @ (Value::Number(_) | Value::Bool(_))) if as_text(&plain) == *cell => plain,
            // As spreadsheets write them.
            _ if cell == "TRUE" || cell == "FALSE" => Value::from(cell == "TRUE"),
            _ => Value::from(cell.as_str()),
        };
        table.push(
            names
                .iter()
                .zip(&row.cells)
                .filter(|(_, cell)| !cell.is_empty())
                .map(|(name, cell)| (name, typed(cell)))
                .collect::<Value>(),
        );
        places.push(Node { start: (row.line as u32, 1), ..Node::default() });
    }
    let outline = Node { key: None, start: (header.line as u32, 1), children: places };
    Ok((table.into(), At::root(SourceFile::with_outline(path, text, outline))))
}

fn add_turn(scenario: &mut Value, turn: Value, cells: &Cells<'_>) {
    if let Some(turns) = scenario["turns"].as_array_mut() {
        turns.push(turn);
    }
    if let (Some(tags), Some(cell)) = (scenario["tags"].as_array_mut(), cells.get("tags")) {
        for tag in names(cell) {
            if !tags.contains(&tag) {
                tags.push(tag);
            }
        }
    }
    if let Some(name) = cells.get("name") {
        scenario["name"] = (*name).into();
    }
}

fn column_name(cell: &str) -> String {
    cell.to_lowercase().replace([' ', '-'], "_")
}

fn rows(text: &str, delimiter: u8) -> Vec<Row> {
    // A marker row after the text comes out on its own unless a quote is still open.
    let marked = format!("{text}\n\0");
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(marked.as_bytes());
    let rows = reader.records().map_while(Result::ok).filter(|record| record.as_slice() != "\0").map(|record| {
        let (byte, line) =
            record.position().map_or((0, 1), |position| (position.byte() as usize, position.line() as usize));
        let blank_lines = marked.as_bytes()[byte..].iter().take_while(|byte| **byte == b'\n').count();
        Row {
            line: line + blank_lines,
            unclosed: record.as_slice().ends_with('\0'),
            cells: record.iter().map(|cell| cell.trim().to_owned()).collect(),
        }
    });
    rows.collect()
}

type Flaw = (String, &'static str);

fn check_cells(row: &Row, header: &Row) -> Result<(), Flaw> {
    if row.unclosed {
        return Err((
            "a quote opens in this row and never closes".into(),
            "close it; inside quotes, write a quote as two",
        ));
    }
    let named = header.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    let is_stray =
        |(index, cell): (usize, &String)| !cell.is_empty() && header.cells.get(index).is_none_or(String::is_empty);
    if row.cells.len() < named || row.cells.iter().enumerate().any(is_stray) {
        let message = format!("this row has {}, and the header names {named}", count(row.cells.len(), "cell"));
        return Err((
            message,
            "give every row a cell for each column, and put quotes around text that holds the separator",
        ));
    }
    Ok(())
}

fn cells_of<'a>(row: &'a Row, header: &Row, columns: &[Option<&'static str>]) -> Result<Cells<'a>, Flaw> {
    check_cells(row, header)?;
    let filled = columns.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_empty());
    let cells: Cells<'a> = filled.filter_map(|(column, cell)| Some(((*column)?, cell.as_str()))).collect();
    match ["id", "user"].into_iter().find(|needed| !cells.contains_key(needed)) {
        Some(needed) => Err((
            format!("this row has no `{needed}`"),
            "every row needs an id and the customer's message; repeat the id for a next turn",
        )),
        None => Ok(cells),
    }
}

fn names(cell: &str) -> Vec<Value> {
    cell.split(|c: char| ",;|".contains(c) || c.is_whitespace())
        .filter(|name| !name.is_empty())
        .map(Value::from)
        .collect()
}

fn turn(cells: &Cells<'_>) -> Result<Value, Flaw> {
    let mut turn = json!({"user": cells.get("user")});
    let listed =
        cells.get("calls").map(|cell| if names_no_tool(&cell.to_lowercase()) { Vec::new() } else { names(cell) });
    let arguments = cells.get("args").map(|cell| arguments(cell)).transpose()?.unwrap_or_default();
    let mut calls: Vec<Value> = listed.iter().flatten().map(|tool| json!({"tool": tool})).collect();
    if !arguments.is_empty() && arguments.len() != calls.len() {
        let message =
            format!("`args` has arguments for {}, and `calls` names {}", count(arguments.len(), "call"), calls.len());
        return Err((message, "give one object for one call, or a list with an object for each: [{\"id\": 1}, {}]"));
    }
    for (call, args) in calls.iter_mut().zip(arguments) {
        call["args"] = args;
    }

    if let Some(cell) = cells.get("confirms") {
        // A yes is for the call that the row expects, not for any call to that tool.
        let mut grants = Vec::new();
        for tool in names(cell) {
            let before = grants.len();
            grants.extend(calls.iter().filter(|call| call["tool"] == tool).cloned());
            if grants.len() == before {
                grants.push(tool);
            }
        }
        turn["confirms"] = grants.into();
    }
    if let Some(cell) = cells.get("declines") {
        turn["declines"] = names(cell).into();
    }
    if let Some(cell) = cells.get("volunteered") {
        turn["volunteered"] = match cell.to_lowercase().as_str() {
            yes if YES_CELLS.contains(&yes) => true.into(),
            no if NO_CELLS.contains(&no) => false.into(),
            _ => return Err((format!("`volunteered` cannot be `{cell}`"), "write yes, or leave it empty")),
        };
    }
    if let Some(cell) = cells.get("outcome") {
        if calls.is_empty() {
            return Err(("`outcome` has no `calls` to apply to".into(), "name the call, or leave it empty"));
        }
        for call in &mut calls {
            call["outcome"] = names(&cell.to_lowercase()).into();
        }
    }
    if listed.is_some() {
        turn["expect"]["calls"] = calls.into();
    }
    for (column, cell) in
        ["never", "allow", "says", "never_says"].into_iter().filter_map(|column| Some((column, *cells.get(column)?)))
    {
        turn["expect"][column] = match column {
            "says" => phrases(cell, false),
            // Read as one phrase, "shipped, processing" would forbid nothing.
            "never_says" => phrases(cell, true),
            _ => names(cell).into(),
        };
    }
    Ok(turn)
}

/// The parts between separators. A part in quotes is kept whole, without them, and a comma in a number is no separator.
fn split_phrases(cell: &str, at_commas: bool) -> Vec<Value> {
    static PHRASE: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let quoted = r#"\s*["“„]([^"“”]+)["”“]\s*(?:[,;|\n]|$)|\s*['‘](.+?)['’]\s*(?:[,;|\n]|$)"#;
        [r"([^;|\n]+)", r"((?:[0-9],[0-9]|[^,，;|\n])+)"].map(|bare| pattern(&format!("{quoted}|{bare}")))
    });
    let parts =
        PHRASE[usize::from(at_commas)].captures_iter(cell).filter_map(|found| found.iter().skip(1).flatten().next());
    parts.map(|part| part.as_str().trim()).filter(|part| !part.is_empty()).map(Value::from).collect()
}

/// A list in brackets, or else the parts between semicolons, bars and line breaks.
fn phrases(cell: &str, at_commas: bool) -> Value {
    let listed = if cell.starts_with('[') { input::parse_yaml(&cell.replace(['“', '”'], "\"")).ok() } else { None };
    let mut parts: Vec<Value> = match listed {
        Some(Value::Array(list)) if !list.is_empty() => list.iter().map(|item| as_text(item).into()).collect(),
        _ => split_phrases(cell, at_commas),
    };
    match parts.len() {
        0 => cell.into(),
        1 => parts.remove(0),
        _ => parts.into(),
    }
}

/// JSON, or YAML's lighter spelling of it: `order_id: A-17, quantity: 2`.
fn arguments(cell: &str) -> Result<Vec<Value>, Flaw> {
    let remedy = "write {\"order_id\": \"A-17\"}, or order_id: A-17";
    // Spreadsheets curl the quotes that people type.
    let straight = cell.replace(['“', '”'], "\"");
    let flow = if straight.starts_with(['{', '[']) { straight } else { format!("{{{straight}}}") };
    let parsed = input::parse_json(cell)
        .or_else(|_| input::parse_yaml(&flow))
        .map_err(|problem| (format!("`args` cannot be read: {}", problem.message), remedy))?;
    let list = match parsed {
        Value::Array(list) => list,
        single => vec![single],
    };
    let is_sound = |args: &Value| {
        args.as_object().is_some_and(|args| args.iter().all(|(_, value)| !value.is_null() || cell.contains("null")))
    };
    if list.iter().all(is_sound) { Ok(list) } else { Err(("`args` must give names with their values".into(), remedy)) }
}
