//! Binds the arguments of a task to its parameters, and to those of the tasks that it extends.

use super::inheritance::Layer;
use super::scope::{Local, Namespace};
use crate::compile::bytecode::fault::type_as_written;
use crate::compile::{Compiler, Type, Value, repeated};
use crate::diagnostic::{Diagnostic, Span, counted};
use crate::syntax::ast::{Argument, Expr, Name, Parameter};

/// An argument whose value has been worked out.
#[derive(Clone, Debug)]
pub(crate) struct Given {
    pub name: Option<Name>,
    pub value: Value,
    pub span: Span,
}

impl Compiler<'_> {
    pub fn given(&mut self, arguments: &[Argument]) -> Vec<Given> {
        self.errors.extend(repeated(arguments.iter().filter_map(|argument| argument.name.as_ref())));
        let given = arguments.iter().map(|argument| {
            let value = match argument.generator.is_empty() {
                true => self.constant(&argument.value),
                false => {
                    self.error(Diagnostic::error("type", "a loop here needs `[…]` around it").at(&argument.value.span))
                }
            };
            Given { name: argument.name.clone(), value, span: argument.value.span.clone() }
        });
        given.collect()
    }

    /// `caller` is where to complain of a missing argument. Without one, the argument stays unknown.
    pub fn bind_parameters(&mut self, layers: &[Layer<'_>], arguments: &[Given], mut caller: Option<Span>) {
        self.names.layers = vec![Vec::new(); layers.len()];
        let mut arguments = arguments.to_vec();
        for (depth, layer) in layers.iter().enumerate() {
            let parameters = &layer.task.parameters;
            self.errors.extend(repeated(parameters.iter().map(|parameter| &parameter.name)));
            self.name_positional(&mut arguments, layer);
            self.in_namespace(Namespace::new(layer.module, Some(depth)), Vec::new(), |compiler| {
                for parameter in parameters {
                    let argument = arguments
                        .iter()
                        .position(|given| given.is_named(&parameter.name))
                        .map(|at| arguments.remove(at));
                    let value = compiler.parameter(parameter, argument, &layer.task.name, caller.as_ref());
                    compiler.library.note_definition(&parameter.name, "parameter");
                    compiler.names.layers[depth].push(Local { name: parameter.name.clone(), value, assignable: false });
                }
                // What this task has no parameter for goes to its base, in place of what it passes itself.
                if let (Some(base), Some(below)) = (&layer.task.base, layers.get(depth + 1)) {
                    let mut passed = compiler.given(&base.arguments);
                    compiler.name_positional(&mut passed, below);
                    passed.retain(|given| {
                        !arguments.iter().flat_map(|outer| &outer.name).any(|name| given.is_named(name))
                    });
                    arguments.extend(passed);
                    // A parameter that a base has too goes on to it, unless the base is told otherwise.
                    for Local { name, value, .. } in compiler.names.layers[depth].clone() {
                        let mut below = layers[depth + 1..].iter().flat_map(|layer| &layer.task.parameters);
                        if below.any(|inner| inner.name.text == name.text)
                            && !arguments.iter().any(|given| given.is_named(&name))
                        {
                            compiler.library.note_use(&name.span);
                            arguments.push(Given { span: name.span.clone(), name: Some(name), value });
                        }
                    }
                    let is_abstract = caller.is_none() && layer.task.members.is_empty();
                    caller = caller.take().or((!is_abstract).then(|| base.span.clone()));
                }
            });
        }
        self.refuse_leftovers(&arguments, layers);
    }

    /// As `bind_parameters`, in the namespace of the policy.
    pub fn bind_policy_parameters(&mut self, policy: Layer<'_>, arguments: &[Given], caller: Option<&Span>) {
        let mut arguments = arguments.to_vec();
        self.name_positional(&mut arguments, &policy);
        for (position, parameter) in policy.task.parameters.iter().enumerate() {
            let argument = arguments.extract_if(.., |given| given.is_named(&parameter.name)).next();
            let value = self.parameter(parameter, argument, &policy.task.name, caller);
            self.library.note_definition(&parameter.name, "parameter");
            let bound = Local { name: parameter.name.clone(), value, assignable: false };
            self.names.policy.get_or_insert_default().inputs.insert(position, bound);
        }
        self.refuse_leftovers(&arguments, &[policy]);
    }

    fn refuse_leftovers(&mut self, arguments: &[Given], layers: &[Layer<'_>]) {
        for name in arguments.iter().flat_map(|given| &given.name) {
            let known = layers.iter().flat_map(|layer| &layer.task.parameters).map(|parameter| &parameter.name.text);
            let message = format!("`{}` has no parameter `{}`", layers[0].task.name.text, name.text);
            self.error(Diagnostic::error("unknown-name", message).at(&name.span).offer(&name.text, known));
        }
    }

    pub fn name_positional(&mut self, arguments: &mut Vec<Given>, layer: &Layer<'_>) {
        let parameters = &layer.task.parameters;
        let mut next = parameters.iter();
        let mut named = false;
        arguments.retain_mut(|given| {
            if given.name.is_none() {
                let Some(parameter) = next.next().filter(|_| !named) else {
                    let message = match named {
                        true => "an argument without a name must come before those with one".to_owned(),
                        false => format!(
                            "`{}` has {} of its own",
                            layer.task.name.text,
                            counted(parameters.len(), "parameter")
                        ),
                    };
                    self.error(Diagnostic::error("type", message).at(&given.span).help("write `name = value`"));
                    return false;
                };
                given.name = Some(Name { text: parameter.name.text.clone(), span: given.span.clone() });
            } else {
                named = true;
            }
            true
        });
        self.errors.extend(repeated(arguments.iter().filter_map(|given| given.name.as_ref())));
    }

    fn parameter(
        &mut self,
        parameter: &Parameter,
        argument: Option<Given>,
        task: &Name,
        caller: Option<&Span>,
    ) -> Value {
        let default = parameter.default.as_ref().map(|default| (self.constant(default), default.span.clone()));
        let name = &parameter.name;
        let Some((value, span)) = argument.map(|given| (given.value, given.span)).or(default.clone()) else {
            let Some(caller) = caller else { return Value::Unknown };
            let error =
                Diagnostic::error("missing-argument", format!("`{}` needs a value for `{}`", task.text, name.text));
            return self.error(error.at(caller).help(format!("write `{}({} = …)`", task.text, name.text)));
        };
        match (&parameter.annotation, default) {
            (Some(annotation), _) => self.annotated(value, annotation, name, &span),
            (None, Some((default, default_span))) => match (default.kind(), value.kind()) {
                (Some(Type::Int(..)), Some(Type::Real)) => {
                    let error = Diagnostic::error("type", format!("`{}` is an integer, but this is a real", name.text))
                        .at(&span);
                    self.error(error.label(
                        &default_span,
                        format!("its type comes from this; `{}: real` would take both", name.text),
                    ))
                }
                (Some(kind), _) => self.expect(value, &kind, &span),
                (None, Some(_)) if !default.is_unknown() => self.mismatch(default.noun(), &value, &span),
                (None, _) => value,
            },
            (None, None) => value,
        }
    }

    fn annotated(&mut self, value: Value, annotation: &Expr, name: &Name, span: &Span) -> Value {
        let values = match self.type_word(annotation) {
            Some("text") => return self.expect(value, &Type::Text(None), span),
            Some("symbol") => return self.expect(value, &Type::Symbol(None), span),
            Some("list") if value.kind().is_none() => return value,
            Some("list") => return self.mismatch("a list", &value, span),
            _ => self.domain(annotation),
        };
        let Some(values) = values else { return Value::Unknown };
        match self.expect(value, &Type::holding(&values), span) {
            Value::Known(scalar) if values.reading(&scalar).is_none() => {
                let message = format!("`{}` cannot be {scalar}: it must be in {}", name.text, type_as_written(&values));
                self.error(Diagnostic::error("type", message).at(span))
            }
            value => value,
        }
    }
}

impl Given {
    pub fn is_named(&self, name: &Name) -> bool {
        self.name.as_ref().is_some_and(|own| own.text == name.text)
    }
}
