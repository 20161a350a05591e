"""Recording never removes or spoils a whole line, and an export loses nothing."""

import json
import multiprocessing
import resource
import warnings
from contextlib import contextmanager

import gymnasium as gym
import pytest

import architect_builder as ab
from architect_builder import InputError, read_transcript, record
from architect_builder.evaluation import read_episode, transcript_rows

ID = "ArchitectBuilder-v0"


def play(path, episodes):
    env = gym.make(ID, max_rounds=2, library="full")
    record(env, path)
    for _ in range(episodes):
        env.reset()
        env.step(0)
        env.step(2)


def test_recorders_attach_and_write_while_another_process_writes(tmp_path):
    path, ours = tmp_path / "t.jsonl", 0
    other = multiprocessing.get_context("spawn").Process(target=play, args=(path, 1000))
    other.start()
    while other.is_alive():
        play(path, 1)
        ours += 1
    episodes = read_transcript(path)
    assert (other.exitcode, len(episodes), {episode.end.round for episode in episodes}) == (0, 1000 + ours, {2})


def test_attaching_in_the_middle_of_anothers_line_spoils_nothing(tmp_path):
    play(path := tmp_path / "t.jsonl", 2)
    data = path.read_bytes()
    path.write_bytes(data[:-40])
    record(ab.env(), path)
    assert path.read_bytes() == data[:-40]


@contextmanager
def disk_of(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("role", ["architect", "builder"])
def test_a_full_disk_loses_no_move(tmp_path, role):
    env, ends = gym.make(ID, role=role, max_rounds=3), []
    record(env, path := tmp_path / "t.jsonl")
    for room in range(0, 200):
        env.reset()
        with pytest.raises(OSError, match=r"t\.jsonl"), disk_of(path.stat().st_size + room):
            env.step(0)
        env.step(2)
        env.step(4)
        ends.append(env.game_state)
    with pytest.warns(UserWarning, match="cut short"):
        assert [episode.end for episode in read_transcript(path)] == ends


def test_a_line_written_straight_after_a_cut_one_is_read(tmp_path):
    play(path := tmp_path / "t.jsonl", 1)
    data = path.read_text()
    path.write_text(data[:300] + data)
    with pytest.warns(UserWarning, match="line 1 was cut short"):
        assert [episode.end.round for episode in read_transcript(path)] == [2]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff\n" + text.rstrip(),
        lambda text: "\n".join(
            json.dumps(json.loads(line), separators=(",", ":"), sort_keys=True) for line in text.splitlines()
        ),
    ],
)
def test_a_transcript_as_editors_save_it_is_kept_and_added_to(tmp_path, resave):
    play(path := tmp_path / "t.jsonl", 2)
    path.write_bytes(before := resave(path.read_text()).encode())
    play(path, 1)
    with warnings.catch_warnings(action="error"):
        assert (path.read_bytes().startswith(before), len(read_transcript(path))) == (True, 3)


@pytest.mark.parametrize(
    "content",
    [b'{"type": "user"}\n', b'{"type": "start"}', b'{"type": "us', b'{\n "format": 1\n}', b"\n\nmine", b"\xff\xfe{"],
)
def test_a_file_that_only_looks_like_a_transcript_is_refused(tmp_path, content):
    (path := tmp_path / "other").write_bytes(content)
    with pytest.raises(InputError, match="not a transcript"):
        record(ab.env(), path)
    assert path.read_bytes() == content


def test_changing_directory_moves_no_transcript(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = gym.make(ID, max_rounds=1)
    record(env, "logs/t.jsonl")
    env.reset()
    monkeypatch.chdir("logs")
    env.step(0)
    assert [episode.end.done for episode in read_transcript("t.jsonl")] == [True]


@pytest.mark.parametrize("role", ["architect", "builder"])
def test_each_round_exports_its_own_notes(tmp_path, role):
    env = gym.make(ID, role=role, max_rounds=3)
    recorder = record(env, tmp_path / "t.jsonl", metadata={"phase": "early"})
    env.reset()
    for round in (1, 2, 3):
        recorder.note("before", round)
        env.step(0)
        recorder.note("after", round)
        if round == 2:
            for key, value in (("phase", "late"), ("twice", "a"), ("twice", "b"), ("once", True)):
                recorder.note(key, value)
    for episodes in (read_transcript(tmp_path / "t.jsonl"), [recorder.episode]):
        rows = transcript_rows(episodes)
        assert {key: [row[f"metadata_{key}"] for row in rows] for key in episodes[0].metadata} == {
            "before": [1, 2, 3],
            "after": [1, 2, 3],
            "phase": ["early", "late", "late"],
            "twice": [None, ["a", "b"], "b"],
            "once": [True] * 3,
        }
    with pytest.raises(InputError, match="a note must hold only"):
        recorder.note("bad", object())


def test_an_episode_that_was_given_up_at_once_is_exported():
    env = ab.env()
    recorder = record(env, None)
    env.reset()
    env.stop()
    assert [(row["round"], row["is_success"]) for row in transcript_rows([recorder.episode])] == [(0, False)]


@pytest.mark.filterwarnings("ignore:.*cut short")
@pytest.mark.parametrize("form", ["plain", "compact", "torn", "confusing"])
def test_one_episode_is_read_as_it_is_among_all(tmp_path, cli, form):
    path, envs = tmp_path / "t.jsonl", [gym.make(ID, max_rounds=2) for _ in range(2)]
    metadata = {"type": "start", "heard": None} if form == "confusing" else {}
    recorders = [record(env, path, metadata=metadata) for env in envs]
    for number in range(200):  # the two take turns, so their lines are mixed
        for call in (lambda env: env.reset(), lambda env: env.step(0), lambda env: env.step(2)):
            list(map(call, envs))
        recorders[0].note("number", number)
        if form == "torn" and number % 70 == 3:
            with path.open("a") as file:
                file.write(path.read_text()[:500])
    if form == "compact":
        path.write_text(path.read_text().replace('": ', '":'))
    whole = read_transcript(path)
    assert [read_episode(path, number) for number in (1, 2, 177, 399, 400)] == [whole[i] for i in (0, 1, 176, 398, 399)]
    assert "from 1 to 400, not 401" in cli("replay", path, "--episode", 401, "--text")[2]
    cli("replay", path, "--episode", 399, "--csv", "one.csv")
    assert [line.split(",")[0] for line in (tmp_path / "one.csv").read_text().splitlines()] == ["episode", "399", "399"]


def test_a_recorder_that_cannot_write_can_be_replaced_and_flushed_later(tmp_path):
    env = gym.make(ID, max_rounds=1)
    first = record(env, path := tmp_path / "t.jsonl")
    env.reset()
    with disk_of(path.stat().st_size):
        with pytest.raises(OSError, match="too large"):
            env.step(0)
        record(env, None)
        with pytest.raises(OSError, match="too large"):
            env.reset()
        env.reset()
    first.flush()
    assert [episode.end.done for episode in read_transcript(path)] == [True]
