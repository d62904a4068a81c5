"""The results screen offers only what can be downloaded."""

import html
import re


def test_every_download_that_is_offered_exists(client, folder):
    (folder / "study.yaml").write_text("name: any")
    (folder / "results").mkdir()
    for name in ("report.html", "metrics.csv", "predictions.csv"):
        (folder / "results" / name).write_text("x")

    def offered():
        page = client.get("/results", query_string={"study": folder / "study.yaml"}).text
        links = re.findall(r'href="(/download/([^?"]+)[^"]*)"', page)
        assert all(client.get(html.unescape(link)).status_code == 200 for link, _ in links)
        return [name for _, name in links]

    assert offered() == ["report.html", "metrics.csv", "predictions.csv"]
    (folder / "results" / "saved-results").mkdir()
    assert "saved-results" in offered()
