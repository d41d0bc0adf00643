"""The learned player, against a game tree written out afresh."""

from functools import cache
from statistics import fmean

import pytest
from pytest import approx

from ecosim import InputError
from ecosim.textbook import run_tictactoe, train_player

EMPTY = "." * 9
LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]


@cache
def result(board):
    """The winner, "draw", or None while the game goes on."""
    rows = {"".join(board[int(cell)] for cell in line) for line in LINES}
    return "X" if "XXX" in rows else "O" if "OOO" in rows else None if "." in board else "draw"


def mover(board):
    return "X" if board.count("X") == board.count("O") else "O"


def after(board, cell):
    return board[:cell] + mover(board) + board[cell + 1 :]


def any_move(board):
    return [cell for cell in range(9) if board[cell] == "."]


@cache
def score(board):
    """Under perfect play, for the side to move."""
    if result(board):
        return 0 if result(board) == "draw" else -1
    return max(-score(after(board, cell)) for cell in any_move(board))


def perfect_move(board):
    return [cell for cell in any_move(board) if -score(after(board, cell)) == score(board)]


def chance(player, side, winner, opponent, combine=fmean):
    @cache
    def visit(board):
        if result(board):
            return float(result(board) == winner)
        if mover(board) == side:
            return fmean(visit(after(board, cell)) for cell in player.best_moves(board))
        return combine([visit(after(board, cell)) for cell in opponent(board)])

    return visit(EMPTY)


@pytest.mark.parametrize("seed", range(1, 6))
def test_no_sequence_of_replies_beats_the_trained_player_on_either_side(seed):
    player = train_player(seed=seed)
    assert chance(player, "X", "O", any_move, max) == chance(player, "O", "X", any_move, max) == 0


def test_its_record_is_exact():
    player = train_player(500, seed=1)
    expected = {
        "beats_random": [chance(player, x, x, any_move) for x in "XO"],
        "loses_to_random": [chance(player, x, y, any_move) for x, y in ["XO", "OX"]],
        "loses_to_minimax": [chance(player, x, y, perfect_move) for x, y in ["XO", "OX"]],
        "loses_to_exploiter": [chance(player, x, y, any_move, max) for x, y in ["XO", "OX"]],
    }
    assert player.record() == approx({name: fmean(both) for name, both in expected.items()})
    assert min(player.record().values()) > 0


def every_board(board=EMPTY, found=None):
    found = set() if found is None else found
    if board not in found:
        found.add(board)
        for cell in [] if result(board) else any_move(board):
            every_board(after(board, cell), found)
    return found


@pytest.mark.parametrize(
    ("schedule", "first_step"), [("average", 1), ("constant", 0.1), ("decaying", 0.5)]
)
def test_the_first_game_moves_values_by_the_first_step_size(schedule, first_step):
    boards, changed = every_board(), set()
    assert len(boards) == 5478
    for seed in range(5):
        player = train_player(1, schedule, seed=seed)
        assert {player.value(board) for board in boards if result(board) in ("X", "O")} == {1}
        changed |= {player.value(board) for board in boards if result(board) in (None, "draw")}
    assert sorted(changed) == approx([0.5 - first_step / 2, 0.5, 0.5 + first_step / 2])


def test_every_schedule_learns():
    found = run_tictactoe(3, 50_000, seed=1)
    assert found.summary.index.tolist() == ["average", "constant", "decaying"]
    assert (found.summary.beats_random > 0.94).all()
    assert (found.summary.loses_to_random < 0.005).all()
    assert (found.curves["loses_to_random"].iloc[0] > 0.05).all()


def test_the_trained_player_is_the_first_run():
    summary = run_tictactoe(1, 3000, seed=4).summary
    record = train_player(3000, "constant", seed=4).record()
    assert summary.loc["constant", list(record)].tolist() == approx(list(record.values()))


def test_it_plays_its_best_moves_and_explains_bad_boards():
    player = train_player(1, seed=1)
    assert player.move("xx.oo....") == 2
    assert {player.move("X.X.O.XOO") for _ in range(50)} == {1, 3}
    with pytest.raises(InputError, match="is over"):
        player.move("XXXOO....")
    with pytest.raises(InputError, match="not a position"):
        player.move("XX.......")
    with pytest.raises(InputError, match="Did you mean 'constant'"):
        train_player(1, "constent")
