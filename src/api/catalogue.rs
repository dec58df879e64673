//! Lists the bundled files, and finds one by name.

use std::path::Path;

use super::bundled::{FOLDER, HOW_TO_LIST, nearest, task_files};
use super::reply::{Reply, reply};
use crate::diagnostic::{Diagnostic, Source, closest};
use crate::formats::json::{BundledFile, Catalogue};
use crate::syntax::ast::{Import, Item};
use crate::syntax::parse_file;

pub(crate) fn catalogue() -> Catalogue {
    Catalogue { files: task_files().map(|(path, text)| described(path, text)).collect() }
}

/// `name` is the file's path or any end of it, with or without its extension, or else one of its tasks.
pub(crate) fn bundled_file(name: &str) -> Reply<BundledFile> {
    reply(|remarks| {
        let Catalogue { mut files } = catalogue();
        let wanted = Path::new(name).with_extension("task");
        let by_path = files.iter().position(|file| Path::new(&file.file).ends_with(&wanted) && !name.is_empty());
        let by_task = || files.iter().position(|file| file.tasks.iter().any(|task| **task == *name));
        let Some(found) = by_path.or_else(by_task) else {
            let guess = closest(name, files.iter().flat_map(|file| &file.tasks)).or_else(|| nearest(&wanted));
            let error = Diagnostic::error("unknown-name", format!("there is no bundled file or task `{name}`"));
            let error = guess.iter().fold(error, |error, guess| error.help(format!("did you mean `{guess}`?")));
            return Err(error.help(HOW_TO_LIST).into());
        };
        let found = files.swap_remove(found);
        if found.uses_others {
            remarks.note(format!("it uses other bundled files, which a copy must name as `use \"{FOLDER}/…\"`"));
        }
        Ok(found)
    })
}

fn described(file: String, text: &'static str) -> BundledFile {
    let (parsed, _) = parse_file(&Source::new(&file, text));
    let names = |is_wanted: fn(&Item) -> bool| {
        parsed.items.iter().filter(|item| is_wanted(item)).map(|item| item.name().text.clone()).collect()
    };
    BundledFile {
        file,
        tasks: names(|item| matches!(item, Item::Task(_))),
        policies: names(|item| matches!(item, Item::Policy(_))),
        experiments: names(|item| matches!(item, Item::Experiment(_))),
        text,
        uses_others: parsed.imports.iter().any(|import| matches!(import, Import::Path(_))),
    }
}
