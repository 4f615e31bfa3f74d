"""One short game in Firefox. Playwright needs a build of its own, so Marionette drives it."""

import itertools
import socket

import pytest

from browser_helpers import find_browser, overlap, serving
from nopeek_env.history import read_hands

PATIENCE_SECONDS = 120
CSS = "css selector"
# The page needs only the server, so the browser is given no way to look up anything else.
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
}


@pytest.fixture
def firefox(tmp_path):
    program = find_browser("marionette_driver", "firefox-esr", "firefox")
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    browser = Marionette(
        bin=program,
        port=port,
        headless=True,
        prefs=OFFLINE | downloads,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path),
    )
    try:
        browser.start_session()
        browser.timeout.implicit = PATIENCE_SECONDS
        yield browser
    finally:
        browser.cleanup()


def test_a_freeze_out_is_played_to_the_end_and_saved(firefox, tmp_path):
    from marionette_driver import Wait

    def click(*selectors):
        for selector in selectors:
            firefox.find_element(CSS, selector).click()

    def of_each(selector, expression):
        script = f"return [...document.querySelectorAll(arguments[0])].map(it => {expression})"
        return firefox.execute_script(script, [selector])

    with serving("--players", "2") as address:
        firefox.navigate(address)
        firefox.find_element(CSS, ".seat")
        click("#speed [value='0']", "#new-table", "[value=freezeout]", "#deal")
        firefox.find_element(CSS, ".priced .bet:enabled")
        boxes = of_each(".seat, .pot, #controls", "it.getBoundingClientRect().toJSON()")
        assert len(boxes) == 4
        assert not any(overlap(*pair) for pair in itertools.combinations(boxes, 2))

        click(".wagers > :last-child")
        firefox.find_element(CSS, "#progress.finished")
        assert of_each("#places small", "it.textContent") == ["200 chips", "out in hand 1"]
        click("#download")
        saved = tmp_path / "hands.jsonl"
        Wait(firefox, PATIENCE_SECONDS).until(lambda _: saved.exists() and saved.stat().st_size)

    (hand,) = read_hands(saved)
    shown = of_each(".seat [data-card]", "it.dataset.card")
    assert shown == [card for cards in hand.cards for card in cards]
