//! One file of a library, and the names that it can see.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Source;
use crate::interface::Word;
use crate::syntax::ast;

pub(crate) struct Module {
    pub source: Arc<Source>,
    pub file: ast::File,
    /// Whether something here or in an import could not be read, so that any name might be missing.
    pub incomplete: bool,
    pub(in crate::compile) imports: Vec<usize>,
    /// Each visible name's module and item. Two mean that it is ambiguous.
    pub(in crate::compile) visible: FxHashMap<Word, Vec<(usize, usize)>>,
    /// Symbols declared outside tasks, here or in an import.
    pub(in crate::compile) shared_symbols: FxHashSet<Word>,
    /// Those and the symbols of every task.
    pub(in crate::compile) all_symbols: FxHashSet<Word>,
}
