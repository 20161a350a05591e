"""A learned synthesiser in a run directory."""

import random

import numpy as np
import torch

from architect_builder import Library, Run, Training
from architect_builder.game import moves_for
from architect_builder.runs import one_thread, own_randomness
from architect_builder_baselines.synthesis import learning
from architect_builder_baselines.synthesis.architects import PolicyArchitect, SearchArchitect, Synthesiser
from architect_builder_baselines.synthesis.goals import Goals
from architect_builder_baselines.synthesis.network import Network
from architect_builder_baselines.synthesis.settings import AlphaZeroSettings, LearnedSettings, ReinforceSettings

REPORTS = 5
CURRICULUM_SHARE = 0.4
PRETRAINING_BATCH = 128
SEARCH_PASSES = 4  # updates on each batch of self-play


def load_network(method: LearnedSettings, run: Run) -> Network:
    network = _new_network(method, run)
    network.load_state_dict({name: torch.from_numpy(array) for name, array in run.checkpoint.arrays.items()})
    return network


def _new_network(method: LearnedSettings, run: Run) -> Network:
    with own_randomness():
        torch.default_generator.manual_seed(run.setup.seed)  # the CPU's alone
        return Network(run.task.board, run.capacity, method.view, method.channels)


def architect(method: LearnedSettings, run: Run, network: Network, library: Library) -> Synthesiser:
    board = None if method.view == "grid" else run.task.board
    if method.search == "off":
        return PolicyArchitect(library, network, board)
    return SearchArchitect(library, network.guide, method.search, method.search_width, run.setup.seed, board)


def train(method: LearnedSettings, run: Training) -> None:
    """A resumed run goes on from the saved network with a fresh optimiser."""
    saved, library = run.restore(), method.library_of(run)
    network = load_network(method, run) if saved else _new_network(method, run)
    optimiser = torch.optim.Adam(network.parameters(), method.learning_rate, fused=True)
    run.start_clock()
    done, rounds, samples = (
        (saved.state["updates"] if saved else 0),
        run.totals["interactions"],
        run.totals["samples_trained"],
    )
    moves, rng = moves_for(run.task.board, library), np.random.default_rng([run.setup.seed, done])
    goals = Goals(moves, run.task.split("train"), random.Random(int(rng.integers(2**62))))

    def descend(loss: torch.Tensor) -> None:
        run.check_finite("the loss", loss.item())
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()

    def report(updates: int) -> None:
        progress = updates / max(1, method.updates)
        run.report(
            architect(method, run, network, library), progress=progress, interactions=rounds, samples_trained=samples
        )
        run.save(library, network.state_dict(), {"updates": updates})

    with one_thread():
        if not saved:
            for _ in range(method.pretrain_updates if method.pretrain else 0):
                programs = [
                    goals.random_program(goals.rng.randint(1, goals.most_blocks)) for _ in range(PRETRAINING_BATCH // 4)
                ]
                descend(learning.imitation_loss(network, moves, programs * 4, goals.rng))
                samples += PRETRAINING_BATCH
            report(0)
        for update in range(done + 1, method.updates + 1):
            optimiser.param_groups[0]["lr"] = method.learning_rate * min(1, 2 * (1 - (update - 1) / method.updates))
            stage = update / (CURRICULUM_SHARE * method.updates) if method.curriculum else 1
            batch = [goals.curriculum(stage) for _ in range(method.episodes)]
            if isinstance(method, AlphaZeroSettings):
                examples = learning.self_play(network, moves, batch, method.simulations, rng)
                for _ in range(SEARCH_PASSES):
                    descend(learning.search_loss(network, moves, examples))
                rounds, samples = rounds + len(examples), samples + SEARCH_PASSES * len(examples)
            elif isinstance(method, ReinforceSettings):
                trajectories = learning.roll_out(network, moves, batch, rng)
                policy, value, entropy = learning.reinforce_losses(network, moves, trajectories)
                descend(policy + value - method.entropy * entropy)
                played = sum(len(steps) for steps, _ in trajectories)
                rounds, samples = rounds + played, samples + played
            if update % -(-method.updates // REPORTS) == 0 or update == method.updates:
                report(update)
