# yaml-language-server: $schema=study.schema.json
# Build the report with `mabreport run`, or with `mabreport run --watch` while you edit.
title: My bandit study
authors: []  # needed for `mabreport freeze`, as in [Your Name]
seed: 1
steps: 1000  # in each episode
episodes: 1000  # for each agent
environment:  # or `environments:`, with a list of them
  kind: bernoulli  # or gaussian, student_t, poisson, exponential, or data for a log
  means: [0.3, 0.5, 0.7]  # or `arms: 10`, to draw new means for each episode
agents:  # there are also thompson, kl_ucb, exp3 and ten more, and any my_policy.py of your own
  - policy: epsilon_greedy
    epsilon: [0.05, 0.5]  # a list is a sweep: one agent per value
  - policy: ucb
text: discussion.md  # your own words, around live numbers
# templates: templates  # a folder of .j2 and .css files that take the place of the report's own
# pdf: true  # each figure as PDF too
