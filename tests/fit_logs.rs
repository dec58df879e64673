//! Logs as spreadsheets and other programs write them.

use serde_json::Value;

use crate::support::Desk;

const TASK: &str = "task T {
  var worn: bool = bernoulli(0.3)
  var broken: bool = false
  action run { broken = worn and bernoulli(0.25); reward if worn and bernoulli(0.5) then 0 else 1.5; worn = worn or bernoulli(0.1) }
  action do_nothing {}
  terminal when broken
  sensor sound: {quiet, loud} = if bernoulli(if worn then 0.8 else 0.1) then loud else quiet
}";

const CLEAN: &str = "episode,step,action,reward,sound,ended
a,0,,,quiet,false
a,1,run,1.5,loud,false
a,2,run,0,,true
b,0,,,loud,false
b,1,do_nothing,0,quiet,false
b,2,run,1.5,quiet,false
";

fn answers(desk: &Desk, log: &str, flags: &[&str]) -> [Value; 2] {
    desk.write("log.csv", log);
    let fitted = desk.json(&[&["fit", "log.csv", "--model", "a.task"], flags].concat());
    let advice = desk.json(&[&["advise", "a.task", "--log", "log.csv", "--timeout", "0"], flags].concat());
    [fitted, advice["belief"].clone()]
}

fn without_columns(log: &str, count: usize) -> String {
    log.lines().map(|line| line.splitn(count + 1, ',').last().unwrap().to_owned() + "\n").collect()
}

#[test]
fn a_log_gives_the_same_however_it_is_laid_out() {
    let (desk, lines) = (Desk::new(TASK), Vec::from_iter(CLEAN.lines()));
    let reordered = |order: [usize; 7]| order.map(|line| lines[line]).join("\n");
    let logs: [(String, &[&str]); 13] = [
        (CLEAN.replace(',', ";").replace('.', ","), &[]),
        (CLEAN.replace(',', "\t").replace('\n', "\r\n"), &[]),
        (CLEAN.replace("1.5", "\"1,500\""), &["--decimal-comma"]),
        (format!("\u{feff}Pumps, by step\n\nExported:,today,,,,\n{}", CLEAN.replace("\nb,0", "\n,,,,,\n\nb,0")), &[]),
        (format!("sep=|\n{}", CLEAN.replace(',', "|")), &[]),
        (CLEAN.to_uppercase().replace("DO_NOTHING", "Do nothing").replace(",,TRUE", ",#N/A,yes"), &[]),
        (CLEAN.replace("e\n", "e,\n"), &[]),
        (reordered([0, 1, 4, 2, 5, 3, 6]), &[]),
        (reordered([0, 3, 2, 1, 6, 4, 5]), &[]),
        (without_columns(CLEAN, 1), &[]),
        (without_columns(CLEAN, 2), &[]),
        (
            CLEAN.replace("episode", "Pump ID").replace("sound", "noise"),
            &["--column", "episode=pump id", "--column", "sound=noise"],
        ),
        (
            "episode,step,sound,action,reward,ended\na,0,quiet,run,1.5,0\na,1,loud,run,0,1\n\
             b,0,loud,do_nothing,0,0\nb,1,quiet,run,1.5,0\nb,2,quiet,,,0"
                .to_owned(),
            &["--seen", "before"],
        ),
    ];
    let expected = answers(&desk, CLEAN, &[]);
    assert_ne!(answers(&desk, &CLEAN.replace("b,0,,,loud", "b,0,,,"), &[]), expected);
    for (log, flags) in logs {
        assert_eq!(answers(&desk, &log, flags), expected, "{log}");
    }
    let unopened = [0, 2, 3, 5, 6].map(|line| lines[line]).join("\n");
    let expected = answers(&desk, &CLEAN.replace("0,,,loud", "0,,,").replace("0,,,quiet", "0,,,"), &[]);
    assert_eq!(answers(&desk, &unopened, &[]), expected);
    assert_eq!(answers(&desk, &unopened.replace(",1,", ",0,").replace(",2,", ",1,"), &["--seen", "after"]), expected);
}

#[test]
fn advice_may_be_for_any_episode() {
    let desk = Desk::new(TASK);
    desk.write("log.csv", CLEAN);
    desk.command(&["advise", "a.task", "--log", "log.csv", "--episode", "a"])
        .fails(1, "the episode is over after 2 steps");
    desk.command(&["advise", "a.task", "--log", "log.csv", "--episode", "c"]).fails(1, "no episode `c`");
}

#[test]
fn what_is_wrong_or_ambiguous_is_named_with_its_line() {
    let desk = Desk::new(TASK);
    let mistakes = [
        (CLEAN.replace("1.5", "\"1,500\""), 3, "could be 1.500 or 1500"),
        (CLEAN.replacen("1.5", "\"1,5\"", 1), 3, "has a comma, but `1.5`"),
        (CLEAN.replacen("1.5", "1,5", 1), 3, "this row has 7 cells"),
        (CLEAN.replace("b,2", "b,1"), 7, "expected step 2 of episode b"),
        (CLEAN.replace("b,1", ",1"), 6, "which episode"),
        (CLEAN.replace("do_nothing", ""), 6, "this step has no action"),
        (CLEAN.replace("b,0,,", "b,0,run,"), 5, "--seen before"),
        (CLEAN.replace("b,2,run,1.5,quiet", "a,3,run,1.5,quiet"), 7, "after the end of its episode"),
        (CLEAN.replace("1,do_nothing,0,quiet,false", "1,do_nothing,0,quiet,\"false"), 6, "never closed"),
        (CLEAN.repeat(2), 8, "the same as the header"),
        (CLEAN.replace("action", "decision"), 1, "--column action=HEADING"),
        (CLEAN.replace("ended", "Sound").replace("sound", "SOUND"), 1, "two columns named `sound`"),
        (CLEAN.replace("b,1", &",".repeat(4_000_000)), 6, "takes more than 4000000 bytes"),
        (CLEAN.replace("b,1", "\"b,1") + &CLEAN.repeat(30_000), 6, "not closed within 4000000 bytes"),
        (",".repeat(4_000_001), 1, "takes more than 4000000 bytes"),
        (String::new(), 1, "the log is empty"),
    ];
    for (log, line, complaint) in mistakes {
        desk.write("log.csv", &log);
        let refusal = desk.command(&["fit", "log.csv", "--model", "a.task"]).fails(1, complaint);
        assert!(log.is_empty() || refusal.stderr.contains(&format!("log.csv:{line}:1")), "{}", refusal.stderr);
    }
}

#[test]
fn a_log_may_not_be_too_long_or_too_wide() {
    let desk = Desk::new("task T { var x: bool = true; action a { } sensor s[i in 1..200] = x == bernoulli(0.01) }");
    let wide = |columns| {
        let headings = Vec::from_iter((1..=columns).map(|n| format!("s[{n}]")));
        format!("{}\n{}", headings.join(","), (vec!["true"; columns].join(",") + "\n").repeat(2))
    };
    for (log, how, complaint) in [
        (wide(200), ["--model", "a.task"], "this row's probability is too small"),
        (wide(1001), ["-o", "b.task"], "has 1001 sensors"),
        ("s\n".to_owned() + &"1\n".repeat(12_000_001), ["-o", "b.task"], "more than 12000000 rows"),
    ] {
        desk.write("log.csv", log);
        desk.command(&[&["fit", "log.csv"], &how[..]].concat()).fails(1, complaint).fails(1, "log.csv:");
    }
}
