"""`ArchitectBuilderTokens-v0` in each API: the usual environments, with tokens for the architect's action."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from architect_builder.envs import chance
from architect_builder.envs.base import GameEnv
from architect_builder.envs.both_seats import BothSeatsVectorEnv
from architect_builder.envs.copies import Copies
from architect_builder.envs.grids import Array
from architect_builder.envs.libraries import Libraries
from architect_builder.envs.one_episode import OneEpisode
from architect_builder.envs.options import Fixed, Options, TokenOptions
from architect_builder.envs.single import ArchitectBuilderEnv
from architect_builder.envs.token_batch import TokenBatch, TokenPartners
from architect_builder.envs.two_seats import METADATA, ArchitectBuilderAEC, ArchitectBuilderParallel
from architect_builder.envs.vector import ArchitectBuilderVectorEnv
from architect_builder.errors import InputError, check_int
from architect_builder.game import (
    ARCHITECT,
    BUILDER,
    TOKENS,
    TOKENS_ID,
    Role,
    TokenLayout,
    TokenRules,
    TokenState,
    View,
)
from architect_builder.game.round import NOTHING
from architect_builder.game.tokens import checked_tokens, code_for


class _Tokens(GameEnv):
    """Its options and spaces."""

    game = TOKENS
    _options, _rule_options, _state_form = TokenOptions, TokenOptions.RULES, TokenState
    message_length: Any = Fixed("message_length")
    vocab_size: Any = Fixed("vocab_size")
    permutation: Any = Fixed("permutation")
    rules: TokenRules
    layout: TokenLayout

    def _rules_from(self, o: Any, given: Mapping[str, Any]) -> TokenRules:
        return TokenRules(**given, permuted=o.permutation is not None)

    def _set_up(self, o: Any) -> dict[str, Any]:
        if o.library == "growing":
            raise InputError("the token game's library is fixed; give library='primitives', 'full' or a Library")
        self.scenes, self._swaps = self.task.split(o.split), None
        if o.permutation is not None:
            seed = check_int("permutation", o.permutation, 0)
            self._swaps = chance.draw_swaps(seed, self.rules.message_length, self.rules.vocab_size)
        capacity = (
            self.task.library.capacity if o.capacity is None and o.library in (None, "primitives") else o.capacity
        )
        self._libraries = Libraries(self.task, self.rules, Options(library=o.library, capacity=capacity), False)
        self.layout = TokenLayout(self.task.board, self._libraries.capacity, self.rules)
        if self._scripted:
            code_for(self._libraries.game().moves(self._other), self.rules)  # so that it refuses now, if it must
        return {}

    def _swapped(self, tokens: Any, misheard: Any) -> Any:
        """What arrives in place of `tokens` of shape (..., message_length), given what noise delivers."""
        assert self._swaps is not None
        return np.where(np.equal(misheard, NOTHING), self._swaps[np.arange(self.message_length), tokens], misheard)

    def has_mask(self, role: Role) -> bool:
        return role == BUILDER

    def _action_space_of(self, role: Role) -> spaces.Space[Any]:
        if role == ARCHITECT:
            return spaces.MultiDiscrete([self.vocab_size] * self.message_length)
        return super()._action_space_of(role)

    def checked_action(self, role: Role, action: Any) -> Any:
        if role == ARCHITECT:
            tokens = action.tolist() if isinstance(action, np.ndarray) else action
            return checked_tokens("the architect's action", self.rules, tokens)
        return GameEnv.checked_action(self, role, action)

    def _misheard(self, key: Any, played: Any, position: Any) -> Any:
        return chance.draw_misheard(key, played * self.message_length + position, self.rules.noise, self.vocab_size)


class _OneGame(_Tokens, OneEpisode):
    def _channel_delivers(self, state: Any, action: Any) -> Any:
        positions = range(self.message_length)
        misheard = [self._misheard(self._key, state.round, at) for at in positions] if self.rules.noise else None
        if self._swaps is None:
            return misheard
        return self._swapped(action, misheard or NOTHING).tolist()


class _ManyGames(_Tokens, Copies):
    _batch: TokenBatch
    _batch_form = TokenBatch

    def _checked_actions(self, role: Role, actions: Any) -> Array:
        if role == BUILDER:
            return super()._checked_actions(role, actions)
        tokens = self._whole_numbers(actions, (self.num_envs, self.message_length))
        if tokens.view(np.uint64).max() >= self.vocab_size:
            self.checked_action(role, np.asarray(actions)[tokens.view(np.uint64).max(1).argmax()])
        return tokens

    def _speak(self, actions: Array, speaking: Array) -> None:
        misheard = NOTHING
        if self.rules.noise:
            played, positions = (
                self._batch.instructions.view(np.uint64),
                np.arange(self.message_length, dtype=np.uint64),
            )
            misheard = self._misheard(self._keys[:, None], played[:, None], positions).view(np.int64)
        self._batch.send(actions, speaking, misheard if self._swaps is None else self._swapped(actions, misheard))


class TokensAEC(_OneGame, ArchitectBuilderAEC):
    """The token game in PettingZoo's AEC API."""

    metadata = {**METADATA, "name": TOKENS_ID}  # noqa: RUF012


class TokensParallel(_OneGame, ArchitectBuilderParallel):
    """The token game in PettingZoo's parallel API."""

    metadata = TokensAEC.metadata


class TokensEnv(_OneGame, ArchitectBuilderEnv):
    """One seat of the token game. The default partners speak the plain code."""

    def _scripted_move(self, view: View) -> Any:
        code = code_for(view.moves, self.rules)
        return code.read(view.word) if view.role == BUILDER else code.say(super()._scripted_move(view))


class TokensVectorEnv(_ManyGames, ArchitectBuilderVectorEnv):
    """Copies of `TokensEnv`, stepped as arrays."""

    _partners_form = TokenPartners


class TokensBothSeats(_ManyGames, BothSeatsVectorEnv):
    """Copies of the two-seat token game. The architects' actions have shape (copies, message_length)."""
