//! The files that a host offers, and what goes wrong with them in the user's words.

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::capacity::{Capacity, Quota};
use crate::diagnostic::{Diagnostic, Source};
use crate::formats::text::decode;

pub(crate) trait Files: Send + Sync {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>>;

    /// In bytes, or `None` if nothing is there. A pipe says 0.
    fn size(&self, path: &Path) -> Option<u64>;

    fn is_read_only(&self, path: &Path) -> bool;

    /// Whether two paths lead to one file that exists.
    fn is_same(&self, one: &Path, other: &Path) -> bool;

    /// The names in a folder. There are none if it cannot be read.
    fn names_in(&self, folder: &Path) -> Vec<String>;

    /// A file itself, or the wanted files under a folder, in order, leaving out hidden folders and caches.
    fn search(&self, path: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<Vec<PathBuf>>;

    fn create_folders(&self, path: &Path) -> io::Result<()>;

    /// Writes the file whole or not at all.
    fn store(&self, path: &Path, how: Writing, fill: Fill<'_>) -> io::Result<()>;

    /// If it can.
    fn remove(&self, path: &Path);

    /// Removes what a process that was killed had half written.
    fn remove_drafts(&self, folder: &Path);

    fn temporary(&self) -> io::Result<Box<dyn TemporaryFile>>;
}

pub(super) type Fill<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

pub(crate) trait TemporaryFile: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> TemporaryFile for T {}

/// What becomes of a file that is there already.
#[derive(Clone, Copy)]
pub(crate) enum Writing {
    Replace,
    Keep,
    /// For a file of the user's own: it keeps its permissions and its owner, and a link to it stays a link.
    Edit,
}

impl dyn Files {
    /// For what the tool itself wrote, which no limit should make unreadable.
    pub(super) fn read(&self, path: &Path) -> Result<Arc<Source>, Diagnostic> {
        decode(path, &self.bytes(path).map_err(|error| unreadable(path, &error))?)
    }

    pub(super) fn bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(path)?.read_to_end(&mut bytes).map(|_| bytes)
    }

    pub(crate) fn read_within(&self, path: &Path, capacity: Capacity) -> Result<Arc<Source>, Diagnostic> {
        decode(path, &self.bytes_within(path, capacity)?)
    }

    pub(super) fn bytes_within(&self, path: &Path, capacity: Capacity) -> Result<Vec<u8>, Diagnostic> {
        let file = self.open(path).map_err(|error| unreadable(path, &error))?;
        if self.size(path).is_some_and(|size| size > capacity.of(Quota::FileSize) as u64) {
            return Err(too_large(path, capacity));
        }
        drain(path, file, capacity)
    }

    /// The files named, and the `.task` files under the folders named.
    pub(crate) fn find_tasks(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
        let mut found = Vec::new();
        for path in paths {
            let tasks = self.search(path, &|path| crate::formats::task::FORMAT.writes(path));
            found.extend(tasks.map_err(|error| Diagnostic::error("io", error.to_string()))?);
        }
        if found.is_empty() { Err(Diagnostic::error("io", "found no .task file")) } else { Ok(found) }
    }

    pub(super) fn create_folder(&self, path: &Path) -> Result<(), Diagnostic> {
        self.create_folders(path)
            .map_err(|error| Diagnostic::error("io", format!("cannot create {}: {error}", path.display())))
    }

    pub(super) fn write(&self, path: &Path, text: &str) -> Result<(), Diagnostic> {
        self.write_with(path, Writing::Replace, &|output| output.write_all(text.as_bytes()))
    }

    pub(super) fn write_with(&self, path: &Path, how: Writing, fill: Fill<'_>) -> Result<(), Diagnostic> {
        self.store(path, how, fill)
            .map_err(|error| Diagnostic::error("io", format!("cannot write {}: {error}", path.display())))
    }
}

/// A pipe or a device does not say how long it is.
pub(super) fn drain(path: &Path, input: impl Read, capacity: Capacity) -> Result<Vec<u8>, Diagnostic> {
    let (most, mut bytes) = (capacity.of(Quota::FileSize), Vec::new());
    input.take(most as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    if bytes.len() > most { Err(too_large(path, capacity)) } else { Ok(bytes) }
}

pub(super) fn too_large(path: &Path, capacity: Capacity) -> Diagnostic {
    let message = format!("{} has more than {} bytes", path.display(), capacity.of(Quota::FileSize));
    Diagnostic::error("too-large", message).help(Quota::FileSize.remedy())
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error("io", format!("cannot read {}: {error}", path.display()))
}
