"""The game for people. `sitting` is its logic; the other modules draw it, and need the `play` extra."""
