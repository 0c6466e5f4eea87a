"""A report as its reader gets it."""

from html.parser import HTMLParser
from pathlib import Path
from urllib.request import urlopen

import errbar


class Page(HTMLParser):
    """Its tags, addresses and text, its figures' SVG, and its downloads by name."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text, self.figures, self.downloads = [], [], "", [], {}
        self.html = Path(path).read_text(encoding="utf-8")
        self.feed(self.html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.append(tag)
        self.addresses += [given[name] for name in ("src", "href") if name in given]
        if tag == "img":
            self.figures.append(_content(given["src"]))
        if "download" in given:
            self.downloads[given["download"]] = _content(given["href"])

    def handle_data(self, data):
        self.text += data


def _content(address):
    assert address.startswith("data:")
    with urlopen(address) as file:
        return file.read()


def swept(cli, *args, status=0):
    """The sweep that these arguments make."""
    before = set(Path("outputs").glob("2*/*"))
    done = cli("-m", *args, "n_jobs=1")
    assert status in (None, done.status), done.err
    (folder,) = set(Path("outputs").glob("2*/*")) - before
    return errbar.load(folder)
