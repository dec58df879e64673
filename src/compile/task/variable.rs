//! Variables: their types, their registers, and the checks on what is stored in them.

use std::sync::Arc;

use crate::compile::budget::COST_OF_A_MEMBER;
use crate::compile::bytecode::emit::booleans;
use crate::compile::bytecode::fault::{Role, type_as_written};
use crate::compile::bytecode::op::Op;
use crate::compile::bytecode::program::Slot;
use crate::compile::names::inheritance::{Declared, Members};
use crate::compile::value::Array;
use crate::compile::{Compiler, Context, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Scalar, Values, Word, applied};
use crate::syntax::ast::{Binder, Expr, ExprKind, Grouping, Name};
use crate::syntax::{composed, words_in};

impl<'a> Compiler<'a> {
    /// The word of a type that is written as one, such as `real`.
    pub fn type_word<'e>(&mut self, expr: &'e Expr) -> Option<&'e str> {
        let ExprKind::Name(word) = &expr.kind else { return None };
        self.meaning(&Name { text: word.clone(), span: expr.span.clone() }).is_none().then_some(word)
    }

    /// The values of a type such as `bool`, `0..9` or `{left, right}`.
    pub fn domain(&mut self, expr: &Expr) -> Option<Values> {
        let values =
            match self.type_word(expr) {
                Some("bool") => booleans(),
                Some("real") => Values::Reals,
                Some("int") => Values::Integers(-(1 << 62), (1 << 62) - 1),
                Some(word) if !self.library.may_have_lost(word) => {
                    let error = Diagnostic::error("unknown-name", format!("unknown type `{word}`")).at(&expr.span);
                    let error = error.suggest(word, ["bool", "real", "int"]);
                    self.error(error.help(
                        "a type is `bool`, `int`, `real`, a range such as `0..9`, or a set such as `{left, right}`",
                    ));
                    return None;
                }
                _ => self.listing(expr)?,
            };
        if values.bounds().1 < 0 {
            self.error(Diagnostic::error("type", "this type has no values").at(&expr.span));
            return None;
        }
        Some(values)
    }

    /// A constant range, or a set of single values. Either may be empty.
    fn listing(&mut self, expr: &Expr) -> Option<Values> {
        match self.constant(expr) {
            Value::Range(ends) => match (ends[0].as_whole()?, ends[1].as_whole()?) {
                (least, most) if least > most => return Some(Values::Integers(0, -1)),
                (least, most) if most.checked_sub(least).is_some_and(|gap| gap < i64::MAX) => {
                    return Some(Values::Integers(least, most));
                }
                _ => self.error(Diagnostic::error("too-large", "this range is too wide").at(&expr.span)),
            },
            Value::Group(_, items) if items.iter().all(|item| item.scalar().is_some()) => {
                let mut seen = rustc_hash::FxHashSet::default();
                let distinct = items.iter().filter_map(Value::scalar).filter(|scalar| seen.insert(scalar.to_string()));
                let listed: Arc<[Scalar]> = distinct.cloned().collect();
                if listed.is_empty() || Type::join(listed.iter().map(Type::of)).is_some() {
                    return Some(Values::Listed(listed));
                }
                self.error(Diagnostic::error("type", "the values of a type must be of one kind").at(&expr.span))
            }
            other => self.mismatch("a range, or a set of single values", &other, &expr.span),
        };
        None
    }

    /// Gives all the variables one run of registers, so that a state is a slice.
    pub fn declare_variables(&mut self, members: &Members<'a>) -> (std::ops::Range<usize>, Vec<Slot>) {
        let shapes = members.variables.iter().map(|(name, (declared, namespace))| {
            self.in_namespace(*namespace, Vec::new(), |compiler| compiler.shape(name, declared))
        });
        let shapes: Vec<Option<Array>> = shapes.collect();
        let first = self.pool.registers.len();
        let mut slots = Vec::new();
        for (variable, (shape, (declared, _))) in shapes.into_iter().zip(members.variables.values()).enumerate() {
            let Some(mut array) = shape else { continue };
            array.first = self.registers(std::iter::repeat_n(0, array.length));
            self.mutable.extend((array.first..).take(array.length));
            if let Values::Listed(listed) = &array.values {
                listed.iter().for_each(|scalar| _ = self.pool.encode(scalar));
            }
            slots.extend((0..array.length).map(|offset| Slot {
                name: applied(&array.name, &array.indices(offset), ['[', ']']),
                kind: array.kind.clone(),
                values: array.values.clone(),
                variable: Name { text: array.name.clone(), span: declared.span().clone() },
            }));
            self.names.variables[variable] = Some(Arc::new(array));
        }
        (first..first + slots.len(), slots)
    }

    fn shape(&mut self, name: &Word, declared: &Declared<'_>) -> Option<Array> {
        let (dimensions, values, attention) = match declared {
            Declared::States(states, _) => {
                self.names.symbols_of_states = states.iter().map(|state| state.text.clone()).collect();
                (
                    Vec::new(),
                    Values::Listed(states.iter().map(|state| Scalar::Symbol(state.text.clone())).collect()),
                    false,
                )
            }
            Declared::Variable(variable) => {
                self.library.note_definition(&variable.name, "variable");
                let dimensions: Vec<_> = variable.indices.iter().map(|index| self.dimension(index)).collect();
                let values = self.domain(&variable.annotation);
                (dimensions.into_iter().collect::<Option<_>>()?, values?, variable.attention)
            }
        };
        let length = dimensions
            .iter()
            .fold(1usize, |length, dimension| length.saturating_mul((dimension.bounds().1 + 1) as usize));
        if !self.admits(length, name, declared.span()) || !self.spend(length * COST_OF_A_MEMBER, declared.span()) {
            return None;
        }
        Some(Array {
            name: name.clone(),
            kind: Type::holding(&values),
            dimensions,
            values,
            first: 0,
            length,
            attention,
        })
    }

    fn dimension(&mut self, index: &Binder) -> Option<Values> {
        if index.pattern.names.len() > 1 {
            let error = Diagnostic::error("type", "an index of an array is a single value").at(&index.pattern.span);
            self.error(error.help("for a grid, write `[y in rows, x in columns]`"));
            return None;
        }
        self.listing(&index.collection)
    }

    pub fn initialise_variables(&mut self, members: &Members<'a>) {
        for (variable, (declared, namespace)) in members.variables.values().enumerate() {
            let (initial, namespace, indices) = match (declared, members.start) {
                (Declared::Variable(declared), _) => (&declared.initial, *namespace, &declared.indices[..]),
                (Declared::States(..), Some((start, namespace))) => (start, namespace, &[][..]),
                (Declared::States(..), None) => continue,
            };
            let array = self.names.variables[variable].clone();
            self.in_namespace(namespace, Vec::new(), |compiler| {
                compiler.in_context(Context::Initial(variable), |compiler| {
                    compiler.initialise(array.as_deref(), indices, initial)
                });
            });
        }
    }

    fn initialise(&mut self, array: Option<&Array>, indices: &[Binder], initial: &Expr) {
        let Some(array) = array.filter(|array| array.length > 0) else {
            return self.check_body(indices, &initial.span, |compiler| drop(compiler.expression(initial)));
        };
        // A list of the elements is worked out once, unless it could come out differently for each.
        let is_index = |word| indices.iter().flat_map(|index| &index.pattern.names).any(|index| index.text == word);
        let reads_index = words_in(initial.span.text()).any(is_index);
        let mut shared = None;
        for offset in 0..array.length {
            self.scoped(|compiler| {
                for (index, value) in indices.iter().zip(array.indices(offset)) {
                    compiler.bind(&index.pattern, &Value::Known(value));
                }
                let whole = shared.clone().unwrap_or_else(|| {
                    let (code, whole) = compiler.capture(|compiler| compiler.expression(initial));
                    shared = (!reads_index && code.is_empty()).then(|| whole.clone());
                    compiler.code.extend(code);
                    whole
                });
                let value = match whole {
                    Value::Group(Grouping::List, items) if items.len() == array.length && indices.len() == 1 => {
                        items[offset].clone()
                    }
                    other => other,
                };
                compiler.store_element(array, &Value::int(offset as i64), value, &initial.span);
            });
        }
    }

    pub fn variable(&mut self, variable: usize, name: &Name) -> Value {
        match (self.context, self.names.variables[variable].clone()) {
            (Context::Constant, _) => {
                let message = format!("`{}` is a variable, but this must be known before the task runs", name.text);
                self.error(Diagnostic::error("not-constant", message).at(&name.span))
            }
            (Context::Initial(ready), _) if variable >= ready => {
                let error = Diagnostic::error("misplaced", format!("`{}` has no value yet", name.text)).at(&name.span);
                self.error(error.help("an initial value reads only earlier variables; `init { … }` can read them all"))
            }
            (_, Some(array)) => {
                self.reads.state = true;
                if array.dimensions.is_empty() { array.element(0) } else { Value::Array(array) }
            }
            (_, None) => Value::Unknown,
        }
    }

    pub fn check_may_change(&mut self, array: &Array, span: &Span) {
        if self.context == Context::Perception && !array.attention {
            let message = format!("a `perceive` action cannot change `{}`, which is part of the world", array.name);
            self.error(
                Diagnostic::error("misplaced", message).at(span).help("it may assign only `attention` variables"),
            );
        }
    }

    pub fn store_element(&mut self, array: &Array, offset: &Value, value: Value, span: &Span) {
        if matches!(&array.values, Values::Listed(listed) if !self.spend(listed.len() / 8, span)) {
            return;
        }
        let value = self.coerced(value, &array.values, &array.kind, &array.name, span);
        let within = match (&array.values, &value) {
            (Values::Integers(least, most), Value::Runtime(_, Type::Int(low, high))) => least <= low && high <= most,
            (values, _) => *values == Values::Reals,
        };
        if !within {
            self.position(&value, &array.values, &Role::ValueOf(array.name.clone()), span);
        }
        match offset {
            Value::Runtime(offset, _) => {
                let from = self.operand(&value);
                self.emit(Op::Store { base: array.first, length: array.length as u32, offset: *offset, from });
            }
            known => self.copy(array.first + known.as_whole().unwrap_or(0) as u32, &value),
        }
    }

    /// Checks the kind of a value for a variable or a sensor, and that a symbol written out is one that it can hold.
    pub fn coerced(&mut self, value: Value, values: &Values, kind: &Type, holder: &str, span: &Span) -> Value {
        match (self.expect(self.unshadowed(value, span, Some(kind)), kind, span), values) {
            (Value::Known(Scalar::Symbol(word)), Values::Listed(listed))
                if composed(span.text()) == word && !listed.contains(&Scalar::Symbol(word.clone())) =>
            {
                let error = Diagnostic::error("type", format!("`{holder}` cannot be `{word}`")).at(span);
                let error = error.suggest(&word, listed.iter().map(Scalar::to_string));
                self.error(error.help(format!("its type is {}", type_as_written(values))))
            }
            (value, _) => value,
        }
    }
}

impl Array {
    pub fn indices(&self, mut offset: usize) -> Vec<Scalar> {
        let index = |dimension: &Values| {
            let length = dimension.bounds().1 as usize + 1;
            let position = offset % length;
            offset /= length;
            dimension.value(position as i64)
        };
        let mut indices: Vec<Scalar> = self.dimensions.iter().rev().map(index).collect();
        indices.reverse();
        indices
    }
}
