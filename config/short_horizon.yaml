# yaml-language-server: $schema=../docs/study.schema.json
title: How much to explore when time is short
authors: [The mabreport developers]
seed: 1
steps: 500
episodes: 100000  # neighbouring values of ε differ little, and it takes many episodes to separate them
environment:
  kind: bernoulli
  means: [0.3, 0.5, 0.7]
agents:
  - policy: epsilon_greedy
    epsilon: [0, 0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3, 0.4, 0.5]
text: short_horizon.md
