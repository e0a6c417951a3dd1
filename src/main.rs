//! The `harness` command.

fn main() -> std::process::ExitCode {
    tool_harness::command_line()
}
