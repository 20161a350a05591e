"""The time that the namer takes to choose its moves, on the test series of each task named (by default, stream)."""

import sys
import time

import common

common.pin()

import architect_builder  # noqa: E402


class Timed(architect_builder.Namer):
    def __init__(self):
        super().__init__()
        self.scenes = []

    def begin_scene(self, shapes, scenes):
        self.scenes.append(0.0)
        super().begin_scene(shapes, scenes)

    def act(self, observation, mask):
        started = time.process_time()
        action = super().act(observation, mask)
        self.scenes[-1] += 1000 * (time.process_time() - started)
        return action


for task in sys.argv[1:] or ["stream"]:
    namer, count = Timed(), 100 if task == "stream" else 3
    architect_builder.evaluate(namer, architect_builder.ScriptedBuilder(), task=task, test_series=count)
    by_series = [sum(namer.scenes[at : at + 24]) / 24 for at in range(0, len(namer.scenes), 24)]
    print(
        f"{task}: {common.shown(by_series, '.1f')} ms a scene over {count} series, and {max(namer.scenes):.0f} at most"
    )
