"""The history format: what is written, what is read, and what is refused."""

import codecs
import gzip
import io
import json
import re
import sys
import types

import pytest
from hypothesis import given, settings

from core_helpers import generators, play, rule_mixes, stacked
from nopeek_env.core.display.words import card_symbol
from nopeek_env.core.errors import InputError
from nopeek_env.core.files.text import SAMPLE_BYTES
from nopeek_env.history import Hand, HandWriter, read_hands
from nopeek_env.history.reading import MAX_LINE_LENGTH, CutShortError, lines_in, parse_hand
from nopeek_env.history.replaying import story
from nopeek_env.history.steps import steps_of
from table_helpers import SAMPLE, SAMPLE_LINES, edited, random_hand, recorded

TEXT = SAMPLE.read_text()
FIRST = json.loads(SAMPLE_LINES[0])
ACTIONS, CARDS, RULES = FIRST["actions"], FIRST["cards"], FIRST["rules"]


def hands_in(data):
    return [line.hand() for line in lines_in(data)]


def rewritten(change=lambda document: document, **style):
    return "".join(json.dumps(change(json.loads(line)), **style) + "\n" for line in SAMPLE_LINES)


def test_the_sample_of_version_1_reads_and_is_written_again_to_the_byte():
    hands = list(read_hands(SAMPLE))
    assert [hand.results for hand in hands] == [(-3, 6, -3), (4, 4, -8), (-5, 5)]
    assert hands[1].players == ("You", "café bot", "random")
    assert hands[1].actions[:3] == ((0, 0), (1, 1), (2, 6))
    assert "".join(hand.to_line() for hand in hands) == TEXT


@pytest.mark.rules
@settings(max_examples=60)
@given(rule_mixes(), generators)
def test_any_hand_reads_back_replays_table_by_table_and_can_be_told(rules, generator):
    hand, tables = random_hand(rules, generator)
    assert parse_hand(hand.to_line()) == hand
    assert [step.after for step in steps_of(hand) if not step.after.is_chance] == tables
    told = story(hand)
    assert {card for card in rules.deck if card_symbol(card) not in told} == {*tables[-1].unseen}


def test_a_record_holds_no_card_that_was_not_turned():
    one, other = (recorded(piles, "fold") for piles in (["Kh 2c", "As 2d"], ["Kh 9s", "7c Jd"]))
    assert one.cards == (("Kh",), ())
    assert one.to_line() == other.to_line()


@pytest.mark.parametrize(
    ("names", "actions", "cause"),
    [
        ("ab", [1], "do not lead to this table"),
        ("ab", [0, 4], "do not lead to this table"),
        ("ab", [4, 4], "do not lead to this table"),
        ("abc", [4], "3 names for 2 players"),
    ],
)
def test_a_record_must_match_its_table(names, actions, cause):
    with pytest.raises(InputError, match=cause):
        Hand.of(play(stacked("Kh 2c", "As 2d"), "fold"), names, actions)


SAVED_OTHERWISE = {
    "byte-order mark": codecs.BOM_UTF8 + TEXT.encode(),
    "joined files": b"".join(f"{line}\n".encode("utf-8-sig") for line in SAMPLE_LINES),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "blank lines": ("\n" + TEXT.replace("\n", " \n\t\n\n")).encode(),
    "no last newline": TEXT.rstrip().encode(),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16 names": rewritten(ensure_ascii=False).encode("utf-16"),
    "UTF-16 with no mark": rewritten(ensure_ascii=False).encode("utf-16-be"),
    "UTF-8 names": rewritten(ensure_ascii=False).encode(),
    "Windows-1252": rewritten(ensure_ascii=False).encode("cp1252"),
    "sorted keys": rewritten(sort_keys=True).encode(),
    "further keys": rewritten(lambda document: {"note": [1]} | document).encode(),
    "decimal points": re.sub(r"(?<=[:,\[-])(\d)(?=[,\]])", r"\1.0", TEXT).encode(),
    "capitals": TEXT.replace('"check"', '" Check"').replace('"Td"', '"10D"').encode(),
}


@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_a_file_reads_alike_however_it_was_saved(form):
    assert SAVED_OTHERWISE[form] != TEXT.encode()
    assert hands_in(SAVED_OTHERWISE[form]) == list(read_hands(SAMPLE))


NAMES = ["Zoë", "O’Neil", "“Ace” £5"]
ACCENTED = json.dumps(FIRST | {"players": NAMES}, ensure_ascii=False) + "\n"


def with_a_first_accent_at(offset, encoding):
    """Plain hands, a hand with accents, and a plain one."""
    plain = f"{SAMPLE_LINES[0]}\n"
    count, spaces = divmod(offset - ACCENTED.index("ë"), len(plain))
    return list(lines_in((plain * count + " " * spaces + ACCENTED + plain).encode(encoding)))


@pytest.mark.parametrize(
    ("encoding", "offset"),
    [
        ("cp1252", SAMPLE_BYTES - 1000),
        ("utf-8", SAMPLE_BYTES - 1000),
        ("utf-8", SAMPLE_BYTES - 1),
        ("utf-8", SAMPLE_BYTES + 1000),
        ("utf-16", SAMPLE_BYTES + 1000),
    ],
)
def test_a_name_reads_right_when_the_first_accent_comes_late(encoding, offset):
    assert list(with_a_first_accent_at(offset, encoding)[-2].hand().players) == NAMES


def test_a_name_that_does_not_fit_the_start_of_the_file_spoils_only_its_own_hand():
    first, *_, accented, last = with_a_first_accent_at(SAMPLE_BYTES + 1000, "cp1252")
    with pytest.raises(InputError, match=f"^line {accented.number}: .*save it all as UTF-8"):
        accented.hand()
    assert last.hand() == first.hand()


def test_zeros_that_a_power_cut_left_spoil_no_hand():
    *whole, zeros = lines_in(TEXT.encode() + bytes(4096))
    assert [line.hand() for line in whole] == list(read_hands(SAMPLE))
    with pytest.raises(InputError, match="line 4"):
        zeros.hand()


def test_half_a_character_at_the_end_spoils_only_the_last_hand():
    *whole, torn = lines_in(TEXT.encode("utf-16")[:-9])
    assert [line.hand() for line in whole] == list(read_hands(SAMPLE))[:2]
    with pytest.raises(InputError, match="line 3"):
        torn.hand()


def test_a_long_history_is_not_read_ahead(monkeypatch):
    file = io.BytesIO(rewritten(ensure_ascii=False).encode("cp1252") * 5000)
    monkeypatch.setattr(sys, "stdin", types.SimpleNamespace(buffer=file))
    hands = read_hands("-")
    assert [next(hands) for _ in SAMPLE_LINES] == list(read_hands(SAMPLE))
    assert file.tell() < len(file.getvalue()) / 10


def test_a_tournament_that_the_release_saved_opens_whole():
    path = SAMPLE.with_name("history_v1_tournament.jsonl")
    hands = list(read_hands(path))
    assert {name for hand in hands for name in hand.players} == {
        "equity",
        "heuristic",
        "maniac",
        "random",
    }
    for hand, line in zip(hands, path.read_text().splitlines(), strict=True):
        saved, again = json.loads(line), json.loads(hand.to_line())
        assert saved.pop("rules").items() <= again.pop("rules").items()
        assert saved.items() <= again.items()
        assert story(hand).startswith("Hand: baseball, 3 players")


def test_rules_that_are_left_out_take_their_defaults():
    short = edited(rules={"num_players": 3, "cards_per_player": 4}, game=None)
    assert parse_hand(short) == parse_hand(SAMPLE_LINES[0])


FAULTS = {
    "cut short": SAMPLE_LINES[0][:-40],
    "not valid JSON at column": SAMPLE_LINES[0] + SAMPLE_LINES[1],
    "as a JSON object, not '# my hands'": "# my hands",
    "a value is too long": '{"a":' + "9" * 5000 + "}",
    "too long for a hand": "{" + " " * MAX_LINE_LENGTH + "}",
    "'version' is given twice": '{"version":1,' + SAMPLE_LINES[0][1:],
    "version is 2, but this release reads 1": edited(version=2),
    "version is '1', but this release reads 1": edited(version="1"),
    "unknown game 'golf'": edited(game="golf"),
    "the hand: object missing required field results": edited(results=None),
    "Did you mean 'ante'": edited(rules=RULES | {"antes": 1}),
    "num_players must be": edited(rules=RULES | {"num_players": 8}),
    "players must list one entry for each of 3": edited(players=["a", "b"]),
    "players[0]: expected str, got int": edited(players=[1, 2, 3]),
    "Zz": edited(cards=[["Zz"], *CARDS[1:]]),
    "Qs": edited(cards=[["Qs"], *CARDS[1:]]),
    "seat 1 must turn another card": edited(cards=[CARDS[0], ["Qs", "9h"], CARDS[2]]),
    "seat 0 never gets to turn 5s": edited(cards=[["Kh", "5s"], *CARDS[1:]]),
    "the rules have no up-card": edited(up_card="5s"),
    "call for an up-card": edited(1, up_card=None),
    "actions[0]: expected array, got str": edited(actions=["check"]),
    "action 1: unknown action 'peek'": edited(actions=[[0, "peek"]]),
    "action 1 is by seat 1, but seat 0": edited(actions=[[1, "check"], *ACTIONS[1:]]),
    "seat 0 may not call, only check, bet, fold": edited(actions=[[0, "call"], *ACTIONS[1:]]),
    "seat 0 is still to act": edited(actions=ACTIONS[:-1]),
    "action 9 comes after the hand is over": edited(actions=[*ACTIONS, [1, "check"]]),
    "seat 1 is given as 7, but the play comes to 6": edited(results=[-3, 7, -4]),
    "seat 0 is given as -3.1": edited(results=[-3.1, 6.1, -3]),
    "nobody gets to act": edited(
        rules={"num_players": 2, "cards_per_player": 1, "up_card": True},
        players=["a", "b"],
        up_card="As",
        cards=[["2c"], []],
        actions=[],
        results=[-1, 1],
    ),
    "results[0]: expected float > ": edited(results=[float("nan"), 6, -3]),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_hand_gets_its_line_and_its_cause_and_spoils_no_other(cause):
    good, bad, later = lines_in("\n".join([SAMPLE_LINES[0], "", FAULTS[cause], edited()]).encode())
    with pytest.raises(InputError, match=f"^line 3: .*{re.escape(cause)}"):
        bad.hand()
    assert (later.number, later.hand()) == (4, good.hand())


def test_a_line_is_known_to_be_cut_short_wherever_the_cut_falls():
    line = edited(players=["zoë", "a}", "b"], up_card=None, note=[-1.5e-20, True, "€"])
    for whole in line.encode(), json.dumps(json.loads(line), ensure_ascii=False).encode():
        for end in range(2, len(whole.rstrip())):
            _, torn = lines_in(whole.rstrip() + b"\n" + whole[:end])
            with pytest.raises(CutShortError):
                torn.hand()


def test_endless_nesting_is_refused():
    _, bad = lines_in((SAMPLE_LINES[0] + "\n" + '{"a":' * 50_000).encode())
    # Python 3.15 can follow it to the end of the line, where 3.11 runs out of stack.
    with pytest.raises(InputError, match=r"^line 2: .*(too deeply nested|cut short)"):
        bad.hand()


@pytest.mark.parametrize(
    ("cause", "data"),
    [
        ("not compressed", gzip.compress(TEXT.encode())),
        ("line 1: this is a JSON array", json.dumps([FIRST]).encode()),
        ("line 1: this is a JSON array", json.dumps([FIRST], indent=2).encode()),
        ("line 1: this is indented JSON", json.dumps(FIRST, indent=2).encode()),
    ],
    ids=["gzip", "array", "indented array", "indented hand"],
)
def test_another_kind_of_file_is_refused_whole(cause, data):
    with pytest.raises(InputError, match=cause):
        next(lines_in(data))


def test_hands_are_read_as_they_are_needed(tmp_path):
    (tmp_path / "hands").write_text(TEXT + "{torn")
    hands = read_hands(tmp_path / "hands")
    assert [next(hands) for _ in SAMPLE_LINES] == list(read_hands(SAMPLE))
    with pytest.raises(InputError, match="line 4"):
        next(hands)


def test_a_hand_is_on_disk_as_soon_as_it_is_written(tmp_path):
    hand = parse_hand(SAMPLE_LINES[0])
    with HandWriter(tmp_path / "hands") as writer:
        writer.write(hand)
        assert list(read_hands(tmp_path / "hands")) == [hand]


def test_a_writer_keeps_what_a_file_holds(tmp_path):
    path = tmp_path / "hands"
    path.write_text(SAMPLE_LINES[0])
    with pytest.raises(InputError, match="already exists"):
        HandWriter(path)
    with HandWriter(path, append=True) as writer:
        writer.write(parse_hand(SAMPLE_LINES[1]))
    assert path.read_text().splitlines() == SAMPLE_LINES[:2]
