//! Finding a run's folder and reading it back.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{RESULTS_FILE, Results, TRANSCRIPTS_FILE};
use crate::input::{Problem, read_stored};
use crate::support::files::{cannot, folder_of, shown, write_with};
use crate::transcript::{Setup, Transcript};

const REPORTS: &str = "reports";
const RERUN: &str = "run again to get a whole one";

pub struct Run {
    pub folder: PathBuf,
    pub results: Results,
}

/// Claims `reports/<timestamp>`, with a suffix if another run has it.
pub fn new_folder() -> io::Result<PathBuf> {
    new_folder_in(Path::new(REPORTS))
}

/// Apart from the runs, so that `latest` never means an experiment.
pub fn new_experiment_folder(kind: &str) -> io::Result<PathBuf> {
    new_folder_in(&Path::new(REPORTS).join(kind))
}

fn new_folder_in(parent: &Path) -> io::Result<PathBuf> {
    let stamp = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%SZ").to_string();
    std::fs::create_dir_all(parent).map_err(|error| cannot("create", parent, &error))?;
    let mut folder = parent.join(&stamp);
    for attempt in 2.. {
        match std::fs::create_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                folder = parent.join(format!("{stamp}-{attempt:02}"))
            }
            Err(error) => return Err(cannot("create", &folder, &error)),
            Ok(()) => break,
        }
    }
    Ok(folder)
}

/// The runs in `reports/`.
pub fn newest_first() -> impl Iterator<Item = PathBuf> {
    let finished_at = |folder: PathBuf| Some((folder.join(RESULTS_FILE).metadata().ok()?.modified().ok()?, folder));
    let folders = std::fs::read_dir(REPORTS).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut runs: Vec<_> = folders.filter_map(finished_at).collect();
    runs.sort();
    runs.into_iter().rev().map(|(_, folder)| folder)
}

/// The folder that a RUN argument means: a path, `latest` or `previous`.
pub fn locate(name: &str) -> Result<PathBuf, Problem> {
    let path = Path::new(name);
    let back = match name {
        _ if path.join(RESULTS_FILE).is_file() => return Ok(path.to_owned()),
        _ if path.is_file() && (path.ends_with(RESULTS_FILE) || path.ends_with(TRANSCRIPTS_FILE)) => {
            return Ok(folder_of(path).to_owned());
        }
        "latest" => 0,
        "previous" => 1,
        _ => {
            return Err(Problem::new(
                format!("{} is not a run: it has no {RESULTS_FILE}", shown(path)),
                "give a run's folder, `latest` or `previous`",
            ));
        }
    };
    newest_first().nth(back).ok_or_else(|| {
        Problem::new(
            format!("there is no {name} run in {REPORTS}/"),
            "`harness run` makes one; a run made with --out is named by its folder",
        )
    })
}

impl Run {
    /// Writes `results.json` beside the transcripts.
    pub fn save(&self) -> io::Result<()> {
        write_with(&self.folder.join(RESULTS_FILE), |out| {
            serde_json::to_writer_pretty(&mut *out, &self.results)?;
            out.write_all(b"\n")
        })
    }
    pub fn open(name: &str) -> Result<Self, Problem> {
        let folder = locate(name)?;
        let path = folder.join(RESULTS_FILE);
        let bytes = std::fs::read(&path).map_err(|error| unreadable(&path, &error))?;
        Ok(Self { results: read_stored(&bytes, &path, "run", RERUN)?, folder })
    }

    pub fn transcripts(&self) -> Result<Transcripts<'_>, Problem> {
        let path = self.folder.join(TRANSCRIPTS_FILE);
        let index = || -> io::Result<_> {
            let mut reader = BufReader::with_capacity(1 << 14, File::open(&path)?);
            let mut starts = vec![0];
            while let length @ 1.. = reader.skip_until(b'\n')? {
                starts.push(starts[starts.len() - 1] + length as u64);
            }
            Ok((reader, starts))
        };
        let (reader, starts) = index().map_err(|error| unreadable(&path, &error))?;
        if starts.len() != self.results.trials.len() + 1 {
            return Err(Problem::new(format!("this file does not belong to the {RESULTS_FILE} beside it"), RERUN)
                .in_file(&path));
        }
        let mut first_use = HashMap::new();
        for (position, trial) in self.results.trials.iter().enumerate() {
            first_use.entry(trial.setup.as_str()).or_insert(position);
        }
        Ok(Transcripts { path, reader, at: starts[starts.len() - 1], starts, first_use, setups: HashMap::new() })
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::new(cannot("read", path, error).to_string(), RERUN)
}

fn parse(line: &[u8], path: &Path, number: usize) -> Result<Transcript, Problem> {
    read_stored(line, path, "transcript", RERUN).map_err(|error| Problem::from(error).on_line(number))
}

/// A run's transcripts, by the position of their trial in its results. Only those asked for are parsed.
pub struct Transcripts<'a> {
    path: PathBuf,
    reader: BufReader<File>,
    at: u64,
    starts: Vec<u64>,
    first_use: HashMap<&'a str, usize>,
    setups: HashMap<String, Arc<Setup>>,
}

impl Transcripts<'_> {
    pub fn size(&self, position: usize) -> u64 {
        self.starts[position + 1] - self.starts[position]
    }

    /// The stored JSON.
    pub fn line(&mut self, position: usize) -> Result<Vec<u8>, Problem> {
        let mut line = Vec::new();
        let start = self.starts[position];
        let mut read = || {
            if start != self.at {
                self.reader.seek(SeekFrom::Start(start))?;
            }
            self.reader.read_until(b'\n', &mut line)
        };
        self.at = start + read().map_err(|error| unreadable(&self.path, &error))? as u64;
        Ok(line)
    }

    pub fn get(&mut self, position: usize) -> Result<Transcript, Problem> {
        let mut transcript = parse(&self.line(position)?, &self.path, position + 1)?;
        transcript.setup = self.setup(&transcript.setup_id)?;
        Ok(transcript)
    }

    pub fn setup(&mut self, id: &str) -> Result<Arc<Setup>, Problem> {
        if let Some(setup) = self.setups.get(id) {
            return Ok(setup.clone());
        }
        let position = *self.first_use.get(id).ok_or_else(|| missing_setup(&self.path))?;
        let setup = parse(&self.line(position)?, &self.path, position + 1)?.setup;
        self.setups.insert(id.to_owned(), setup.clone());
        Ok(setup)
    }
}

fn missing_setup(path: &Path) -> Problem {
    Problem::new(
        "the tools and rules of this transcript stand on an earlier line, which is missing",
        "use the run's whole file",
    )
    .in_file(path)
}

/// Streams a file of transcripts. A line that cannot be read is handed on as its problem.
pub fn each_transcript<E: From<Problem>>(
    path: &Path,
    mut take: impl FnMut(Result<Transcript, Problem>) -> Result<(), E>,
) -> Result<(), E> {
    let (mut setups, mut tools) = (HashMap::<String, Arc<Setup>>::new(), Arc::default());
    for (line, number) in crate::input::open_text(path)?.split(b'\n').zip(1..) {
        let line = line.map_err(|error| unreadable(path, &error))?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        take(parse(&line, path, number).and_then(|mut transcript| {
            if *transcript.setup != Setup::default() {
                let own = &mut Arc::make_mut(&mut transcript.setup).prompt.tools;
                if *own == tools {
                    *own = Arc::clone(&tools);
                }
                tools = own.clone();
                setups.insert(transcript.setup_id.clone(), transcript.setup.clone());
            }
            transcript.setup =
                setups.get(&transcript.setup_id).ok_or_else(|| missing_setup(path).on_line(number))?.clone();
            Ok(transcript)
        }))?;
    }
    Ok(())
}
