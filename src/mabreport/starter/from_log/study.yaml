# yaml-language-server: $$schema=study.schema.json
# Build the report with `mabreport run`, or with `mabreport run --watch` while you edit.
title: An even split against a bandit
authors: []  # needed for `mabreport freeze`, as in [Your Name]
seed: 1
steps: $steps  # the size of the test that you plan; the log has $pulls pulls
episodes: 1000  # how often each test is simulated
environments:
  - &log
    label: As logged
    kind: data
    $log
    batch: $batch  # rewards become known once in so many steps: set it to a day's traffic
    # delay: 0  # the steps that pass before a reward can become known
    # names: [one, another]  # picks arms; the first is the control
  - <<: *log  # the same keys as above
    label: Equal arms
    pooled: true  # every arm pays the rewards of all, so any significant result is a false alarm
agents:
  - {policy: uniform, label: Even split}
  - {policy: thompson}
text: discussion.md  # your own words, around live numbers
