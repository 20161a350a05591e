"""Conversations as web pages: plain files with no script, in which whatever a player wrote stays text."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from architect_builder.evaluation.dialogue import DialogueEpisode, measure_dialogue, repetition_rows
from architect_builder.files import PathLike, write_bytes
from architect_builder.game import ROLES, Block
from architect_builder.game.answers import block_text, commands_for
from architect_builder.game.dialogue import Aside, Trial
from architect_builder.game.dialogue_view import Turn, blocks_of
from architect_builder.game.narration import skipped_lines
from architect_builder.game.trials import repetition_of
from architect_builder.render.diagram import diagram_svg

_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1c2028; max-width: 58rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: .2rem }
h2 { font-size: 1.15rem; margin: 2.4rem 0 .6rem; border-top: 2px solid #cdd3dc; padding-top: 1rem }
small, figcaption, .quiet { color: #566070; font-weight: normal } img, svg { max-width: 100% } a { color: #0072b2 }
table { border-collapse: collapse; margin: 1rem 0; display: block; overflow-x: auto }
td, th { padding: .25rem .7rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #e3e7ed }
.grids { display: flex; gap: 2rem; flex-wrap: wrap } figure { margin: 0 0 .8rem }
.round { display: flex; gap: 1.5rem; align-items: center; padding: .5rem 0; border-top: 1px solid #e3e7ed }
.round > div { flex: 1; min-width: 0 } .round svg { flex: none; max-width: 45% }
p, pre { margin: .25rem 0; overflow-wrap: anywhere; white-space: pre-wrap }
.said { background: #e1f0fa; padding: .4rem .8rem; border-radius: .8rem; width: fit-content }
.reply { background: #fdf0d5; margin-left: auto } .fault { color: #a34700 }
pre { font-size: .85rem; max-height: 12rem; overflow-y: auto }
summary { cursor: pointer; color: #566070; font-size: .9rem }
"""
_COLUMNS = ("repetition", "score", "scene_accuracy", "words", "characters", "messages", "new_words", "malformed")


def _text(text: object) -> str:
    return f"<bdi>{escape(str(text))}</bdi>"


def _write(path: PathLike, title: str, body: Iterable[str]) -> None:
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
        f"img-src 'self' file:\"><title>{escape(title)}</title><style>{_STYLE}</style><h1>{_text(title)}</h1>"
    )
    write_bytes(path, "\n".join([head, *body, "</html>\n"]).encode(errors="replace"))


def _table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Text in `rows` is markup."""

    def cell(value: object) -> str:
        return "<td>" + (f"{value:.2f}" if isinstance(value, float) else "n/a" if value is None else str(value))

    titles = "".join(f"<th>{name.replace('_', ' ')}" for name in header)
    return f"<table><tr>{titles}{''.join('<tr>' + ''.join(map(cell, row)) for row in rows)}</table>"


def _who(episode: DialogueEpisode) -> str:
    return " · ".join(f"{_text(role)}: {_text(player)}" for role, player in episode.players.items())


def _exchange(turn: Turn, aside: Aside) -> Iterator[str]:
    yield f'<p class="said">{_text(turn.message) if turn.message else "<small>an empty message</small>"}</p>'
    if aside.cut:
        yield f"<details><summary>It was cut. The architect wrote:</summary><pre>{_text(aside.sent)}</pre></details>"
    if turn.reply:
        yield f'<p class="said reply">{_text(turn.reply)}</p>'
    if aside.answer.ends_turn or turn.laid:
        yield f'<p class="quiet">Laid {", ".join(map(block_text, turn.laid)) or "nothing"}.</p>'
    if (
        faults := skipped_lines(aside.skipped)
        + ["The answer, or a part of it, could not be read."] * aside.answer.malformed
    ):
        yield f'<p class="fault">{" ".join(faults)}</p>'
    if (text := aside.answer.text) and text not in ("\n".join(commands_for(aside.answer.blocks)), "end_turn"):
        opened = " open" * aside.answer.malformed
        yield f"<details{opened}><summary>The builder wrote:</summary><pre>{_text(text)}</pre></details>"


def _scene(trial: Trial, number: int, length: int) -> Iterator[str]:
    (state, turns, asides), built = trial, blocks_of(trial.turns)
    board, scene = state.game.board, state.scene
    rows = 1 + max(block.cells[1][1] for block in (*scene.blocks, *built))
    outcome = f"score {state.score:.2f}" if state.done else "not finished"
    about = f"repetition {repetition_of(number, length)} · {_text(scene.name)} · {outcome}"
    yield f"<h2>Scene {number + 1} <small>{about}</small></h2>"
    yield '<div class="grids">'
    for title, blocks in (("Goal", scene.blocks), ("Built", built)):
        grid = diagram_svg(board, blocks, title, rows, goal=scene.goal)
        yield f"<figure><figcaption>{title}</figcaption>{grid}</figure>"
    yield "</div>"
    before: list[Block] = []
    for turn, aside in zip(turns, asides, strict=True):
        after = [*before, *turn.laid]
        grid = diagram_svg(board, after, "Built", rows, faint=set(before), goal=scene.goal) if turn.laid else ""
        yield f'<div class="round"><div>{"".join(_exchange(turn, aside))}</div>{grid}</div>'
        before = after


def write_page(path: PathLike, episodes: Sequence[DialogueEpisode], first: int = 1) -> None:
    """Each conversation with its grids. They are numbered from `first`."""

    def body() -> Iterator[str]:
        for number, episode in enumerate(episodes, first):
            if number > first:
                yield f"<h1>Conversation {number}</h1>"
            yield f'<p class="quiet">{_who(episode)}</p>'
            if rows := repetition_rows(episode.end):
                yield _table(_COLUMNS, ([row[name] for name in _COLUMNS] for row in rows))
            for place, trial in enumerate(episode.end.trials):
                yield from _scene(trial, place, episode.end.length)

    _write(path, f"Conversation {first}", body())


def write_pages(folder: Path, episodes: Sequence[DialogueEpisode], plot: str) -> None:
    """A page for each conversation, and an index with the picture at the relative address `plot`."""
    folder.mkdir(exist_ok=True)
    rows, columns = [], ("score", "words", "characters", "messages", "malformed")
    for number, episode in enumerate(episodes, 1):
        write_page(folder / f"{number}.html", [episode], number)
        link, measures = f'<a href="{number}.html">Conversation {number}</a>', measure_dialogue([episode])
        scenes, players = f"{episode.end.tally.scenes} of {episode.end.length}", map(episode.players.get, ROLES)
        rows.append([link, scenes, *map(measures.get, columns), *(name and _text(name) for name in players)])
    picture = f'<img src="{escape(plot)}" alt="Words and score by repetition">'
    _write(folder / "index.html", "Conversations", [picture, _table(["", "scenes", *columns, *ROLES], rows)])
