//! What a person reads: text for a terminal, DOT, SVG and the report.

pub(crate) mod advice;
pub(crate) mod analysis;
mod bounds;
pub(crate) mod catalogue;
mod chart;
pub(crate) mod controller;
pub(crate) mod corrections;
pub(crate) mod decisions;
pub(crate) mod deliberation;
pub(crate) mod digest;
pub(crate) mod dot;
mod estimates;
pub(crate) mod evaluation;
pub(crate) mod explanation;
pub(crate) mod figure;
pub(crate) mod fitted;
pub(crate) mod html;
pub(crate) mod learned;
mod learned_model;
pub(crate) mod look_alikes;
pub(crate) mod markup;
pub(crate) mod prose;
pub(crate) mod raster;
mod recall;
pub(crate) mod report;
pub(crate) mod report_format_1;
pub(crate) mod rules;
pub(crate) mod scene;
pub(crate) mod solution;
pub(crate) mod svg;
mod table;
mod template;
#[cfg(test)]
mod tests;
pub(crate) mod value_function;

use table::table;
