"""The rules of tic-tac-toe, as a table of every position that a game can reach.

A board is nine marks in reading order, each "X", "O" or ".". X moves first.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

CELLS, FREE, MARKS = 9, ".", "XO"
EMPTY_BOARD = FREE * CELLS
_LINES = (
    *(slice(start, start + 3) for start in (0, 3, 6)),
    *(slice(start, CELLS, 3) for start in (0, 1, 2)),
    *(slice(0, CELLS, 4), slice(2, 7, 2)),
)


def winner(board: str) -> str | None:
    return next((mark for mark in MARKS for line in _LINES if board[line] == mark * 3), None)


def to_move(board: str) -> str:
    return MARKS[(CELLS - board.count(FREE)) % 2]


def free_cells(board: str) -> list[int]:
    """The legal moves. There are none once the game is over."""
    return [] if winner(board) else [cell for cell, mark in enumerate(board) if mark == FREE]


def marked(board: str, cell: int) -> str:
    return board[:cell] + to_move(board) + board[cell + 1 :]


class Positions(NamedTuple):
    """Positions are numbered from the empty board, in order of the moves made."""

    number: dict[str, int]
    after: np.ndarray
    """The position that marking each cell leads to, or 0 where that is not legal."""
    moves_made: np.ndarray
    won: np.ndarray
    """Whether the last move won."""

    @property
    def legal(self) -> np.ndarray:
        return self.after > 0

    def back_up(
        self, final: np.ndarray, combine: Callable[[int, slice, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Carry a number for each finished game back through all positions.

        `combine(moves made, positions, their successors' numbers)` gives those positions' numbers.
        """
        values, edges = final.astype(float), np.searchsorted(self.moves_made, range(CELLS + 1))
        for made in reversed(range(CELLS)):
            rows = slice(edges[made], edges[made + 1])
            combined = combine(made, rows, values[self.after[rows]])
            values[rows] = np.where(self.won[rows], values[rows], combined)
        return values


@cache
def positions() -> Positions:
    boards, number, after = [EMPTY_BOARD], {EMPTY_BOARD: 0}, []
    for board in boards:  # which grows meanwhile
        after.append([0] * CELLS)
        for cell in free_cells(board):
            successor = marked(board, cell)
            if successor not in number:
                number[successor] = len(boards)
                boards.append(successor)
            after[-1][cell] = number[successor]
    moves_made = np.array([CELLS - board.count(FREE) for board in boards])
    won = np.array([winner(board) is not None for board in boards])
    return Positions(number, np.array(after, np.int64), moves_made, won)


@cache
def minimax_moves() -> np.ndarray:
    """For each position, whether each cell is among the moves of a perfect player."""
    game = positions()
    legal = game.legal
    scores = game.back_up(  # for the player who has just moved
        game.won, lambda _, rows, ahead: -ahead.max(axis=1, where=legal[rows], initial=-1)
    )
    return legal & (scores[game.after] == -scores[:, None])
