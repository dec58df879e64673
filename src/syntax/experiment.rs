//! Builds the clauses of an experiment.

use super::{Rule, ast::*, builder::Builder, cursor::Cursor};

impl Builder {
    pub fn experiment(&mut self, mut node: Cursor<'_>) -> Experiment {
        let name = node.name();
        let clauses =
            node.every(Rule::clause).map(|mut clause| Clause { span: clause.span(), kind: self.clause(clause.any()) });
        Experiment { name, clauses: clauses.collect() }
    }

    fn clause(&mut self, mut node: Cursor<'_>) -> ClauseKind {
        let unit = if node.has(Rule::kw_steps) { Unit::Steps } else { Unit::Episodes };
        match node.rule() {
            Rule::constant => ClauseKind::Constant(self.constant(node)),
            Rule::function => ClauseKind::Function(self.function(node)),
            Rule::tasks => ClauseKind::Tasks(self.references(&node)),
            Rule::agents => ClauseKind::Agents(self.references(&node)),
            Rule::seeds => ClauseKind::Seeds(self.next_expression(&mut node)),
            Rule::sweep => ClauseKind::Sweep { name: node.name(), values: self.next_expression(&mut node) },
            Rule::tune => ClauseKind::Tune { name: node.name(), values: self.next_expression(&mut node) },
            Rule::tuning_seeds => ClauseKind::TuningSeeds(self.next_expression(&mut node)),
            Rule::train => ClauseKind::Train {
                amount: self.next_expression(&mut node),
                unit,
                name: node.optional(Rule::name).map(|name| name.as_name()),
            },
            Rule::stop => ClauseKind::Stop {
                level: self.next_expression(&mut node),
                evaluations: self.next_expression(&mut node),
            },
            Rule::directive => ClauseKind::Directive(match node.any().rule() {
                Rule::kw_hold => Directive::HoldPolicy,
                Rule::kw_release => Directive::ReleasePolicy,
                _ => Directive::FreezeModel,
            }),
            Rule::evaluate => {
                node.child(Rule::kw_evaluate);
                self.clause(node.any())
            }
            Rule::evaluate_every | Rule::evaluate_at => ClauseKind::Checkpoints {
                amounts: self.expressions(&node),
                repeats: node.rule() == Rule::evaluate_every,
                unit,
                episodes: self.expression_in(&mut node, Rule::sample),
            },
            Rule::evaluate_on => ClauseKind::EvaluateOn(self.references(&node)),
            Rule::evaluate_last => ClauseKind::LastEvaluation(self.next_expression(&mut node)),
            Rule::evaluate_with => self
                .optional_expression(&mut node)
                .map_or(ClauseKind::ControlVariates, ClauseKind::EvaluationExploration),
            Rule::planning_effort => ClauseKind::PlanningEffort(self.next_expression(&mut node)),
            Rule::exhibit => ClauseKind::Exhibit(self.exhibit(node)),
            Rule::expect => ClauseKind::Expect(self.next_expression(&mut node)),
            _ => ClauseKind::Allow(node.names(Rule::rule_name)),
        }
    }

    fn references(&mut self, node: &Cursor<'_>) -> Vec<Reference> {
        node.every(Rule::reference).map(|reference| self.reference(reference)).collect()
    }

    fn exhibit(&mut self, mut node: Cursor<'_>) -> Exhibit {
        let form = match node.any().rule() {
            Rule::kw_table => Form::Table,
            Rule::kw_plot => Form::Plot,
            _ => Form::Grid,
        };
        let title = self.quoted(&node.child(Rule::text));
        let y_label = node.optional(Rule::text).map(|label| self.quoted(&label));
        let generator = self.optional_generator(&mut node);
        let columns = node.every(Rule::column).map(|mut column| {
            let heading = column.optional(Rule::text).map(|heading| self.quoted(&heading));
            (heading, self.next_expression(&mut column))
        });
        Exhibit { form, title, y_label, generator, columns: columns.collect() }
    }
}
