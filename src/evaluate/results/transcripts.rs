//! Reading a run's transcripts back, by position or as a stream.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::{RERUN, unreadable};
use super::{RESULTS_FILE, Run, TRANSCRIPTS_FILE, TRANSCRIPTS_VERSION};
use crate::base::input::{Problem, read_up_to};
use crate::evaluate::transcript::{Setup, Transcript};

/// Opening a run's transcripts reads the whole file, so its variants share one reader.
#[derive(Default)]
pub struct Readers<'a>(HashMap<&'a Path, Transcripts<'a>>);

impl<'a> Readers<'a> {
    pub fn of(&mut self, run: &'a Run) -> Result<&mut Transcripts<'a>, Problem> {
        Ok(match self.0.entry(&run.folder) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => place.insert(run.transcripts()?),
        })
    }
}

impl Run {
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

fn parse(line: &[u8], path: &Path, number: usize) -> Result<Transcript, Problem> {
    read_up_to(TRANSCRIPTS_VERSION, line, path, "transcript", RERUN)
        .map_err(|error| Problem::from(error).on_line(number))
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

    /// The position of the line that holds this setup.
    pub fn first_use(&self, setup: &str) -> Option<usize> {
        self.first_use.get(setup).copied()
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
        transcript.setup = self.kept_setup(&transcript.setup_id)?;
        Ok(transcript)
    }

    pub fn setup(&mut self, id: &str) -> Result<Arc<Setup>, Problem> {
        let position = *self.first_use.get(id).ok_or_else(|| missing_setup(&self.path))?;
        let Transcript { mut setup, tools_of, .. } = parse(&self.line(position)?, &self.path, position + 1)?;
        if let Some(source) = tools_of {
            let is_earlier = self.first_use.get(source.as_str()).is_some_and(|first| *first < position);
            let source = if is_earlier { self.kept_setup(&source)? } else { return Err(missing_setup(&self.path)) };
            take_tools(&mut setup, &source);
        }
        Ok(setup)
    }

    fn kept_setup(&mut self, id: &str) -> Result<Arc<Setup>, Problem> {
        if let Some(known) = self.setups.get(id) {
            return Ok(known.clone());
        }
        let setup = self.setup(id)?;
        self.setups.insert(id.to_owned(), setup.clone());
        Ok(setup)
    }
}

fn take_tools(setup: &mut Arc<Setup>, source: &Setup) {
    for (prompt, source) in Arc::make_mut(setup).prompts_mut().zip(source.prompts()) {
        prompt.tools = source.tools.clone();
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
    let mut setups = HashMap::<String, Arc<Setup>>::new();
    let mut tools = Arc::default();
    for (line, number) in crate::base::input::open_text(path)?.split(b'\n').zip(1..) {
        let line = line.map_err(|error| unreadable(path, &error))?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        take(parse(&line, path, number).and_then(|mut transcript| {
            if let Some(source) = transcript.tools_of.take() {
                take_tools(
                    &mut transcript.setup,
                    setups.get(&source).ok_or_else(|| missing_setup(path).on_line(number))?,
                );
                setups.insert(transcript.setup_id.clone(), transcript.setup.clone());
            } else if *transcript.setup != Setup::default() {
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
