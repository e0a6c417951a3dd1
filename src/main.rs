//! The `harness` command.

/// Reading JSON is mostly small allocations, which one thread makes and another frees.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tool_harness::command_line()
}
