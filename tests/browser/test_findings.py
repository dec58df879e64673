"""What a reader learns from the top of the report, and from its tables."""

import json
import shlex

from playwright.sync_api import expect

FAILING = """
task Risky(danger = 0.0) {
  var x: 0..1 = 0
  action safe { reward 0.5 }
  action risk { x += if uniform_real(0, 1) < danger then 2 else 0; reward 1 }
  terminal when true
}
agent Shy = q_learning(policy = safe, explore = greedy)
agent Bold = q_learning(policy = risk, explore = greedy)
experiment E { agents Shy, Bold; sweep danger in [0.0, 0.03, 1.0]; seeds 20; train 2 steps; evaluate 5 episodes }
"""


def rows(table):
    return [row.locator("td").all_inner_texts() for row in table.locator("tbody tr:visible").all()]


def test_it_opens_with_the_failed_claim_and_the_best_agent_of_every_setting(report, browse):
    findings = browse(report("gamble.task")).locator("#findings")
    assert findings.locator(".claim code").all_inner_texts() == [
        "all(mean_return(Bold, odds = n / 20) < 1.4 for n in 0..29)"
    ]
    expect(findings).to_contain_text("Claims that hold: 2 of 3")
    expect(findings).to_contain_text("Bold is best in 19 of 30 settings, and clearly so in 19. Shy is best in 10")
    found = rows(findings.locator("table"))
    assert [row[1] for row in found[:10] + found[11:]] == ["Shy"] * 10 + ["Bold"] * 19
    assert [row[-1] for row in found] == ["clear"] * 10 + ["tied with Shy"] + ["clear"] * 19
    assert [float(row[-2].split()[0]) for row in found] == [abs(n - 10) / 20 for n in range(30)]
    # Five tosses of a coin cannot be told from a sure half.
    expect(findings.locator("p").last).to_contain_text("may be as good")


def test_a_table_is_sorted_and_filtered_and_leads_to_each_setting(report, browse):
    page = browse(report("gamble.task"))
    findings = page.locator("#findings")
    table = findings.locator("table")
    table.get_by_role("button", name="lead").click()
    assert [row[0] for row in rows(table)[:2]] == ["1.45", "1.4"]
    table.get_by_role("button", name="lead").click()
    assert rows(table)[0][0] == "0.5"
    findings.get_by_label("best agent").select_option("Shy")
    expect(findings.get_by_role("status")).to_have_text("10 of 30 rows")
    findings.get_by_label("best agent").select_option(index=0)
    findings.get_by_role("searchbox").fill("bold 1.45")
    assert len(rows(table)) == 1
    table.get_by_role("link", name="1.45").click()
    expect(page.locator("#setting-1-30 table").first).to_be_in_viewport()
    assert len(rows(page.locator("h3:text('Every result') ~ .wide table").first)) == 60


def test_a_claim_over_many_results_shows_the_values_that_decided_it(report, browse):
    page = browse(report("gamble.task"))
    counted, failed, summed = (page.locator(f"#claim-1-{number}") for number in [1, 2, 3])
    expect(counted).to_contain_text("count(…): true for 19 of 30")
    counted.get_by_text("The values that decided it").click()
    assert rows(counted.locator("table"))[10:12] == [["10", "0.5", "false"], ["11", "0.55", "true"]]
    assert [row for row in rows(failed.locator("table")) if "false" in row] == [
        ["28", "1.4", "false"],
        ["29", "1.45", "false"],
    ]
    expect(summed).to_contain_text("total() = 15")
    expect(summed).to_contain_text("mean_return(Shy, odds = 1.45) = 0.5")


def test_failed_runs_are_marked_beside_their_means(report, browse):
    folder = report(FAILING)
    failures = json.loads((folder / "results.json").read_text())["failures"]
    some = sum(failure["sweep"]["danger"] == 0.03 for failure in failures)
    assert 0 < some < 20
    page = browse(folder)
    expect(page.locator("#findings .claim")).to_contain_text(f"{20 + some} runs")
    marked = page.locator("h3:text('Every result') ~ .wide").first.locator("tr.failed")
    cells = [row.locator("td").all_inner_texts()[:4] for row in marked.all()]
    assert cells == [["0.03", "Bold", f"{some} of 20", "1.000"], ["1.0", "Bold", "20 of 20", "\u2013"]]
    expect(page.locator("#findings tr.failed").first).to_contain_text(f"{some} of Bold's 20")
    assert f"Bold ({20 + some} runs failed)" in (folder / "figures/e-sweep-1.svg").read_text()
    assert f"Bold ({some} runs failed)" in (folder / "figures/e-curves-2.svg").read_text()


def test_the_command_is_copied_in_one_go_and_makes_the_folder_again(report, browse, command):
    folder = report("gamble.task", "--task", "Gamble(odds = 1)", "--agent", "nsm(k = 2)", "--steps", "20")
    page = browse(folder)
    page.get_by_role("button", name="Copy the command").click()
    expect(page.locator(".copied")).to_have_text("Copied.")
    words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert command(folder.parent, *words[1:]).returncode == 0
    again = folder.parent / words[words.index("--out") + 1]
    assert (again / "report.html").read_bytes() == (folder / "report.html").read_bytes()


def test_solve_and_analyze_write_pages(command, browse, tmp_path):
    for verb in ["solve", "analyze"]:
        assert command(tmp_path, verb, "@tasks/tiger.task", "--report", f"{verb}.html").returncode == 0
    solved, analyzed = browse(tmp_path / "solve.html"), browse(tmp_path / "analyze.html")
    expect(solved.get_by_role("row", name="open(left)")).to_contain_text("once P(tiger=right) is over 0.96035")
    expect(solved.get_by_text("4. open(right), then go to rule 1.")).to_be_visible()
    expect(solved.get_by_alt_text("The value function")).to_be_visible()
    expect(analyzed.get_by_role("row", name="fully observed")).to_contain_text("200")
    expect(analyzed.locator(".diagram")).to_have_count(2)
