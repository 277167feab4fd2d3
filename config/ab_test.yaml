# yaml-language-server: $schema=../docs/study.schema.json
title: What a bandit earns in an A/B test, and what it costs
authors: [The mabreport developers]
seed: 1
steps: 14000  # two weeks of 1,000 visitors a day
episodes: 5000
environments:
  - &log
    label: As logged
    kind: data
    file: ab_test.csv  # made-up data
    arm: variant
    reward: orders
    trials: visitors
    batch: 1000  # orders become known once a day
  - <<: *log  # the same keys as above
    label: Equal arms
    pooled: true  # every arm pays the rewards of all, so any significant result is a false alarm
agents:
  - {policy: uniform, label: Even split}
  - {policy: thompson}
text: ab_test.md
