from summaries import make_small_analysis

from quasi2d.analysis.results.discovery import find_summaries


def test_find_summaries_skips_duplicates_and_unfinished_results(tmp_path):
    summary = make_small_analysis().summary
    for directory in ("runs/a/analysis", "runs/b/analysis", "runs/b/.unfinished-1-analysis"):
        summary.save(tmp_path / directory / "summary.json")
    (tmp_path / "sweep.json").write_text("{}")
    paths = find_summaries([tmp_path, tmp_path / "runs/a/../a/analysis"])
    assert [path.parent.parent.name for path in paths] == ["a", "b"]
