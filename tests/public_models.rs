//! Reads and solves the field's public `.POMDP` files, which belong to others and are not in this repository.
//!
//! `POMDP_MODELS` names a folder with `files/` and `reference.tsv`. That has a row for each file, with its `status`
//! (`ok` if it is well formed), its `horizon`, and the `lower` and `upper` bounds that other solvers found.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

type Row = HashMap<String, String>;

fn models(well_formed: bool) -> Vec<(PathBuf, Row)> {
    let folder = PathBuf::from(std::env::var_os("POMDP_MODELS").expect("POMDP_MODELS names the folder"));
    let mut table =
        csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(folder.join("reference.tsv")).unwrap();
    let rows = table.deserialize::<Row>().map(Result::unwrap).filter(|row| (row["status"] == "ok") == well_formed);
    rows.map(|row| (folder.join("files").join(&row["file"]), row)).collect()
}

fn command(name: &str, path: &Path, flags: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_hidden-state")).arg(name).arg(path).arg("--json").args(flags).output().unwrap()
}

#[test]
fn each_well_formed_file_has_bounds_that_overlap_the_reference_and_a_policy_that_earns_them() {
    let (models, folder) = (models(true), tempfile::tempdir().unwrap());
    let saved = folder.path().join("saved");
    assert_eq!(models.len(), 78);
    for (path, row) in models {
        let horizon =
            if row["horizon"].parse::<u32>().is_ok() { vec!["--horizon", &row["horizon"]] } else { Vec::new() };
        let output =
            command("solve", &path, &[&["--timeout", "0.5", "--save", saved.to_str().unwrap()][..], &horizon].concat());
        assert!(output.status.success(), "{}: {}", row["file"], String::from_utf8_lossy(&output.stderr));
        let json: Value = serde_json::from_slice(&output.stdout).unwrap();
        let [lower, upper] = ["lower", "upper"].map(|key| json[key].as_f64().unwrap());
        let [low, high] = [("lower", f64::NEG_INFINITY), ("upper", f64::INFINITY)]
            .map(|(key, none)| row[key].parse().unwrap_or(none));
        // The reference was found without rescaling rounded rows.
        let slack = 1e-4 * lower.abs().max(1.0);
        assert!(
            lower <= upper && lower <= high + slack && low <= upper + slack,
            "{}: {lower}..{upper} misses {low}..{high}",
            row["file"]
        );
        let (earned, slack) = earnings(&saved, &path, &horizon);
        assert!(earned + slack >= lower, "{}: the policy earns {earned}, and not {lower}", row["file"]);
    }
}

/// The exact return or else the mean of some episodes, and by how much that may fall short by rounding or by chance.
fn earnings(policy: &Path, model: &Path, flags: &[&str]) -> (f64, f64) {
    let own = [model.to_str().unwrap(), "--episodes", "300", "--planning-effort", "0.001"];
    let output = command("evaluate", policy, &[&own, flags].concat());
    assert!(output.status.success(), "{}: {}", model.display(), String::from_utf8_lossy(&output.stderr));
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    let [exact, mean, error] = ["exact_return", "mean_return", "standard_error"].map(|key| json[key].as_f64());
    // Four standard errors allow for all the files. An episode is cut off with 0.1% of its weight left.
    let sampled = || (mean.unwrap(), 4.0 * error.unwrap() + 0.002 * mean.unwrap().abs());
    exact.map_or_else(sampled, |exact| (exact, 1e-7 * exact.abs().max(1.0)))
}

#[test]
fn each_other_file_is_read_with_a_warning_or_refused_with_its_cause() {
    let models = models(false);
    assert_eq!(models.len(), 18);
    for (path, row) in models {
        let output = command("solve", &path, &["--timeout", "0", "--horizon", "2"]);
        let complaint = String::from_utf8_lossy(&output.stderr);
        let severity = if output.status.success() { "warning[" } else { "error[" };
        assert!(matches!(output.status.code(), Some(0 | 1)), "{}: {complaint}", row["file"]);
        assert!(!complaint.contains(".task"), "{} is taken for a task: {complaint}", row["file"]);
        assert!(
            complaint.contains(severity) && complaint.contains(&format!("{}:", row["file"])),
            "{}: {complaint}",
            row["file"]
        );
    }
}
