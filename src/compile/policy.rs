//! Checks a written policy against the task that it is to act in, and emits its code.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::bytecode::fault::Role;
use super::bytecode::peephole;
use super::bytecode::program::{Reads, SensorCode};
use super::names::inheritance::{Declared, Layer, Members, find_task, inheritance_chain};
use super::names::scope::{Definition, Entity, Local, Namespace};
use super::op::Op;
use super::register::Register;
use super::{Compiler, Context, Family, Given, Library, Outline, Program, Type, Value, repeated};
use crate::diagnostic::{Checked, Diagnostic, Span, abridged};
use crate::interface::{Interface, Reading, Scalar, Values};
use crate::syntax::ast::{self, Item, MemberKind, Name};

/// A policy, with the arguments that it is asked for with.
#[derive(Clone)]
pub(crate) struct PolicyCall {
    pub module: usize,
    /// Where it is defined.
    pub name: Name,
    pub arguments: Vec<Given>,
    /// Where to complain of a missing argument. Without one, the policy is only checked.
    pub span: Option<Span>,
}

pub(crate) struct PolicyProgram {
    /// Its state is the policy's variables. `start` gives them their first values, `after_overt` is `observe`, and its
    /// one sensor is `act`, whose reading is the action.
    pub program: Program,
    /// The task's sensors that it reads.
    pub sensors: Vec<SensorInput>,
    /// Unless it is never read.
    pub last_reward: Option<Register>,
    /// Where `act` is written.
    pub act: Span,
}

pub(crate) struct SensorInput {
    pub sensor: usize,
    pub register: Register,
    /// What the register holds for each reading of a sensor with listed values, or else what to add to a reading.
    encoding: Result<Vec<i64>, i64>,
}

impl SensorInput {
    pub fn encoded(&self, reading: Reading) -> i64 {
        self.encoding.as_ref().map_or_else(|least| least + reading, |listed| listed[reading as usize])
    }
}

impl PolicyCall {
    pub fn definition<'a>(&self, library: &'a Library) -> &'a ast::Policy {
        let mut items = library.modules[self.module].file.items.iter();
        match items.find(|item| item.name().span == self.name.span) {
            Some(Item::Policy(policy)) => policy,
            _ => unreachable!("a call is made from a policy of this library"),
        }
    }
}

/// `task` and `interface` are those of a compiled task: the one that the policy is for, or one that extends it.
pub(crate) fn compile_policy(
    library: &Library,
    call: &PolicyCall,
    task: &Outline,
    interface: &Interface,
) -> Checked<PolicyProgram> {
    let policy = call.definition(library);
    let subject = find_task(library, call.module, &policy.task).map_err(Vec::from_iter)?;
    let top = library.modules.iter().enumerate().find_map(|(module, owner)| {
        match owner.file.items.iter().find(|item| item.name().span == task.name.span)? {
            Item::Task(task) => Some(Layer { module, task }),
            _ => None,
        }
    });
    let layers = top.and_then(|top| inheritance_chain(library, top).ok()).unwrap_or_default();
    let Some(depth) = layers.iter().position(|layer| std::ptr::eq(layer.task, subject.task)) else {
        let (name, wanted, given) = (&call.name.text, &policy.task.text, &task.name.text);
        let error = Diagnostic::error("wrong-task", format!("`{name}` is a policy for `{wanted}`, not for `{given}`"));
        let error = error.at(call.span.as_ref().unwrap_or(&call.name.span));
        return Err(error
            .help(format!("it acts in `{wanted}` and in the tasks that extend it; `--task` picks one"))
            .into());
    };

    let mut compiler = Compiler::new(library, None);
    let last_action = compiler.enter_task(&layers, task, interface);
    compiler.names.symbols.extend(policy.own.symbols.iter().cloned());
    compiler.scope.namespace = Namespace { module: call.module, layer: Some(depth), in_policy: true };
    let compiled = compiler.policy(policy, call, task, interface, last_action);
    if compiler.errors.is_empty() { Ok(compiled) } else { Err(compiler.errors) }
}

impl<'a> Compiler<'a> {
    /// Makes the task's parameters, constants, functions and actions known. Gives the register of `last_action`.
    fn enter_task(&mut self, layers: &[Layer<'a>], task: &Outline, interface: &Interface) -> Register {
        self.names.symbols = layers.iter().flat_map(|layer| &layer.task.symbols).cloned().collect();
        self.names.symbols.extend(interface.sensors.iter().flat_map(|sensor| sensor.values.symbols()));
        let no_action = self.pool.encode(&Scalar::Symbol("none".into()));
        let last_action = self.registers([no_action]);
        self.bind_parameters(layers, &task.arguments, None);
        let members = self.merge(layers);
        self.declare_actions(&members, last_action);
        for definition in self.names.definitions.values_mut() {
            if let Entity::Variable(_, name) = definition.entity {
                definition.entity = Entity::State(name);
            }
        }
        last_action
    }

    fn policy(
        &mut self,
        policy: &'a ast::Policy,
        call: &PolicyCall,
        task: &Outline,
        interface: &Interface,
        last_action: Register,
    ) -> PolicyProgram {
        let members = self.define_own(&policy.own);
        let (mut sensors, last_reward) = self.declare_inputs(task, interface, &call.name.span);
        self.bind_policy_parameters(
            Layer { module: call.module, task: &policy.own },
            &call.arguments,
            call.span.as_ref(),
        );
        // A variable may share its name with a symbol of its type, which holds only until `last_action` is known.
        let known_action = self.names.last_action.take();
        let (state, slots) = self.declare_variables(&members);
        self.names.last_action = known_action;

        let (start, ()) = self.capture(|compiler| compiler.initialise_variables(&members));
        self.context = Context::AfterAction;
        let (observe, ()) = self.capture(|compiler| policy.observes.iter().for_each(|block| compiler.block(block)));
        let (act, action) = self.capture(|compiler| compiler.act(policy, interface));
        for definition in self.names.policy.get_or_insert_default().definitions.clone().into_values() {
            self.check_definition(definition.entity, definition.namespace);
        }

        let code = start.iter().chain(&observe).chain(&act);
        let read: FxHashSet<Register> = code.flat_map(Op::inputs).flatten().chain([action]).collect();
        sensors.retain(|input| read.contains(&input.register));
        let mut program = Program {
            interface: interface.clone(),
            limit: None,
            optimum: None,
            pool: std::mem::take(&mut self.pool),
            state,
            slots,
            last_action,
            start,
            start_by_priority: None,
            actions: Vec::new(),
            after_overt: observe,
            terminal_tests: Vec::new(),
            success: None,
            sensors: vec![SensorCode { code: act, reading: action, reads: Reads::default() }],
            shows: Vec::new(),
            outline: Outline::plain(call.name.clone(), Vec::new(), call.name.clone()),
            capacity: self.library.capacity,
        };
        peephole::optimize(&mut program);
        let act = policy.acts.first().map_or(&call.name.span, |act| &act.span).clone();
        PolicyProgram {
            program,
            sensors,
            last_reward: Some(last_reward).filter(|register| read.contains(register)),
            act,
        }
    }

    /// Gives the policy's variables.
    fn define_own(&mut self, own: &'a ast::Task) -> Members<'a> {
        self.check_repeats(own);
        let (mut members, namespace) = (Members::default(), self.scope.namespace);
        let definitions = &mut self.names.policy.insert(Default::default()).definitions;
        for member in &own.members {
            let entity = match &member.kind {
                MemberKind::Constant(constant) => Entity::Constant(constant),
                MemberKind::Function(function) => Entity::Function(function),
                MemberKind::Procedure(procedure) => Entity::Procedure(procedure),
                MemberKind::Variable(variable) => {
                    let declared = (Declared::Variable(variable), namespace);
                    Entity::Variable(
                        members.variables.insert_full(variable.name.text.clone(), declared).0,
                        &variable.name,
                    )
                }
                _ => unreachable!("the grammar gives a policy no other members"),
            };
            definitions.insert(entity.name().text.clone(), Definition { entity, namespace, deepest: 0 });
        }
        let parameters = own.parameters.iter().map(|parameter| &parameter.name);
        self.errors.extend(repeated(parameters.chain(definitions.values().map(|own| own.entity.name()))));
        self.names.variables = vec![None; members.variables.len()];
        members
    }

    /// Gives each sensor a register, and `last_reward` too.
    fn declare_inputs(&mut self, task: &Outline, interface: &Interface, span: &Span) -> (Vec<SensorInput>, Register) {
        let (mut sensors, mut inputs) = (Vec::new(), Vec::new());
        for family in &task.sensors {
            let mut members = Vec::new();
            for (sensor, indices) in &family.members {
                let (values, register) = (&interface.sensors[*sensor].values, self.register());
                let encoding = match values {
                    Values::Listed(listed) => Ok(listed.iter().map(|value| self.pool.encode(value)).collect()),
                    Values::Integers(least, _) => Err(*least),
                    Values::Reals => Err(0),
                };
                self.mutable.insert(register);
                sensors.push(SensorInput { sensor: *sensor, register, encoding });
                members.push((indices.clone(), Value::Runtime(register, Type::holding(values))));
            }
            let value = match &members[..] {
                [(indices, value)] if indices.is_empty() => value.clone(),
                _ => Value::Family(Arc::new(Family { name: family.name.text.clone(), members })),
            };
            inputs.push(Local { name: family.name.clone(), value, assignable: false });
        }
        let last_reward = self.register();
        if interface.sees_rewards() {
            let name = Name { text: "last_reward".into(), span: span.clone() };
            inputs.push(Local { name, value: Value::Runtime(last_reward, Type::Real), assignable: false });
        }
        self.names.policy.get_or_insert_default().inputs = inputs;
        (sensors, last_reward)
    }

    /// Gives the register that holds the position of the action.
    fn act(&mut self, policy: &ast::Policy, interface: &Interface) -> Register {
        let word = |act: &ast::Expr| Name { text: "act".into(), span: act.span.clone() };
        self.errors.extend(repeated(&policy.acts.iter().map(word).collect::<Vec<_>>()));
        let Some(expr) = policy.acts.first() else {
            let (name, example) = (&policy.own.name, &interface.actions[0].name);
            let error = Diagnostic::error("incomplete-policy", format!("`{}` does not say how to act", name.text));
            let error = error.at(&name.span).help(format!("add a line such as `act {example}`"));
            self.errors.extend(Some(error).filter(|_| !self.library.may_have_lost("act")));
            return self.register();
        };
        let actions =
            Values::Listed(interface.actions.iter().map(|action| Scalar::Symbol(action.name.clone())).collect());
        let value = self.expression(expr);
        let value = self.coerced(value, &actions, &Type::holding(&actions), "act", &expr.span);
        let position = self.position(&value, &actions, &Role::ValueOf("act".into()), &expr.span);
        self.operand(&position)
    }

    /// The error for a variable of the task, for `elapsed`, or for `last_reward` where rewards are hidden.
    pub(super) fn unseen_by_policy(&mut self, name: &Name) -> Value {
        let sensors = self.names.sensors.iter().map(|sensor| format!("`{sensor}`"));
        let (cause, advice) = match &*name.text {
            "elapsed" => ("", "count the steps in a variable of its own".to_owned()),
            "last_reward" => (", since rewards are hidden", "`rewards visible` in the task shows them".to_owned()),
            _ if self.names.sensors.is_empty() => (", which is part of the state", "it reads only sensors".to_owned()),
            _ => (", which is part of the state", format!("it can read {}", abridged(sensors, 8))),
        };
        let mut error = Diagnostic::error("reads-state", format!("a policy cannot read `{}`{cause}", name.text));
        error = error.at(&name.span).help(advice);
        self.error(self.calls.first().into_iter().fold(error, |error, (_, call)| error.label(call, "in this call")))
    }
}
