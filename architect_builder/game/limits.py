"""The largest inputs that the package accepts."""

MAX_SIDE = 32
MAX_CAPACITY = 512
MAX_SHAPES = 2_000
MAX_SHAPES_PER_SCENE = 5
MAX_SHAPE_BLOCKS = 64
MAX_ROUNDS = 10_000
MAX_SHAPE_FILE_BYTES = 1_000_000
MAX_VECTOR_BYTES = 4_000_000_000  # one step's observations and masks
