//! A file together with all that it uses.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::imports::{Loader, Parsed, parse_all};
use super::module::Module;
use super::overrides::{TaskOverrides, replace_constants};
use crate::capacity::Capacity;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::interface::Word;
use crate::syntax::ast::{self, Constant, Import, Item, Name};

pub(crate) struct Library {
    /// The user's own file comes first.
    pub modules: Vec<Module>,
    pub capacity: Capacity,
    /// None at first. Set them before compiling.
    pub overrides: TaskOverrides,
    /// Each definition that has been met, by the place of its name.
    /// All threads share it. They only ever add to it, so the order of their work makes no difference.
    usage: Mutex<FxHashMap<Span, Usage>>,
}

const _: fn() = || {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Library>();
};

#[derive(Default)]
struct Usage {
    noun: &'static str,
    used: bool,
}

impl Library {
    pub fn load(
        root: Arc<Source>,
        loader: &mut Loader<'_>,
        constants: &[Constant],
        capacity: Capacity,
    ) -> (Self, Vec<Diagnostic>) {
        let mut errors = Vec::new();
        let module = |Parsed { source, file, incomplete, imports }| {
            let imports = imports.into_iter().map(|(used, _)| used).collect();
            let (visible, shared_symbols, all_symbols) = Default::default();
            Module { source, file, incomplete, imports, visible, shared_symbols, all_symbols }
        };
        let mut modules: Vec<Module> = parse_all(root, loader, capacity, &mut errors).into_iter().map(module).collect();
        errors.extend(replace_constants(&mut modules, constants));
        let mut library = Self { modules, capacity, overrides: TaskOverrides::default(), usage: Mutex::default() };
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

    /// The policies of the user's own file, in order.
    pub fn policies(&self) -> impl Iterator<Item = &ast::Policy> {
        self.root()
            .file
            .items
            .iter()
            .filter_map(|item| if let Item::Policy(policy) = item { Some(policy) } else { None })
    }

    /// What a name means in a module, and the module that defines it.
    pub fn find(&self, module: usize, name: &Name) -> Result<Option<(usize, &Item)>, Diagnostic> {
        let item = |&(owner, item): &(usize, usize)| (owner, &self.modules[owner].file.items[item]);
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
        places.into_iter().map(|(owner, item)| &self.modules[owner].file.items[item])
    }

    /// Whether an error that is already reported may be why this name is missing.
    pub fn may_have_lost(&self, word: &str) -> bool {
        self.modules.iter().any(|module| module.incomplete || module.file.lost_words.iter().any(|lost| **lost == *word))
    }

    fn usage(&self) -> MutexGuard<'_, FxHashMap<Span, Usage>> {
        self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_definition(&self, name: &Name, noun: &'static str) {
        self.usage().entry(name.span.clone()).or_default().noun = noun;
    }

    pub fn note_use(&self, definition: &Span) {
        let mut usage = self.usage();
        match usage.get_mut(definition) {
            Some(known) => known.used = true,
            None => _ = usage.insert(definition.clone(), Usage { noun: "", used: true }),
        }
    }

    /// The definitions that nothing compiled so far has used, each with what it is.
    pub fn unused(&self) -> Vec<(Span, &'static str)> {
        let usage = self.usage();
        let unused = usage.iter().filter(|(_, usage)| !usage.used);
        let mut unused: Vec<_> = unused.map(|(span, usage)| (span.clone(), usage.noun)).collect();
        unused.sort_by(|(a, _), (b, _)| (a.source().name(), a.start()).cmp(&(b.source().name(), b.start())));
        unused
    }

    /// Gathers what a module can see. A nearer definition hides a farther one.
    fn link(&mut self, module: usize) {
        let (mut reached, mut level) = (IndexSet::<usize, FxBuildHasher>::from_iter([module]), vec![module]);
        let mut visible = FxHashMap::default();
        while !level.is_empty() {
            let mut found: FxHashMap<Word, Vec<_>> = FxHashMap::default();
            for owner in std::mem::take(&mut level) {
                for (position, item) in self.modules[owner].file.items.iter().enumerate() {
                    found.entry(item.name().text.clone()).or_default().push((owner, position));
                }
                level.extend(self.modules[owner].imports.iter().filter(|import| reached.insert(**import)));
            }
            found.retain(|word, _| !visible.contains_key(word));
            visible.extend(found);
        }
        let files = || reached.iter().map(|owner| &self.modules[*owner].file);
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
