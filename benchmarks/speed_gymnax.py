"""gymnax's CartPole under random play. `speed.py --gymnax PYTHON` runs this with that Python."""

import json
import sys

import gymnax
import jax
from timing import race

STEPS = 200


def main(lanes: int) -> None:
    """Print its steps a CPU-second as JSON: called from Python, and inside one compiled loop."""
    env, settings = gymnax.make("CartPole-v1")
    keys = jax.random.split(jax.random.key(0), (STEPS, lanes))
    actions = jax.random.randint(jax.random.key(1), (STEPS, lanes), 0, 2)
    _, first = jax.vmap(lambda key: env.reset(key, settings))(keys[0])

    @jax.jit
    @jax.vmap
    def step(state, given):
        key, action = given
        observation, state, *outcome, _ = env.step(key, state, action, settings)
        return state, (observation, outcome)

    by_step = list(zip(keys, actions, strict=True))
    loop = jax.jit(lambda: jax.lax.scan(step, first, (keys, actions)))

    def called() -> int:
        state = first
        for given in by_step:
            state, _ = step(state, given)
        jax.block_until_ready(state)
        return STEPS * lanes

    def scanned() -> int:
        jax.block_until_ready(loop())
        return STEPS * lanes

    print(json.dumps(race({"`jit` and `vmap`": called, "inside `lax.scan`": scanned})))


if __name__ == "__main__":
    main(int(sys.argv[1]))
