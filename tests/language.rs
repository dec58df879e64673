use crate::support::{command, files_in, read, stem};

/// These files state the language's meaning as claims, worked out by hand.
#[test]
fn the_language_means_what_the_reference_says() {
    for path in files_in("tests/language", "task") {
        assert!(command(&["run", &path]).ok().stdout.contains("\nholds "), "{path} makes no claim");
    }
}

/// A comment such as `#! type` marks each line that must have an error, with its code.
#[test]
fn each_mistake_is_reported_once_at_its_line() {
    for path in files_in("tests/mistakes", "task") {
        let text = read(&path);
        let marks = (1..).zip(text.lines()).filter_map(|(number, line)| Some((number, line.split_once("#! ")?.1)));
        let expected: Vec<(u64, &str)> =
            marks.flat_map(|(line, codes)| codes.split(' ').map(move |code| (line, code))).collect();
        let json = command(&["lint", &path, "--json"]).fails(1, "").json();
        let errors = json["diagnostics"].as_array().unwrap().iter().filter(|entry| entry["severity"] == "error");
        let found: Vec<_> =
            errors.map(|entry| (entry["line"].as_u64().unwrap(), entry["code"].as_str().unwrap())).collect();
        assert_eq!(found, expected, "{path}");
        let shown = command(&["lint", &path, "--allow", "unaliased-state", "--allow", "no-hidden-state"]).stderr;
        insta::assert_snapshot!(stem(&path), shown, &path);
        command(&["run", &path]).fails(1, "error");
    }
}
