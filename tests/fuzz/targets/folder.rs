//! Puts the input into a copy of the stored result folder, and has `merge` write the tables and the report from it.

#![no_main]

use std::ffi::OsString;
use std::fs;

macro_rules! stored {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../stored/results-1/", $name)))),*] };
}

const FILES: [(&str, &str); 5] =
    stored!("recipe.json", "runs/0-seed0.json", "runs/0-seed1.json", "runs/1-seed0.json", "runs/1-seed1.json");

libfuzzer_sys::fuzz_target!(|text: &str| {
    hidden_state::fuzzing::snapshot(text);
    let Ok(value) = serde_json::from_str::<serde_json::Value>(text) else { return };
    let place = value["seed"].as_u64().map_or("recipe.json".to_owned(), |seed| format!("seed{}.json", seed % 2));
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("runs")).unwrap();
    for (name, stored) in FILES {
        fs::write(folder.path().join(name), if name.ends_with(&place) { text } else { stored }).unwrap();
    }
    let path = OsString::from(folder.path());
    hidden_state::run_command(["hidden-state".into(), "merge".into(), path.clone(), "--out".into(), path]);
});
