use super::analysis;
use crate::analysis::tests::{CORRIDOR, analyzed};

#[test]
fn the_analysis_is_fit_to_read() {
    insta::assert_snapshot!("corridor_analysis", analysis::write(&analyzed(CORRIDOR), "Corridor").to_string());
}
