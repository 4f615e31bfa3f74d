"""What a frame shows, as text and as a picture."""

import random

import gymnasium
import numpy as np
import pytest
from PIL import Image, ImageChops
from rich.cells import cell_len

import nopeek_env
from core_helpers import EVERY_OPTION, play, search, stacked
from nopeek_env import Rules, hand_strength
from nopeek_env.core.display import drawing
from nopeek_env.core.display.words import MAX_NAME_LENGTH, card_symbol, display_names
from nopeek_env.games.no_peek.render import picture, render_table, words
from nopeek_env.games.no_peek.render.scene import SEAT_SPOTS, _making, scene_of
from nopeek_env.games.no_peek.render.text import scene_text
from nopeek_env.games.no_peek.rules import PRESETS
from table_helpers import NAMES, random_hand

PILES = ("Kh 2d 3s 4s", "Qs 9h 9d 5c", "6c 3d 2c Ad", "Ts 7c 7d 8h")
TO_A_BET = "check check check check bet call fold call bet"
EVERY_TABLE = [
    *(Rules.from_preset(name) for name in PRESETS),
    *(Rules.from_preset("baseball", num_players=seats) for seats in (2, 3, 4, 5, 7)),
    EVERY_OPTION,
]


def frame(mode, actions=TO_A_BET, piles=PILES, **options):
    env = stacked(*piles, render_mode=mode, **options)
    play(env, actions)
    return env.render()


def test_a_frame_shows_cards_leader_pot_price_last_action_and_who_is_out():
    assert frame("ansi").splitlines() == [
        "Pot 12  |  To beat: pair of nines (player_1 leads)",
        "> player_0  K♥ ░░ ░░ ░░  king high      in 3  to act",
        "  player_1  Q♠ 9♥ 9♦ ░░  pair of nines  in 5  leads",
        "  player_2  6♣ 3♦ 2♣ A♦  ace high       in 3  out of cards",
        "  player_3  ░░ ░░ ░░ ░░                 in 1  folded",
        "Last action: player_1 bets 2",
        "player_0 is to act, 2 to call",
    ]


def test_the_last_frame_shows_the_winner_and_the_results():
    lines = frame("ansi", f"{TO_A_BET} fold").splitlines()
    assert lines[0] == "Pot 12  |  player_1 wins 10 with a pair of nines"
    assert lines[2].endswith("+7  wins")


def test_a_winner_with_the_worse_hand_is_not_said_to_win_with_it():
    text = frame("ansi", "fold", ("Kh 2c", "As 2d"))
    assert "player_1 wins 2 as the last player in" in text


def test_players_who_tie_are_said_to_split_the_pot():
    lines = frame("ansi", "check check", ("Kh", "Ks"), split_ties=True).splitlines()
    assert "player_0 and player_1 split 2 with king high" in lines[0]
    assert [line.split()[-1] for line in lines[1:3]] == ["splits", "splits"]


def test_a_wild_card_is_marked_in_a_picture():
    aces, twos = (frame("rgb_array", "", ("Ah 3c", "Ks 4d"), wild_ranks=rank) for rank in "A2")
    bottom_seat = slice(picture.HEIGHT - picture._SEAT_HEIGHT, None)
    assert not np.array_equal(aces[bottom_seat], twos[bottom_seat])


def test_an_unbeaten_up_card_is_the_hand_to_beat():
    table = search(Rules(num_players=2, up_card=True, wild_ranks="T"), "Qh 2c")
    assert scene_text(scene_of(table, NAMES[:2])).plain.startswith(
        "Pot 2  |  To beat: queen high (the up-card, Q♥)  |  Wild: 10\n"
    )


@pytest.mark.parametrize(
    ("cards", "phrase", "making"),
    [
        ("Kh 2c", "king high", ""),
        ("9h Qs 9d", "a pair of nines", "9h 9d"),
        ("6h 6d As 2c 2d", "two pair, sixes and twos", "6h 6d 2c 2d"),
        ("Jh Jd 4s Js", "three jacks", "Jh Jd Js"),
        ("Ah 2d 3c Kd 4s 5h", "a five-high straight", "Ah 2d 3c 4s 5h"),
        ("8h 7d 6c 5s 4h", "an eight-high straight", "8h 7d 6c 5s 4h"),
        ("Ah 2h 7h Kc 9h Jh", "an ace-high flush", "Ah 2h 7h 9h Jh"),
        ("2h 2d 2c Kh Kd", "twos full of kings", "2h 2d 2c Kh Kd"),
        ("Th Td Tc Ts Ah", "four tens", "Th Td Tc Ts"),
        ("Th Jh Qh Kh Ah", "an ace-high straight flush", "Th Jh Qh Kh Ah"),
    ],
)
def test_hands_are_named_and_the_cards_that_make_them_are_marked(cards, phrase, making):
    assert words.hand_phrase(hand_strength(cards.split())) == phrase
    assert _making(tuple(cards.split()), "") == tuple(making.split())


def test_wild_cards_can_make_five_of_a_kind():
    assert words.hand_words(hand_strength(["Kh", "Kd", "Kc", "3s", "9d"], "39")) == "five kings"


@pytest.mark.parametrize("rules", EVERY_TABLE, ids=words.rules_words)
def test_every_table_can_be_drawn_and_shows_just_the_turned_cards(rules):
    _, tables = random_hand(rules, random.Random(1))
    for table in tables:
        text = render_table(table, None, "ansi")
        turned = {card for cards in table.showing for card in cards}
        drawn = {card for card in rules.deck if card_symbol(card) in text}
        assert drawn - {table.up_card} == turned
        assert text.count("░░") == sum(table.cards_left)
    first, last = (render_table(table, None, "rgb_array") for table in (tables[0], tables[-1]))
    assert (first.shape, first.dtype) == (last.shape, np.uint8) == ((608, 960, 3), np.uint8)
    assert (first != last).any()


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_frame_depends_on_turned_cards_and_on_no_others(mode):
    other_hidden = ("Kh Ah As Ac", "Qs 9h 9d 9c", PILES[2], "Jc Jd Jh Js")
    other_turned = ("Kd 2d 3s 4s", *PILES[1:])
    assert np.array_equal(frame(mode), frame(mode, piles=other_hidden))
    assert not np.array_equal(frame(mode), frame(mode, piles=other_turned))


def test_a_picture_says_all_that_the_text_does(monkeypatch):
    written = []
    monkeypatch.setattr(picture, "write", lambda _, __, text, *a, **k: written.append(text))
    frame("rgb_array")
    assert set(written) >= {
        *("Pot 12", "To beat: pair of nines", "player_1 leads", "out of cards", "folded"),
        *("Last action: player_1 bets 2", "player_0 is to act, 2 to call"),
    }


@pytest.mark.parametrize("seats", range(2, 8))
def test_seats_stay_in_the_picture_and_clear_of_each_other(seats):
    width, height = picture._SEAT_WIDTH, picture._SEAT_HEIGHT
    middles = np.array(SEAT_SPOTS[seats]) * (picture.WIDTH, picture.HEIGHT) / 100
    assert (middles >= (width / 2, height / 2)).all()
    assert (middles <= (picture.WIDTH - width / 2, picture.HEIGHT - height / 2)).all()
    overlaps = (abs(middles[:, None] - middles) < (width, height)).all(axis=-1)
    assert overlaps.sum() == seats  # Each with itself alone.


def test_every_card_has_a_face_of_its_own():
    assert len({drawing.card_face(card, 48).tobytes() for card in Rules().deck}) == 52


def test_long_lettering_is_cut_to_its_room():
    blank = Image.new("RGB", (600, 40))
    image = blank.copy()
    drawing.write(image, (0, 20), "a very long name " * 9, 17, anchor="lm", max_width=130)
    assert 100 < ImageChops.difference(image, blank).getbbox()[2] <= 131


def test_changing_a_returned_picture_changes_no_later_one():
    first = frame("rgb_array")
    kept = first.copy()
    first[:] = 0
    assert np.array_equal(frame("rgb_array"), kept)


def test_human_mode_prints_a_frame_at_each_step(capsys):
    env = stacked(*PILES, render_mode="human")
    play(env, TO_A_BET)
    printed = capsys.readouterr().out
    assert printed.count("To beat") == 1 + len(TO_A_BET.split())
    assert frame("ansi") in printed


def test_rendering_without_a_mode_warns():
    env = nopeek_env.env()
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="render_mode"):
        assert env.render() is None


def test_gymnasiums_recorder_makes_a_video(tmp_path):
    moviepy = pytest.importorskip("moviepy")
    env = gymnasium.make("nopeek_env:NoPeek-v0", render_mode="rgb_array", num_players=2)
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    env.reset(seed=0)
    *_, is_over, _, _ = env.step(nopeek_env.Action.FOLD)
    env.close()
    (video,) = tmp_path.glob("videos/*.mp4")
    with moviepy.VideoFileClip(video) as clip:
        assert (is_over, clip.size, clip.n_frames) == (True, [960, 608], 2)


def test_names_cannot_steer_a_terminal_and_are_told_apart():
    names = ["\x1b[2Jbot\n", "", "same", "same", "a/" * 40 + "bot.py:Mine"]
    *short, long = display_names(names)
    assert short == ["?[2Jbot", "player", "same #3", "same #4"]
    assert (len(long), long[-11:]) == (MAX_NAME_LENGTH, "bot.py:Mine")


def test_columns_line_up_under_wide_letters():
    scene = scene_of(search(Rules(num_players=2), "Kh"), ["名人", "someone"])
    rows = scene_text(scene).plain.splitlines()[1:3]
    assert len({cell_len(row[: row.index("in 1")]) for row in rows}) == 1
