# yaml-language-server: $schema=../docs/study.schema.json
title: Tracking arms that drift
authors: [The mabreport developers]
seed: 1
steps: 10000
episodes: 2000
environment:
  kind: gaussian
  means: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
  drift: 0.01  # the std of the random step that each mean takes after every step
agents:
  - policy: epsilon_greedy
    label: Sample means
    epsilon: 0.1
  - policy: epsilon_greedy
    label: Constant step size
    epsilon: 0.1
    step_size: 0.1  # old rewards fade
