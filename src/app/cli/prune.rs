//! `harness prune`.

use std::path::PathBuf;

use super::options::paths_or_default;
use super::signal::until_interrupted;
use super::{Exit, Outcome, output};
use crate::app::workflow;
use crate::base::support::files::shown;
use crate::base::support::text::count;
use crate::engine::run;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  harness prune scenarios/ --dry-run\n\nThe whole suite is replayed, under every variant. Replies that it does not ask for go,\nincluding those of a model that the suite does not name. For a suite with real tools, use `harness run --prune`."
)]
pub struct Arguments {
    /// Any path in the suite [default: scenarios/ if it exists, else .]
    path: Option<PathBuf>,
    /// Say what would be removed
    #[arg(long)]
    dry_run: bool,
}

pub fn prune(arguments: &Arguments) -> Outcome {
    run::runtime()?.block_on(until_interrupted(prune_suite(arguments)))
}

async fn prune_suite(arguments: &Arguments) -> Outcome {
    let path = paths_or_default(arguments.path.as_slice()).remove(0);
    let (pruned, folder) = workflow::prune::prune(&path, arguments.dry_run).await?;
    let (removed, trimmed) = if arguments.dry_run { ("would remove", "would trim") } else { ("removed", "trimmed") };
    for (verb, paths) in [(removed, &pruned.removed_files), (trimmed, &pruned.trimmed_files)] {
        paths.iter().try_for_each(|path| output::say(&format!("{verb} {}", shown(path))))?;
    }
    if pruned.spared > 0 {
        output::note(&format!(
            "left {} whole that the suite cannot replay; record them with `harness run` first, or undo the edit",
            count(pruned.spared, "recording")
        ));
    }
    output::say(&format!("{removed} {} from {}", count(pruned.replies, "unused reply"), shown(&folder)))?;
    Ok(Exit::Passed)
}
