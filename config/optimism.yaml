# yaml-language-server: $schema=../docs/study.schema.json
title: What optimism buys, and what it costs
authors: [The mabreport developers]
seed: 1
steps: 500
episodes: 10000
environment:
  kind: gaussian
  means: [0.392, -0.206, 0.686, 0.475, -0.701]
agents:
  - policy: epsilon_greedy
    label: Neutral start
    epsilon: 0.1
    step_size: 0.1  # estimates move a tenth of the way to each reward
    initial: 0
  - policy: epsilon_greedy
    label: Optimistic start
    epsilon: 0.1
    step_size: 0.1
    initial: 3  # far above every true mean
text: optimism.md
