//! Sweeps, comparisons, figures and the report. `tests/browser/` opens the report itself.

use crate::support::{Desk, assert_near, command, finish, prepared, read};

const GAMBLE: &str = "
const stake = 1
task Gamble(odds = 0.5) {
  action bet { reward if bernoulli(odds) then stake else 0 }
  action pass { reward 0.4 * stake }
  terminal when true
}
agent Bold = q_learning(policy = bet)
agent Shy = q_learning(policy = pass)
experiment Odds {
  const runs = 8
  agents Bold, Shy
  sweep odds in [0.0, 0.5, 1.0]
  seeds runs; train 2 steps; evaluate 1 episode
  table \"Bold\" for p in odds { beats(Bold, Shy, odds = p), lead(Bold, Shy, odds = p), lead_margin(Bold, Shy, odds = p) }
}";

#[test]
fn comparisons_have_their_closed_forms() {
    let json = Desk::new(GAMBLE).command(&["run", "a.task", "--json"]).ok().json();
    for point in 0..3 {
        // A run of Bold returns 0 or 1, and each of Shy's 0.4.
        let wins = json["results"][2 * point]["mean_return"].as_f64().unwrap();
        let expected = [wins, wins - 0.4, 2.364624 * (wins * (1.0 - wins) / 7.0).sqrt()];
        (0..3).for_each(|column| assert_near(&json["tables"][0]["rows"][point][column], expected[column], 1e-6));
        assert_near(&json["comparisons"][point]["probability"], wins, 1e-12);
        assert_near(&json["comparisons"][point]["interval"][1], expected[1] + expected[2], 1e-6);
    }
}

#[test]
fn set_changes_a_constant_and_nothing_else() {
    let desk = Desk::new(GAMBLE);
    let results = desk.results(&["--set", "stake=2.5 * 4", "--set", "runs = 2"]);
    assert_eq!((&results[1]["mean_return"], results[1]["runs"].as_array().unwrap().len()), (&4.0.into(), 2));
    assert_near(&desk.command(&["solve", "a.task", "--set", "stake=6", "--json"]).ok().json()["lower"], 3.0, 1e-6);
    let set = |text: &str| desk.command(&["run", "a.task", "--set", text]);
    set("stak=2").fails(1, "did you mean `stake`?");
    set("odds=1").fails(1, "write `--task 'Gamble(odds = …)'`");
    set("stake").fails(1, "expected `=`");
    set("stake=true").fails(1, "error[type]");
}

#[test]
fn the_reports_command_repeats_the_run() {
    let desk = Desk::new(GAMBLE);
    let first = desk
        .command(&["run", "a.task", "--set", "stake = 3", "--agent", "nsm(k = 2)", "--steps", "1e2", "--out", "out"])
        .ok();
    let page = desk.read("out/report.html");
    let line = page
        .split("<pre class=\"command\">hidden-state ")
        .nth(1)
        .unwrap()
        .split('<')
        .next()
        .unwrap()
        .replace("&#x27;", "'");
    let words = shlex::split(&line).unwrap();
    assert_eq!(desk.command(&words.iter().map(String::as_str).collect::<Vec<_>>()).ok().stdout, first.stdout);
}

#[test]
fn a_figure_puts_each_mean_where_its_axis_says() {
    let desk = Desk::new(GAMBLE);
    let results = desk.results(&["--out", "out"]);
    let text = desk.read("out/figures/odds-sweep-1.svg");
    let svg = roxmltree::Document::parse(&text).unwrap();
    let labels = svg.descendants().filter(|node| node.attribute("text-anchor") == Some("end"));
    let ticks: Vec<[f64; 2]> =
        labels.map(|node| [node.text(), node.attribute("y")].map(|text| text.unwrap().parse().unwrap())).collect();
    let ([low, bottom], [high, top]) = (ticks[0], ticks[ticks.len() - 1]);
    let line = svg.descendants().find(|node| node.has_tag_name("polyline")).unwrap().attribute("points").unwrap();
    for (point, corner) in line.split(' ').enumerate() {
        // A label's baseline is 4 below its tick.
        let y = corner.split_once(',').unwrap().1.parse::<f64>().unwrap() + 4.0;
        assert_near(
            &results[2 * point]["score"],
            low + (high - low) * (y - bottom) / (top - bottom),
            (high - low) / 500.0,
        );
    }
    assert!(
        line.split(' ').count() == 3
            && [">odds<", ">score<", ">optimal<", "<polygon"].iter().all(|part| text.contains(part))
    );
}

#[test]
fn a_plots_y_axis_has_the_label_that_is_given_or_else_the_function_that_it_draws() {
    let lines = "for p in odds { p, score(Bold, odds = p), score(Shy, odds = p) }";
    let plots = format!("plot \"A\" as \"merit\" {lines}\n  plot \"B\" {lines}\n  table");
    let desk = Desk::new(GAMBLE.replace("table", &plots));
    desk.command(&["run", "a.task", "--out", "out"]).ok();
    for (number, label) in [(1, "merit"), (2, "score")] {
        assert!(
            desk.read(&format!("out/figures/odds-plot-{number}.svg")).contains(&format!("\"middle\">{label}</text>"))
        );
    }
}

#[test]
fn users_text_stays_text_in_figures_and_tables() {
    let desk = Desk::new(read("tests/examples/hostile.task"));
    desk.command(&["run", "a.task", "--out", "out"]).ok();
    let (files, mut words) = (desk.contents("out"), Vec::new());
    for (_, text) in files.iter().filter(|(name, _)| name.ends_with(".svg")) {
        let svg = roxmltree::Document::parse(text).unwrap();
        assert!(!svg.descendants().any(|node| node.has_tag_name("script")));
        words.extend(svg.descendants().filter_map(|node| node.text().map(str::to_owned)));
    }
    assert!(["</script><script>x=1", "=1+1", "\"&"].iter().all(|text| words.iter().any(|word| word == text)));
    for (_, text) in files.iter().filter(|(name, _)| name.ends_with(".csv")) {
        let records: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect();
        assert!(
            records.iter().flatten().any(|cell| cell == "'=1+1")
                && !records.iter().flatten().any(|cell| cell.starts_with('='))
        );
    }
    assert_eq!(files["report.html"].matches("<script").count(), 1);
}

#[test]
fn without_graphviz_a_report_draws_small_diagrams_and_says_what_it_left_out() {
    let desk = Desk::new(
        read("tests/examples/tmaze.task")
            + "experiment E { agents random; sweep length in [1, 20]; seeds 1; train 0 steps; evaluate 1 episode }",
    );
    finish(prepared(&desk.path(""), &["run", "a.task", "--out", "bare"]).env("PATH", "")).ok();
    desk.command(&["run", "a.task", "--out", "full"]).ok();
    let count = |folder: &str, text: &str| desk.read(&format!("{folder}/report.html")).matches(text).count();
    // Each of the two tasks has a world and a policy.
    assert_eq!(
        [count("bare", "A diagram of"), count("bare", "which is not installed"), count("full", "A diagram of")],
        [3, 1, 4]
    );
}

#[test]
fn the_figures_in_the_docs_are_current() {
    let desk = Desk::new("");
    command(&["run", "docs/figures/showcase.task", "--out", desk.path("out").to_str().unwrap()]).ok();
    // The guide's own test keeps its two.
    let is_of_the_run = |path: &String| !path.ends_with("value-function.svg") && !path.ends_with("reserve-rules.svg");
    for path in crate::support::files_in("docs/figures", "svg").into_iter().filter(is_of_the_run) {
        assert!(read(&path) == desk.read(&path.replace("docs", "out")), "{path} is stale");
    }
}

#[test]
fn the_page_of_pinned_results_is_current() {
    assert!(
        read("docs/reproductions/results.md") == command(&["digest", "tasks"]).ok().stdout,
        "run `hidden-state digest tasks > docs/reproductions/results.md`"
    );
}
