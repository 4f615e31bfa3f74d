"""What the server gives, and what it refuses. The app runs in this process."""

import contextlib
import itertools
import json
import logging
import re
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from core_helpers import ROOT
from nopeek_env import Action, Rules
from nopeek_env.history.reading import lines_in
from nopeek_env.web import lobby
from nopeek_env.web.app import create_app
from nopeek_env.web.guard import MAX_REQUEST_BYTES, MAX_UPLOAD_BYTES, host_name
from table_helpers import SAMPLE, SAMPLE_LINES, bot_file, edited, nopeek, stack_every_deal

CHOICE = {"game": "mini", "players": 2, "bots": ["caller"]}


def client_of(rules=None, bots=(), seed=1, **guard):
    app = create_app(lobby.Lobby(rules or Rules(), bots, "equity", seed), **guard)
    return TestClient(app, base_url="http://127.0.0.1:8000")


@pytest.fixture(scope="module")
def client():
    return client_of()


class Seat:
    """A table as the page holds it. `answers` is all that the server has said about it."""

    def __init__(self, client, **choice):
        opened = client.post("/api/tables", json=CHOICE | choice)
        self.client, self.path = client, f"/api/tables/{opened.json()['id']}"
        self.state = self.reload()
        self.answers = [self.state]

    def reload(self):
        return self.client.get(self.path).json()

    def send(self, move, **body):
        position = {"position": self.state["position"]}
        response = self.client.post(f"{self.path}/{move}", json=position | body)
        self.answers.append(response.json())
        if "frames" in response.json():
            self.state = response.json()
        return response

    def call_down(self):
        while self.state["actions"]:
            self.send("advice")
            self.send("act", action=self.state["actions"][0]["action"])


def test_a_hand_arrives_a_card_at_a_time_and_a_reload_gives_the_same(client):
    seat = Seat(client, game="classic", players=4)
    seat.call_down()
    frames = [frame for answer in seat.answers for frame in answer.get("frames", ())]
    assert frames == seat.reload()["frames"]
    showing = [sum(len(each["cards"]) for each in frame["seats"]) for frame in frames]
    turned = [now - before for before, now in itertools.pairwise(showing)]
    assert turned == [frame["kind"] == "card" for frame in frames[1:]]
    assert all(sum(frame["equity"]) == pytest.approx(1, abs=0.01) for frame in frames)
    assert frames[-1]["is_over"]


def test_nothing_that_the_browser_gets_depends_on_a_face_down_card(monkeypatch):
    def everything_sent(*piles):
        seat = Seat(client_of(stack_every_deal(monkeypatch, *piles)), game="custom")
        seat.send("act", action=Action.BET)
        seat.send("advice")
        seat.send("act", action=Action.FOLD)
        assert seat.state["outcome"]["chips"] == "-3"
        assert all(seat.send("review", seat=each).status_code == 200 for each in (0, 1))
        return json.dumps(seat.answers) + seat.client.get(f"{seat.path}/hands.jsonl").text

    sent = everything_sent("Kh 2c 3c", "As 2d 3d")
    assert sent == everything_sent("Kh Kd Ks", "As 7h Tc")
    assert sent != everything_sent("Qh 2c 3c", "As 2d 3d")
    assert set(re.findall(r'"([2-9TJQKA][cdhs])"', sent)) == {"Kh", "As"}


def test_the_score_matches_the_hands_that_can_be_saved(client):
    seat = Seat(client, bots=["maniac"])
    seat.call_down()
    seat.send("deal")
    assert seat.state["scores_before"]["hands"] == 1
    seat.call_down()
    saved = [line.hand() for line in lines_in(client.get(f"{seat.path}/hands.jsonl").content)]
    you = seat.state["scores"]["rows"][0]
    assert float(you["chips"]) == saved[0].results[0] + saved[1].results[1]
    assert float(you["skill"]) + float(you["luck"]) == pytest.approx(float(you["chips"]))


def test_a_download_can_leave_out_the_hands_that_the_page_has_not_finished_showing(client):
    seat = Seat(client, seated=False)
    seat.send("deal")
    lines = client.get(f"{seat.path}/hands.jsonl").text.splitlines()
    assert len(lines) == 2
    for hands in range(4):
        saved = client.get(f"{seat.path}/hands.jsonl?hands={hands}")
        assert saved.text.splitlines() == lines[:hands]


def test_a_seat_that_folds_loses_its_equity_at_once(client):
    seat = Seat(client, game="classic", players=3)
    seat.send("act", action=Action.FOLD)
    fold = next(frame for frame in seat.reload()["frames"] if frame["kind"] == "fold")
    assert fold["equity"][0] == 0


def test_you_stay_at_the_bottom_as_the_deal_moves_and_in_a_history(client):
    seat = Seat(client, game="classic", players=3)
    seat.call_down()
    seat.send("deal")
    assert seat.state["frames"][0]["seats"][seat.state["bottom_seat"]]["name"] == "You"
    opened = client.post("/api/histories", content=edited(players=["a", "b", "You"])).json()
    assert client.get(f"/api/histories/{opened['id']}/1").json()["bottom_seat"] == 2


def test_each_button_says_what_it_costs(client):
    seat = Seat(client, game="table_stakes", players=3, bots=["maniac", "caller"])
    seat.send("act", action=Action.CHECK)
    offers = [(each["label"], each["cost"], each["all_in"]) for each in seat.state["actions"]]
    assert offers == [
        ("call 2", 2, False),
        ("raise by 2", 4, False),
        ("raise 1/2 pot", 6, False),
        ("raise pot", 11, False),
        ("raise all-in", 99, True),
        ("fold", 0, False),
    ]
    assert seat.state["rules"]["Bets"].startswith("Bet or raise by 2, 1/2 pot, pot or all-in.")


def test_a_review_is_of_a_finished_hand(client):
    seat = Seat(client)
    assert seat.send("review").status_code == 400
    seat.send("act", action=Action.FOLD)
    assert "You fold, but it is better" in seat.send("review").json()["sentences"][0]


@pytest.mark.parametrize(
    "choice",
    [
        {"game": "table_stakes", "players": 3},
        {"game": "classic", "players": 3, "freezeout": True},
        {"game": "five_card", "players": 4},
    ],
    ids=["stakes", "freezeout", "five_card"],
)
def test_a_needless_fold_is_priced_at_any_table(choice):
    seat = Seat(client_of(seed=3), **choice)
    assert seat.state["frames"][-1]["seats"][0]["cards"] == ["Qh"]
    seat.send("act", action=Action.FOLD)
    (mistake,) = seat.send("review").json()["mistakes"]
    assert mistake["ci95"][0] < mistake["cost"] < mistake["ci95"][1]
    assert "±" in mistake["sentence"]
    assert len(mistake["scene"]["seats"]) == choice["players"]


def test_a_saved_hand_has_the_review_that_it_had_at_its_table(client):
    seat = Seat(client)
    seat.send("act", action=Action.FOLD)
    saved = client.get(f"{seat.path}/hands.jsonl").content
    path = f"/api/histories/{client.post('/api/histories', content=saved).json()['id']}"
    assert client.post(f"{path}/1/review", json={}).json() == seat.send("review").json()
    other = client.post(f"{path}/1/review", json={"seat": 1}).json()
    assert (other["mistakes"], other["notes"]) == (
        [],
        ["caller had no decision to make in this hand."],
    )
    for hand, body in (2, {}), (1, {"seat": 2}), (1, {"seat": -1}):
        assert client.post(f"{path}/{hand}/review", json=body).status_code == 400


def test_play_goes_on_while_a_review_is_made(monkeypatch):
    began, may_end = threading.Event(), threading.Event()

    def slowly(*_, **__):
        began.set()
        assert may_end.wait(60)
        return []

    monkeypatch.setattr("nopeek_env.play.hand_review.mistakes_in", slowly)
    with client_of() as client, ThreadPoolExecutor() as other_tab:
        seat = Seat(client)
        seat.send("act", action=Action.FOLD)
        review = other_tab.submit(seat.send, "review")
        assert began.wait(60)
        assert seat.send("deal").json()["hand"] == 2
        may_end.set()
        assert "no mistake of yours" in review.result().json()["notes"][0]


def test_the_outcome_is_that_of_the_last_hand_alone(client):
    seat = Seat(client)
    for _ in range(2):
        seat.send("deal")
        seat.send("act", action=Action.FOLD)
    assert seat.state["outcome"]["chips"] == "-1"
    assert seat.state["scores"]["rows"][0]["chips"] == "-2"


def test_help_has_the_tables_own_rules_and_says_what_each_bot_is():
    stakes = {"ante": 3, "bet_sizes": (2, 5), "max_raises": 1}
    client = client_of(Rules(2, num_ranks=5, split_ties=True, wild_ranks="TJ", **stakes))
    house, usual = (Seat(client, game=game).state for game in ("custom", "classic"))
    assert house["rules"] == {
        "Cards": "7 each, from a deck of 20 (10 to ace, in 4 suits).",
        "Ante": "3 chips from each player.",
        "Bets": "Bet or raise by 2 or 5. A raise is at least the size of the last.",
        "Cap": "One bet and 1 raise in each round.",
        "Ties": "Suits never break a tie. A player whose last card only ties the lead "
        "stays in, and may split the pot.",
        "Wild": "Any 10 or J stands for any card.",
    }
    assert usual["rules"]["Ties"].endswith("is out.")
    assert house["hand_order"] == ["Five of a kind", *usual["hand_order"]]
    assert usual["hand_order"][2:6] == ["Full house", "Flush", "Straight", "Three of a kind"]
    options = client.get("/api/options").json()
    assert list(options["about_bots"]) == options["bots"]
    assert options["about_bots"]["caller"] == "Checks and calls."


def test_bots_can_be_watched_but_not_played_for(client):
    seat = Seat(client, seated=False, bots=["caller", "maniac"])
    assert seat.state["frames"][-1]["is_over"]
    assert seat.send("act", action=Action.CHECK).status_code == 400
    assert seat.send("deal").json()["hand"] == 2


def test_every_game_opens_at_the_most_seats_on_offer(client):
    for game, offer in client.get("/api/options").json()["games"].items():
        seat = Seat(client, game=game, players=offer["most_players"])
        assert len(seat.state["frames"][0]["seats"]) == offer["most_players"]
        assert offer["most_players"] == {"mini": 3, "mini_three": 6, "heads_up": 2}.get(game, 7)


def test_a_bot_is_offered_only_where_it_can_play(client):
    games = client.get("/api/options").json()["games"]
    tables = {
        (game, players, length): bots
        for game, offer in games.items()
        for players, lengths in offer["bots"].items()
        for length, bots in lengths.items()
    }
    solved = {table for table, bots in tables.items() if "optimal" in bots}
    assert {
        ("five_card", "2", "hands"),
        ("mini", "2", "freezeout"),
        ("mini", "3", "hands"),
    } < solved
    assert not {("five_card", "3", "hands"), ("classic", "2", "hands")} & solved
    assert all("caller" in bots for bots in tables.values())


def test_rules_that_allow_no_stacks_are_not_offered_as_a_freeze_out():
    offer = client_of(Rules(up_card=True)).get("/api/options").json()["games"]["custom"]
    assert [list(lengths) for lengths in offer["bots"].values()] == [["hands"]] * 6


@pytest.mark.parametrize(("seated", "players"), [(True, 4), (False, 3)])
def test_bots_are_numbered_from_1_as_in_the_line_up(client, seated, players):
    seat = Seat(client, game="classic", players=players, bots=["caller", "maniac"], seated=seated)
    names = [row["name"] for row in seat.state["scores"]["rows"]]
    assert names[-3:] == ["caller #1", "maniac", "caller #3"]


def test_a_freeze_out_has_its_own_title_and_help(client):
    state = Seat(client, game="five_card", players=3, freezeout=True).state
    assert state["title"] == "five_card freeze-out for 3"
    assert state["rules"]["Freeze-out"] == (
        "Each player starts with 100 chips, and is out with none. "
        "The ante and fixed bets double after every 10 hands."
    )


def test_what_is_shown_before_the_last_card_does_not_tell_the_ending(monkeypatch):
    rules = stack_every_deal(monkeypatch, "Kh 2c", "As 2d", stacks=[3, 3])
    choice = {"game": "custom", "bots": ["maniac", "caller"], "seated": False, "freezeout": True}
    seat = Seat(client_of(rules), **choice)
    assert seat.send("deal").json() == {"error": "the freeze-out is over"}
    state = seat.reload()
    assert state["progress"] == "caller wins the freeze-out after 1 hand."
    assert state["progress_before"] == "2 of 2 left; ante 1, doubling after hand 10."
    assert [row["chips"] for row in state["scores_before"]["rows"]] == ["0", "0"]


@pytest.mark.parametrize(
    ("move", "body", "status"),
    [
        ("act", {"action": Action.RAISE}, 400),
        ("act", {"action": 10**30}, 400),
        ("act", {"action": "0"}, 400),
        ("act", {"action": True}, 400),
        ("act", {"action": 0, "position": "0.0"}, 409),
        ("deal", {}, 400),
    ],
)
def test_a_refused_move_changes_nothing(client, move, body, status):
    seat = Seat(client)
    response = seat.send(move, **body)
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert seat.reload() == seat.state


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"game": "holdem"}, "unknown preset"),
        ({"players": 8}, "num_players"),
        ({"players": 4}, "needs 16 cards"),
        ({"game": "heads_up", "players": 7}, "heads_up is for 2, not 7"),
        ({"bots": []}, "got 0 bots"),
        ({"bots": ["\ud800"]}, "unknown bot"),
        ({"seed": 1}, "seed"),
    ],
)
def test_a_bad_choice_gets_its_cause(client, choice, cause):
    headers = {"content-type": "application/json"}
    response = client.post("/api/tables", content=json.dumps(CHOICE | choice), headers=headers)
    assert response.status_code == 400
    assert cause in response.json()["error"]


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "cause"),
    [
        ("GET", "/api/table", None, 404, "GET /api/table: not found"),
        ("POST", "/api/table", None, 404, "POST /api/table: not found"),
        ("GET", "/nothing.js", None, 404, "GET /nothing.js: not found"),
        ("GET", "/api/tables/gone", None, 404, "that table is no longer open"),
        ("GET", "/api/tables", None, 405, "GET /api/tables: method not allowed"),
        ("POST", "/", None, 405, "POST /: method not allowed"),
        ("POST", "/api/tables", b"\xff{", 400, "POST /api/tables: there was an error parsing"),
        ("POST", "/api/tables", b'{"game": ', 400, "the body must be a JSON object"),
        ("POST", "/api/tables", b"[]", 400, "the body must be a JSON object"),
        ("POST", "/api/tables", json.dumps(CHOICE | {"bots": ["caller", 3]}), 400, "bots[1]: "),
        ("POST", "/api/tables", b'{"game": "mini"}', 400, "players: Field required; bots: "),
        ("GET", "/api/tables/any/hands.jsonl?hands=-1", None, 400, "hands: "),
        ("GET", "/api/histories/any/first", None, 400, "number: "),
    ],
)
def test_every_refusal_has_its_cause_in_error(client, method, path, content, status, cause):
    headers = {"content-type": "application/json"}
    response = client.request(method, path, content=content, headers=headers)
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert response.json()["error"].startswith(cause)


def test_a_request_can_name_a_bot_of_the_command_line_but_never_a_path(tmp_path):
    offered = bot_file(tmp_path, "return table.legal_actions[0]")
    other = tmp_path / "other.py"
    other.write_text("open(__file__ + '.ran', 'w').close()")
    client = client_of(bots=[offered])
    assert str(tmp_path) not in client.get("/api/options").text
    assert Seat(client, bots=["Mine"]).state["frames"][0]["seats"][1]["name"] == "Mine"
    for spec in (offered, f"{other}:Bot", "nopeek_agents.baselines:CallerBot"):
        response = client.post("/api/tables", json=CHOICE | {"bots": [spec]})
        assert "unknown bot" in response.json()["error"]
    assert not list(tmp_path.glob("*.ran"))


def test_play_goes_on_after_a_bot_fails(tmp_path):
    seat = Seat(client_of(bots=[bot_file(tmp_path, "return [0][table.to_call]")]), bots=["Mine"])
    refusal = seat.send("act", action=Action.BET).json()
    assert "Mine raised IndexError" in refusal["error"]
    assert refusal["summary"] == "the bot Mine could not make its move"
    seat.state = seat.reload()
    assert seat.send("deal").json()["hand"] == 2


def test_the_longest_unused_table_makes_way(monkeypatch):
    monkeypatch.setattr(lobby, "MAX_TABLES", 2)
    client = client_of()
    used, idle = Seat(client), Seat(client)
    used.reload()
    Seat(client)
    assert [client.get(seat.path).status_code for seat in (used, idle)] == [200, 404]


def test_a_bad_hand_in_a_history_shuts_out_no_other(client):
    data = "\ufeff" + "\r\n".join([edited(results=[0, 0, 0]), "", SAMPLE_LINES[1]])
    opened = client.post("/api/histories", content=data.encode()).json()
    bad, good, none = (client.get(f"/api/histories/{opened['id']}/{hand}") for hand in (1, 2, 3))
    assert bad.json()["notes"][0].startswith("line 1: the result of seat 0")
    assert good.json()["frames"][-1]["headline"] == "You and café bot split 24"
    assert (opened["hands"], none.status_code) == (2, 400)


def test_only_a_few_histories_stay_open(client):
    keys = [
        client.post("/api/histories", content=SAMPLE.read_bytes()).json()["id"]
        for _ in range(lobby.MAX_HISTORIES + 1)
    ]
    assert [client.get(f"/api/histories/{key}/1").status_code for key in keys[:2]] == [404, 200]


@pytest.mark.parametrize(
    ("path", "content", "status", "cause"),
    [
        ("histories", b"", 400, "holds no hands"),
        ("histories", b"a,b\n1,2\n", 400, "not a hand history"),
        ("histories", b"{}\n", 400, "line 1"),
        ("histories", b"x\n" * 30_000, 400, "short lines"),
        ("histories", b" " * (MAX_UPLOAD_BYTES + 1), 413, "too large"),
        ("tables", b" " * (MAX_REQUEST_BYTES + 1), 413, "too large"),
        ("histories", iter([b"{}"]), 411, "Content-Length"),
    ],
    ids=["empty", "CSV", "no hand", "short lines", "large upload", "large request", "no length"],
)
def test_bad_and_oversized_bodies_are_refused(client, path, content, status, cause):
    response = client.post(f"/api/{path}", content=content)
    assert response.status_code == status
    assert cause in response.json()["error"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://127.0.0.1:8000"}, 200),
        ({"host": "LOCALHOST:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "other.test"}, 400),
        ({"host": "localhost.other.test"}, 400),
        ({"host": "127.0.0.2"}, 400),
        ({"host": ""}, 400),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://127.0.0.1:8001"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_only_the_tables_own_host_and_origin_are_served(client, headers, status):
    assert client.post("/api/tables", json=CHOICE, headers=headers).status_code == status


@pytest.mark.parametrize("typed", ["Table.test", "table.test:8000", "https://table.test/"])
def test_a_server_on_every_address_answers_to_addresses_and_to_allowed_names(typed):
    client = client_of(hosts=[host_name(typed)], any_address=True)
    hosts = ("table.test:8000", "127.0.0.2:8000", "other.test")
    assert [client.get("/", headers={"host": host}).status_code for host in hosts] == [
        200,
        200,
        400,
    ]


def test_the_page_loads_nothing_from_outside_and_writes_no_markup(client):
    assert client.get("/").headers["content-security-policy"].startswith("default-src 'self';")
    assert client.get("/docs").status_code == 404
    for path in (ROOT / "nopeek_env/web/static").iterdir():
        text = client.get(f"/{path.name}").raise_for_status().text
        assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)|(inner|outer|Adjacent)HTML", text)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "cannot listen on '127.0.0.1'"),
        (["--port", 70_000], "--port must be"),
        (["--allow-host", "two names"], "not a host's name"),
        (["nobody"], "unknown bot 'nobody'"),
    ],
)
def test_a_mistake_on_the_command_line_gets_its_cause(arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = nopeek("serve", "--port", taken.getsockname()[1], *arguments)
    assert run.status == 2
    assert cause in run.err


def test_a_module_in_this_folder_can_be_served(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [each for each in sys.path if each])
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    bot_file(tmp_path, "return table.legal_actions[0]", "Served")
    run = nopeek("serve", "served:Served", "--adviser", "caller", "--port", 0)
    assert (run.status, "The table is at" in run.out) == (0, True)


def test_serving_leaves_the_logs_of_other_code_open(tmp_path, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    with contextlib.closing(logging.FileHandler(tmp_path / "bot.log")) as log:
        assert nopeek("serve", "caller", "--adviser", "caller", "--port", 0).status == 0
        assert log.stream is not None


def test_a_bot_that_cannot_play_the_first_table_is_refused_before_serving(monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: pytest.fail("the server started"))
    run = nopeek("serve", "optimal", "--port", 0)
    assert (run.status, run.out) == (2, "")
    assert "the bot optimal cannot play" in run.err
    assert "too early to solve exactly" in run.err
