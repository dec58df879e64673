//! Copies the bundled tasks to where maturin can take them into the wheel.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const TASKS: &str = "../tasks";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed={TASKS}");
    let copies = Path::new(&env::var("OUT_DIR")?).join("tasks");
    // One that has been deleted must not linger from an earlier build.
    _ = fs::remove_dir_all(&copies);
    for entry in walkdir::WalkDir::new(TASKS) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "task") {
            let copy = copies.join(path.strip_prefix(TASKS)?);
            copy.parent().map(fs::create_dir_all).transpose()?;
            fs::copy(path, copy)?;
        }
    }
    Ok(())
}
