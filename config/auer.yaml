# yaml-language-server: $schema=../docs/study.schema.json
# The problems of Auer, Cesa-Bianchi and Fischer, Finite-time Analysis of the Multiarmed Bandit Problem, 2002.
title: Five policies on seven classic problems
authors: [The mabreport developers]
seed: 1
steps: 10000
episodes: 2000
environments:
  - {label: 0.9 vs 0.6, kind: bernoulli, means: [0.9, 0.6]}
  - {label: 0.9 vs 0.8, kind: bernoulli, means: [0.9, 0.8]}
  - {label: 0.55 vs 0.45, kind: bernoulli, means: [0.55, 0.45]}
  - {label: 0.9 vs nine of 0.6, kind: bernoulli, arms: 10, best: 0.9, gap: 0.3}
  - {label: 0.9 down to 0.6, kind: bernoulli, means: [0.9, 0.8, 0.8, 0.8, 0.7, 0.7, 0.7, 0.6, 0.6, 0.6]}
  - {label: 0.9 vs nine of 0.8, kind: bernoulli, arms: 10, best: 0.9, gap: 0.1}
  - {label: 0.55 vs nine of 0.45, kind: bernoulli, arms: 10, best: 0.55, gap: 0.1}
agents:
  - policy: ucb
  - policy: ucb_tuned
  - policy: epsilon_greedy
    label: Decaying ε-greedy
    epsilon: 1
    decay: 100  # from step 100 on, ε falls as 100 / step
  - policy: kl_ucb
  - policy: thompson
text: auer.md
