"""Chromium plays at the real server."""

import contextlib
import functools
import re

import pytest

from browser_helpers import find_browser, overlap, serving
from nopeek_env.history import read_hands
from table_helpers import SAMPLE, edited, recorded

PATIENCE_MS = 120_000  # The first hand may have to wait for the compiler.
CARDS_UP = ".seat [data-card]"
BUTTONS = "#actions button:enabled"
BOXES = "parts => parts.map(part => part.getBoundingClientRect().toJSON())"
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 720}
# The page needs only the server, so the browser is given no way to look up anything else.
FLAGS = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="module")
def browser():
    program = find_browser("playwright", "chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture(scope="module")
def address(browser):
    # These rules are offered as the custom game.
    with serving("--players", "3", "--rule", "bet_sizes=2,50,10000") as address:
        yield address


@pytest.fixture
def page(browser, address):
    """At the first decision. A script's error, or a request for another site, fails the test."""
    faults, own = [], (address, f"blob:{address}")
    with contextlib.closing(browser.new_context(reduced_motion="reduce")) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(address)
        page.wait_for_selector(".seat")
        page.select_option("#speed", label="Instant")
        page.wait_for_selector(BUTTONS)
        yield page
    assert not faults


def cards_up(page):
    return page.eval_on_selector_all(CARDS_UP, "cards => cards.map(card => card.dataset.card)")


def move(page, press):
    """Press something, and wait until the page has drawn the server's answer."""
    before = page.text_content("#log")
    press()
    page.locator("#log").filter(has_not_text=re.compile(f"^{re.escape(before)}$")).wait_for()
    page.wait_for_selector(BUTTONS)


def wait_for_text(page, selector, text):
    page.locator(selector).filter(has_text=text).wait_for()


def resize(page, screen):
    """The page fits itself to its measurements a frame later."""
    page.set_viewport_size(screen)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def stop_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(60)


@contextlib.contextmanager
def held_back(page, pattern):
    """The next request like this gets its answer only once the block has ended."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)
    yield
    while not held:
        page.evaluate("0")  # Lets Playwright run the handler.
    with page.expect_response(pattern) as answer:
        held[0].continue_()
    answer.value.finished()
    page.evaluate("fetch('api/options').then(answer => answer.json())")  # Follows that answer.


def open_table(page, game, seats, part="Take a seat", bot=None):
    page.click("#new-table")
    page.check(f"[name=game][value={game}]")
    page.check(f"[name=players][value='{seats}']")
    page.get_by_label(part).check()
    if bot:
        page.get_by_label("Bot 1").select_option(bot)
    page.click("#deal")
    page.wait_for_selector("#setup", state="hidden")


def test_a_whole_hand_is_played_saved_and_replayed(page, tmp_path):
    page.check("#show-equity")
    page.check("#show-advice")
    wait_for_text(page, "#advice", "The equity bot would")
    assert page.locator(".advised").count() == 1
    shares = [int(text.rstrip("%")) for text in page.locator(".share:visible").all_inner_texts()]
    assert sum(shares) == pytest.approx(100, abs=2)

    move(page, lambda: page.click("#actions .bet >> nth=0"))
    before = cards_up(page), page.inner_text("#log")
    assert page.inner_text("#pot") == "9"
    page.reload()
    page.wait_for_selector(BUTTONS)
    assert (cards_up(page), page.inner_text("#log")) == before

    while not page.locator("#table.over").count():
        move(page, lambda: page.keyboard.press("c"))
    ending = cards_up(page), page.inner_text("#log")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "hands.jsonl")
    (hand,) = read_hands(tmp_path / "hands.jsonl")
    assert ending[0] == [card for cards in hand.cards for card in cards]
    score = page.locator("tr.you td").all_inner_texts()
    chips, skill, luck = (float(figure.replace("−", "-")) for figure in score)
    assert chips == hand.results[0] == pytest.approx(skill + luck)

    page.set_input_files("#history-file", tmp_path / "hands.jsonl")
    page.wait_for_selector("#picker")
    assert cards_up(page) == []
    page.click("#step-on")
    assert cards_up(page) == [hand.cards[0][0]]
    for _ in range(len(ending[0]) + len(hand.actions) - 1):
        assert not page.locator("#table.over").count()
        page.keyboard.press("ArrowRight")
    assert (cards_up(page), page.inner_text("#log")) == ending


def test_a_long_story_opens_at_its_latest_line(page):
    open_table(page, "classic", 7, "Watch the bots")
    page.keyboard.press("End")
    page.reload()
    page.wait_for_selector("#table.over")
    above, below = page.eval_on_selector(
        "#log", "log => [log.scrollTop, log.scrollHeight - log.clientHeight - log.scrollTop]"
    )
    assert above > 0
    assert below <= 1


def test_cards_turn_one_at_a_time_while_bots_are_watched(page):
    page.select_option("#speed", label="Normal")
    stop_clock(page)
    open_table(page, "heads_up", 2, "Watch the bots")
    counts = [len(cards_up(page))]
    while counts[-1] < 4 and len(counts) < 200:
        page.clock.run_for(300)
        counts.append(len(cards_up(page)))
    assert sorted(set(counts)) == [0, 1, 2, 3, 4]

    page.keyboard.press("Space")
    page.clock.run_for(10_000)
    assert (page.inner_text("#play-pause"), len(cards_up(page))) == ("Play", 4)


def test_names_stay_text_and_a_bad_hand_gets_its_cause(page, tmp_path):
    names = ["<img src=icon.svg>", "<b>bold</b>", "a &amp; b"]
    (tmp_path / "hands").write_text(f"{edited(players=names)}\n{edited(version=2)}\n")
    page.set_input_files("#history-file", tmp_path / "hands")
    page.wait_for_selector("#picker")
    page.keyboard.press("End")
    assert page.locator(".name").all_inner_texts() == names
    assert page.inner_text("#headline") == "<b>bold</b> wins 9"
    assert not page.locator("main img, aside img").count()
    page.keyboard.press("n")
    wait_for_text(page, "#notices", "Line 2: version is 2")


def test_seats_fit_without_overlap_from_a_desktop_to_a_phone(page):
    page.check("#show-equity")
    for seats in (2, 3, 6, 7):
        open_table(page, "classic", seats)
        for width, height in ((360, 740), (820, 1100), (1024, 690), (1280, 720)):
            resize(page, {"width": width, "height": height})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            parts = page.eval_on_selector_all(".seat, .pot, #controls", BOXES)
            assert len(parts) == seats + 2
            for place, one in enumerate(parts):
                assert 0 <= one["left"] < one["right"] <= width
                assert 0 <= one["top"] < one["bottom"] <= height
                assert not any(overlap(one, other) for other in parts[:place]), (seats, width)


def test_an_address_that_has_lapsed_opens_a_new_table(page, address):
    page.goto(f"{address}#history/lapsed/1")
    wait_for_text(page, "#notices", "no longer open")
    assert "#table/" in page.url
    page.set_input_files("#history-file", SAMPLE)
    wait_for_text(page, "#picker", "of 3")
    assert page.inner_text("#notices") == ""


@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_buttons_keep_their_places_and_their_whole_labels(page, screen):
    page.set_viewport_size(screen)
    page.check("#show-advice")
    open_table(page, "custom", 2, bot="maniac")
    page.wait_for_selector(BUTTONS)
    places = page.eval_on_selector_all("#actions button", BOXES)
    move(page, lambda: page.keyboard.press("2"))
    labels = page.locator(".raise .words").all_text_contents()
    assert labels == ["Raise by 2", "Raise by 50", "Raise by 10,000"]
    assert page.is_disabled("#actions .raise >> nth=0")
    for words, place in zip(page.eval_on_selector_all(".words", BOXES), places, strict=True):
        assert place["left"] <= words["left"] < words["right"] <= place["right"]
    assert page.eval_on_selector_all("#actions button", BOXES) == places
    move(page, lambda: page.keyboard.press("f"))
    assert page.eval_on_selector_all("#actions button", BOXES) == places


def test_a_double_tap_plays_one_move(page):
    stop_clock(page)
    sent = []
    page.on("request", lambda request: sent.append(request.url.split("/")[-1]))
    box = page.locator("#actions .check").bounding_box()
    tap = functools.partial(page.mouse.click, box["x"] + 9, box["y"] + 9)
    tap()
    wait_for_text(page, "#log", "check")
    page.clock.run_for(300)
    tap()
    page.keyboard.press("c")
    page.clock.run_for(300)
    page.wait_for_selector(BUTTONS)
    assert sent == ["act"]


def test_shortcuts_work_after_a_click_and_tab_still_reaches_a_control(page):
    page.set_input_files("#history-file", SAMPLE)
    page.wait_for_selector("#picker")
    page.click("#speed")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowRight")
    assert (cards_up(page), page.input_value("#speed")) == (["Kh"], "0")
    page.click("#show-equity")
    page.keyboard.press("Space")
    page.wait_for_selector("#table.over")
    assert page.is_checked("#show-equity")
    page.click("#hand-number")
    page.keyboard.press("n")
    wait_for_text(page, "#title", "Hand 2")
    page.focus("#speed")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    assert not page.is_checked("#show-equity")


def test_an_error_is_in_plain_words_and_goes_with_its_cause(page):
    page.route("**/act", lambda route: route.abort(), times=1)
    page.keyboard.press("c")
    wait_for_text(page, "#notices", "The server does not answer")
    move(page, lambda: page.keyboard.press("c"))
    assert page.inner_text("#notices") == ""
    fault = {"error": "a traceback", "summary": "the bot Mine cannot play this game"}
    page.route("**/tables", lambda route: route.fulfill(status=400, json=fault))
    resize(page, PHONE)
    page.click("#new-table")
    page.click("#deal")
    wait_for_text(page, "#setup-error", "The bot Mine cannot play this game. The terminal")
    assert is_on_screen(page, "#setup-error")


def is_on_screen(page, selector):
    (box,) = page.eval_on_selector_all(selector, BOXES)
    return 0 <= box["top"] < box["bottom"] <= page.viewport_size["height"]


def test_a_failure_to_save_hands_is_told_where_a_phone_can_see_it(page):
    resize(page, PHONE)
    open_table(page, "classic", 7)
    page.wait_for_selector(BUTTONS)
    move(page, lambda: page.keyboard.press("f"))
    page.route("**/hands.jsonl*", lambda route: route.abort())
    page.click("#download")
    wait_for_text(page, "#notices", "Cannot save the hands: the server does not answer")
    page.evaluate("scrollTo(0, 10000)")
    assert page.evaluate("scrollY") > 200
    assert is_on_screen(page, "#notices .error")


def test_save_hands_leaves_out_a_hand_that_is_still_being_shown(page):
    page.select_option("#speed", label="Slow")
    stop_clock(page)
    open_table(page, "classic", 2, "Watch the bots")
    page.clock.run_for(500)
    page.keyboard.press("n")
    wait_for_text(page, "#title", "Hand 2")
    page.keyboard.press("Home")
    with page.expect_download() as download:
        page.click("#download")
    assert len(list(read_hands(download.value.path()))) == 1


def test_choosing_a_game_keeps_the_seats_and_their_bots(page):
    page.click("#new-table")
    page.check("[name=players][value='5']")
    page.get_by_label("Bot 4").select_option("maniac")
    for game, seats in (("baseball", 5), ("mini", 2), ("heads_up", 2), ("classic", 5)):
        page.check(f"[name=game][value={game}]")
        assert page.input_value("[name=players]:checked") == str(seats)
    bots = page.eval_on_selector_all("#line-up select", "menus => menus.map(menu => menu.value)")
    assert bots == ["caller", "caller", "caller", "maniac"]


def test_only_seats_and_bots_that_fit_the_game_are_offered(page):
    page.click("#new-table")
    page.check("[name=game][value=mini]")
    page.check("[name=players][value='2']")
    page.get_by_label("Bot 1").select_option("optimal")
    page.check("[name=game][value=heads_up]")
    assert page.locator("[name=players]:enabled").count() == 1
    assert "optimal" not in page.locator("#line-up option").all_text_contents()
    assert page.get_by_label("Bot 1").input_value() == "caller"


@pytest.mark.parametrize("pattern", ["**/tables", "**/tables/*"])
def test_cancel_after_deal_keeps_the_table(page, pattern):
    address, held = page.url, []
    page.route(pattern, lambda route: held.append(route))
    page.click("#new-table")
    with page.expect_request(pattern):
        page.click("#deal")
    with page.expect_event("requestfailed"):
        page.click("#cancel-setup")
    page.wait_for_selector("#deal:enabled", state="attached")
    assert (page.url, page.text_content("#setup-error")) == (address, "")


def test_typing_in_the_speed_menu_plays_no_move(page):
    sent = []
    page.on("request", lambda request: sent.append(request.url))
    page.click("#speed")
    page.keyboard.press("Escape")
    page.focus("#speed")
    page.keyboard.type("fa")
    assert page.input_value("#speed") == "0.4"
    assert (sent, page.is_checked("#show-advice")) == ([], False)


@pytest.fixture
def watching(page):
    """At the deal of a hand between bots, with the clock stopped and the buttons settled."""
    page.select_option("#speed", label="Slow")
    stop_clock(page)
    open_table(page, "heads_up", 2, "Watch the bots")
    page.clock.run_for(500)
    return page


@pytest.mark.parametrize("button", ["#play-pause", "#step-back"])
def test_pausing_holds_while_the_next_hand_is_being_dealt(watching, button):
    page = watching
    page.keyboard.press("End")
    with held_back(page, "**/deal"):
        page.click("#next-hand")
        page.click(button)
    page.clock.run_for(10_000)
    assert page.inner_text("#title").startswith("Hand 1 ")
    assert page.inner_text("#play-pause") == "Play"
    page.click("#next-hand")
    assert page.inner_text("#title").startswith("Hand 2 ")


def test_no_hand_is_skipped_by_a_double_tap_or_behind_a_dialog(watching):
    page, sent = watching, []
    page.on("request", lambda request: sent.append(request.url.split("/")[-1]))
    page.click("#next-hand")
    wait_for_text(page, "#title", "Hand 2")
    page.click("#next-hand")
    page.click("#show-help")
    page.clock.run_for(100_000)
    page.click("#close-help")
    page.click("#next-hand")
    assert (sent, cards_up(page)) == (["deal"], [])
    page.clock.run_for(1100)
    assert len(cards_up(page)) == 1


def test_a_watched_freeze_out_tells_its_ending_only_at_the_last_card(page):
    def around_the_table():
        told = [page.inner_text(part) for part in ("#score", "#progress", "#places")]
        return [*told, page.is_disabled("#next-hand")]

    choice = {"game": "heads_up", "players": 2, "bots": ["maniac"], "seated": False}
    tables = page.url.split("#")[0] + "api/tables"
    key = page.request.post(tables, data=choice | {"freezeout": True}).json()["id"]
    state = page.request.get(f"{tables}/{key}").json()
    while not state["finished"]:
        at = {"position": state["position"]}
        state = page.request.post(f"{tables}/{key}/deal", data=at).json()
    page.evaluate(f"location.hash = 'table/{key}'")
    wait_for_text(page, "#title", "Heads up freeze-out for 2")
    at_the_deal = around_the_table()
    assert at_the_deal[1].startswith("2 of 2 left")
    assert at_the_deal[2:] == ["", False]
    page.keyboard.press("End")
    assert "wins the freeze-out" in page.inner_text("#progress")
    assert page.locator("#places b").all_inner_texts() == ["1", "2"]
    assert page.is_disabled("#next-hand")
    page.keyboard.press("ArrowLeft")
    assert around_the_table() == at_the_deal


def test_a_phone_cuts_no_name_and_has_room_for_a_finger(page, tmp_path):
    def small_targets():
        targets = page.locator(
            "button, select, #scrubber, #hand-number, .switches label, .choices input"
        )
        boxes = [(each, each.bounding_box()) for each in targets.filter(visible=True).all()]
        return [each for each, box in boxes if min(box["width"], box["height"]) < 44]

    resize(page, PHONE)
    move(page, lambda: page.keyboard.press("f"))
    page.click("#new-table")
    assert not small_targets()
    page.click("#cancel-setup")
    names = [f"runs/ppo-1/checkpoint_{steps}" for steps in (100_000, 200_000, 300_000)]
    (tmp_path / "hands").write_text(edited(players=names))
    page.set_input_files("#history-file", tmp_path / "hands")
    page.wait_for_selector("#picker")
    page.keyboard.press("End")
    assert not small_targets()
    hidden = "names => names.map(name => name.scrollWidth - name.clientWidth)"
    assert page.eval_on_selector_all(".name", hidden) == [0, 0, 0]


def test_a_side_pot_says_who_can_win_it(page, tmp_path):
    stakes = {"stack": 50, "bet_sizes": (10,), "stacks": [5, 50, 50]}
    hand = recorded(("Qh 2c", "Kd 3c", "As 2d"), "check bet call call fold", **stakes)
    (tmp_path / "hands").write_text(hand.to_line())
    page.set_input_files("#history-file", tmp_path / "hands")
    page.wait_for_selector("#picker")
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    assert page.locator("#pots li").all_inner_texts() == [
        "Main pot 15: north, east and south",
        "Side pot 12: east and south",
    ]


def test_help_tells_this_tables_rules_and_its_bots(page):
    page.keyboard.press("?")
    told = page.inner_text("#help")
    for words in ("1 chip", "2, 50 or 10,000", "3 raises", "Full house", "Checks and calls"):
        assert words in told


def test_a_review_is_offered_as_soon_as_you_fold_and_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    open_table(page, "table_stakes", 3)
    page.wait_for_selector(BUTTONS)
    page.select_option("#speed", label="Slow")
    stop_clock(page)
    page.click("#actions .fold")
    page.wait_for_selector("#show-review")
    assert page.is_visible("#skip")
    page.keyboard.press("m")
    wait_for_text(page, ".verdict", re.compile("You fold, .* ± "))
    assert page.locator(".mistake tr", has_text="99 behind").count() == 3
    assert "Equity" in page.inner_text(".givens")
    assert page.eval_on_selector("#review", "box => box.scrollWidth <= box.clientWidth")


def test_a_review_does_not_outlast_its_hand(page):
    open_table(page, "mini", 2)
    page.wait_for_selector(BUTTONS)
    move(page, lambda: page.click("#actions .fold"))
    page.click("#show-review")
    wait_for_text(page, ".verdict", "You fold")
    page.go_back()
    wait_for_text(page, "#title", "3 players")
    assert not page.is_visible("#review")
    assert not page.is_visible("#show-review")


def test_any_player_in_a_history_is_reviewed(page, tmp_path):
    hand = recorded(["Ah", "2c"], "check fold")
    (tmp_path / "hands.jsonl").write_text(hand.to_line())
    page.set_input_files("#history-file", tmp_path / "hands.jsonl")
    page.wait_for_selector("#picker")
    page.keyboard.press("m")
    wait_for_text(page, "#mistakes", "north")
    page.select_option("#review-seat", label="east")
    wait_for_text(page, "#mistakes", "east")


def test_a_freeze_out_is_played_to_the_last_chip_and_reviewed(page):
    page.set_viewport_size(PHONE)
    page.click("#new-table")
    page.check("[name=game][value=heads_up]")
    page.check("[value=freezeout]")
    page.click("#deal")
    wait_for_text(page, "#progress", "2 of 2 left; ante 1")
    assert page.locator(".stack").all_inner_texts() == ["99 behind"] * 2
    page.locator("#actions button", has_text="costs 99").click()
    page.wait_for_selector("#progress.finished")
    assert sorted(page.locator(".stack").all_inner_texts()) == ["0 left", "200 left"]
    page.keyboard.press("m")
    page.locator("#mistakes li", has_not_text="Working").first.wait_for()
    assert "No review" not in page.inner_text("#mistakes")
    assert page.is_disabled("#deal-next")
