use crate::support::{Desk, command, finish, prepared, read};

const MESSY: &str = "task T{limit 1 step\naction go{reward 1}} # é😀";
const TIDY: &str = "task T {\n  limit 1 step\n  action go { reward 1 }\n}  # é😀\n";

#[test]
fn our_files_are_formatted() {
    command(&["fmt", "--check", "tasks", "stdlib", "tests/examples"]).ok();
}

#[test]
fn every_form_has_its_layout() {
    let desk = Desk::new(read("tests/layout/messy.task"));
    desk.command(&["fmt"]).ok();
    assert_eq!(desk.read("a.task"), read("tests/layout/tidy.task"));
}

#[test]
fn a_claim_reads_the_same_on_several_lines_and_still_finds_its_agent() {
    let desk = Desk::new(format!(
        "{TIDY}experiment E {{ agents nsm(k=1), nsm(k=2,); seeds 1; train 1 step\n\
         expect min(mean_return(\"nsm(k=1)\"),\n mean_return(\"nsm(k=2,)\")) == 1 }}"
    ));
    let claim = || desk.command(&["run", "a.task", "--json"]).ok().json()["claims"][0]["claim"].take();
    let before = claim();
    desk.command(&["fmt"]).ok();
    assert!(desk.read("a.task").contains("\n  ) == 1"));
    assert_eq!(claim(), before);
}

#[test]
fn a_check_prints_a_diff_and_changes_nothing() {
    let desk = Desk::new(MESSY);
    let diff = desk.command(&["fmt", "--check", "a.task"]).fails(1, "1 to reformat").stdout;
    assert!(diff.contains("\n-task T{limit 1 step\n") && diff.contains("\n+task T {\n"), "{diff}");
    assert_eq!(desk.read("a.task"), MESSY);
}

#[test]
fn standard_input_goes_to_standard_output() {
    let desk = Desk::new(MESSY);
    let input = std::fs::File::open(desk.path("a.task")).unwrap();
    assert_eq!(finish(prepared(&desk.path(""), &["fmt", "-"]).stdin(input)).ok().stdout, TIDY);
}

#[test]
fn a_file_that_does_not_parse_is_left_and_the_others_are_formatted() {
    let (broken, model) = ("const a=1\nconst b=", "discount:  0.9");
    let desk = Desk::new(broken);
    desk.write("more/b.TASK", MESSY);
    desk.write("c.POMDP", model);
    desk.command(&["fmt", ".", "c.POMDP"]).fails(1, "a.task:2:").fails(1, "3 files: 1 reformatted, 2 with errors");
    assert_eq!(["a.task", "more/b.TASK", "c.POMDP"].map(|name| desk.read(name)), [broken, TIDY, model]);
}

#[test]
fn a_file_keeps_its_encoding_and_its_line_ends() {
    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(bytes).collect()
    }
    let savers: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
    ];
    for save in savers {
        let desk = Desk::new(save(MESSY));
        desk.command(&["fmt"]).ok();
        assert_eq!(std::fs::read(desk.path("a.task")).unwrap(), save(TIDY));
        desk.command(&["fmt", "--check"]).ok();
    }
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_permissions_and_a_link_stays_a_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = Desk::new(MESSY);
    let set_mode = |mode| std::fs::set_permissions(desk.path("a.task"), PermissionsExt::from_mode(mode)).unwrap();
    symlink("a.task", desk.path("link.task")).unwrap();
    set_mode(0o440);
    desk.command(&["fmt", "link.task"]).fails(1, "read-only");
    assert_eq!(desk.read("a.task"), MESSY);

    set_mode(0o640);
    desk.command(&["fmt", "link.task"]).ok();
    assert!(desk.path("link.task").is_symlink());
    assert_eq!(desk.path("a.task").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(desk.contents("").into_values().collect::<Vec<_>>(), [TIDY, TIDY]);
}
