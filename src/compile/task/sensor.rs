//! Sensors: those that a task declares, or one for each variable where it declares none.

use petgraph::unionfind::UnionFind;

use crate::compile::bytecode::emit::booleans;
use crate::compile::bytecode::fault::Role;
use crate::compile::bytecode::program::{Reads, SensorCode, SensorFamily, Slot};
use crate::compile::bytecode::register::Register;
use crate::compile::names::inheritance::Members;
use crate::compile::{Compiler, Context, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::interface::{Scalar, SensorInfo, Values, Word, applied};
use crate::syntax::ast::{self, Expr, ExprKind};

/// An integer sensor that could have more values than this must say which it has.
const WIDEST_INFERRED: i128 = 1 << 32;

#[derive(Default)]
pub(crate) struct Sensors {
    pub infos: Vec<SensorInfo>,
    pub codes: Vec<SensorCode>,
    pub families: Vec<SensorFamily>,
}

impl<'a> Compiler<'a> {
    pub fn sensors(&mut self, members: &Members<'a>, first_slot: usize, slots: &[Slot], task: &Span) -> Sensors {
        self.check_aliases(members);
        let mut sensors = Sensors::default();
        for (sensor, namespace) in members.sensors.values() {
            let mut family = SensorFamily { name: sensor.name.clone(), declared: true, members: Vec::new() };
            self.in_namespace(*namespace, Vec::new(), |compiler| {
                for (indices, locals) in compiler.instances(&sensor.indices, &sensor.name) {
                    let name = applied(&sensor.name.text, &indices, ['[', ']']);
                    family.members.push((sensors.infos.len(), indices));
                    compiler.in_namespace(*namespace, locals, |compiler| {
                        compiler.declared_sensor(sensor, name, &mut sensors)
                    });
                }
                if family.members.is_empty() {
                    compiler.in_context(Context::AfterAction, |compiler| {
                        compiler.check_body(&sensor.indices, &sensor.value.span, |compiler| {
                            drop(compiler.expression(&sensor.value))
                        });
                    });
                }
            });
            sensors.families.push(family);
        }
        if members.sensors.is_empty() {
            let mut positions = 0..;
            for ((declared, _), array) in members.variables.values().zip(self.names.variables.iter().flatten()) {
                self.library.note_use(declared.span());
                let members =
                    (0..array.length).zip(&mut positions).map(|(offset, sensor)| (sensor, array.indices(offset)));
                let name = ast::Name { text: array.name.clone(), span: declared.span().clone() };
                sensors.families.push(SensorFamily { name, declared: false, members: members.collect() });
            }
            for (register, slot) in (first_slot as Register..).zip(slots) {
                self.add_sensor(slot.name.clone(), 0.0, task, &mut sensors, |compiler| {
                    compiler.seen(members, register, slot, task)
                });
            }
        }
        sensors
    }

    fn declared_sensor(&mut self, sensor: &ast::Sensor, name: Word, sensors: &mut Sensors) {
        let cost = sensor.cost.as_ref().map_or(0.0, |expr| {
            let cost = self.constant_of(expr, &Type::Real).as_real().unwrap_or(0.0);
            if cost < 0.0 {
                self.error(
                    Diagnostic::error("type", format!("a cost cannot be negative, but this is {cost}")).at(&expr.span),
                );
            }
            cost
        });
        if sensor.annotation.is_none() {
            self.declare_outcomes(&sensor.value);
        }
        let (declared, span) =
            (sensor.annotation.as_ref().map(|annotation| self.domain(annotation)), &sensor.value.span);
        self.add_sensor(name.clone(), cost, span, sensors, |compiler| {
            let value = compiler.in_context(Context::AfterAction, |compiler| compiler.expression(&sensor.value));
            let values = declared.unwrap_or_else(|| compiler.inferred(&value, sensor))?;
            Some((compiler.coerced(value, &values, &Type::holding(&values), &name, span), values))
        });
    }

    /// `if x == 0 then near else far` declares its two symbols, unless a word there could be a slip for another.
    fn declare_outcomes(&mut self, value: &Expr) {
        let (mut waiting, mut words) = (vec![value], Vec::new());
        while let Some(expr) = waiting.pop() {
            match &expr.kind {
                ExprKind::If(parts) => waiting.extend(&parts[1..]),
                ExprKind::Choose(arms) | ExprKind::Match(_, arms) => waiting.extend(arms.iter().map(|arm| &arm.value)),
                ExprKind::Name(text) => words.push(ast::Name { text: text.clone(), span: expr.span.clone() }),
                _ => return,
            }
        }
        let is_new = |word: &ast::Name| {
            self.meaning(word).is_none()
                && (self.is_symbol(&word.text) || self.nearest(word, "name").is_none())
                && &*word.text != "last_action"
        };
        if words.len() > 1 && words.iter().all(is_new) {
            self.names.symbols.extend(words.into_iter().map(|word| word.text));
        }
    }

    pub(super) fn add_sensor(
        &mut self,
        name: Word,
        cost: f64,
        span: &Span,
        sensors: &mut Sensors,
        build: impl FnOnce(&mut Self) -> Option<(Value, Values)>,
    ) {
        self.reads = Reads::default();
        let (code, (reading, values)) = self.capture(|compiler| {
            let (value, values) = build(compiler).unwrap_or((Value::Unknown, booleans()));
            let reading = match values {
                Values::Reals => value,
                _ => compiler.position(&value, &values, &Role::ValueOf(name.clone()), span),
            };
            (compiler.operand(&reading), values)
        });
        sensors.infos.push(SensorInfo { name, values, cost });
        sensors.codes.push(SensorCode { code, reading, reads: self.reads });
    }

    fn inferred(&mut self, value: &Value, sensor: &ast::Sensor) -> Option<Values> {
        match value.kind() {
            Some(Type::Bool) => return Some(booleans()),
            Some(Type::Real) => return Some(Values::Reals),
            Some(Type::Int(least, most)) if i128::from(most) - i128::from(least) < WIDEST_INFERRED => {
                return Some(Values::Integers(least, most));
            }
            Some(Type::Symbol(Some(words))) => {
                return Some(Values::Listed(words.iter().cloned().map(Scalar::Symbol).collect()));
            }
            Some(Type::Text(Some(words))) => {
                return Some(Values::Listed(words.iter().cloned().map(Scalar::Text).collect()));
            }
            Some(_) => {
                let error = Diagnostic::error("type", format!("cannot tell which values `{}` has", sensor.name.text));
                self.error(
                    error
                        .at(&sensor.name.span)
                        .help(format!("give it a type, as in `sensor {}: 0..9 = …`", sensor.name.text)),
                )
            }
            None => self.mismatch("a single value for a sensor", value, &sensor.value.span),
        };
        None
    }

    /// What an agent sees of a variable: its value, except that aliased states share one.
    fn seen(&mut self, members: &Members<'_>, register: Register, slot: &Slot, span: &Span) -> Option<(Value, Values)> {
        self.reads.state = true;
        let value = Value::Runtime(register, slot.kind.clone());
        let (Values::Listed(states), "state", false) = (&slot.values, &*slot.name, members.aliases.is_empty()) else {
            return Some((value, slot.values.clone()));
        };
        let positions: rustc_hash::FxHashMap<Word, usize> = slot.values.symbols().zip(0..).collect();
        let position = |name: &ast::Name| positions.get(&name.text).copied();
        let mut groups = UnionFind::new(states.len());
        for pair in members.aliases.iter().flat_map(|alias| alias.states.windows(2)) {
            groups.union(position(&pair[0])?, position(&pair[1])?);
        }
        let mut observations: indexmap::IndexMap<usize, Vec<String>> = indexmap::IndexMap::new();
        for (at, state) in states.iter().enumerate() {
            observations.entry(groups.find(at)).or_default().push(state.to_string());
        }
        for alias in &members.aliases {
            if let Some(name) = alias.name {
                observations[&groups.find(position(&alias.states[0])?)] = vec![name.text.to_string()];
            }
        }
        let names: Vec<Scalar> = observations.values().map(|states| Scalar::Symbol(states.join("_").into())).collect();
        let mut distinct = rustc_hash::FxHashSet::default();
        if let Some(clash) = names.iter().find(|name| !distinct.insert(name.to_string())) {
            let error = Diagnostic::error(
                "duplicate-name",
                format!("two different observations would both be named `{clash}`"),
            );
            self.error(
                error.at(members.aliases[0].span).help("name the alias with `as`, and list all its states in it"),
            );
        }
        let options: Vec<Value> = (0..states.len())
            .filter_map(|at| observations.get_index_of(&groups.find(at)))
            .map(|observation| Value::Known(names[observation].clone()))
            .collect();
        let position = self.position(&value, &slot.values, &Role::ValueOf(slot.name.clone()), span);
        Some((self.select(&position, &options, span), Values::Listed(names.into())))
    }

    fn check_aliases(&mut self, members: &Members<'_>) {
        for alias in &members.aliases {
            let error = |message| Diagnostic::error("misplaced", message).at(alias.span);
            match self.named_state() {
                Some(state) => alias.states.iter().for_each(|name| self.check_state(&state, name)),
                None if self.library.may_have_lost("states") => {}
                None => {
                    _ = self.error(
                        error("`alias` needs a task with `states`")
                            .help("to hide a variable, declare sensors that leave it out"),
                    )
                }
            }
            self.errors.extend(crate::compile::repeated(alias.states));
            if alias.states.len() < 2 {
                self.error(error("an alias joins two or more states"));
            }
        }
    }
}
