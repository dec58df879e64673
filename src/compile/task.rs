//! Assembles the parts of a task into a program.

use std::sync::Arc;

use super::budget::COST_OF_A_MEMBER;
use super::layers::{Declared, Layer, Members, Requirement, lineage};
use super::op::{Code, Op, Register};
use super::parameters::Given;
use super::program::{Limit, Outline, Program, Reads};
use super::scope::{Entity, Home, Local};
use super::value::Family;
use super::{Compiler, Library, Mark, Place, Type, Value};
use crate::diagnostic::{Checked, Diagnostic, Span};
use crate::interface::{ActionInfo, Interface, Scalar, Word, applied};
use crate::syntax::ast::{self, Binder, Expr, Name};

const DEFAULT_DISCOUNT: f64 = 0.9;

/// A task, with the arguments that it is asked for with.
#[derive(Clone)]
pub(crate) struct TaskCall<'a> {
    pub(super) layer: Layer<'a>,
    pub arguments: Vec<Given>,
    pub span: Span,
}

/// One action, before its statements are compiled.
struct Instance<'a> {
    info: ActionInfo,
    action: &'a ast::Action,
    home: Home,
    locals: Vec<Local>,
}

impl TaskCall<'_> {
    pub fn name(&self) -> &Name {
        &self.layer.task.name
    }

    /// Those of this task, and then of the ones that it extends.
    pub fn parameters<'l>(&'l self, library: &'l Library) -> impl Iterator<Item = &'l ast::Parameter> {
        lineage(library, self.layer).unwrap_or_default().into_iter().flat_map(|layer| &layer.task.parameters)
    }

    /// Whether this task, or one that it extends, has such a parameter, and this call leaves it alone.
    pub fn is_open(&self, library: &Library, name: &Name) -> bool {
        let layers = lineage(library, self.layer).unwrap_or_default();
        let positional = self.arguments.iter().filter(|given| given.name.is_none()).count();
        let position = layers
            .iter()
            .flat_map(|layer| &layer.task.parameters)
            .position(|parameter| parameter.name.text == name.text);
        position.is_some_and(|position| position >= positional)
            && !self.arguments.iter().any(|given| given.is_named(name))
    }
}

pub(crate) fn compile(library: &Library, call: &TaskCall<'_>) -> Checked<Program> {
    let mut compiler = Compiler::new(library, None);
    match compiler.task(call.layer, &call.arguments, Some(call.span.clone())) {
        Some(program) if compiler.errors.is_empty() => Ok(program),
        _ => Err(compiler.errors),
    }
}

/// Checks every constant, function and task of the user's file.
/// Gives the tasks that are meant to run as they stand, each with its program unless it has errors.
pub(crate) fn check_definitions(library: &Library, errors: &mut Vec<Diagnostic>) -> Vec<(Name, Option<Program>)> {
    let (mut outside, mut runnable) = (Compiler::new(library, None), Vec::new());
    for item in &library.root().file.items {
        outside.check_definition(Entity::of(item), Home::default());
    }
    errors.append(&mut outside.errors);
    let mut looked_at = 0;
    for task in library.tasks() {
        // What is too large for one task would most likely cost the next as much time.
        if errors[std::mem::replace(&mut looked_at, errors.len())..].iter().any(|error| error.code == "too-large") {
            break;
        }
        let (layer, span) = (Layer { module: 0, task }, &task.name.span);
        let is_base = || library.tasks().flat_map(|other| &other.base).any(|base| base.name.text == task.name.text);
        let awaits_more = |error: &Diagnostic| match error.code {
            "missing-argument" => error.span() == Some(span),
            code => code == "incomplete-task" && is_base(),
        };
        match compile(library, &TaskCall { layer, arguments: Vec::new(), span: span.clone() }) {
            Err(found) if found.iter().any(awaits_more) => {
                let mut compiler = Compiler::new(library, None);
                compiler.task(layer, &[], None);
                errors.append(&mut compiler.errors);
            }
            compiled => runnable.push((task.name.clone(), compiled.map_err(|found| errors.extend(found)).ok())),
        }
    }
    runnable
}

impl<'a> Compiler<'a> {
    fn task(&mut self, top: Layer<'a>, arguments: &[Given], caller: Option<Span>) -> Option<Program> {
        let layers = lineage(self.library, top).map_err(|error| self.errors.extend(error)).ok()?;
        self.names.symbols = layers.iter().flat_map(|layer| &layer.task.symbols).cloned().collect();
        let none = Scalar::Symbol("none".into());
        let no_action = self.store.encode(&none);
        let last_action = self.registers([no_action]);
        self.bind_parameters(&layers, arguments, caller.clone());
        let members = self.merge(&layers);
        let name = &top.task.name;
        let blamed =
            caller.as_ref().filter(|_| !arguments.is_empty()).or(top.task.base.as_ref().map(|base| &base.span));
        // What follows may rely on the requirements.
        if !members
            .requirements
            .iter()
            .all(|(requirement, home)| self.require(requirement, *home, blamed.unwrap_or(&name.span)))
        {
            return None;
        }
        self.check_complete(&members, name, caller.is_some());

        let (state, slots) = self.declare_variables(&members);
        let instances = self.declare_actions(&members, last_action);
        let (start, ()) = self.capture(|compiler| {
            compiler.initialise_variables(&members);
            compiler.each(&members.inits, |compiler, block| compiler.routine(Place::Init, block));
        });
        let actions = instances.iter().map(|instance| self.action(instance)).collect();
        let (after_overt, settle) = self.consequences(&members);
        let success = members.success.map(|(condition, home)| self.success(condition, home));
        let sensors = self.sensors(&members, state.start, &slots, &name.span);
        let (discount, limit) = (self.discount(&members), self.limit(&members));
        let picture = members.picture.and_then(|(picture, home)| self.picture(picture, home, &slots));
        for definition in self.names.definitions.clone().into_values() {
            self.check_definition(definition.entity, definition.home);
        }

        let states = members
            .variables
            .values()
            .flat_map(|(declared, _)| if let Declared::States(states, _) = declared { *states } else { &[] });
        let outline = Outline {
            actions: instances.iter().map(|instance| instance.action.name.span.clone()).collect(),
            sensors: sensors.families,
            states: states.cloned().collect(),
            aliases: members.aliases.iter().map(|alias| (alias.states.to_vec(), alias.span.clone())).collect(),
            marks: std::mem::take(&mut self.marks),
            allowed: members.allowed,
            needs_memory: members.needs_memory,
            defines_success: success.is_some(),
            picture,
            name: name.clone(),
        };
        let interface = Interface {
            actions: instances.into_iter().map(|instance| instance.info).collect(),
            sensors: sensors.infos,
            discount,
        };
        let store = std::mem::take(&mut self.store);
        let mut program = Program {
            interface,
            limit,
            store,
            state,
            slots,
            last_action,
            start,
            actions,
            after_overt,
            settle,
            success,
            sensors: sensors.codes,
            outline,
            capacity: self.library.capacity,
        };
        super::tighten::tighten(&mut program);
        Some(program)
    }

    fn each<T: Copy>(&mut self, parts: &[(T, Home)], mut build: impl FnMut(&mut Self, T)) {
        for (part, home) in parts {
            self.at_home(*home, Vec::new(), |compiler| build(compiler, *part));
        }
    }

    fn require(&mut self, requirement: &Requirement<'_>, home: Home, blamed: &Span) -> bool {
        let mut complaint = None;
        self.at_home(home, Vec::new(), |compiler| {
            compiler.unroll(requirement.generator, &mut |compiler| {
                if compiler.constant_of(requirement.condition, &Type::Bool) == Value::bool(false) {
                    complaint = Some(compiler.constant_of(requirement.message, &Type::Text(None)));
                }
                complaint.is_none()
            });
            compiler.check_body(requirement.generator, &requirement.message.span, |compiler| {
                drop(compiler.expression(requirement.message))
            });
        });
        if let Some(Value::Known(Scalar::Text(message))) = &complaint {
            let error = Diagnostic::error("requirement", message.to_string()).at(blamed);
            let is_own = blamed.same_file(&requirement.condition.span);
            self.error(if is_own { error.label(&requirement.condition.span, "this is required") } else { error });
        }
        complaint.is_none()
    }

    /// A task that is only a base for others may lack actions, until someone asks to run it.
    fn check_complete(&mut self, members: &Members<'_>, name: &Name, is_run: bool) {
        let lacks = |keyword: &str| !self.library.may_have_lost(keyword);
        let error = |message: String, span| Diagnostic::error("incomplete-task", message).at(span);
        let states = members.variables.get("state").map(|(declared, _)| declared);
        let missing_start = match (states, members.start) {
            (Some(Declared::States(states, span)), None) if lacks("start") && is_run => Some(
                error(format!("`{}` does not say where it starts", name.text), *span)
                    .help(format!("add `start {}`", states[0].text)),
            ),
            (None | Some(Declared::Variable(_)), Some((start, _))) if lacks("states") => Some(
                error("`start` needs a task with `states`".to_owned(), &start.span)
                    .help("a variable starts at its initial value"),
            ),
            _ => None,
        };
        let idle = members.actions.is_empty() && is_run && lacks("action");
        self.errors.extend(missing_start);
        self.errors.extend(idle.then(|| {
            error(format!("`{}` has no actions", name.text), &name.span).help("add one, such as `action wait { }`")
        }));
    }

    /// The arguments of each member of a family of actions or sensors, and the locals that they bind.
    pub(super) fn instances(&mut self, binders: &[Binder], name: &Name) -> Vec<(Vec<Scalar>, Vec<Local>)> {
        let mut instances = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        let listed = self.attempt(&name.span, |compiler| {
            compiler.unroll(binders, &mut |compiler| {
                let cost = COST_OF_A_MEMBER * binders.len();
                if !compiler.admits(instances.len() + 1, &name.text, &name.span) || !compiler.spend(cost, &name.span) {
                    return false;
                }
                let locals = compiler.scope.locals.clone();
                let error = |code, message: String| Diagnostic::error(code, message).at(&name.span);
                let problem =
                    match locals.iter().map(|local| local.value.scalar().cloned()).collect::<Option<Vec<Scalar>>>() {
                        Some(arguments) if seen.insert(applied("", &arguments, ['(', ')'])) => {
                            instances.push((arguments, locals));
                            return true;
                        }
                        Some(arguments) => error(
                            "duplicate-name",
                            format!("`{}` comes twice", applied(&name.text, &arguments, ['(', ')'])),
                        ),
                        None if locals.iter().any(|local| local.value.is_unknown()) => return false,
                        None => error("type", format!("each argument of `{}` must be a single value", name.text))
                            .help("take a tuple apart with `(a, b) in …`"),
                    };
                compiler.error(problem);
                false
            });
            Value::Unknown
        });
        self.errors.extend(listed.err());
        instances
    }

    fn declare_actions(&mut self, members: &Members<'a>, last_action: Register) -> Vec<Instance<'a>> {
        let mut instances = Vec::new();
        for &(action, home) in members.actions.values() {
            let family = &action.name.text;
            let mut named = Vec::new();
            for (arguments, locals) in
                self.at_home(home, Vec::new(), |compiler| compiler.instances(&action.binders, &action.name))
            {
                let name = applied(family, &arguments, ['(', ')']);
                self.store.words.insert(name.clone());
                named.push((arguments.clone(), Value::symbol(name.clone())));
                instances.push(Instance {
                    info: ActionInfo { name, family: family.clone(), arguments, perceptual: action.perceptual },
                    action,
                    home,
                    locals,
                });
            }
            if named.is_empty() {
                self.at_home(home, Vec::new(), |compiler| {
                    compiler.check_body(&action.binders, &action.name.span, |compiler| {
                        compiler.routine(Place::Action, &action.body)
                    });
                });
            }
            if !action.binders.is_empty() {
                self.names.families.insert(family.clone(), Arc::new(Family { name: family.clone(), members: named }));
            }
        }
        let words = instances.iter().map(|instance| instance.info.name.clone()).chain([Word::from("none")]);
        self.names.last_action = Some(Value::Held(last_action, Type::Symbol(Some(words.collect()))));
        self.changing.insert(last_action);
        instances
    }

    fn action(&mut self, instance: &Instance<'_>) -> Code {
        let place = if instance.action.perceptual { Place::Perception } else { Place::Action };
        self.at_home(instance.home, instance.locals.clone(), |compiler| {
            compiler.capture(|compiler| compiler.routine(place, &instance.action.body)).0
        })
    }

    /// What follows an overt action, and the part of it that only tests the state for an ending.
    fn consequences(&mut self, members: &Members<'_>) -> (Code, Code) {
        let mut settle = Code::new();
        let (after_overt, ()) = self.capture(|compiler| {
            compiler.in_place(Place::Consequence, |compiler| {
                compiler.each(&members.steps, |compiler, block| compiler.routine(Place::Consequence, block));
                compiler.each(&members.rewards, Self::reward);
                compiler.each(&members.terminals, |compiler, condition| {
                    let (mut code, test, of_state_alone) = compiler.test(condition);
                    if test != compiler.operand(&Value::bool(false)) || !code.is_empty() {
                        code.push(Op::End { test, mark: compiler.mark(Mark::Ending, &condition.span) });
                    }
                    // `terminal when true` means episodes of one step, not of none.
                    settle.extend(code.iter().filter(|_| of_state_alone && compiler.reads.state));
                    compiler.code.extend(code);
                });
            });
        });
        (after_overt, settle)
    }

    /// A condition's code and register, and whether the state alone decides it.
    fn test(&mut self, condition: &Expr) -> (Code, Register, bool) {
        self.reads = Reads::default();
        let (code, holds) =
            self.capture(|compiler| compiler.in_place(Place::Consequence, |compiler| compiler.condition(condition)));
        let of_state_alone = !self.reads.last_action && !code.iter().any(Op::draws);
        (code, self.operand(&holds), of_state_alone)
    }

    fn success(&mut self, condition: &Expr, home: Home) -> (Code, Register) {
        let (code, holds, of_state_alone) = self.at_home(home, Vec::new(), |compiler| compiler.test(condition));
        if !of_state_alone {
            self.error(Diagnostic::error("misplaced", "`success` must depend on the state alone").at(&condition.span));
        }
        (code, holds)
    }

    fn discount(&mut self, members: &Members<'_>) -> f64 {
        let Some((expr, home)) = members.discount else { return DEFAULT_DISCOUNT };
        let discount = self.at_home(home, Vec::new(), |compiler| compiler.constant_of(expr, &Type::Real)).as_real();
        if let Some(wrong) = discount.filter(|discount| !(0.0..=1.0).contains(discount)) {
            self.error(
                Diagnostic::error("type", format!("a discount lies in 0 to 1, but this is {wrong}")).at(&expr.span),
            );
        }
        discount.unwrap_or(DEFAULT_DISCOUNT)
    }

    fn limit(&mut self, members: &Members<'_>) -> Option<Limit> {
        let ((steps, overt), home) = members.limit?;
        Some(Limit { steps: self.at_home(home, Vec::new(), |compiler| compiler.amount(steps, 1))?, overt })
    }

    /// A constant whole number that is at least `least`.
    pub(super) fn amount(&mut self, expr: &Expr, least: u64) -> Option<u64> {
        let value = self.constant(expr);
        match value.as_whole() {
            Some(amount) if amount >= least as i64 => return Some(amount as u64),
            Some(amount) => self.error(
                Diagnostic::error("type", format!("this must be at least {least}, but is {amount}")).at(&expr.span),
            ),
            None => self.mismatch("an integer", &value, &expr.span),
        };
        None
    }

    /// Checks a definition that nothing may have used.
    pub(super) fn check_definition(&mut self, entity: Entity<'a>, home: Home) {
        let unknown = |inputs: &[Name]| {
            inputs.iter().map(|name| Local { name: name.clone(), value: Value::Unknown, assignable: false }).collect()
        };
        let name = entity.name();
        match entity {
            Entity::Constant(constant) => _ = self.named_constant(constant, home, &name.span),
            Entity::Function(function) => self.check_uncalled(name, home, unknown(&function.inputs), |compiler| {
                _ = compiler.expression(&function.body)
            }),
            Entity::Procedure(procedure) => {
                self.check_uncalled(name, home, unknown(&procedure.inputs), |compiler| compiler.block(&procedure.body))
            }
            Entity::Variable(..) | Entity::Other(_) => return,
        }
        self.library.note_definition(name, entity.noun());
    }

    fn check_uncalled(&mut self, name: &Name, home: Home, locals: Vec<Local>, body: impl FnOnce(&mut Self)) {
        self.at_home(home, locals, |compiler| {
            compiler.in_place(Place::Consequence, |compiler| compiler.check_dead(&name.span, body))
        });
    }
}
