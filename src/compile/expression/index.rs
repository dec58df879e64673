//! Taking one element of an array, a list, a tuple, a grid of text or a family.

use std::cell::OnceCell;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::compile::bytecode::fault::Role;
use crate::compile::bytecode::op::Op;
use crate::compile::bytecode::register::Register;
use crate::compile::value::{Array, Family};
use crate::compile::{Compiler, Type, Value};
use crate::diagnostic::{Diagnostic, Span, abridged, counted};
use crate::interface::{Scalar, Values, Word, applied};
use crate::syntax::ast::{Arithmetic, Expr, ExprKind, Grouping};

/// Text as rows of characters.
pub(crate) struct Grid {
    /// Keeps alive the text whose address is this grid's key.
    _text: Word,
    /// Each character's position in `marks`.
    pub rows: Vec<Vec<u32>>,
    pub columns: usize,
    /// Each different character as text, after the empty text.
    marks: Vec<Scalar>,
    /// The characters in registers, for indices that are known only as the task runs.
    table: OnceCell<(Register, Type)>,
}

const COST_OF_A_ROW: usize = 4;

type Index<'e> = (Value, &'e Span);

impl Compiler<'_> {
    pub fn indexed(&mut self, mut base: &Expr, last_indices: &[Expr]) -> Value {
        // `a[i][j]` is `a[i, j]`.
        let mut written: Vec<&Expr> = last_indices.iter().collect();
        while let ExprKind::Index(inner, earlier) = &base.kind {
            written.splice(0..0, earlier);
            base = inner;
        }
        let whole = self.expression(base);
        if let Value::Family(family) = &whole {
            return self.member(family, &written, &base.span);
        }
        let indices: Vec<Index<'_>> = written.iter().map(|index| (self.expression(index), &index.span)).collect();
        self.element(&whole, &indices, &base.span)
    }

    fn element(&mut self, whole: &Value, indices: &[Index<'_>], span: &Span) -> Value {
        let Some(((index, index_span), rest)) = indices.split_first() else { return whole.clone() };
        match whole {
            Value::OneOf(selector, options) => {
                self.distribute(*selector, options, span, |compiler, option| compiler.element(option, indices, span))
            }
            Value::Array(array) => {
                let offset = self.offset(array, indices, span);
                self.element_at(array, &offset)
            }
            Value::Known(Scalar::Text(text)) => self.character(text, indices, span),
            Value::Group(Grouping::List | Grouping::Tuple, items) => {
                let position = self.index_among(index, &Values::Integers(0, items.len() as i64 - 1), span, index_span);
                let item = self.select(&position, items, span);
                self.element(&item, rest, span)
            }
            _ => self.mismatch("an array, a list, a tuple or constant text to index", whole, span),
        }
    }

    fn index_among(&mut self, index: &Value, values: &Values, whole: &Span, span: &Span) -> Value {
        let index = self.expect(index.clone(), &Type::holding(values), span);
        if matches!(values, Values::Integers(least, most) if least > most) && !index.is_unknown() {
            return self.fail(Diagnostic::error("fault", format!("`{}` is empty", whole.one_line())).at(span));
        }
        self.position(&index, values, &Role::IndexOf(whole.text().into()), span)
    }

    /// How far into an array's registers its indices lead.
    pub fn offset(&mut self, array: &Array, indices: &[Index<'_>], span: &Span) -> Value {
        if indices.len() != array.dimensions.len() {
            let message = match array.dimensions.len() {
                0 => format!("`{}` is not an array", array.name),
                1 => format!("`{}` takes one index, but is given {}", array.name, indices.len()),
                wanted => format!("`{}` takes {wanted} indices, but is given {}", array.name, indices.len()),
            };
            return self.error(Diagnostic::error("type", message).at(span));
        }
        self.row_major(&array.dimensions, indices, span)
    }

    fn row_major(&mut self, dimensions: &[Values], indices: &[Index<'_>], span: &Span) -> Value {
        let mut offset = None;
        for (dimension, (index, index_span)) in dimensions.iter().zip(indices) {
            let position = self.index_among(index, dimension, span, index_span);
            offset = Some(offset.map_or(position.clone(), |offset| {
                let row = self.arithmetic(Arithmetic::Multiply, [&offset, &Value::int(dimension.bounds().1 + 1)], span);
                self.arithmetic(Arithmetic::Add, [&row, &position], span)
            }));
        }
        offset.unwrap_or(Value::int(0))
    }

    pub fn element_at(&mut self, array: &Array, offset: &Value) -> Value {
        match offset {
            Value::Runtime(offset, _) => self.load(array.first, array.length, *offset, array.kind.clone()),
            known => known.as_whole().map_or(Value::Unknown, |offset| array.element(offset as usize)),
        }
    }

    fn load(&mut self, base: Register, length: usize, offset: Register, kind: Type) -> Value {
        let to = self.register();
        self.emit(Op::Load { to, base, length: length as u32, offset });
        Value::Runtime(to, kind)
    }

    pub fn grid(&mut self, text: &Word, span: &Span) -> Option<Rc<Grid>> {
        let key = text.as_ptr().addr();
        if !self.grids.contains_key(&key) && self.spend(text.len() + COST_OF_A_ROW * text.lines().count(), span) {
            self.grids.insert(key, Rc::new(Grid::new(text)));
        }
        self.grids.get(&key).cloned()
    }

    /// `layout[y, x]`, or `line[x]`. Past the end of a short row lies empty text.
    fn character(&mut self, text: &Word, indices: &[Index<'_>], span: &Span) -> Value {
        let Some(grid) = self.grid(text, span) else { return Value::Unknown };
        if let [(Value::Known(Scalar::Int(row)), _), (Value::Known(Scalar::Int(column)), _)] = indices
            && let Some(mark) = grid.rows.get(*row as usize).and_then(|row| row.get(*column as usize))
        {
            return Value::Known(grid.marks[*mark as usize].clone());
        }
        let dimensions = [grid.rows.len(), grid.columns].map(|length| Values::Integers(0, length as i64 - 1));
        let offset = match indices.len() {
            1 if grid.rows.len() <= 1 => self.row_major(&dimensions[1..], indices, span),
            2 => self.row_major(&dimensions, indices, span),
            _ => self.error(Diagnostic::error("type", "this text takes two indices: a row, then a column").at(span)),
        };
        let mark = |offset: usize| {
            grid.rows[offset / grid.columns].get(offset % grid.columns).map_or(0, |mark| *mark as usize)
        };
        let cells = grid.rows.len() * grid.columns;
        match offset {
            Value::Runtime(offset, _) if grid.table.get().is_some() || self.spend(cells.saturating_mul(2), span) => {
                let (base, kind) = grid.table.get_or_init(|| {
                    let met: IndexSet<usize, FxBuildHasher> = (0..cells).map(mark).collect();
                    let mut words = vec![0; grid.marks.len()];
                    met.iter().for_each(|mark| words[*mark] = self.pool.encode(&grid.marks[*mark]));
                    let kind = Type::join(met.iter().map(|mark| Type::of(&grid.marks[*mark])));
                    (self.registers((0..cells).map(|offset| words[mark(offset)])), kind.unwrap_or(Type::Text(None)))
                });
                self.load(*base, cells, offset, kind.clone())
            }
            known => known
                .as_whole()
                .map_or(Value::Unknown, |offset| Value::Known(grid.marks[mark(offset as usize)].clone())),
        }
    }

    /// Takes a tuple apart.
    pub fn parts(&mut self, whole: &Value, count: usize, span: &Span) -> Vec<Value> {
        let part = |position| self.part(whole, position, count, span);
        (0..count).map(part).collect()
    }

    fn part(&mut self, whole: &Value, position: usize, count: usize, span: &Span) -> Value {
        match whole {
            Value::Group(Grouping::Tuple | Grouping::List, items) if items.len() == count => items[position].clone(),
            Value::Group(Grouping::Tuple | Grouping::List, items) => {
                let message = format!("this takes {} from {} of {}", counted(count, "part"), whole.noun(), items.len());
                self.error(Diagnostic::error("type", message).at(span))
            }
            Value::OneOf(selector, options) => self
                .distribute(*selector, options, span, |compiler, option| compiler.part(option, position, count, span)),
            _ => self.mismatch("a tuple to take apart", whole, span),
        }
    }

    pub fn member(&mut self, family: &Family, arguments: &[&Expr], span: &Span) -> Value {
        let arguments: Vec<Value> = arguments.iter().map(|argument| self.expression(argument)).collect();
        if !self.spend(family.members.len(), span) {
            return Value::Unknown;
        }
        let tuple = |values: Vec<Value>| {
            if let [one] = &values[..] { one.clone() } else { Value::Group(Grouping::Tuple, values.into()) }
        };
        let keys = family
            .members
            .iter()
            .map(|(indices, _)| (tuple(indices.iter().cloned().map(Value::Known).collect()), span, 0));
        let position = self.first_equal(&tuple(arguments), &keys.collect::<Vec<_>>(), span);
        let options: Vec<Option<&Value>> =
            family.members.iter().map(|(_, member)| Some(member)).chain([None]).collect();
        let names = || family.members.iter().map(|(indices, _)| applied(&family.name, indices, ['(', ')']));
        let missing = || {
            let error = Diagnostic::error("fault", format!("there is no such `{}`", family.name)).at(span);
            error.help(format!("there are {}", abridged(names(), 8)))
        };
        self.build_selected(&position, &options, span, |compiler, option| {
            option.cloned().unwrap_or_else(|| compiler.fail(missing()))
        })
    }
}

impl Grid {
    fn new(text: &Word) -> Self {
        let mut characters = IndexSet::<char, FxBuildHasher>::default();
        let mut row =
            |line: &str| line.chars().map(|character| characters.insert_full(character).0 as u32 + 1).collect();
        let rows: Vec<Vec<u32>> = text.lines().map(&mut row).collect();
        let marks = [String::new()].into_iter().chain(characters.iter().map(char::to_string));
        let marks = marks.map(|mark| Scalar::Text(mark.into())).collect();
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        Self { _text: text.clone(), rows, columns, marks, table: OnceCell::new() }
    }
}

impl Array {
    pub fn element(&self, offset: usize) -> Value {
        Value::Runtime(self.first + offset as Register, self.kind.clone())
    }
}
