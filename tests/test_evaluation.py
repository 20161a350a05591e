import csv
import json
import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import architect_builder as ab
from architect_builder import (
    InputError,
    Library,
    ScriptedArchitect,
    ScriptedBuilder,
    evaluate,
    full_library,
    read_transcript,
    record,
)
from architect_builder import evaluation as ev
from architect_builder.game import unpack

FULL, TOWERS = full_library(ab.load_task()), full_library(ab.load_task("towers"))


class Slips(ScriptedBuilder):
    """Ignores the first instruction of each scene."""

    def act(self, observation, mask):
        return super().act(observation, mask) if observation[-1] else self.moves.no_op


class Mumbles(ScriptedArchitect):
    """Has one word for everything."""

    def __init__(self, library):
        super().__init__(library, shuffle=0)

    def word_for(self, slot, capacity):
        return 0


class Wordless(ab.SeatedAgent):
    """Has no intent."""

    def act(self, observation, mask):
        return int(mask.argmax())


def test_the_scripted_pair():
    result = evaluate(ScriptedArchitect(FULL), ScriptedBuilder())
    assert (result.instructions, result.scene_accuracy, result.instruction_accuracy, result.score) == (80 / 31, 1, 1, 1)
    assert (result.library_size, result.scenes, result.frontier, result.frontier_proven) == (30, 31, 68 / 31, True)
    assert result.frontier_distance == pytest.approx(12 / 31)
    assert (result.track["task_hash"], result.track["partner"]) == (
        ab.load_task().hash,
        "scripted architect and builder",
    )


def test_the_second_pass_starts_each_instruction_from_the_correct_grid():
    result = evaluate(ScriptedArchitect(), Slips())
    assert (result.instructions, result.scene_accuracy, result.instruction_accuracy, result.frontier) == (
        10,
        0,
        0.9,
        None,
    )
    assert evaluate(Wordless(), ScriptedBuilder()).instruction_accuracy is None


def test_naming_a_scene_with_the_pointer_earns_no_distance():
    scenes = ab.load_task().split("test")

    class Names(Wordless):
        def reset(self, scene):
            self.number = scenes.index(scene)

        def act(self, observation, mask):
            return self.number

    class Knows(Wordless):
        def act(self, observation, mask):
            return unpack(scenes[self.layout.decode(observation)[3]].goal, 81)

    result = evaluate(Names(), Knows(), vocabulary="free", builder_actions="cells")
    assert (result.instructions, result.scene_accuracy, result.frontier_distance) == (1, 1, None)


def test_part_recovery_and_sampling_a_large_split():
    task = ab.load_task("large")
    library = Library(capacity=128).add(*task.parts[:3])
    result = evaluate(
        ScriptedArchitect(library),
        ScriptedBuilder(library),
        task=task,
        split="train",
        most_scenes=4,
        with_frontier=False,
    )
    assert (result.parts_recovered, result.scenes) == (0.25, 4)


@pytest.mark.parametrize(
    "options",
    [{"noise": 0.4, "library": "full"}, {"builder_actions": "cells", "pointer": False}, {"task": "towers"}],
    ids=str,
)
@pytest.mark.parametrize("role", ["architect", "builder"])
def test_any_episode_replays_with_no_agent(tmp_path, options, role):
    env, ends = gym.make("ArchitectBuilder-v0", role=role, **options), []
    env.action_space.seed(0)
    record(env, tmp_path / "t.jsonl", players={role: "random"}, metadata={"lab": "=A1"})
    for seed in range(4):
        _, info = env.reset(seed=seed)
        while not env.game_state.done:
            *_, info = env.step(env.action_space.sample(info.get("action_mask") if seed % 2 else None))
        ends.append(env.game_state)
    episodes = read_transcript(tmp_path / "t.jsonl")
    assert [episode.end for episode in episodes] == ends
    assert (episodes[0].players, episodes[0].metadata) == ({role: "random"}, {"lab": "=A1"})


@pytest.fixture
def transcript(tmp_path):
    evaluate(ScriptedArchitect(TOWERS), ScriptedBuilder(TOWERS), task="towers", transcript=tmp_path / "t.jsonl")
    return tmp_path / "t.jsonl"


def test_a_transcript_cut_anywhere_keeps_every_whole_line_and_can_be_added_to(transcript):
    data = transcript.read_bytes()
    for cut in np.random.default_rng(0).integers(1, len(data), 15).tolist():
        if b"\n" not in data[cut - 1 : cut + 1]:
            transcript.write_bytes(data[:cut])
            with pytest.warns(UserWarning, match="t.jsonl: line .* cut short"):
                kept = read_transcript(transcript)
            assert sum(len(episode.rounds) for episode in kept) == data[: data.rfind(b"\n", 0, cut) + 1].count(
                b'"build",'
            )
            evaluate(ScriptedArchitect(), ScriptedBuilder(), split=["L+C"], transcript=transcript)
            with pytest.warns(UserWarning, match="cut short"):
                assert len(read_transcript(transcript)) == len(kept) + 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 6', "line 1: format 6 is newer"),
        ('"placed": [', '"placed": [0, ', "line 3: damaged"),
        ("-v0", "-v1", "version of the rules"),
    ],
)
def test_a_damaged_transcript_is_named(transcript, old, new, cause):
    transcript.write_text(transcript.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"t.jsonl: .*{cause}"):
        read_transcript(transcript)


@pytest.mark.filterwarnings("ignore:.*cut short")
@settings(max_examples=200)
@given(st.integers(0, 2000), st.integers(0, 6), st.text('0123456789-"[]{},nul\n', max_size=4))
def test_any_edit_to_a_transcript_gives_episodes_or_our_error(root, tmp_path_factory, at, cut, text):
    data, path = (root / "tests/fixtures/transcript.jsonl").read_text(), tmp_path_factory.getbasetemp() / "fuzz.jsonl"
    path.write_text(data[:at] + text + data[at + cut :])
    try:
        understood = len(ev.transcript_rows(read_transcript(path))) > 0
    except InputError as error:
        understood = "fuzz.jsonl" in str(error)
    assert understood


def test_recording_never_spoils_another_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="not a transcript"):
        record(ab.env(), tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_replay_exports_and_keeps_names_as_text(cli, shapes):
    shapes.write_text("[=门 $x$]\naabb\n[[red]x]\na\na\n", "utf-8")
    evaluate(ScriptedArchitect(), ScriptedBuilder(), task=shapes, library="full", transcript="t.jsonl")
    code, out, _ = cli("replay", "t.jsonl", "--csv", "t.csv", "--gif", "t.gif", "--text")
    assert code == 0
    assert "=门 $x$+[red]x: 2 instructions, score 1.000" in out
    with open("t.csv", encoding="utf-8") as file, Image.open("t.gif") as gif:
        rows = list(csv.DictReader(file))
        assert gif.n_frames == 6
    assert [(row["episode"], row["round"]) for row in rows] == [("1", "1"), ("1", "2"), ("2", "1"), ("2", "2")]
    assert (rows[0]["scene"], rows[0]["intent_name"], rows[0]["reward"][0]) == ("'=门 $x$+[red]x", "'=门 $x$", "0")
    assert "overwrite" in cli("replay", "t.jsonl", "--csv", "t.jsonl")[2]


def test_a_gif_keeps_the_grid_apart_from_the_page(cli):
    evaluate(ScriptedArchitect(), ScriptedBuilder(), task="towers", transcript="t.jsonl")
    cli("replay", "t.jsonl", "--episode", 1, "--gif", "t.gif")
    with Image.open("t.gif") as gif:
        for frame in range(gif.n_frames):
            gif.seek(frame)
            commonest = sorted(gif.convert("RGB").getcolors(), reverse=True)[:2]
            assert {colour for _, colour in commonest} == {(255, 255, 255), (240, 242, 245)}


def towers(architect):
    return evaluate(architect, ScriptedBuilder(TOWERS), task="towers", max_rounds=2).episodes


def test_the_measures_of_a_language_with_one_word_for_each_tower():
    measures = ev.measure_language(towers(ScriptedArchitect(TOWERS)))
    expected = {"word_entropy": math.log2(3), "mutual_information": math.log2(3), "word_collisions": 0}
    assert {name: measures[name] for name in expected} == pytest.approx(expected)
    assert (measures["primitives"], measures["whole_shapes"], measures["sub_shapes"]) == (0, 1, 0)


def test_the_measures_of_a_language_with_one_word():
    measures = ev.measure_language(towers(Mumbles(TOWERS)))
    assert [
        measures[name] for name in ("word_entropy", "mutual_information", "word_collisions", "topographic_similarity")
    ] == [0, 0, 1, None]


def test_a_word_for_each_shape_in_order_is_perfectly_topographic():
    task = ab.load_task()
    library = Library().add(*(shape.entry for shape in task.shapes[:3]))
    names = [f"{a}+{b}" for a in "ABC" for b in "ABC"]
    assert ev.topographic_similarity(
        evaluate(ScriptedArchitect(library), ScriptedBuilder(library), split=names).episodes
    ) == pytest.approx(1)


def test_what_each_word_makes_the_builder_do():
    effects = ev.word_effects(towers(ScriptedArchitect(TOWERS)))
    assert effects == {word: (4, dict.fromkeys(TOWERS[word].cells, 1.0)) for word in (2, 3, 4)}


def test_scrambling_costs_a_listener_everything_and_a_deaf_builder_nothing():
    class Deaf(ScriptedBuilder):
        def act(self, observation, mask):
            return 81 + self.layout.decode(observation)[3]

    assert ev.scrambling_cost(ScriptedArchitect(FULL), ScriptedBuilder(FULL), vocabulary="free") == 1
    assert ev.scrambling_cost(ScriptedArchitect(), Deaf(), split=["l+l", "i+l"]) == 0


def test_the_life_of_each_entry():
    task, env = ab.load_task(), ab.env()
    tower, whole, unused = FULL[2], task.scene("L+L").shapes[0].entry, task.shapes[0].entry
    libraries = [Library(), Library().add(tower), Library().add(tower, unused), Library().add(tower, unused, whole)]
    episodes = [
        ev.play_episode(env, ScriptedArchitect(library), ScriptedBuilder(library), scene="L+L") for library in libraries
    ]
    lives = [(life.proposed, life.tried, life.last_used, life.uses, life.fate) for life in ev.entry_lives(episodes)[2:]]
    assert lives == [(1, 1, 2, 4, "dropped"), (2, None, None, 0, "proposed"), (3, 3, 3, 2, "adopted")]


def test_cross_play_of_two_private_languages(towers_run, plus_run, tmp_path):
    other = ab.train("pace-plus", tmp_path, task="towers", seed=1, pictures=False)
    assert ev.cross_play([towers_run, other]) == [[1, 0], [0, 1]]
    with pytest.raises(InputError, match="differ in game, task"):
        ev.cross_play([towers_run, plus_run])


def test_counting_the_interactions_that_a_newcomer_needs():
    class Wakes(ScriptedBuilder):
        """Understands once it has been shown 6 exchanges."""

        shown = 0

        def learn(self, exchanges):
            assert all(exchange.intent is None for exchange in exchanges)
            self.shown += len(exchanges)

        def act(self, observation, mask):
            return super().act(observation, mask) if self.shown >= 6 else self.moves.no_op

    options = {"task": "towers", "max_rounds": 2}
    assert ev.interactions_to_learn(ScriptedArchitect(TOWERS), Wakes(TOWERS), **options) == 6
    assert ev.interactions_to_learn(ScriptedArchitect(TOWERS), Wakes(TOWERS), most=4, **options) is None


def test_the_studys_trials():
    trials = ev.study_scenes(0)
    for repetition in range(1, 5):
        pairs = [sorted(name.split("+")) for n, name in trials if n == repetition]
        assert sorted(pairs) == [["C", "L"], ["C", "Pi"], ["L", "Pi"]]
    assert trials == ev.study_scenes(0) != ev.study_scenes(1)
    assert len({name for _, name in trials}) > 3
    rows = ev.study_rows(ev.play_study(ScriptedArchitect(), ScriptedBuilder()))
    assert json.dumps(rows[3]) == '{"repetition": 4, "instructions": 8.0, "score": 1.0, "whole_towers": 0.0}'
