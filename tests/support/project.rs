//! A temporary folder to run the binary in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::Server;

pub const TOOLS: &str = include_str!("tools.json").trim_ascii_end();

const BACKEND: &str = r#"
state:
  orders: [{id: A-17, status: open}, {id: A-18, status: shipped}]
  products: [{name: Laptop, note: see A-18}]
tools:
  get_order: {get: {in: orders, where: {id: "{{ args.order_id }}"}}}
  delete_order: {delete: {in: orders, where: {id: "{{ args.order_id }}"}}}
  search: {search: {in: products, for: "{{ args.query }}"}}
"#;

pub struct Project(tempfile::TempDir);

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// For a run that may pass or fail. A crash, or a run without a verdict, is neither.
    #[track_caller]
    pub fn has_verdict(self) -> Self {
        assert!(matches!(self.code, 0 | 1), "exit {}\n{}{}", self.code, self.stdout, self.stderr);
        self
    }

    /// Both streams with their lines joined, so that wrapping does not matter.
    pub fn words(&self) -> String {
        format!("{} {}", self.stdout, self.stderr).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.words().contains(words), "expected {words:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Project {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A suite with three tools and their backend. `settings` are further lines of harness.yaml.
    pub fn new(settings: &str) -> Self {
        let project = Self::empty();
        project.write("tools.json", TOOLS).write("backend.yaml", BACKEND).configure(settings);
        project
    }

    /// A copy of folders of this repository.
    pub fn copy_of(folders: &[&str]) -> Self {
        let project = Self::empty();
        for folder in folders {
            for (name, content) in files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)) {
                project.write(&format!("{folder}/{name}"), content);
            }
        }
        project
    }

    pub fn configure(&self, settings: &str) -> &Self {
        let usual = ["model: openai/m", "tools: tools.json", "backend: backend.yaml", "destructive: [delete_order]"];
        let is_set = |line: &&str| settings.lines().any(|own| own.split(':').next() == line.split(':').next());
        for (line, file) in [(usual[1], "tools.json"), (usual[2], "backend.yaml")] {
            if is_set(&line) {
                let _ = std::fs::remove_file(self.path(file));
            }
        }
        self.write(
            "harness.yaml",
            format!("{}\n{settings}\n", usual.into_iter().filter(|line| !is_set(line)).collect::<Vec<_>>().join("\n")),
        )
    }

    /// Scenarios `lookups/00` and on, which each ask for an order of their own number.
    pub fn with_lookups(self, count: usize) -> Self {
        let scenario = |n| {
            format!(
                "- id: '{n:02}'\n  turns: [{{user: 'Where is order A-{n}?', expect: {{calls: [{{tool: get_order, args: {{order_id: A-{n}}}}}]}}}}]\n"
            )
        };
        self.write("lookups.yaml", (0..count).map(scenario).collect::<String>());
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) -> &Self {
        assert!(self.read(name).contains(old), "{name} has no {old:?}");
        self.write(name, self.read(name).replace(old, new))
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        files_in(&self.path(folder))
    }

    /// A program in this folder, with none of the machine's keys, proxies or CI variables.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_harness"));
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn harness(&self, line: &str) -> Output {
        Output::of(&mut self.command(line))
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let mut command = self.program("git");
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(shlex::split(line).unwrap());
        Output::of(&mut command).exits(0).stdout
    }

    /// The binary under a shell's `ulimit`.
    pub fn limited(&self, ulimit: &str, line: &str) -> Output {
        let script = format!("trap '' XFSZ; ulimit {ulimit}; exec \"$0\" {line}");
        Output::of(self.program("sh").env("MALLOC_ARENA_MAX", "2").env("TOKIO_WORKER_THREADS", "2").args([
            "-c",
            &script,
            env!("CARGO_BIN_EXE_harness"),
        ]))
    }

    /// `harness run` against the server, into `out` unless the options name another folder.
    pub fn run_line(server: &Server, options: &str) -> String {
        format!(
            "run --base-url {} {options} {}",
            server.url(),
            if options.contains("--out") { "" } else { "--out out" }
        )
    }

    pub fn run(&self, server: &Server, options: &str) -> Output {
        self.harness(&Self::run_line(server, options))
    }

    pub fn results(&self) -> Value {
        self.json("out/results.json")
    }

    /// One field of every trial.
    pub fn column(&self, field: &str) -> Vec<Value> {
        self.results()["trials"].as_array().unwrap().iter().map(|trial| trial[field].clone()).collect()
    }

    pub fn transcripts(&self) -> Vec<Value> {
        self.read("out/transcripts.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The calls of the first trial.
    pub fn calls(&self) -> Vec<Value> {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        list(&self.transcripts()[0]["turns"])
            .iter()
            .flat_map(|turn| list(&turn["steps"]))
            .flat_map(|step| list(&step["calls"]))
            .collect()
    }

    /// The kinds of finding in the whole run, sorted, each once.
    pub fn kinds(&self) -> String {
        let findings = self.column("findings");
        let kinds: std::collections::BTreeSet<&str> = findings
            .iter()
            .flat_map(|list| list.as_array().unwrap())
            .map(|finding| finding["kind"].as_str().unwrap())
            .collect();
        Vec::from_iter(kinds).join(" ")
    }
}

/// Ctrl-C, which must end the binary with its code for that.
pub fn interrupt(mut harness: Child) {
    Output::of(Command::new("sh").args(["-c", &format!("kill -INT {}", harness.id())])).exits(0);
    assert_eq!(harness.wait().unwrap().code(), Some(130));
}

fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != "node_modules");
    let files = entries.flatten().filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.path().strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/"),
                std::fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}
