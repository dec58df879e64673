//! Builds blocks of statements.

use super::{Rule, ast::*, builder::Builder, cursor::Cursor};

impl Builder {
    pub fn next_block(&mut self, node: &mut Cursor<'_>) -> Block {
        let mut block = Block::new();
        for mut statement in node.child(Rule::block).every(Rule::statement) {
            match (self.statement(statement.any()), block.last_mut()) {
                (Some(Statement::Arrows(more)), Some(Statement::Arrows(arrows))) => arrows.extend(more),
                (statement, _) => block.extend(statement),
            }
        }
        block
    }

    pub fn reward(&mut self, mut node: Cursor<'_>) -> Reward {
        Reward {
            amount: self.next_expression(&mut node),
            condition: self.optional_expression(&mut node),
            span: node.span(),
        }
    }

    fn statement(&mut self, mut node: Cursor<'_>) -> Option<Statement> {
        self.nested(1, &node.span(), |builder| match node.rule() {
            Rule::assignment => Statement::Assign {
                target: node.name(),
                indices: builder.indices_of_target(&mut node),
                operator: [(Rule::add_equals, Arithmetic::Add), (Rule::subtract_equals, Arithmetic::Subtract)]
                    .into_iter()
                    .find_map(|(mark, operator)| node.has(mark).then_some(operator)),
                value: builder.next_expression(&mut node),
                span: node.span(),
            },
            Rule::unpacking => Statement::Unpack {
                targets: node
                    .every(Rule::target)
                    .map(|mut target| (target.name(), builder.indices_of_target(&mut target)))
                    .collect(),
                value: builder.next_expression(&mut node),
            },
            Rule::local => {
                Statement::Let { pattern: Self::pattern(&mut node), value: builder.next_expression(&mut node) }
            }
            Rule::branch => Statement::If {
                condition: builder.next_expression(&mut node),
                then: builder.next_block(&mut node),
                otherwise: match node.optional(Rule::branch) {
                    Some(branch) => builder.statement(branch).into_iter().collect(),
                    None if node.has(Rule::block) => builder.next_block(&mut node),
                    None => Block::new(),
                },
            },
            Rule::repeat => {
                Statement::For { generator: builder.optional_generator(&mut node), body: builder.next_block(&mut node) }
            }
            Rule::reward => Statement::Reward(builder.reward(node)),
            Rule::invocation => Statement::Call(builder.reference(node)),
            _ => Statement::Arrows(builder.arrows(node)),
        })
    }

    fn indices_of_target(&mut self, node: &mut Cursor<'_>) -> Vec<Expr> {
        node.every(Rule::index).flat_map(|index| self.expressions(&index)).collect()
    }

    fn arrows(&mut self, mut node: Cursor<'_>) -> Vec<Arrow> {
        let mut from = node.name();
        let mut arrows = Vec::new();
        for destination in node.every(Rule::destination) {
            let span = from.span.to(&destination.span());
            let arm = self.arrow_arm(None, destination);
            let from = std::mem::replace(&mut from, arm.to.clone());
            arrows.push(Arrow { from, arms: vec![arm], pays: None, span });
        }
        if let Some(mut fork) = node.optional(Rule::fork) {
            let arms = fork.every(Rule::fork_arm).map(|mut arm| {
                let probability = self.optional_expression(&mut arm);
                self.arrow_arm(probability, arm.child(Rule::destination))
            });
            let arms = arms.collect();
            let span = from.span.to(&fork.span());
            arrows.push(Arrow { from, arms, pays: self.expression_in(&mut fork, Rule::pays), span });
        }
        arrows
    }

    fn arrow_arm(&mut self, probability: Option<Expr>, mut destination: Cursor<'_>) -> ArrowArm {
        ArrowArm { probability, to: destination.name(), pays: self.expression_in(&mut destination, Rule::pays) }
    }
}
