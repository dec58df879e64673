//! What the tool writes, as text: diagrams, tables, plots, CSV and JSON.

mod alpha;
pub(crate) mod analysis;
mod chart;
pub(crate) mod controller;
pub(crate) mod csv;
pub(crate) mod digest;
pub(crate) mod dot;
mod figure;
pub(crate) mod html;
pub(crate) mod json;
mod layout;
pub(crate) mod learned;
mod learned_model;
mod policy_graph;
pub(crate) mod pomdp;
mod recall;
pub(crate) mod report;
pub(crate) mod results;
pub(crate) mod saved;
pub(crate) mod scene;
pub(crate) mod snapshot;
mod spelling;
mod svg;
mod table;
pub(crate) mod task;
mod template;
#[cfg(test)]
mod written_tests;

pub(crate) use alpha::{alpha, most_alpha_vectors};
pub(crate) use policy_graph::policy_graph;
pub(crate) use table::table;

/// The version of the JSON and CSV that the tool writes.
const FORMAT: u32 = 1;
