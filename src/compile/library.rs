//! A file together with all that it uses.

use std::cell::RefCell;
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::replace::replace_constants;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::interface::Word;
use crate::syntax::ast::{self, Constant, Import, Item, Name};

static STANDARD: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/stdlib");

/// Finds the file that `use "path"` means in the given one. One file must always give the same source.
pub(crate) type Loader<'a> = dyn FnMut(&Source, &str) -> Result<Arc<Source>, String> + 'a;

pub(crate) struct Library {
    /// The user's own file comes first.
    pub modules: Vec<Module>,
    /// Each definition that has been met, by the place of its name.
    usage: RefCell<IndexMap<Span, Usage>>,
}

pub(crate) struct Module {
    pub source: Arc<Source>,
    pub file: ast::File,
    /// Whether something here or in an import could not be read, so that any name might be missing.
    pub incomplete: bool,
    imports: Vec<usize>,
    /// Each visible name's module and item. Two mean that it is ambiguous.
    visible: FxHashMap<Word, Vec<(usize, usize)>>,
    /// Symbols declared outside tasks, here or in an import.
    pub(super) shared_symbols: FxHashSet<Word>,
    /// Those and the symbols of every task.
    pub(super) all_symbols: FxHashSet<Word>,
}

#[derive(Default)]
struct Usage {
    noun: &'static str,
    used: bool,
}

impl Library {
    pub fn load(root: Arc<Source>, loader: &mut Loader<'_>, constants: &[Constant]) -> (Self, Vec<Diagnostic>) {
        let mut sources = vec![root];
        let (mut modules, mut errors) = (Vec::new(), Vec::new());
        while let Some(source) = sources.get(modules.len()).cloned() {
            let (file, mistakes) = crate::syntax::parse_file(&source);
            let mut incomplete = !mistakes.is_empty() && file.lost_words.is_empty();
            errors.extend(mistakes);
            let mut imports = Vec::new();
            for import in &file.imports {
                match fetch(import, &source, loader) {
                    Ok(found) => imports.push(
                        sources.iter().position(|known| known.name() == found.name()).unwrap_or_else(|| {
                            sources.push(found);
                            sources.len() - 1
                        }),
                    ),
                    Err(error) => {
                        errors.push(error);
                        incomplete = true;
                    }
                }
            }
            let (visible, shared_symbols, all_symbols) = Default::default();
            modules.push(Module { source, file, incomplete, imports, visible, shared_symbols, all_symbols });
        }
        errors.extend(replace_constants(&mut modules, constants));
        let mut library = Self { modules, usage: RefCell::default() };
        for module in 0..library.modules.len() {
            library.link(module);
            errors.extend(repeated(library.modules[module].file.items.iter().map(Item::name)));
        }
        (library, errors)
    }

    pub fn root(&self) -> &Module {
        &self.modules[0]
    }

    /// Each `use "path"` of a module, and the module that it found. Every import must have been found.
    pub fn paths_used(&self, module: usize) -> impl Iterator<Item = (&Word, usize)> {
        let Module { file, imports, .. } = &self.modules[module];
        let found = file.imports.iter().zip(imports);
        found
            .filter_map(|(import, used)| if let Import::Path(path) = import { Some((&path.text, *used)) } else { None })
    }

    /// The tasks of the user's own file, in order.
    pub fn tasks(&self) -> impl Iterator<Item = &ast::Task> {
        self.root().file.items.iter().filter_map(|item| if let Item::Task(task) = item { Some(task) } else { None })
    }

    /// What a name means in a module, and the module that defines it.
    pub fn find(&self, module: usize, name: &Name) -> Result<Option<(usize, &Item)>, Diagnostic> {
        let item = |&(home, item): &(usize, usize)| (home, &self.modules[home].file.items[item]);
        match self.modules[module].visible.get(&name.text).map(Vec::as_slice) {
            Some([first, second, ..]) if first.0 != second.0 => {
                let error = Diagnostic::error("duplicate-name", format!("two used files define `{}`", name.text));
                Err([first, second].into_iter().fold(error.at(&name.span), |error, found| {
                    error.label(&item(found).1.name().span, "one is defined here")
                }))
            }
            Some([found, ..]) => {
                self.note_use(&item(found).1.name().span);
                Ok(Some(item(found)))
            }
            _ => Ok(None),
        }
    }

    pub fn visible(&self, module: usize) -> impl Iterator<Item = &Item> {
        let mut places: Vec<_> = self.modules[module].visible.values().map(|places| places[0]).collect();
        places.sort_unstable();
        places.into_iter().map(|(home, item)| &self.modules[home].file.items[item])
    }

    /// Whether an error that is already reported may be why this name is missing.
    pub fn may_have_lost(&self, word: &str) -> bool {
        self.modules.iter().any(|module| module.incomplete || module.file.lost_words.iter().any(|lost| **lost == *word))
    }

    /// The standard module that defines a name, for those who forgot to use it.
    pub fn standard_home(word: &str) -> Option<&'static str> {
        let defines = |file: &&include_dir::File<'_>| {
            let (file, _) = crate::syntax::parse_file(&Source::new("", file.contents_utf8().unwrap_or_default()));
            file.items.iter().any(|item| *item.name().text == *word)
        };
        STANDARD.files().find(defines)?.path().file_stem()?.to_str()
    }

    pub fn note_definition(&self, name: &Name, noun: &'static str) {
        self.usage.borrow_mut().entry(name.span.clone()).or_default().noun = noun;
    }

    pub fn note_use(&self, definition: &Span) {
        self.usage.borrow_mut().entry(definition.clone()).or_default().used = true;
    }

    /// The definitions that nothing compiled so far has used, each with what it is.
    pub fn unused(&self) -> Vec<(Span, &'static str)> {
        let usage = self.usage.borrow();
        usage.iter().filter(|(_, usage)| !usage.used).map(|(span, usage)| (span.clone(), usage.noun)).collect()
    }

    /// Gathers what a module can see. A nearer definition hides a farther one.
    fn link(&mut self, module: usize) {
        let (mut reached, mut level) = (vec![module], vec![module]);
        let mut visible = FxHashMap::default();
        while !level.is_empty() {
            let mut found: FxHashMap<Word, Vec<_>> = FxHashMap::default();
            for home in std::mem::take(&mut level) {
                for (position, item) in self.modules[home].file.items.iter().enumerate() {
                    found.entry(item.name().text.clone()).or_default().push((home, position));
                }
                for import in &self.modules[home].imports {
                    if !reached.contains(import) {
                        reached.push(*import);
                        level.push(*import);
                    }
                }
            }
            found.extend(visible);
            visible = found;
        }
        let files = || reached.iter().map(|home| &self.modules[*home].file);
        let shared: FxHashSet<Word> = files().flat_map(|file| &file.symbols).cloned().collect();
        let tasks = files().flat_map(|file| &file.items).filter_map(|item| match item {
            Item::Task(task) => Some(&task.symbols),
            _ => None,
        });
        let all = shared.iter().chain(tasks.flatten()).cloned().collect();
        let module = &mut self.modules[module];
        (module.visible, module.shared_symbols, module.all_symbols) = (visible, shared, all);
    }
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

/// An error for each name that repeats an earlier one.
pub(crate) fn repeated<'a>(names: impl IntoIterator<Item = &'a Name>) -> Vec<Diagnostic> {
    let mut firsts = FxHashMap::default();
    let repeats = names.into_iter().filter_map(|name| {
        let first = *firsts.entry(&name.text).or_insert(&name.span);
        let error = || Diagnostic::error("duplicate-name", format!("`{}` is given twice", name.text));
        (*first != name.span).then(|| error().label(&name.span, "again here").label(first, "first here"))
    });
    repeats.collect()
}
