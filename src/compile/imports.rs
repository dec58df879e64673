//! Finds and parses a file and all that it uses.

use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};
use rustc_hash::FxHashMap;

use crate::capacity::{Capacity, Quota};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::interface::Word;
use crate::syntax::ast::{self, Import};
use crate::syntax::{count_tokens, parse_file};

static STANDARD: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/stdlib");

const MOST_FILES: usize = 1000;

/// Finds the file that `use "path"` means in the given one. One file must always give the same source.
pub(crate) type Loader<'a> = dyn FnMut(&Source, &str) -> Result<Arc<Source>, String> + 'a;

pub(super) struct Parsed {
    pub source: Arc<Source>,
    pub file: ast::File,
    /// Whether something in it could not be read, so that any name might be missing.
    pub incomplete: bool,
    /// Each import that was found: its position among the files, and where it is written.
    pub imports: Vec<(usize, Span)>,
}

/// The root comes first.
pub(super) fn gather(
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
    let most = capacity.of(Quota::Tokens);
    match count_tokens(source.text(), most - *tokens) {
        Ok(count) => {
            *tokens += count;
            parse_file(source)
        }
        Err(offset) => {
            let error = Diagnostic::error("too-large", format!("the source has more than {most} words and marks"));
            (ast::File::default(), vec![error.at(&source.span(offset..offset)).help(Quota::Tokens.remedy())])
        }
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
            let name = format!("{}.task", module.text);
            let text = STANDARD.get_file(&name).and_then(|file| file.contents_utf8()).ok_or_else(|| {
                let modules = STANDARD.files().filter_map(|file| file.path().file_stem()?.to_str());
                let message = format!("the standard library has no `{}`", module.text);
                Diagnostic::error("import", message).at(&module.span).offer(&module.text, modules)
            })?;
            Ok(Source::new(format!("<std>/{name}"), text))
        }
    }
}

/// The standard module that defines a name, for those who forgot to use it.
pub(super) fn standard_home(word: &str) -> Option<&'static str> {
    static HOMES: LazyLock<FxHashMap<Word, &str>> = LazyLock::new(|| {
        let mut homes = FxHashMap::default();
        for file in STANDARD.files() {
            let module = file.path().file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
            let (parsed, _) = parse_file(&Source::new("", file.contents_utf8().unwrap_or_default()));
            homes.extend(parsed.items.iter().map(|item| (item.name().text.clone(), module)));
        }
        homes
    });
    HOMES.get(word).copied()
}
