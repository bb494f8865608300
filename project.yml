title: spacy-dd
description: Trains, packages and scores the models. docs/training.md explains the steps.

# Override on the command line: spacy project run all . --vars.protocol paper
vars:
  protocol: release # or paper
  source: git # or a folder that is laid out like assets/corpora
  exclude: NONE # training documents whose id matches this regular expression are left out
  profile: cpu # for the published systems; or paper
  gpu: -1
  # A step is one document, or an excerpt of up to 1,200 words.
  steps:
    base: 1600
    fast: 1200
    distil: 450
    paper: 210
    release: 520
    grid: 300 # for each point of the deixis paper's grid; 0 for as many as the profile has
  rates:
    base: 0.0006
    fast: 0.0008

directories: [assets, corpus, training, metrics]

workflows:
  train: [pretrain, tune, finish]
  train-fast: [label, pretrain-fast, distil, finish-fast]
  papers: [papers-table, papers-grid]
  all:
    - fetch
    - convert
    - pretrain
    - tune
    - finish
    - package
    - evaluate
    - label
    - pretrain-fast
    - distil
    - finish-fast
    - package-fast
    - evaluate-fast

commands:
  - name: fetch
    help: Fetch the corpora and check them
    script:
      - python -m scripts.fetch assets/corpora.toml assets/corpora --source '${vars.source}'
    deps: [assets/corpora.toml]
    outputs: [assets/corpora]

  - name: convert
    help: Convert the corpora to .spacy files for both protocols, and count their labels
    script:
      - python -m scripts.convert assets/corpora corpus --exclude '${vars.exclude}'
    deps: [assets/corpora, scripts/convert.py]
    outputs: [corpus]

  - name: pretrain
    help: Train base on GUM, GUMBridge and the Pear stories, for both protocols
    script:
      - >-
        python -m scripts.train base corpus/general training/base/general
        ${vars.steps.base} 0.0015 --gpu ${vars.gpu}
    deps: [configs/joint.cfg, corpus/general]
    outputs: [training/base/general]

  - name: tune
    help: Cross-validate base on the paper protocol's dialogues, to calibrate it and try settings
    script:
      - >-
        python -m scripts.folds training/base/general
        ${vars.steps.paper} ${vars.rates.base} --gpu ${vars.gpu}
      - python -m scripts.tune
    deps: [corpus/paper/train, training/base/general]
    outputs: [training/base/calibration.json]

  - name: finish
    help: Finish base on the protocol's dialogues
    script:
      - >-
        python -m scripts.finish base ${vars.protocol} training/base/general
        ${vars.steps.paper} ${vars.steps.release} ${vars.rates.base} --gpu ${vars.gpu}
    deps: ["corpus/${vars.protocol}/train", training/base/general]
    outputs: ["training/base/${vars.protocol}"]

  - name: package
    help: Copy base to spacy_dd/weights (release) or weights/paper (paper)
    script:
      - python -m scripts.package base ${vars.protocol}
    deps: ["training/base/${vars.protocol}", training/base/calibration.json]
    no_skip: true

  - name: evaluate
    help: Score the packaged base on the protocol's test sets, then its headline scores in fp32
    script:
      - python -m scripts.evaluate base ${vars.protocol}
      - python -m scripts.evaluate base ${vars.protocol} --backend torch --brief
    deps: ["corpus/${vars.protocol}/test"]
    no_skip: true

  - name: label
    help: Have the packaged base label meetings and chats
    script:
      - >-
        python -m scripts.label ${vars.protocol} training/model-labelled-${vars.protocol}.jsonl
        ${vars.steps.distil}
    deps: [assets/corpora/unlabelled, "training/base/${vars.protocol}"]
    outputs: ["training/model-labelled-${vars.protocol}.jsonl"]

  - name: pretrain-fast
    help: Train fast on GUM, GUMBridge and the Pear stories, for both protocols
    script:
      - >-
        python -m scripts.train fast corpus/general training/fast/general
        ${vars.steps.fast} 0.002 --gpu ${vars.gpu}
    deps: [configs/joint.cfg, corpus/general]
    outputs: [training/fast/general]

  - name: distil
    help: Train fast on the model-labelled conversations
    script:
      - >-
        python -m scripts.train fast training/model-labelled-${vars.protocol}.jsonl
        training/fast/${vars.protocol}-distilled ${vars.steps.distil} 0.0015
        --start training/fast/general --replay corpus/general --gpu ${vars.gpu}
    deps: ["training/model-labelled-${vars.protocol}.jsonl", training/fast/general]
    outputs: ["training/fast/${vars.protocol}-distilled"]

  - name: finish-fast
    help: Finish fast on the protocol's dialogues
    script:
      - >-
        python -m scripts.finish fast ${vars.protocol} training/fast/${vars.protocol}-distilled
        ${vars.steps.paper} ${vars.steps.release} ${vars.rates.fast} --gpu ${vars.gpu}
    deps: ["corpus/${vars.protocol}/train", "training/fast/${vars.protocol}-distilled"]
    outputs: ["training/fast/${vars.protocol}"]

  - name: package-fast
    help: Copy fast to spacy_dd/weights (release) or weights/paper (paper)
    script:
      - python -m scripts.package fast ${vars.protocol}
    deps: ["training/fast/${vars.protocol}", training/base/calibration.json]
    no_skip: true

  - name: evaluate-fast
    help: Score the packaged fast on the protocol's test sets, in int8 and in fp32
    script:
      - python -m scripts.evaluate fast ${vars.protocol} --brief
      - python -m scripts.evaluate fast ${vars.protocol} --backend torch --brief
    deps: ["corpus/${vars.protocol}/test"]
    no_skip: true

  - name: benchmark
    help: Measure the packaged models' speed, start-up and memory on meetings
    script:
      - python -m benchmarks.speed assets/corpora/unlabelled/ami metrics/speed.md
      - python -m benchmarks.scaling assets/corpora/unlabelled/ami metrics/scaling.md
    deps: [assets/corpora/unlabelled/ami]
    no_skip: true

  - name: papers-table
    help: Train and score every published system and ablation
    script:
      - python -m scripts.papers.table --profile ${vars.profile} --gpu ${vars.gpu}
    deps: [corpus/paper]
    no_skip: true

  - name: papers-grid
    help: Tune the deixis paper's model as the paper does, leaving one corpus out
    script:
      - python -m scripts.papers.grid --steps ${vars.steps.grid} --profile ${vars.profile} --gpu ${vars.gpu}
    deps: [corpus/paper]
    no_skip: true
