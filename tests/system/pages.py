"""A browser's page on the tests' own server."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def page_of(client, live_server, **options):
    """Logged in as that client. Fails on any script error."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(base_url=live_server.url, **options), []
        page.on("pageerror", lambda error: faults.append(error))
        cookies = [{"name": name, "value": each.value, "url": live_server.url} for name, each in client.cookies.items()]
        page.context.add_cookies(cookies)
        yield page
        browser.close()
    assert faults == []
