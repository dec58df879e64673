//! Finds and parses a file and all that it uses.

use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};
use rustc_hash::FxHashMap;

use crate::capacity::Capacity;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::interface::Word;
use crate::syntax::ast::{self, Import};
use crate::syntax::{count_tokens, parse_file};

static STANDARD: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/stdlib");

const MOST_FILES: usize = 1000;

/// Finds the file that `use "path"` means in the given one. One file must always give the same source.
pub(crate) type Loader<'a> = dyn FnMut(&Source, &str) -> Result<Arc<Source>, String> + 'a;

pub(crate) struct Parsed {
    pub source: Arc<Source>,
    pub file: ast::File,
    /// Whether something in it could not be read, so that any name might be missing.
    pub incomplete: bool,
    /// Each import that was found: its position among the files, and where it is written.
    pub imports: Vec<(usize, Span)>,
}

/// The root comes first.
pub(crate) fn parse_all(
    root: Arc<Source>,
    loader: &mut Loader<'_>,
    capacity: Capacity,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Parsed> {
    let (mut sources, mut files, mut tokens) = (vec![root], Vec::new(), 0);
    while let Some(source) = sources.get(files.len()).cloned() {
        let (file, mistakes) = parse_within(&source, capacity, &mut tokens);
        let mut incomplete = !mistakes.is_empty() && file.lost_words.is_empty();
        errors.extend(mistakes);
        let mut imports = Vec::new();
        for import in &file.imports {
            let (Import::Path(name) | Import::Library { module: name, .. }) = import;
            match fetch(import, &source, loader).and_then(|found| position(found, &mut sources, &name.span)) {
                Ok(position) => imports.push((position, name.span.clone())),
                Err(error) => {
                    errors.push(error);
                    incomplete = true;
                }
            }
        }
        files.push(Parsed { source, file, incomplete, imports });
    }
    errors.extend(cycle(&files, &mut vec![0], &mut vec![false; files.len()]));
    files
}

/// `tokens` counts those of all the files so far.
fn parse_within(source: &Arc<Source>, capacity: Capacity, tokens: &mut usize) -> (ast::File, Vec<Diagnostic>) {
    match count_tokens(source, *tokens, capacity) {
        Ok(count) => {
            *tokens = count;
            parse_file(source)
        }
        Err(error) => (ast::File::default(), vec![error]),
    }
}

/// Where a file stands among the others, which it joins if it is new.
fn position(found: Arc<Source>, sources: &mut Vec<Arc<Source>>, span: &Span) -> Result<usize, Diagnostic> {
    if let Some(position) = sources.iter().position(|known| known.name() == found.name()) {
        return Ok(position);
    }
    if sources.len() == MOST_FILES {
        return Err(Diagnostic::error("too-large", format!("this makes more than {MOST_FILES} files in use")).at(span));
    }
    sources.push(found);
    Ok(sources.len() - 1)
}

/// The first import that leads back to a file on the `path`, which ends at the file to look in.
fn cycle(files: &[Parsed], path: &mut Vec<usize>, visited: &mut [bool]) -> Option<Diagnostic> {
    for (used, span) in &files[*path.last()?].imports {
        if let Some(first) = path.iter().position(|file| file == used) {
            let names: Vec<_> = path[first..].iter().chain([used]).map(|file| files[*file].source.name()).collect();
            let error =
                Diagnostic::error("import", format!("the imports go round in a cycle: {}", names.join(" uses ")));
            return Some(error.at(span).help("move what the files share to one that uses none of them"));
        }
        if !std::mem::replace(&mut visited[*used], true) {
            path.push(*used);
            if let Some(error) = cycle(files, path, visited) {
                return Some(error);
            }
            path.pop();
        }
    }
    None
}

fn fetch(import: &Import, importer: &Source, loader: &mut Loader<'_>) -> Result<Arc<Source>, Diagnostic> {
    match import {
        Import::Path(path) => {
            loader(importer, &path.text).map_err(|cause| Diagnostic::error("import", cause).at(&path.span))
        }
        Import::Library { library, module } if &*library.text != "std" => {
            let error =
                Diagnostic::error("import", format!("there is no library `{}`", library.text)).at(&library.span);
            Err(error.help(format!("write `use std.{}`, or a path in quotes for a file of your own", module.text)))
        }
        Import::Library { module, .. } => {
            let found = standard_modules().find(|(name, _)| **name == *module.text);
            found.map(|(_, source)| source).ok_or_else(|| {
                let error = Diagnostic::error("import", format!("the standard library has no `{}`", module.text));
                error.at(&module.span).offer(&module.text, standard_modules().map(|(name, _)| name))
            })
        }
    }
}

pub(crate) fn standard_modules() -> impl Iterator<Item = (&'static str, Arc<Source>)> {
    STANDARD.files().filter_map(|file| {
        let name = file.path().file_stem()?.to_str()?;
        Some((name, Source::new(format!("<std>/{name}.task"), file.contents_utf8()?)))
    })
}

/// The standard module that defines a name, for those who forgot to use it.
pub(crate) fn standard_module_defining(word: &str) -> Option<&'static str> {
    static MODULES: LazyLock<FxHashMap<Word, &str>> = LazyLock::new(|| {
        let mut modules = FxHashMap::default();
        for (module, source) in standard_modules() {
            let (parsed, _) = parse_file(&source);
            modules.extend(parsed.items.iter().map(|item| (item.name().text.clone(), module)));
        }
        modules
    });
    MODULES.get(word).copied()
}
