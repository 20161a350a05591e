"""pace-plus beside MaskablePPO on the towers. They are given different things, so each is on its own track."""

import tempfile

import architect_builder

for method, options in (("pace-plus", {}), ("maskable-ppo", {"steps": 8_000, "library": "full", "reports": 2})):
    with tempfile.TemporaryDirectory() as out:
        summary = architect_builder.train(method, out, task="towers", pictures=False, **options).summary
    track = summary["track"]
    print(f"{method}: {summary['instructions']:.2f} instructions, {summary['scene_accuracy']:.0%} of scenes")
    print(f"  given {track['supervision']}; partner: {track['partner']}")
