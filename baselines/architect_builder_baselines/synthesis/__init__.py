"""Architects that write their own programs. `search` and `tables` need only NumPy; the rest needs the `pace` extra."""
