//! Fills in the templates of reports and figures.

use serde_json::Value as Json;

/// Everything put into a template is escaped, as its name's extension demands.
pub(super) fn fill(name: &str, template: &str, context: &Json) -> String {
    let filled = minijinja::Environment::new().render_named_str(name, template, minijinja::value::Serde(context));
    filled.expect("the template fits its context") + "\n"
}
