//! Reading and writing files.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Source};
use crate::experiment::{Adjustments, Project};

pub(super) fn read(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    let bytes = std::fs::read(path)
        .map_err(|error| Diagnostic::error("io", format!("cannot read {}: {error}", path.display())))?;
    let (text, encoding, damaged) = encoding_rs::UTF_8.decode(&bytes);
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

/// A file with all that it uses, and its errors.
pub(super) fn open_task(path: &Path, adjustments: Adjustments) -> Result<(Project, Vec<Diagnostic>), Diagnostic> {
    let root = read(path)?;
    let mut opened: Vec<(PathBuf, Arc<Source>)> = vec![(path.to_owned(), root.clone())];
    Ok(Project::open(
        root,
        &mut |importer, wanted| {
            let importer = opened.iter().find(|(_, source)| std::ptr::eq(&**source, importer));
            let path = importer.and_then(|(path, _)| path.parent()).unwrap_or(Path::new("")).join(wanted);
            if let Some((_, source)) = opened.iter().find(|(known, _)| is_same(known, &path)) {
                return Ok(source.clone());
            }
            let source = read(&path).map_err(|error| error.message)?;
            opened.push((path, source.clone()));
            Ok(source)
        },
        adjustments,
    ))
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
    let attempt = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // The usual permissions, where `tempfile`'s own would hide the result from other users.
        let mut draft = tempfile::Builder::new().make_in(folder, |draft| std::fs::File::create_new(draft))?;
        draft.write_all(text.as_bytes())?;
        draft.persist(path).map(drop).map_err(std::io::Error::from)
    };
    attempt().map_err(|error| Diagnostic::error("io", format!("cannot write {}: {error}", path.display())))
}
