# yaml-language-server: $schema=../docs/study.schema.json
title: ε-greedy in the long run
authors: [The mabreport developers]
seed: 1
steps: 10000
episodes: 1000
environment:
  kind: bernoulli
  means: [0.3, 0.5, 0.7]
agents:
  - policy: epsilon_greedy
    epsilon: [0, 0.0001, 0.25, 0.5, 0.75, 1]  # a list is a sweep: one agent per value
float16_demo: true
