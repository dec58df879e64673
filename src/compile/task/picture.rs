//! `picture layout at x, y`: how to show a state to a person. It has no bearing on results.

use crate::compile::bytecode::program::{Picture, Slot};
use crate::compile::names::scope::Namespace;
use crate::compile::{Compiler, Type, Value};
use crate::diagnostic::Diagnostic;
use crate::interface::Scalar;
use crate::syntax::ast::{self, Name};

impl Compiler<'_> {
    pub fn picture(&mut self, picture: &ast::Picture, namespace: Namespace, slots: &[Slot]) -> Option<Picture> {
        let layout = self
            .in_namespace(namespace, Vec::new(), |compiler| compiler.constant_of(&picture.layout, &Type::Text(None)));
        let Value::Known(Scalar::Text(layout)) = layout else { return None };
        let integers = || slots.iter().enumerate().filter(|(_, slot)| matches!(slot.kind, Type::Int(..)));
        let [column, row] = picture.place.each_ref().map(|Name { text, span }| {
            let slot = integers().find(|(_, slot)| slot.name == *text).map(|(position, _)| position);
            // A variable whose declaration has an error gets no slot.
            if slot.is_none() && self.errors.is_empty() && !self.library.may_have_lost(text) {
                let error = Diagnostic::error("type", format!("`{text}` is not a variable that holds an integer"));
                self.error(error.at(span).offer(text, integers().map(|(_, slot)| &slot.name)));
            }
            slot
        });
        Some(Picture { layout, slots: [column?, row?] })
    }
}
