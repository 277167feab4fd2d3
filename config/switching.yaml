# yaml-language-server: $schema=../docs/study.schema.json
# The forgetful forms of UCB are those of Garivier and Moulines, 2011.
title: When the best arm changes
authors: [The mabreport developers]
seed: 1
steps: 10000
episodes: 4000
horizons: [3000]
environment:
  kind: bernoulli
  means: [0.5, 0.3, 0.4]
  changes:
    - {step: 3001, means: [0.5, 0.3, 0.9]}
    - {step: 5001, means: [0.5, 0.3, 0.4]}
agents:
  - {policy: ucb, label: UCB, c: 0.7}
  - {policy: sliding_window_ucb, label: Sliding window, window: 1000, c: 0.7}
  - {policy: discounted_ucb, label: Discounted, discount: 0.999, c: 0.7}
text: switching.md
