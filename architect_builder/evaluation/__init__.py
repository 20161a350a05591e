"""Playing agents against each other, recording what they do, and measuring their languages."""

from architect_builder.evaluation.episode import Episode, Round
from architect_builder.evaluation.evaluator import Evaluation, evaluate, evaluate_run
from architect_builder.evaluation.match import Match, play_episode
from architect_builder.evaluation.transcript import Recorder, read_transcript, record, transcript_rows

__all__ = ["Episode", "Evaluation", "Match", "Recorder", "Round", "evaluate", "evaluate_run", "play_episode", "read_transcript", "record", "transcript_rows"]
