from html.parser import HTMLParser

import numpy as np
import pytest

import nearkin as nk

MARKUP = '<script>alert("x")</script>{{ 7 * 7 }}$\\nope$'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_report_is_self_contained_and_users_text_stays_text(tmp_path):
    table = {
        "id": [f"<i>${row}$" for row in range(12)],
        MARKUP: [MARKUP, "<img src=x>"] * 6,
        "mass": np.arange(12.0) % 2 + np.linspace(0, 0.1, 12),
    }
    with pytest.warns(nk.Notice, match="left out"):
        found = nk.cluster(table, method="average")
    found.report(tmp_path / "page.html", title=MARKUP)
    page = Page(tmp_path / "page.html")
    assert not {"script", "i", "link"} & {tag for tag, _ in page.tags}
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == 5
    assert all(source.startswith("data:image/png;base64,") for source in sources)
    assert f"{MARKUP} is <img src=x>" in page.text
    assert "left out" in page.text


@pytest.mark.parametrize("eps", [1e-9, 99])
@pytest.mark.filterwarnings("error")
def test_report_of_all_noise_or_of_one_cluster(tmp_path, eps):
    found = nk.cluster(np.random.default_rng(0).normal(size=(20, 2)), method="dbscan", eps=eps)
    found.report(tmp_path / "page.html")
    assert [tag for tag, _ in Page(tmp_path / "page.html").tags].count("img") == 2
    with pytest.raises(ValueError, match='it has "map", "matrix"'):
        found.plot("dendrogram")
