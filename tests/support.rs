use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, complaint: &str) -> Self {
        assert!(self.status == status && self.stderr.contains(complaint), "status {}: {}", self.status, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn command_in(folder: &Path, arguments: &[&str]) -> Output {
    finish(&mut prepared(folder, arguments))
}

pub fn prepared(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hidden-state"));
    command.args(arguments).current_dir(folder);
    command
}

pub fn finish(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// Runs at the top of the repository.
pub fn command(arguments: &[&str]) -> Output {
    command_in(root(), arguments)
}

/// The files under one of the repository's folders that have this extension, by their paths from its top.
pub fn files_in(folder: &str, extension: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(root().join(folder))
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let paths = entries.filter(|path| path.extension().is_some_and(|own| own == extension));
    let paths: Vec<String> = paths.map(|path| path.strip_prefix(root()).unwrap().display().to_string()).collect();
    assert!(!paths.is_empty());
    paths
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

pub fn stem(path: &str) -> &str {
    Path::new(path).file_stem().unwrap().to_str().unwrap()
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!(value.as_f64().is_some_and(|value| (value - expected).abs() <= tolerance), "{value} is not {expected}");
}

/// A temporary folder to work in.
pub struct Desk(tempfile::TempDir);

impl Desk {
    /// Starts with this text in `a.task`.
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("a.task", text);
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Output {
        command_in(self.0.path(), arguments)
    }

    /// The JSON of a command that succeeds.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.command(&[arguments, &["--json"]].concat()).ok().json()
    }

    /// What a policy earns, by `evaluate`.
    #[track_caller]
    pub fn exact_return(&self, policy: &str, file: &str, flags: &[&str]) -> Value {
        let quickly = ["evaluate", policy, file, "--episodes", "2", "--planning-effort", "0.001"];
        self.json(&[&quickly, flags].concat())["exact_return"].take()
    }

    /// The text of every file under a folder, by its path from there.
    pub fn contents(&self, folder: &str) -> BTreeMap<String, String> {
        let top = self.path(folder);
        let paths = walkdir::WalkDir::new(&top).into_iter().map(|entry| entry.unwrap().into_path());
        let entry = |path: PathBuf| {
            (path.strip_prefix(&top).unwrap().display().to_string(), std::fs::read_to_string(&path).unwrap())
        };
        paths.filter(|path| path.is_file()).map(entry).collect()
    }

    /// The JSON results of running `a.task`.
    #[track_caller]
    pub fn results(&self, flags: &[&str]) -> Value {
        self.command(&[&["run", "a.task", "--json"], flags].concat()).ok().json()["results"].take()
    }
}

/// The cells under each heading.
pub fn columns(text: &str) -> Vec<(String, Vec<String>)> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let (headings, rows) = (reader.headers().unwrap().clone(), Vec::from_iter(reader.records().map(Result::unwrap)));
    let cells = |column: usize| rows.iter().map(|row| row[column].to_owned()).collect();
    headings.iter().enumerate().map(|(column, heading)| (heading.to_owned(), cells(column))).collect()
}
