# yaml-language-server: $schema=../docs/study.schema.json
# After chapter 2 of Sutton and Barto, Reinforcement Learning: An Introduction, second edition.
title: The ten-armed testbed
authors: [The mabreport developers]
seed: 1
steps: 1000
episodes: 2000
environment:
  kind: gaussian
  arms: 10  # each episode draws its own means from the prior
  prior: {mean: 0, std: 1}
agents:
  - policy: epsilon_greedy
    label: Greedy
    epsilon: 0
  - policy: epsilon_greedy
    epsilon: [0.01, 0.1]
  - policy: epsilon_greedy
    label: Optimistic greedy
    epsilon: 0
    initial: 5
    step_size: 0.1
  - policy: ucb
    c: 2
  - policy: gradient
    step_size: 0.1
