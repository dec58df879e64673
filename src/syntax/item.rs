//! Builds a file's items, and the members of its tasks.

use super::{Rule, ast::*, builder::Builder, cursor::Cursor};
use crate::interface::Rewards;

impl Builder {
    pub fn file(&mut self, root: Cursor<'_>) -> File {
        let mut file = File::default();
        for mut node in root.every(Rule::item).map(|mut item| item.any()) {
            match node.rule() {
                Rule::import => file.imports.push(match node.optional(Rule::text) {
                    Some(path) => Import::Path(self.quoted(&path)),
                    None => Import::Library { library: node.name(), module: node.name() },
                }),
                Rule::allow => file.allowed.extend(node.names(Rule::rule_name)),
                Rule::constant => file.items.push(Item::Constant(self.constant(node))),
                Rule::function => file.items.push(Item::Function(self.function(node))),
                Rule::task => file.items.push(Item::Task(self.task(node))),
                Rule::policy => file.items.push(Item::Policy(self.policy(node))),
                Rule::experiment => file.items.push(Item::Experiment(self.experiment(node))),
                _ => file.items.push(Item::Agent(Agent {
                    name: node.name(),
                    algorithm: self.reference(node.child(Rule::reference)),
                })),
            }
        }
        file.symbols = std::mem::take(&mut self.symbols);
        file
    }

    pub fn constant(&mut self, mut node: Cursor<'_>) -> Constant {
        Constant { name: node.name(), value: self.next_expression(&mut node) }
    }

    pub fn function(&mut self, mut node: Cursor<'_>) -> Function {
        Function {
            name: node.name(),
            inputs: node.child(Rule::inputs).names(Rule::name),
            locals: node
                .every(Rule::local)
                .map(|mut local| (Self::pattern(&mut local), self.next_expression(&mut local)))
                .collect(),
            body: self.next_expression(&mut node),
        }
    }

    pub fn reference(&mut self, mut node: Cursor<'_>) -> Reference {
        let name = node.name();
        let arguments = node.optional(Rule::arguments).map(|list| self.arguments(&list)).unwrap_or_default();
        Reference { name, arguments, span: node.span() }
    }

    fn task(&mut self, mut node: Cursor<'_>) -> Task {
        let outer_symbols = std::mem::take(&mut self.symbols);
        let name = node.name();
        let parameters = self.parameters(&mut node);
        let is_instance = node.has(Rule::equals);
        let base = node.optional(Rule::reference).map(|base| self.reference(base));
        let members = node
            .every(Rule::member)
            .map(|mut member| Member { span: member.span(), kind: self.member(member.any()) })
            .collect();
        Task {
            name,
            parameters,
            base,
            is_instance,
            members,
            symbols: std::mem::replace(&mut self.symbols, outer_symbols),
        }
    }

    fn policy(&mut self, mut node: Cursor<'_>) -> Policy {
        let outer_symbols = std::mem::take(&mut self.symbols);
        let (name, parameters, task) = (node.name(), self.parameters(&mut node), node.name());
        let (mut members, mut observes, mut acts) = (Vec::new(), Vec::new(), Vec::new());
        for mut part in node.every(Rule::policy_part).map(|mut part| part.any()) {
            match part.rule() {
                Rule::observe => observes.push(self.next_block(&mut part)),
                Rule::act => acts.push(self.next_expression(&mut part)),
                _ => members.push(Member { span: part.span(), kind: self.member(part) }),
            }
        }
        let symbols = std::mem::replace(&mut self.symbols, outer_symbols);
        Policy {
            own: Task { name, parameters, base: None, is_instance: false, members, symbols },
            task,
            observes,
            acts,
        }
    }

    fn parameters(&mut self, node: &mut Cursor<'_>) -> Vec<Parameter> {
        let parameters = node.optional(Rule::parameters).into_iter().flat_map(|list| list.every(Rule::parameter));
        parameters.map(|parameter| self.parameter(parameter)).collect()
    }

    fn parameter(&mut self, mut node: Cursor<'_>) -> Parameter {
        Parameter {
            name: node.name(),
            annotation: self.expression_in(&mut node, Rule::annotation),
            default: self.optional_expression(&mut node),
        }
    }

    fn member(&mut self, mut node: Cursor<'_>) -> MemberKind {
        match node.rule() {
            Rule::constant => MemberKind::Constant(self.constant(node)),
            Rule::function => MemberKind::Function(self.function(node)),
            Rule::procedure => MemberKind::Procedure(Procedure {
                name: node.name(),
                inputs: node.child(Rule::inputs).names(Rule::name),
                body: self.next_block(&mut node),
            }),
            Rule::discount => MemberKind::Discount(self.next_expression(&mut node)),
            Rule::limit => {
                MemberKind::Limit { overt: node.has(Rule::kw_overt), steps: self.next_expression(&mut node) }
            }
            Rule::horizon => MemberKind::Horizon(self.next_expression(&mut node)),
            Rule::reward_visibility if node.has(Rule::kw_hidden) => MemberKind::RewardVisibility(Rewards::Hidden),
            Rule::reward_visibility => MemberKind::RewardVisibility(Rewards::Visible),
            Rule::optimum => MemberKind::Optimum(self.next_expression(&mut node)),
            Rule::variable => MemberKind::Variable(Variable {
                attention: node.has(Rule::kw_attention),
                name: node.name(),
                indices: self.indices(&mut node),
                annotation: self.next_expression(&mut node.child(Rule::annotation)),
                initial: self.next_expression(&mut node),
            }),
            Rule::states => {
                let states = node.child(Rule::names).names(Rule::name);
                self.symbols.extend(states.iter().map(|state| state.text.clone()));
                MemberKind::States(states)
            }
            Rule::start => MemberKind::Start(self.next_expression(&mut node)),
            Rule::init => MemberKind::Init(self.next_block(&mut node)),
            Rule::action => {
                let (perceptual, name) = (node.has(Rule::kw_perceive), node.name());
                self.symbols.push(name.text.clone());
                MemberKind::Action(Action {
                    name,
                    perceptual,
                    binders: self.binders(&node),
                    guard: self.optional_expression(&mut node),
                    body: self.next_block(&mut node),
                })
            }
            Rule::step => MemberKind::Step(self.next_block(&mut node)),
            Rule::reward => MemberKind::Reward(self.reward(node)),
            Rule::terminal => MemberKind::Terminal(self.next_expression(&mut node)),
            Rule::success => MemberKind::Success(self.next_expression(&mut node)),
            Rule::sensor => MemberKind::Sensor(Sensor {
                name: node.name(),
                indices: self.indices(&mut node),
                annotation: self.expression_in(&mut node, Rule::annotation),
                cost: self.expression_in(&mut node, Rule::cost),
                value: self.next_expression(&mut node),
            }),
            Rule::alias => MemberKind::Alias {
                states: node.child(Rule::names).names(Rule::name),
                name: node.optional(Rule::name).map(|name| name.as_name()),
            },
            Rule::require => MemberKind::Require {
                condition: self.next_expression(&mut node),
                generator: self.optional_generator(&mut node),
                message: self.next_expression(&mut node),
            },
            Rule::allow => MemberKind::Allow(node.names(Rule::rule_name)),
            Rule::picture => MemberKind::Picture(Picture {
                layout: self.next_expression(&mut node),
                place: [node.name(), node.name()],
            }),
            Rule::show => MemberKind::Show(Box::new(Show {
                mark: self.next_expression(&mut node),
                place: [self.next_expression(&mut node), self.next_expression(&mut node)],
                colour: node.optional(Rule::colour).map(|mut colour| self.next_expression(&mut colour)),
                condition: self.optional_expression(&mut node),
                generator: self.optional_generator(&mut node),
            })),
            Rule::needs_memory => MemberKind::NeedsMemory,
            _ => {
                let sensors = node.has(Rule::kw_sensor);
                MemberKind::Drop(match node.optional(Rule::names).map(|names| names.names(Rule::name)) {
                    Some(names) if sensors => Dropped::Sensors(names),
                    Some(names) => Dropped::Actions(names),
                    None => Dropped::Every(node.name()),
                })
            }
        }
    }

    fn indices(&mut self, node: &mut Cursor<'_>) -> Vec<Binder> {
        node.optional(Rule::indices).map(|indices| self.binders(&indices)).unwrap_or_default()
    }
}
