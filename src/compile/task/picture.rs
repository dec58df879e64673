//! `picture` and `show`: how to draw a state for a person. They have no bearing on results.

use crate::compile::bytecode::op::Op;
use crate::compile::bytecode::program::{Picture, Show, Slot};
use crate::compile::names::scope::Namespace;
use crate::compile::{Compiler, Context, Type, Value};
use crate::diagnostic::{Diagnostic, listed};
use crate::interface::Scalar;
use crate::syntax::ast::{self, Name};

const COLOURS: [&str; 8] = ["red", "orange", "yellow", "green", "blue", "purple", "grey", "white"];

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

    pub fn show(&mut self, show: &ast::Show, shows: &mut Vec<Show>) {
        self.unroll(&show.generator, &mut |compiler| {
            shows.extend(compiler.show_one(show));
            true
        });
        self.check_body(&show.generator, &show.mark.span, |compiler| drop(compiler.show_one(show)));
    }

    fn show_one(&mut self, show: &ast::Show) -> Option<Show> {
        self.reads = Default::default();
        let condition = show.condition.as_ref().map(|condition| self.test(condition));
        let (code, (mark, place, colour)) = self.capture(|compiler| {
            compiler.in_context(Context::AfterAction, |compiler| {
                let mark = compiler.expression(&show.mark);
                let place = show.place.each_ref().map(|coordinate| compiler.typed(coordinate, &Type::ANY_INT));
                (mark, place, show.colour.as_ref().and_then(|colour| compiler.colour(colour)))
            })
        });
        let is_steady = condition.as_ref().is_none_or(|(.., of_state_alone)| *of_state_alone);
        if !is_steady || self.reads.last_action || code.iter().any(Op::draws) {
            self.error(Diagnostic::error("misplaced", "`show` must depend on the state alone").at(&show.mark.span));
        }
        let Some(kind) = mark.kind() else {
            self.mismatch("a text, a symbol or a number", &mark, &show.mark.span);
            return None;
        };
        Some(Show {
            condition: condition.map(|(code, holds, _)| (code, holds)),
            code,
            mark: (self.operand(&mark), kind),
            place: place.map(|coordinate| self.operand(&coordinate)),
            colour: colour.map(|colour| self.operand(&colour)),
        })
    }

    fn colour(&mut self, expr: &ast::Expr) -> Option<Value> {
        let colour = self.expression(expr);
        let Some(Type::Symbol(words) | Type::Text(words)) = colour.kind() else {
            self.mismatch("a colour, such as \"red\"", &colour, &expr.span);
            return None;
        };
        if let Some(word) = words.iter().flat_map(|words| words.iter()).find(|word| !COLOURS.contains(&&***word)) {
            let error = Diagnostic::error("type", format!("`{word}` is not a colour")).at(&expr.span);
            self.error(error.help(format!("the colours are {}", listed(COLOURS, "and"))));
        }
        Some(colour)
    }
}
