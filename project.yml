title: spacy-dd
description: Trains, packages and scores the models. docs/training.md explains the steps.

# Override on the command line: spacy project run all . --vars.protocol paper
vars:
  protocol: release # or paper
  source: git # or a folder that is laid out like assets/corpora
  exclude: NONE # training documents whose id matches this regular expression are left out
  general_steps: 400
  dialogue_steps: 240
  gpu: -1

directories: [assets, corpus, training, metrics]

workflows:
  all: [fetch, convert, pretrain, train, package, evaluate]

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
    help: Train deixis on GUM and the Pear stories; both protocols start from the result
    script:
      - >-
        python -m spacy train configs/deixis.cfg --output training/general/deixis
        --paths.train corpus/general --paths.dev corpus/dev.spacy --paths.cache training/cache
        --training.max_steps ${vars.general_steps} --gpu-id ${vars.gpu}
    deps: [configs/deixis.cfg, corpus/general, corpus/dev.spacy]
    outputs: [training/general/deixis/model-last]

  - name: train
    help: Finish training on the protocol's dialogues
    script:
      - >-
        python -m spacy train configs/deixis-finetune.cfg --output training/${vars.protocol}/deixis
        --paths.weights training/general/deixis/model-last
        --paths.train corpus/${vars.protocol}/train --paths.dev corpus/dev.spacy
        --paths.cache training/cache --training.max_steps ${vars.dialogue_steps} --gpu-id ${vars.gpu}
    deps:
      - configs/deixis-finetune.cfg
      - corpus/${vars.protocol}/train
      - training/general/deixis/model-last
    outputs: ["training/${vars.protocol}/deixis/model-last"]

  - name: tune
    help: Cross-validate the thresholds and the window on the paper protocol's training dialogues
    script:
      - >-
        python -m scripts.tune training/general/deixis/model-last corpus/paper/train
        metrics/tune.md --steps ${vars.dialogue_steps}
    deps: [configs/deixis-finetune.cfg, corpus/paper/train, training/general/deixis/model-last]
    outputs: [metrics/tune.md]

  - name: package
    help: Copy the trained weights to spacy_dd/weights/base (release) or weights/paper (paper)
    script:
      - python -m scripts.package ${vars.protocol}
    deps: ["training/${vars.protocol}/deixis/model-last"]
    no_skip: true

  - name: evaluate
    help: Score the packaged weights on the protocol's test sets
    script:
      - python -m scripts.evaluate ${vars.protocol}
    deps: ["corpus/${vars.protocol}/test"]
    outputs: ["metrics/${vars.protocol}.md"]
    no_skip: true
