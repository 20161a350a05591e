"""The PettingZoo and Gymnasium environments: thin adapters over `game`."""
