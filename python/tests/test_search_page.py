"""The manual's search page, in Chromium. ChromeDriver speaks WebDriver, which is JSON over HTTP."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import extsort_mr as mr
import pytest

EXAMPLE = Path(__file__).parents[2] / "docs/examples/search_page.py"
MARKUP = """"'><img src=x onerror="document.title='run'"><script>document.title='run'</script>&lt;"""
ENTER = "\ue007"

#: The browser gets no further than the test's own server.
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # Chromium refuses to start its sandbox as root.
    *["--no-sandbox"] * (os.geteuid() == 0),
]


@contextlib.contextmanager
def running(line, announcement):
    """Starts a server, and gives what the first group of `announcement` matches in its output."""
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[1] for line in process.stdout if (found := re.search(announcement, line)))
        finally:
            process.terminate()


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"this test needs {names[0]}; on Debian, apt-get install chromium chromium-driver"
    return path


class Browser:
    def __init__(self, port, profile, home):
        self.url, self.home = f"http://127.0.0.1:{port}/session", home
        binary = program("chromium", "chromium-browser", "google-chrome")
        options = {"goog:chromeOptions": {"binary": binary, "args": [*FLAGS, f"--user-data-dir={profile}"]}}
        self.url += "/" + self.call("", capabilities={"alwaysMatch": options})["sessionId"]

    def call(self, path, method="POST", **body):
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as response:
            return json.load(response)["value"]

    def visit(self, parameters=""):
        self.call("/url", url=self.home + parameters)

    def all(self, selector, attribute="textContent"):
        script = "return Array.from(document.querySelectorAll(arguments[0]), it => it[arguments[1]])"
        return self.call("/execute/sync", script=script, args=[selector, attribute])

    def wait_for(self, selector, expected, attribute="textContent"):
        deadline = time.monotonic() + 60
        while (found := self.all(selector, attribute)) != expected:
            assert time.monotonic() < deadline, found
            time.sleep(0.05)

    def type(self, text):
        [box] = self.call("/element", using="css selector", value="input").values()
        self.call(f"/element/{box}/value", text=text)

    def click(self, label):
        [link] = self.call("/element", using="partial link text", value=label).values()
        self.call(f"/element/{link}/click")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    pages = [dict(title=f"Owl {n}", text="The barn owl hunts.", site="ab"[n % 5 == 0]) for n in range(25)]
    pages += [dict(title="Barley", text="Barley grows.", site="a"), dict(title=MARKUP, text=MARKUP, site=MARKUP)]
    mr.Index.build(folder / "a.idx", pages, fields=["title", "text"], keywords="site", store_records=True)
    with (
        running([sys.executable, EXAMPLE, folder / "a.idx", "0"], r"(http://\S+)") as home,
        running([program("chromedriver"), "--port=0"], r"successfully on port (\d+)") as port,
    ):
        browser = Browser(port, folder / "profile", home)
        yield browser
        browser.call("", "DELETE")


def test_suggestions_facets_and_paging(browser):
    browser.visit()
    browser.type("hnuts bar")
    browser.wait_for("option", ["hnuts barn", "hnuts barley"], "value")
    browser.type(ENTER)
    browser.wait_for("#total", ["25 found"])
    assert browser.all("#sites a") == ["a (20)", "b (5)"]
    assert browser.all("li:first-child mark") == ["barn", "hunts"]

    browser.click("a (20)")
    browser.wait_for("#total", ["20 found"])
    titles = browser.all("li b")
    browser.click("Next")
    browser.wait_for("#pages a", ["Previous"])
    assert sorted(titles + browser.all("li b")) == sorted(f"Owl {n}" for n in range(25) if n % 5)
    browser.click("All sites")
    browser.wait_for("#total", ["25 found"])


def test_markup_in_a_document_or_a_query_stays_text(browser):
    browser.visit()
    browser.type(MARKUP + ENTER)
    browser.wait_for("#total", ["1 found"])
    browser.click("onerror")
    browser.wait_for("#sites a", [f"{MARKUP} (1)", "All sites"])
    assert browser.all("input", "value") == browser.all("li b") == [MARKUP]
    [snippet] = browser.all("li p")
    assert "<img src=x" in snippet and "<script>" in snippet and "onerror" in browser.all("mark")
    assert not browser.all("img") and len(browser.all("script")) == 1 and browser.all("title") == ["Search"]


@pytest.mark.parametrize(
    "parameters", ["page=0", "page=x", "page=" + "9" * 5000, "site=%FF%00", "q=%22(*%FF%00"], ids=lambda it: it[:12]
)
def test_any_address_gets_a_page(browser, parameters):
    browser.visit(f"?q=owl&{parameters}")
    assert browser.all("#total") == ["25 found" if parameters.startswith("page") else "0 found"]
