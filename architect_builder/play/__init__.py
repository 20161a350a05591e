"""The game for people. `human` and `human_series` are its logic. The rest draws it, and needs the `play` extra."""
