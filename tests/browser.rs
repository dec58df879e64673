//! Opens reports in Chromium, at the widths of a desktop and a phone, and steps through their episodes.

use std::process::Command;

use serde_json::{Value, json};

/// A frame gives the report an exact width, which a headless window will not.
const PROBE: &str = r#"<iframe src="out/report.html" width="WIDTH" height="800" frameborder="0"></iframe><pre id="found"></pre>
<script>onload = () => {
  const [page, frame] = [frames[0].document, frames[0]];
  const text = (selector) => page.querySelector(selector).textContent;
  const cells = [];
  page.querySelectorAll("details").forEach((details) => (details.open = true));
  const first = text(".seen");
  for (const next = page.querySelector(".next"); ; next.click()) {
    cells.push([...page.querySelectorAll(".viewer")[0].querySelectorAll(".maze span")].findIndex((cell) => cell.className === "here"));
    if (next.disabled) break;
  }
  found.textContent = JSON.stringify({
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    broken: [...page.images].filter((image) => !image.naturalWidth || !image.src.startsWith("data:")).length,
    images: page.images.length, fetched: frame.performance.getEntriesByType("resource").length, injected: "x" in frame,
    first, cells, last: text(".deed"), text: page.body.textContent,
  });
};</script>"#;

fn browse(task: &str, width: u32) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.task"), task).unwrap();
    std::fs::write(folder.path().join("probe.html"), PROBE.replace("WIDTH", &width.to_string())).unwrap();
    let mut run = Command::new(env!("CARGO_BIN_EXE_hidden-state"));
    assert!(run.args(["run", "a.task", "--out", "out"]).current_dir(&folder).output().unwrap().status.success());
    let output = Command::new("chromium")
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--allow-file-access-from-files",
        ])
        .args(["--user-data-dir=profile", "--dump-dom", "probe.html"])
        .current_dir(&folder)
        .output()
        .expect("Chromium is installed");
    let page = String::from_utf8(output.stdout).unwrap();
    let found = page.split("<pre id=\"found\">").nth(1).and_then(|rest| rest.split("</pre>").next()).unwrap();
    let found: Value =
        serde_json::from_str(&found.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")).unwrap();
    let faults = json!([found["overflows"], found["injected"], found["broken"], found["fetched"]]);
    assert!(faults == json!([false, false, 0, 0]) && found["images"] != 0, "at {width}: {faults}");
    found
}

#[test]
fn the_viewer_walks_through_a_maze_at_any_width() {
    let task =
        "use std.maze\ntask Bend = Maze(\"S.#\\n#.G\")\nexperiment E { agents planner, usm; seeds 2; train 300 steps }";
    for width in [1280, 360] {
        let found = browse(task, width);
        assert_eq!((&found["cells"], &found["last"]), (&json!([0, 1, 4, 5]), &json!("the episode ends")));
        assert_eq!(found["first"], "sees wall[north], wall[south], wall[west]");
    }
}

#[test]
fn users_text_stays_text() {
    let task = include_str!("examples/hostile.task");
    let found = browse(task, 360);
    assert_eq!(found["first"], "sees sign=\"</script><script>x=1\"");
    assert!(found["text"].as_str().unwrap().contains(task));
}
