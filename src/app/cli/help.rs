//! `harness --help`, with the commands grouped by job.

use std::fmt::Write;

pub const JOBS: [(&str, &[&str]); 6] = [
    ("Write a suite", &["init", "check", "audit", "generate", "import", "list", "serve"]),
    ("Test an agent", &["run", "explore", "score"]),
    ("Read the results", &["show", "diff", "compare", "report"]),
    ("Improve the agent", &["optimize", "ablate"]),
    ("Gate CI", &["accept", "prune", "merge", "calibrate"]),
    ("Set up your editor and shell", &["schema", "completions"]),
];

pub fn grouped(command: clap::Command) -> clap::Command {
    let header = *command.get_styles().get_header();
    let literal = *command.get_styles().get_literal();
    let mut listing = String::new();
    for (job, names) in JOBS {
        let _ = writeln!(listing, "{header}{job}:{header:#}");
        for found in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = found.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(listing, "  {literal}{:<12}{literal:#} {about}", found.get_name());
        }
        listing.push('\n');
    }
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{header}Options:{header:#}\n{{options}}{{after-help}}"
    ))
}
