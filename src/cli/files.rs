//! Reading and writing files.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use crate::capacity::{Capacity, Quota};
use crate::compile::Loader;
use crate::diagnostic::{Diagnostic, Source};
use crate::lsp::Buffers;

/// How the name of a file begins until it is whole.
const DRAFT: &str = ".hidden-state-draft-";

/// For what the tool itself wrote, which no limit should make unreadable.
pub(super) fn read(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    decode(path, &read_bytes(path)?)
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    std::fs::read(path).map_err(|error| unreadable(path, &error))
}

pub(super) fn read_within(path: &Path, capacity: Capacity) -> Result<Arc<Source>, Diagnostic> {
    decode(path, &bytes_within(path, capacity)?)
}

pub(super) fn bytes_within(path: &Path, capacity: Capacity) -> Result<Vec<u8>, Diagnostic> {
    let file = std::fs::File::open(path).map_err(|error| unreadable(path, &error))?;
    if file.metadata().is_ok_and(|file| file.len() > capacity.of(Quota::FileSize) as u64) {
        return Err(too_large(path, capacity));
    }
    drain(path, file, capacity)
}

/// A pipe or a device does not say how long it is.
pub(super) fn drain(path: &Path, input: impl Read, capacity: Capacity) -> Result<Vec<u8>, Diagnostic> {
    let (most, mut bytes) = (capacity.of(Quota::FileSize), Vec::new());
    input.take(most as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    if bytes.len() > most { Err(too_large(path, capacity)) } else { Ok(bytes) }
}

fn too_large(path: &Path, capacity: Capacity) -> Diagnostic {
    let message = format!("{} has more than {} bytes", path.display(), capacity.of(Quota::FileSize));
    Diagnostic::error("too-large", message).help(Quota::FileSize.remedy())
}

pub(super) fn decode(path: &Path, bytes: &[u8]) -> Result<Arc<Source>, Diagnostic> {
    let (text, encoding, damaged) = encoding_rs::UTF_8.decode(bytes);
    let source = Source::new(path.display().to_string(), text);
    match source.text().match_indices([char::REPLACEMENT_CHARACTER, '\0']).find(|(_, found)| damaged || *found == "\0")
    {
        Some((offset, found)) => {
            let error = Diagnostic::error("encoding", format!("{} is not {} text", path.display(), encoding.name()));
            Err(error.at(&source.span(offset..offset + found.len())).help("save it as UTF-8"))
        }
        None => Ok(source),
    }
}

/// The text in the encoding of `original`, with its byte-order mark and the ending of its first line.
pub(super) fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (decoded, encoding, _) = encoding_rs::UTF_8.decode(original);
    let mark = if encoding_rs::Encoding::for_bom(original).is_some() { "\u{feff}" } else { "" };
    let text = mark.to_owned() + &crate::formatter::with_line_ends_of(&decoded, text);
    match encoding.name() {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}

/// Finds the files that this one uses, each beside the one that names it.
pub(super) fn loader(path: &Path, root: &Arc<Source>, capacity: Capacity) -> Box<Loader<'static>> {
    loader_with(path, root, capacity, &|_| None)
}

/// An editor's `buffers` stand in for what is saved.
pub(super) fn loader_with<'a>(
    path: &Path,
    root: &Arc<Source>,
    capacity: Capacity,
    buffers: &'a Buffers<'a>,
) -> Box<Loader<'a>> {
    let mut opened: Vec<(PathBuf, Arc<Source>)> = vec![(path.to_owned(), root.clone())];
    Box::new(move |importer, wanted| {
        let importer = opened.iter().find(|(_, source)| std::ptr::eq(&**source, importer));
        let path = importer.and_then(|(path, _)| path.parent()).unwrap_or(Path::new("")).join(wanted);
        if let Some((_, source)) = opened.iter().find(|(known, _)| is_same(known, &path)) {
            return Ok(source.clone());
        }
        let source =
            buffers(&path).map_or_else(|| read_within(&path, capacity), Ok).map_err(|error| match error.code {
                "too-large" => format!("{error}; {}", error.help),
                _ => error.message,
            })?;
        opened.push((path, source.clone()));
        Ok(source)
    })
}

pub(super) fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub(super) fn create_folder(path: &Path) -> Result<(), Diagnostic> {
    std::fs::create_dir_all(path)
        .map_err(|error| Diagnostic::error("io", format!("cannot create {}: {error}", path.display())))
}

/// Replaces the file whole or not at all.
pub(super) fn write(path: &Path, text: &str) -> Result<(), Diagnostic> {
    write_with(path, |output| output.write_all(text.as_bytes()))
}

pub(super) fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Diagnostic> {
    let written = draft(path, fill).and_then(|draft| Ok(draft.persist(path)?));
    written.map(drop).map_err(|error| unwritable(path, &error))
}

/// As `write`, for a file of the user's own: it keeps its permissions and its owner, and a link to it stays a link.
pub(super) fn rewrite(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    let attempt = || {
        let target = path.canonicalize()?;
        let old = target.metadata()?;
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut draft = draft(&target, |_| Ok(()))?;
        // Only an administrator may give a file away, but anyone may keep its group.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            _ = fchown(&draft, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&draft, None, Some(old.gid())));
        }
        draft.as_file().set_permissions(old.permissions())?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(target)?)
    };
    attempt().map(drop).map_err(|error| unwritable(path, &error))
}

/// As `write`, but a file that is there already is left as it is.
pub(super) fn write_new(path: &Path, text: &str) -> Result<(), Diagnostic> {
    match draft(path, |output| output.write_all(text.as_bytes())).and_then(|draft| Ok(draft.persist_noclobber(path)?)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(unwritable(path, &error)),
        _ => Ok(()),
    }
}

pub(super) fn remove_drafts(folder: &Path) {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    for draft in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT)) {
        _ = std::fs::remove_file(draft.path());
    }
}

fn draft(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // The usual permissions, where `tempfile`'s own would hide the result from other users.
    let draft = tempfile::Builder::new().prefix(DRAFT).make_in(folder, |draft| std::fs::File::create_new(draft))?;
    let mut output = io::BufWriter::new(draft);
    fill(&mut output)?;
    Ok(output.into_inner()?)
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error("io", format!("cannot read {}: {error}", path.display()))
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error("io", format!("cannot write {}: {error}", path.display()))
}
