"""Searches the web, and fetches a page as text."""

import html
import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from inglenook.core.messages import PAGE_BREAK, Attachment, Image
from inglenook.core.network.hosts import with_scheme
from inglenook.core.phrases import Phrase
from inglenook.processes.child import ask_child, plainly
from inglenook.tools.choices import WebChoices
from inglenook.tools.source import (
    Arguments,
    Context,
    Offered,
    Output,
    Plan,
    Source,
    ToolError,
    tool_of,
)
from inglenook.tools.web.addresses import host_and_port
from inglenook.tools.web.providers import MAX_RESULTS, PROVIDERS, Provider, Query

_OFF = Phrase("errors", "The web tools are off. Turn them on in the list of tools.")
_NO_PROVIDER = Phrase("tools", "Pages can be fetched. To search too, choose a provider.")
_SEARCH = tool_of(
    "web_search",
    "Searches the web. Returns titles, addresses and extracts.",
    ["query"],
    query="string",
)
_FETCH = tool_of(
    "fetch_page", "Returns the text of the web page at an address.", ["url"], url="string"
)


def web_source(web: WebChoices) -> Source:
    provider = PROVIDERS.get(web.provider)
    can_search = bool(provider and (web.address or provider.address))
    plans = [(_SEARCH, _plan_search)] * can_search + [(_FETCH, _plan_fetch)]
    tools = tuple(
        Offered(tool, "web", tool.name, partial(plan, web), sends_out="yes") for tool, plan in plans
    )
    problem = None if can_search else _NO_PROVIDER
    purpose = Phrase("tools", "Searches the web, and reads pages.")
    source = Source("web", Phrase("tools", "Web"), purpose, "ready", problem, tools)
    return source if web.on else replace(source, state="off", problem=_OFF)


def _plan_search(web: WebChoices, arguments: Arguments, context: Context) -> Plan:
    from inglenook.engines.remote.system_keyring import read_key
    from inglenook.tools.web.fetching import fetch

    provider, words = PROVIDERS[web.provider], arguments["query"]
    key = read_key(web.key_name) if provider.needs_key else ""
    if provider.needs_key and not re.fullmatch("[!-~]+", key):
        raise ToolError(f"The user has to enter a key for {provider.label} before it can search.")
    query = provider.query(with_scheme(web.address or provider.address).rstrip("/"), words, key)
    # The user typed the provider's address, which allows it for searching.
    allowed = [*web.allowed, *[host_and_port(query.url)] * bool(web.address)]

    def search() -> Output:
        return Output(search_results(provider, fetch(query, allowed, context.cancel).data))

    return Plan(search, sends=words, destination=urlsplit(query.url).hostname or "")


def search_results(provider: Provider, reply: bytes) -> str:
    try:
        results = provider.results(json.loads(reply))[:MAX_RESULTS]
        texts = [f"{_plain(title)}\n{url}\n{_plain(text)}" for title, url, text in results]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ToolError(f"The reply of {provider.label} holds no search results.") from None
    return "\n\n".join(texts) or "Nothing was found."


def _plan_fetch(web: WebChoices, arguments: Arguments, context: Context) -> Plan:
    import httpx2 as httpx

    try:
        url = httpx.URL(with_scheme(arguments["url"].strip())).copy_with(fragment=None)
        host = url.raw_host.decode()
    except (httpx.InvalidURL, ValueError):
        raise ToolError("That is not a web address.") from None
    if url.scheme not in ("http", "https") or not host or url.userinfo:
        raise ToolError("Only http and https addresses without a user name can be fetched.")
    return Plan(partial(_fetch, str(url), web, context), sends=str(url), destination=host)


def _fetch(url: str, web: WebChoices, context: Context) -> Output:
    from inglenook.tools.web.fetching import fetch
    from inglenook.tools.web.pages import decoded, page_text

    reply, images = fetch(Query(url), web.allowed, context.cancel), list[Image]()
    if not reply.data.strip():
        text = ""
    elif "html" in reply.media_type:
        page = reply.data, reply.charset, reply.url
        text = ask_child(plainly, page_text, *page, cancel=context.cancel, limit_s=60)
    elif reply.media_type.startswith("text/"):
        text = decoded(reply.data, reply.charset)
    else:
        files = context.read(Path("page"), reply.data)
        text = "".join(f.text for f in files if isinstance(f, Attachment)).replace(PAGE_BREAK, "\n")
        images = [file for file in files if isinstance(file, Image)]
    text = text or "The page holds no text. It may need JavaScript." * (not images)
    return Output(f"Address: {reply.url}\n\n{text}", images=tuple(images))


def _plain(text: str) -> str:
    """Providers mark the words that matched with tags."""
    return " ".join(html.unescape(re.sub(r"</?(strong|b|em)>", "", text[:1000])).split())
