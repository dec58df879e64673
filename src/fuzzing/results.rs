//! Results that are read back.

use super::{capacity, show};
use crate::diagnostic::Source;
use crate::formats::{curves, snapshot};

pub fn snapshot(text: &str) {
    if let Ok((_, report)) = snapshot::read(text) {
        assert_eq!(snapshot::read(&snapshot::write(report)).map(|(_, report)| report), Ok(report));
        snapshot::difference(report, "another report");
    }
}

pub fn curves(text: &str) -> bool {
    curves::read(&Source::new("fuzz.csv", text), capacity()).map_err(|error| show([error])).is_ok()
}
