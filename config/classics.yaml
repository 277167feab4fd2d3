# yaml-language-server: $schema=../docs/study.schema.json
title: The classic policies on ten Bernoulli arms
authors: [The mabreport developers]
seed: 1
steps: 10000
episodes: 3000
environment:
  kind: bernoulli
  means: [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05]
agents:
  - policy: epsilon_greedy
    epsilon: 0.1
  - policy: epsilon_greedy
    epsilon: 1
    decay: 50  # from step 50 on, ε falls as 50 / step
  - policy: explore_first
    pulls: 50
  - policy: softmax
    temperature: 0.1
  - policy: gradient
    step_size: 0.1
  - policy: ucb
  - policy: kl_ucb
  - policy: thompson
  - policy: count_bonus.py  # a policy of one's own; the other keys are its parameters
    label: Count bonus
    bonus: 1
