# yaml-language-server: $schema=../docs/study.schema.json
title: How long to explore depends on the gap
authors: [The mabreport developers]
seed: 1
steps: 1000
episodes: 10000
environment:
  kind: gaussian
  arms: 2
  best: 0
  gap: [0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1]  # a list is a sweep: one environment per value
agents:
  - policy: explore_first
    pulls: [25, 50, 100]
  - policy: ucb
text: gap.md
