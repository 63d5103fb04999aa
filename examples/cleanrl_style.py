"""PPO in one file, in CleanRL's style, on our native vector: `python cleanrl_style.py [STEPS]`."""

import sys

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import nn

ENV = "nm_envs:nm_envs/CarDrive-v0"
LANES, HORIZON, EPOCHS, MINIBATCHES = 32, 64, 4, 8
GAMMA, LAMBDA, CLIP, LEARNING_RATE = 0.99, 0.95, 0.2, 1e-3


def network(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


class Agent(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.actor, self.critic = network(inputs, outputs), network(inputs, 1)
        self.log_spread = nn.Parameter(torch.full((outputs,), -0.5))

    def choices(self, observations):
        spread = self.log_spread.exp()
        return torch.distributions.Normal(self.actor(observations), spread, validate_args=False)

    def value(self, observations):
        return self.critic(observations).squeeze(-1)


@torch.no_grad()
def collect(envs, agent, observations, earned, returns):
    """A batch of steps with their advantages, and the observations to go on from."""
    steps = []
    for _ in range(HORIZON):
        choices = agent.choices(observations)
        actions = choices.sample()
        following, rewards, terminated, truncated, info = envs.step(actions.numpy())
        ended, last = terminated | truncated, following.copy()
        earned += rewards
        for lane in np.flatnonzero(ended):  # these lanes have begun their next episodes already
            last[lane] = info["final_obs"][lane]
            returns.append(earned[lane])
            earned[lane] = 0
        values = agent.value(observations)
        future = agent.value(torch.from_numpy(last)) * torch.from_numpy(~terminated)
        errors = torch.from_numpy(rewards).float() + GAMMA * future - values
        log_chances = choices.log_prob(actions).sum(-1)
        steps.append((observations, actions, log_chances, values, errors, torch.from_numpy(~ended)))
        observations = torch.from_numpy(following)
    *batch, advantages, goes_on = map(torch.stack, zip(*steps, strict=True))
    for step in reversed(range(HORIZON - 1)):
        advantages[step] += GAMMA * LAMBDA * goes_on[step] * advantages[step + 1]
    return [part.flatten(0, 1) for part in (*batch, advantages)], observations


def update(agent, optimiser, batch):
    for _ in range(EPOCHS):
        for rows in torch.randperm(LANES * HORIZON).chunk(MINIBATCHES):
            observations, actions, log_chances, values, advantages = (part[rows] for part in batch)
            ratios = (agent.choices(observations).log_prob(actions).sum(-1) - log_chances).exp()
            scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            gains = torch.min(ratios * scaled, ratios.clamp(1 - CLIP, 1 + CLIP) * scaled)
            value_loss = (agent.value(observations) - values - advantages).square().mean()
            optimiser.zero_grad()
            (0.5 * value_loss - gains.mean()).backward()
            optimiser.step()


def main(steps=200_000):
    torch.manual_seed(0)
    envs = gym.make_vec(ENV, LANES, autoreset_mode=AutoresetMode.SAME_STEP)
    agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.shape[0])
    optimiser = torch.optim.Adam(agent.parameters(), LEARNING_RATE)
    observations, earned, returns = torch.from_numpy(envs.reset(seed=0)[0]), np.zeros(LANES), []
    for _ in range(steps // (LANES * HORIZON)):
        batch, observations = collect(envs, agent, observations, earned, returns)
        update(agent, optimiser, batch)
    envs.close()
    return np.mean(returns[-LANES:])


if __name__ == "__main__":
    print(f"mean return of the last episodes {main(*map(int, sys.argv[1:])):.1f}")
