//! Writing files whole or not at all, and naming them safely.

use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use super::json::fingerprint;

/// What the names of unfinished files start with.
pub const SCRATCH_PREFIX: &str = ".harness-tmp";

/// Replaces `path` in one step, so that a crash or a full disk leaves the old file.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    replace(folder_of(path), path, fill, false)
}

/// For what was paid for: once this returns, the file survives a power cut. The unfinished file is in `scratch`, where
/// a later run can sweep it up.
pub fn write_durably(scratch: &Path, path: &Path, content: &str) -> io::Result<()> {
    replace(scratch, path, |out| out.write_all(content.as_bytes()), true)?;
    // The new name is part of its folder. Not every system can flush a folder.
    let _ = std::fs::File::open(folder_of(path)).and_then(|folder| folder.sync_all());
    Ok(())
}

fn replace(
    scratch: &Path,
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    syncs: bool,
) -> io::Result<()> {
    let attempt = || {
        std::fs::create_dir_all(folder_of(path))?;
        let mut file = scratch_file(scratch, SCRATCH_PREFIX)?;
        let mut writer = BufWriter::with_capacity(1 << 16, file.as_file_mut());
        fill(&mut writer)?;
        writer.flush()?;
        drop(writer);
        if syncs {
            file.as_file().sync_all()?;
        }
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    attempt().map_err(|error| cannot("write", path, &error))
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    write_with(path, |out| out.write_all(content.as_ref()))
}

/// A new file with ordinary permissions that is removed unless it is kept.
pub fn scratch_file(folder: &Path, prefix: &str) -> io::Result<tempfile::NamedTempFile> {
    let create = |path: &Path| std::fs::File::options().read(true).append(true).create_new(true).open(path);
    tempfile::Builder::new().prefix(prefix).make_in(folder, create)
}

/// The error with the file's name in it.
pub fn cannot(verb: &str, path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {verb} {}: {error}", shown(path)))
}

/// Case aside.
pub fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The path as people know it: below the working folder where possible, without `a/..` detours.
pub fn shown(path: &Path) -> String {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    if tidy.is_absolute()
        && let Ok(here) = std::env::current_dir()
        && let Ok(below) = tidy.strip_prefix(here)
    {
        tidy = below.to_owned();
    }
    if tidy.as_os_str().is_empty() { ".".into() } else { tidy.to_string_lossy().replace('\\', "/") }
}

/// A relative path for an id with slashes. Whatever the id, the path stays below its folder,
/// and two ids never share one.
pub fn safe_path(id: &str) -> String {
    let part = |segment: &str| {
        let mut out = String::new();
        for (position, c) in segment.char_indices() {
            if c.is_alphanumeric() || c == '-' || c == '_' || (c == '.' && position > 0) {
                out.push(c);
            } else {
                out.extend(c.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")));
            }
        }
        if out.is_empty() || out.len() > 200 { format!("%{}", fingerprint(&segment)) } else { out }
    };
    id.split('/').map(part).collect::<Vec<_>>().join("/")
}

/// Every file below `folder`, sorted. Hidden entries and folders that `enter` refuses are left out.
pub fn walk(folder: &Path, enter: &dyn Fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
    let visible = |entry: &walkdir::DirEntry| {
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || (!hidden && (!entry.file_type().is_dir() || enter(entry.path())))
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible)
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(_) => {}
            // An editor's lock file is a hidden link to nowhere.
            Err(error)
                if error
                    .path()
                    .and_then(Path::file_name)
                    .is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) => {}
            Err(error) => return Err(io::Error::other(error.to_string())),
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_id_leaves_its_folder() {
        assert_eq!(safe_path("orders/cancel-één"), "orders/cancel-één");
        for id in ["../x", "/etc/x", "a/../../x", "..\\x", "C:x", ".", &"x".repeat(999)] {
            let path = safe_path(id);
            assert!(Path::new(&path).components().all(|part| matches!(part, Component::Normal(_))), "{path}");
            assert!(!path.contains(['\\', ':']) && path.len() < 255, "{path}");
        }
    }
}
