#!/usr/bin/env python3
"""A search page with suggestions, facets and paging, for records with a title, a text and a site.

extsort-mr index pages.jsonl -o pages.idx --field title --field text --keyword site --store-records
python search_page.py pages.idx 8000
"""

import json
import re
import sys
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

import extsort_mr as mr

PER_PAGE, LAST_PAGE = 10, 100

PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>Search</title>
<style>body {{ font: 1rem/1.5 sans-serif; max-width: 45rem; margin: 2rem auto }} nav a {{ margin-right: 1em }}</style>
<form>
  <input name="q" value="{query}" list="words" aria-label="Query" size="40" autocomplete="off" autofocus>
  <button>Search</button>
</form>
<datalist id="words"></datalist>
<p id="total">{total:,} found</p>
<nav id="sites">{sites}</nav>
<ol start="{first}">{hits}</ol>
<nav id="pages">{pages}</nav>
<script>
  const box = document.querySelector("input");
  box.oninput = async () => {{
    const q = box.value, words = await (await fetch("/suggest?" + new URLSearchParams({{q}}))).json();
    if (q === box.value) box.list.replaceChildren(...words.map(word => new Option(word)));
  }};
</script>
"""


def link(label: str, **parameters: object) -> str:
    return f'<a href="?{escape(urlencode(parameters))}">{escape(label)}</a>'


def results(query: str, site: str, page: int) -> str:
    """One page of hits. `hit.html` is escaped already, and everything else is escaped here."""
    offset, only = (page - 1) * PER_PAGE, {"site": site} if site else None
    hits = index.search(query, PER_PAGE, offset=offset, filter=only, facets="site", all=True, prefix=True, typos=True)
    sites = [link(f"{name} ({count})", q=query, site=name) for name, count in hits.facets["site"].items()]
    if site:
        sites.append(link("All sites", q=query))
    pages = [link("Previous", q=query, site=site, page=page - 1)] if page > 1 else []
    if offset + PER_PAGE < hits.total and page < LAST_PAGE:
        pages.append(link("Next", q=query, site=site, page=page + 1))
    items = [f"<li><b>{escape(str(hit.record.get('title') or hit.id))}</b><p>{hit.html}</p>" for hit in hits]
    parts = dict(sites="".join(sites), hits="".join(items), pages="".join(pages))
    return PAGE.format(query=escape(query), total=hits.total, first=offset + 1, **parts)


def suggestions(query: str) -> str:
    """The query with its last word completed in several ways."""
    before, space, last = query.rpartition(" ")
    return json.dumps([before + space + it.word for it in index.suggest(last)] if last else [])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path, _, parameters = self.path.partition("?")
        given = dict(parse_qsl(parameters))
        query, page = given.get("q", "")[:200], given.get("page", "")
        if path == "/":
            number = min(int(page), LAST_PAGE) if re.fullmatch("[1-9][0-9]{0,5}", page) else 1
            self.reply("text/html", results(query, given.get("site", ""), number))
        elif path == "/suggest":
            self.reply("application/json", suggestions(query))
        else:
            self.send_error(404)

    def reply(self, kind: str, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.encode(errors="replace"))


if __name__ == "__main__":
    index = mr.Index(sys.argv[1])
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/", flush=True)
        server.serve_forever()
