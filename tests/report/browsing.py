"""Debian's Chromium, with a record of all that a page must not do."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

HOSTILE = '<img src=x onerror="window.run=1"></script><b>%{x} & "worn"'


@contextmanager
def browser_page(home, **settings):
    """On leaving, there must have been no error, no injected script, and no request to anywhere but `home`."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the browser tests need Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, errors, outside = browser.new_page(**settings), [], []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda own: own.url.startswith((home, "data:", "blob:")) or outside.append(own.url))
        yield page
        assert page.evaluate("window.run") is None
        browser.close()
    assert errors == []
    assert outside == []
