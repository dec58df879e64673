use crate::support::{Desk, read};

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = read("tests/examples/cheese.task");
    let diagram = |bytes: &[u8]| Desk::new(bytes).command(&["dot", "a.task"]).ok().stdout;
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let retyped = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace("  ", "\t"),
        clean.replace('\n', " \t\n").trim_end().to_owned(),
        clean.replace(" = ", "\u{a0}= ").replace("McCallum's", "Маккаллум’s"),
    ];
    for saved in retyped.iter().map(String::as_bytes).chain([&utf16[..]]) {
        assert_eq!(diagram(saved), diagram(clean.as_bytes()));
    }
}

#[test]
fn bytes_that_are_not_text_are_refused_at_their_place() {
    Desk::new(b"# fine\n# caf\xe9\n").command(&["lint", "a.task"]).fails(1, "a.task:2:6").fails(1, "save it as UTF-8");
}

#[test]
fn a_path_is_relative_to_the_file_that_uses_it() {
    let desk = Desk::new("use \"lib/base.task\"\nconst prize = 1\ntask Mine = Base(bonus = prize)");
    desk.write(
        "lib/base.task",
        "use \"prizes.task\"\ntask Base(bonus = 0) { limit 1 step; action earn { reward prize + bonus } }",
    );
    desk.write("lib/prizes.task", "const prize = 20");
    assert_eq!(desk.results(&["--agent", "random", "--steps", "0"])[0]["mean_return"], 21.0);
    desk.write("lib/prizes.task", "const prize = 20 +");
    desk.command(&["run", "a.task"]).fails(1, "prizes.task:1:");
}
