"""Frames a CPU-second in `rgb_array` mode, beside BipedalWalker-v3. All are 600 x 400.

    python benchmarks/rendering.py

Actions are random. Only `render()` is timed. The target is twice BipedalWalker's rate.
"""

import time

import gymnasium as gym

from nm_envs.registry import environments

FRAMES = 600


def frame_rate(env_id: str) -> float:
    """Frames a CPU-second."""
    with gym.make(env_id, render_mode="rgb_array") as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        env.render()
        seconds = 0.0
        for _ in range(FRAMES):
            *_, terminated, truncated, _ = env.step(env.action_space.sample())
            began = time.process_time()
            env.render()
            seconds += time.process_time() - began
            if terminated or truncated:
                env.reset()
    return FRAMES / seconds


def main() -> None:
    """Print the table."""
    peer = frame_rate("BipedalWalker-v3")
    print(f"{'BipedalWalker-v3':18}{peer:8,.0f} frames/s")
    for name, env_id in environments().items():
        rate = frame_rate(env_id)
        print(f"{name:18}{rate:8,.0f} frames/s {rate / peer:6.1f}x")


if __name__ == "__main__":
    main()
