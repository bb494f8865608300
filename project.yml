title: spacy-dd
description: Trains, packages and scores the models. docs/training.md explains the steps.

# Override on the command line: spacy project run all . --vars.protocol paper
vars:
  protocol: release # or paper
  source: git # or a folder that is laid out like assets/corpora
  exclude: NONE # training documents whose id matches this regular expression are left out
  profile: cpu # for the published systems; or paper
  gpu: -1
  workers: 2 # processes that teach fast
  # A step is one document, or an excerpt of up to 1,200 words.
  steps:
    base: 1600
    large: 800
    self_train: 600
    teach: 1400
    fast: 2600
    teach_fast: 4400
    paper: 210
    release: 700
    relink: 800
    grid: 300 # for each point of the deixis paper's grid; 0 for as many as the profile has
  # How many chats and excerpts of meetings are model-labelled for each.
  labelled:
    base: 450
    fast: 1400
    teach_fast: 2000 # which is all of them
  # For finishing.
  rates:
    base: 0.0006
    large: 0.0005
    fast: 0.0008

directories: [assets, corpus, training, metrics]

workflows:
  train:
    [pretrain, teacher, large-teacher, label, self-train, second-teachers, label-fast, teach, finish]
  train-fast: [label-fast, distil, label-again, teach-fast, finish-fast]
  papers: [papers-table, papers-grid]
  all:
    - fetch
    - convert
    - pretrain
    - teacher
    - large-teacher
    - label
    - self-train
    - second-teachers
    - label-fast
    - teach
    - finish
    - package
    - evaluate
    - distil
    - label-again
    - teach-fast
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
    help: Train base on GUM, GUMBridge and the Pear stories
    script:
      - >-
        python -m scripts.train base corpus/general training/base/general
        ${vars.steps.base} 0.0015 --gpu ${vars.gpu}
    deps: [configs/joint.cfg, corpus/general]
    outputs: [training/base/general]

  - name: tune
    help: Cross-validate the teacher on the paper protocol's dialogues, to try settings
    script:
      - >-
        python -m scripts.folds training/base/general
        ${vars.steps.paper} ${vars.rates.base} --gpu ${vars.gpu}
      - python -m scripts.tune
    deps: [corpus/paper/train, training/base/general]
    outputs: [metrics/tune.md]

  - name: teacher
    help: Finish base on the paper protocol's dialogues, as a teacher for both protocols
    script:
      - >-
        python -m scripts.train base corpus/paper/train training/base/teacher
        ${vars.steps.paper} ${vars.rates.base} --start training/base/general
        --replay corpus/general --gpu ${vars.gpu}
    deps: [corpus/paper/train, training/base/general]
    outputs: [training/base/teacher]

  - name: large-teacher
    help: Train deixis and bridging on roberta-large in the same two stages
    script:
      - >-
        python -m scripts.train large corpus/general training/large/general
        ${vars.steps.large} 0.001 --gpu ${vars.gpu}
      - >-
        python -m scripts.train large corpus/paper/train training/large/teacher
        ${vars.steps.paper} ${vars.rates.large} --start training/large/general
        --replay corpus/general --gpu ${vars.gpu}
    deps: [configs/joint.cfg, corpus/general, corpus/paper/train]
    outputs: [training/large/teacher]

  - name: label
    help: Have the two teachers label meetings and chats together
    script:
      - >-
        python -m scripts.label training/labelled-by-both ${vars.labelled.base}
        training/base/teacher/model-last training/large/teacher/model-last
    deps: [assets/corpora/unlabelled, training/base/teacher, training/large/teacher]
    outputs: [training/labelled-by-both]

  - name: self-train
    help: Train base further on those model-labelled conversations
    script:
      - >-
        python -m scripts.train base training/labelled-by-both training/base/self-trained
        ${vars.steps.self_train} 0.001 --start training/base/teacher
        --replay corpus/general --gpu ${vars.gpu}
    deps: [training/labelled-by-both, training/base/teacher]
    outputs: [training/base/self-trained]

  - name: second-teachers
    help: Finish that base on the paper protocol's dialogues, then each teacher's linker alone
    script:
      - >-
        python -m scripts.train base corpus/paper/train training/base/self-trained-finished
        ${vars.steps.paper} ${vars.rates.base} --start training/base/self-trained
        --replay corpus/general --gpu ${vars.gpu}
      - >-
        python -m scripts.relink base corpus/paper/train training/base/self-trained-finished
        training/base/second-teacher ${vars.steps.relink}
      - >-
        python -m scripts.relink large corpus/paper/train training/large/teacher
        training/large/second-teacher ${vars.steps.relink}
    deps: [corpus/paper/train, training/base/self-trained, training/large/teacher]
    outputs: [training/base/second-teacher, training/large/second-teacher]

  - name: label-fast
    help: Have the teacher on roberta-base label more of the meetings and chats
    script:
      - >-
        python -m scripts.label training/labelled-by-base ${vars.labelled.fast}
        training/base/teacher/model-last
    deps: [assets/corpora/unlabelled, training/base/teacher]
    outputs: [training/labelled-by-base]

  - name: teach
    help: Train base on the second teachers' vectors and probabilities for those conversations
    script:
      - >-
        python -m scripts.teach base training/base/second-teacher training/base/taught
        ${vars.steps.teach} 0.001
    deps: [training/labelled-by-base, training/base/second-teacher, training/large/second-teacher]
    outputs: [training/base/taught]

  - name: finish
    help: Finish base on the dialogues that the protocol adds, if any
    script:
      - python -m scripts.finish base ${vars.protocol} ${vars.steps.release} ${vars.rates.base}
    deps: ["corpus/${vars.protocol}/train", training/base/taught]
    outputs: ["training/base/${vars.protocol}"]

  - name: package
    help: Calibrate base, and copy it to spacy_dd/weights (release) or weights/paper (paper)
    script:
      - python -m scripts.package base ${vars.protocol}
    deps: ["training/base/${vars.protocol}", corpus/dev.spacy]
    no_skip: true

  - name: evaluate
    help: Score the packaged base on the protocol's test sets, then its headline scores in fp32
    script:
      - python -m scripts.evaluate base ${vars.protocol}
      - python -m scripts.evaluate base ${vars.protocol} --backend torch --brief
    deps: ["corpus/${vars.protocol}/test"]
    no_skip: true

  - name: distil
    help: Train fast on the first teacher's labels, on the paper protocol's, then its linker alone
    script:
      - >-
        python -m scripts.train fast training/labelled-by-base training/fast/distilled
        ${vars.steps.fast} 0.002 --replay corpus/general --gpu ${vars.gpu}
      - >-
        python -m scripts.train fast corpus/paper/train training/fast/distilled-finished
        ${vars.steps.paper} ${vars.rates.fast} --start training/fast/distilled
        --replay corpus/general --gpu ${vars.gpu}
      - >-
        python -m scripts.relink fast corpus/paper/train training/fast/distilled-finished
        training/fast/relinked ${vars.steps.relink}
    deps: [configs/joint.cfg, training/labelled-by-base, corpus/general, corpus/paper/train]
    outputs: [training/fast/relinked]

  - name: label-again
    help: Have the taught base label the meetings and chats
    script:
      - >-
        python -m scripts.label training/labelled-by-taught ${vars.labelled.teach_fast}
        training/base/taught/model-last
    deps: [assets/corpora/unlabelled, training/base/taught]
    outputs: [training/labelled-by-taught]

  - name: teach-fast
    help: Train fast on the taught base's vectors and probabilities for those conversations
    script:
      - >-
        python -m scripts.teach fast training/fast/relinked training/fast/taught
        ${vars.steps.teach_fast} 0.002 --workers ${vars.workers}
    deps: [training/fast/relinked, training/base/taught, training/labelled-by-taught]
    outputs: [training/fast/taught]

  - name: finish-fast
    help: Finish fast on the dialogues that the protocol adds, if any
    script:
      - >-
        python -m scripts.finish fast ${vars.protocol} ${vars.steps.release} ${vars.rates.fast}
        --workers ${vars.workers}
    deps: ["corpus/${vars.protocol}/train", training/fast/taught]
    outputs: ["training/fast/${vars.protocol}"]

  - name: package-fast
    help: Calibrate fast, and copy it to spacy_dd/weights (release) or weights/paper (paper)
    script:
      - python -m scripts.package fast ${vars.protocol}
    deps: ["training/fast/${vars.protocol}", corpus/dev.spacy]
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
