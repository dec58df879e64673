//! Checks and compiles statements.

use super::array::{SHUFFLE, dimensions_of};
use crate::compile::bytecode::op::Op;
use crate::compile::names::scope::{Entity, Local, Meaning};
use crate::compile::value::Array;
use crate::compile::{Compiler, Context, Mark, Type, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::ast::{Arithmetic, Expr, ExprKind, Name, Pattern, Reference, Reward, Statement};

impl Compiler<'_> {
    pub fn block(&mut self, block: &[Statement]) {
        let arrows = self.arrows.len();
        stacker::maybe_grow(256 << 10, 4 << 20, || {
            self.scoped(|compiler| {
                for (position, statement) in block.iter().enumerate() {
                    if !compiler.exhausted() {
                        compiler.statement(statement, &block[position + 1..]);
                    }
                }
            });
        });
        self.arrows.truncate(arrows);
    }

    fn statement(&mut self, statement: &Statement, following: &[Statement]) {
        match statement {
            Statement::Assign { target, indices, operator, value, span } => {
                self.assign(target, indices, *operator, value, span)
            }
            Statement::Unpack { targets, value } => self.scoped(|compiler| compiler.unpack(targets, value)),
            Statement::Let { pattern, value } => self.local(pattern, value, following),
            Statement::If { condition, then, otherwise } => match self.condition(condition) {
                test @ Value::Runtime(selector, _) => {
                    let [otherwise, then] = [otherwise, then].map(|arm| self.capture(|compiler| compiler.block(arm)).0);
                    if otherwise.is_empty() {
                        self.emit_if(&test, true, then)
                    } else {
                        self.emit_switch(selector, vec![otherwise, then])
                    }
                }
                known => {
                    for (arm, taken) in [(then, true), (otherwise, false)] {
                        match known == Value::bool(taken) {
                            true => self.block(arm),
                            false => self.check_only(|compiler| compiler.block(arm)),
                        }
                    }
                }
            },
            Statement::For { generator, body } => {
                if let Some(outermost) = generator.first() {
                    self.repeat(generator, &outermost.pattern.span, |compiler, _, _| compiler.block(body));
                }
            }
            Statement::Reward(reward) => self.reward(reward),
            Statement::Call(call) => self.call_procedure(call),
            Statement::Arrows(arrows) => self.follow(arrows),
        }
    }

    /// A local is a plain value, unless a later statement assigns it.
    fn local(&mut self, pattern: &Pattern, expr: &Expr, following: &[Statement]) {
        let value = self.expression(expr);
        if !self.spend(following.len() / 8, &expr.span) {
            return;
        }
        let is_array = !dimensions_of(&value).is_empty();
        if let [name] = &pattern.names[..]
            && is_array
            && changes(following, &name.text, !self.is_procedure(SHUFFLE, &name.span))
        {
            self.library.note_definition(name, "local");
            let value = self.local_array(name, &value, &expr.span);
            return self.scope.locals.push(Local { name: name.clone(), value, assignable: true });
        }
        let value = self.duplicate(&value, &expr.span);
        let first = self.scope.locals.len();
        self.bind(pattern, &value);
        for position in first..self.scope.locals.len() {
            let mut local = self.scope.locals[position].clone();
            self.library.note_definition(&local.name, "local");
            if changes(following, &local.name.text, false) {
                let storage = self.storage_for(std::slice::from_ref(&local.value), &expr.span);
                self.store_into(&storage, &local.value, &expr.span);
                (local.value, local.assignable) = (self.made_mutable(&storage), true);
                self.scope.locals[position] = local;
            }
        }
    }

    /// Each part is held under a name that no file can write, and then assigned in turn.
    fn unpack(&mut self, targets: &[(Name, Vec<Expr>)], expr: &Expr) {
        let value = self.expression(expr);
        let value = self.duplicate(&value, &expr.span);
        let names = (0..targets.len()).map(|part| Name { text: part.to_string().into(), span: expr.span.clone() });
        let pattern =
            Pattern { names: names.collect(), span: targets[0].0.span.to(&targets[targets.len() - 1].0.span) };
        self.bind(&pattern, &value);
        for ((target, indices), Name { text, span }) in targets.iter().zip(pattern.names) {
            self.assign(target, indices, None, &Expr { kind: ExprKind::Name(text), span }, &target.span);
        }
    }

    fn is_procedure(&mut self, word: &str, span: &Span) -> bool {
        let meaning = self.meaning(&Name { text: word.into(), span: span.clone() });
        matches!(meaning, Some(Meaning::Defined(Entity::Procedure(_), _)))
    }

    fn made_mutable(&mut self, storage: &Value) -> Value {
        match storage {
            Value::Runtime(register, kind) => {
                self.mutable.insert(*register);
                Value::Runtime(*register, kind.widened())
            }
            Value::Group(grouping, parts_storage) => {
                Value::Group(*grouping, parts_storage.iter().map(|storage| self.made_mutable(storage)).collect())
            }
            other => other.clone(),
        }
    }

    fn assign(&mut self, target: &Name, indices: &[Expr], operator: Option<Arithmetic>, expr: &Expr, span: &Span) {
        let new_value = |compiler: &mut Self, old: &dyn Fn(&mut Self) -> Value| {
            let Some(operator) = operator else { return compiler.expression(expr) };
            let old = old(compiler);
            let operands = [compiler.expect_number(old, &target.span), compiler.number(expr)];
            compiler.arithmetic(operator, operands.each_ref(), span)
        };
        let refusal = |what: &str| {
            Diagnostic::error("misplaced", format!("`{}` is {what}, so it cannot be assigned", target.text))
        };
        let assign_in = |compiler: &mut Self, array: &Array| {
            if indices.is_empty() && operator.is_none() && !array.dimensions.is_empty() {
                return compiler.assign_whole(array, expr);
            }
            let indices: Vec<_> = indices.iter().map(|index| (compiler.expression(index), &index.span)).collect();
            let offset = compiler.offset(array, &indices, &target.span);
            let value = new_value(compiler, &|compiler| compiler.element_at(array, &offset));
            compiler.store_element(array, &offset, value, if operator.is_some() { span } else { &expr.span });
        };
        match self.meaning(target) {
            Some(Meaning::Defined(Entity::Variable(variable, _), _)) => {
                let Some(array) = self.names.variables[variable].clone() else {
                    return indices.iter().chain([expr]).for_each(|expr| _ = self.expression(expr));
                };
                self.check_may_change(&array, &target.span);
                return assign_in(self, &array);
            }
            Some(Meaning::Local(Local { value: Value::Array(array), assignable: true, .. })) => {
                return assign_in(self, &array);
            }
            Some(Meaning::Local(Local { value: Value::Unknown, assignable: true, .. })) => {
                return indices.iter().chain([expr]).for_each(|expr| _ = self.expression(expr));
            }
            Some(Meaning::Local(local)) if local.assignable && indices.is_empty() => {
                let value = new_value(self, &|_| local.value.clone());
                if let (Some(Type::Int(..)), Some(Type::Real)) = (local.value.kind(), value.kind()) {
                    let error =
                        Diagnostic::error("type", format!("`{}` holds an integer, but this is a real", target.text));
                    self.error(
                        error
                            .at(&expr.span)
                            .label(&local.name.span, "its kind comes from its first value")
                            .help("to hold reals, start it at one, such as `0.0`"),
                    );
                }
                return self.store_into(&local.value, &value, &expr.span);
            }
            Some(Meaning::Local(local)) if local.assignable => {
                self.error(refusal("not an array: a part of it is fixed").at(span))
            }
            Some(Meaning::Local(_)) => {
                let error = refusal("a parameter, an argument or a loop's counter").at(&target.span);
                self.error(error.help(format!("to change a copy, first write `let {0} = {0}`", target.text)))
            }
            Some(Meaning::Defined(entity, _)) => self.error(refusal(&format!("a {}", entity.noun())).at(&target.span)),
            None if &*target.text == "elapsed" => self.error(refusal("the count of steps taken").at(&target.span)),
            None => self.unknown(target, "variable"),
        };
        self.expression(expr);
    }

    pub fn reward(&mut self, reward: &Reward) {
        let wanted = reward.condition.as_ref().map_or(Value::bool(true), |condition| self.condition(condition));
        if wanted.is_constant() && wanted != Value::bool(true) {
            return self.check_only(|compiler| compiler.pay(&reward.amount, &reward.span));
        }
        let (code, ()) = self.capture(|compiler| compiler.pay(&reward.amount, &reward.span));
        self.emit_if(&wanted, true, code);
    }

    pub fn pay(&mut self, amount: &Expr, span: &Span) {
        if self.context == Context::Init {
            self.error(Diagnostic::error("misplaced", "`init` is not a step, so it cannot pay a reward").at(span));
        }
        if self.names.policy.is_some() {
            self.error(Diagnostic::error("misplaced", "a policy cannot pay a reward").at(span));
        }
        let amount = self.typed(amount, &Type::Real);
        if !self.dead && amount != Value::real(0.0) {
            let (amount, mark, location) = (self.operand(&amount), self.mark(Mark::Reward, span), self.location(span));
            self.emit(Op::Reward { amount, mark, location });
        }
    }

    pub fn mark(&mut self, mark: Mark, span: &Span) -> u32 {
        self.marks.insert_full((mark, span.clone())).0 as u32
    }

    fn call_procedure(&mut self, call: &Reference) {
        let error =
            |what: &str| Diagnostic::error("type", format!("`{}` is {what}", call.name.text)).at(&call.name.span);
        match self.meaning(&call.name) {
            Some(Meaning::Defined(Entity::Procedure(procedure), namespace)) => {
                self.expand((&procedure.name, &procedure.inputs, namespace), &call.arguments, &call.span, |compiler| {
                    for input in 0..compiler.scope.locals.len() {
                        let value = compiler.scope.locals[input].value.clone();
                        compiler.scope.locals[input].value = compiler.duplicate(&value, &call.span);
                    }
                    compiler.block(&procedure.body);
                    Value::Unknown
                })
            }
            _ if *call.name.text == *SHUFFLE => self.shuffle(call),
            Some(Meaning::Defined(Entity::Function(_), _)) => self
                .error(error("a function, which only gives a value").help("statements that are shared go in a `proc`")),
            Some(_) => self.error(error("not a procedure")),
            None if self.is_symbol(&call.name.text) => {
                self.error(error("not a procedure").help("to share statements between actions, put them in a `proc`"))
            }
            None => self.unknown(&call.name, "procedure"),
        };
    }
}

/// Whether a statement assigns the name or, if that counts, shuffles it.
fn changes(block: &[Statement], name: &str, by_shuffle: bool) -> bool {
    let within = |block| changes(block, name, by_shuffle);
    block.iter().any(|statement| match statement {
        Statement::Assign { target, .. } => *target.text == *name,
        Statement::Unpack { targets, .. } => targets.iter().any(|(target, _)| *target.text == *name),
        Statement::Call(call) if by_shuffle && *call.name.text == *SHUFFLE => {
            call.arguments.iter().any(|given| matches!(&given.value.kind, ExprKind::Name(word) if **word == *name))
        }
        Statement::If { then, otherwise, .. } => within(then) || within(otherwise),
        Statement::For { body, .. } => within(body),
        _ => false,
    })
}
