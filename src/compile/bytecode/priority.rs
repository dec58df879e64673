//! A second form of `uniform` over a loop, for those who change one draw of a first state and keep the rest.
//!
//! The usual form draws a rank among the candidates, so a change to an earlier draw shifts every later choice. Here each
//! member of the loop draws a priority, whether it is a candidate or not, and the best candidate wins. The odds are the
//! same, and a choice stands for as long as it stays a candidate and no better one appears.

use super::op::{Code, Op};
use super::operands::{jump_target, retained};
use super::register::Register;
use crate::compile::{Compiler, FaultCause, Program, Type, Value};
use crate::diagnostic::Span;
use crate::syntax::ast::{Binder, Comparison, Expr};

/// No priority is as poor.
const UNDRAWN: i64 = 1 << 53;

impl Compiler<'_> {
    pub fn draw_by_priority(&mut self, item: &Expr, binders: &[Binder], result: &Value, span: &Span) {
        let (mut binders, work, best) = (binders.to_vec(), self.work, self.register());
        let filter = binders.last_mut().and_then(|last| last.filter.take());
        let so_far = Value::Runtime(best, Type::Int(0, UNDRAWN));
        self.copy(best, &Value::int(UNDRAWN));
        self.repeat(&binders, &item.span, |compiler, _, _| {
            let priority = compiler.uniform_between([&Value::int(0), &Value::int(UNDRAWN - 1)], span);
            let is_better = compiler.order(Comparison::Less, [&priority, &so_far], span);
            let (consider, ()) = compiler.capture(|compiler| {
                let wanted = filter.as_ref().map_or(Value::bool(true), |filter| compiler.condition(filter));
                if wanted != Value::bool(false) {
                    let (take, ()) = compiler.capture(|compiler| {
                        let value = compiler.expression(item);
                        compiler.store_into(result, &value, span);
                        compiler.copy(best, &priority);
                    });
                    compiler.emit_if(&wanted, true, take);
                }
            });
            compiler.emit_if(&is_better, true, consider);
        });
        let is_drawn = self.order(Comparison::Less, [&so_far, &Value::int(UNDRAWN)], span);
        let (fail, _) = self.capture(|compiler| compiler.fail(FaultCause::NothingToDraw.at(span)));
        self.emit_if(&is_drawn, false, fail);
        // It is no more than the first form cost, and must not make a task too large.
        if !self.exhausted() {
            self.work = work;
        }
    }
}

/// The start holds both forms of each such draw, and a test of `flag` between them. This makes it two routines.
pub(crate) fn separate(program: &mut Program, flag: Register) {
    let both = &program.start;
    let is_switch = |at: &usize| matches!(both[*at], Op::SkipIf { test, .. } if test == flag);
    let form = |by_priority: bool| -> Code {
        let mut kept = vec![true; both.len()];
        for switch in (0..both.len()).filter(is_switch) {
            let second = jump_target(both, switch).expect("a switch jumps to its second arm");
            let end = jump_target(both, second - 1).expect("the first arm jumps to the end");
            kept[switch] = false;
            kept[if by_priority { switch..second } else { second - 1..end }].fill(false);
        }
        retained(both, &kept)
    };
    if (0..both.len()).any(|at| is_switch(&at)) {
        (program.start, program.start_by_priority) = (form(false), Some(form(true)));
    }
}
