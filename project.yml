title: spacy-dd
description: Trains, packages and scores the models. docs/training.md explains the steps.

# Override on the command line: spacy project run all . --vars.protocol paper
vars:
  protocol: release # or paper
  source: git # or a folder that is laid out like assets/corpora
  exclude: NONE # training documents whose id matches this regular expression are left out
  steps:
    general: { deixis: 400, identity: 1200, bridging: 880 }
    dialogue: { deixis: 240, identity: 800, bridging: 160 }
  gpu: -1

directories: [assets, corpus, training, metrics]

workflows:
  train: [pretrain-deixis, pretrain-identity, pretrain-bridging, train-deixis, train-identity, train-bridging]
  tune: [folds, thresholds]
  all:
    - fetch
    - convert
    - pretrain-deixis
    - pretrain-identity
    - pretrain-bridging
    - train-deixis
    - train-identity
    - train-bridging
    - package
    - evaluate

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

  - name: pretrain-deixis
    help: Train deixis and the encoder's mix on GUM and the Pear stories, for both protocols
    script:
      - >-
        python -m spacy train configs/deixis.cfg --output training/general/deixis
        --paths.train corpus/general --paths.dev corpus/dev.spacy --paths.cache training/cache
        --training.max_steps ${vars.steps.general.deixis} --gpu-id ${vars.gpu}
    deps: [configs/deixis.cfg, corpus/general, corpus/dev.spacy]
    outputs: [training/general/deixis/model-last]

  - name: pretrain-identity
    help: Train identity on GUM and the Pear stories, for both protocols
    script:
      - >-
        python -m spacy train configs/identity.cfg --output training/general/identity
        --paths.encoder training/general/deixis/model-last
        --paths.train corpus/general --paths.dev corpus/dev.spacy --paths.cache training/cache
        --training.max_steps ${vars.steps.general.identity} --gpu-id ${vars.gpu}
    deps: [configs/identity.cfg, corpus/general, training/general/deixis/model-last]
    outputs: [training/general/identity/model-last]

  - name: pretrain-bridging
    help: Train bridging on GUMBridge and the Pear stories, for both protocols
    script:
      - >-
        python -m spacy train configs/bridging.cfg --output training/general/bridging
        --paths.encoder training/general/deixis/model-last
        --paths.clusterer training/general/identity/model-last
        --paths.train corpus/general-bridging --paths.dev corpus/dev-bridging.spacy
        --paths.cache training/cache
        --training.max_steps ${vars.steps.general.bridging} --gpu-id ${vars.gpu}
    deps: [configs/bridging.cfg, corpus/general-bridging, training/general/identity/model-last]
    outputs: [training/general/bridging/model-last]

  - name: train-deixis
    help: Finish deixis on the protocol's dialogues
    script:
      - >-
        python -m spacy train configs/deixis-finetune.cfg --output training/${vars.protocol}/deixis
        --paths.weights training/general/deixis/model-last
        --paths.train corpus/${vars.protocol}/train --paths.dev corpus/dev.spacy
        --paths.cache training/cache
        --training.max_steps ${vars.steps.dialogue.deixis} --gpu-id ${vars.gpu}
    deps:
      - configs/deixis-finetune.cfg
      - corpus/${vars.protocol}/train
      - training/general/deixis/model-last
    outputs: ["training/${vars.protocol}/deixis/model-last"]

  - name: train-identity
    help: Finish identity on the protocol's dialogues, among some transcribed speech
    script:
      - >-
        python -m spacy train configs/identity.cfg --output training/${vars.protocol}/identity
        --paths.encoder training/general/deixis/model-last
        --paths.weights training/general/identity/model-last
        --paths.train corpus/${vars.protocol}/train --paths.replay corpus/speech.spacy
        --paths.dev corpus/dev.spacy --paths.cache training/cache
        --training.optimizer.learn_rate.initial_rate 0.001
        --training.max_steps ${vars.steps.dialogue.identity} --gpu-id ${vars.gpu}
    deps:
      - configs/identity.cfg
      - corpus/${vars.protocol}/train
      - corpus/speech.spacy
      - training/general/identity/model-last
    outputs: ["training/${vars.protocol}/identity/model-last"]

  - name: train-bridging
    help: Finish bridging on the protocol's dialogues
    script:
      - >-
        python -m spacy train configs/bridging.cfg --output training/${vars.protocol}/bridging
        --paths.encoder training/general/deixis/model-last
        --paths.clusterer training/${vars.protocol}/identity/model-last
        --paths.weights training/general/bridging/model-last
        --paths.train corpus/${vars.protocol}/train --paths.dev corpus/dev-bridging.spacy
        --paths.cache training/cache --training.optimizer.learn_rate.initial_rate 0.0005
        --training.max_steps ${vars.steps.dialogue.bridging} --gpu-id ${vars.gpu}
    deps:
      - configs/bridging.cfg
      - corpus/${vars.protocol}/train
      - training/general/bridging/model-last
      - training/${vars.protocol}/identity/model-last
    outputs: ["training/${vars.protocol}/bridging/model-last"]

  - name: folds
    help: Train without each third of the paper protocol's training dialogues
    script:
      - >-
        python -m scripts.folds ${vars.steps.dialogue.deixis} ${vars.steps.dialogue.identity}
        ${vars.steps.dialogue.bridging}
    deps: [configs, corpus/paper/train, training/general]
    outputs: [training/folds]

  - name: thresholds
    help: Score a range of settings on the dialogues that each fold left out
    script:
      - python -m scripts.tune
    deps: [training/folds]
    no_skip: true

  - name: package
    help: Copy the trained weights to spacy_dd/weights/base (release) or weights/paper (paper)
    script:
      - python -m scripts.package ${vars.protocol}
    deps:
      - training/${vars.protocol}/deixis/model-last
      - training/${vars.protocol}/identity/model-last
      - training/${vars.protocol}/bridging/model-last
    no_skip: true

  - name: evaluate
    help: Score the packaged weights on the protocol's test sets
    script:
      - python -m scripts.evaluate ${vars.protocol}
    deps: ["corpus/${vars.protocol}/test"]
    outputs: ["metrics/${vars.protocol}.md"]
    no_skip: true

  - name: benchmark
    help: Measure the packaged pipeline's time and memory on meetings
    script:
      - python -m benchmarks.scaling corpus/release/train/AMI.spacy metrics/benchmark.md
    deps: [corpus/release/train/AMI.spacy]
    no_skip: true
