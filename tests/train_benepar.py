"""Trains a small benepar model on a file of bracketed trees: train_benepar.py TREES OUTPUT"""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import torch
from benepar import decode_chart, nkutil, parse_chart
from nltk import Tree
from transformers import AutoModel, AutoTokenizer

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
source, output = map(Path, sys.argv[1:])
AutoModel.from_pretrained(ENCODER, num_hidden_layers=2).save_pretrained(output)
AutoTokenizer.from_pretrained(ENCODER).save_pretrained(output)

text = re.sub(r"\(([A-Z]+)-[A-Z-]+", r"(\1", source.read_text("utf8")).replace("(ROOT", "(TOP")
trees = [tree for tree in map(Tree.fromstring, text.strip().split("\n\n")) if len(tree.pos()) < 13]
tags = {tag: i for i, tag in enumerate(sorted({tag for t in trees for _, tag in t.pos()}))}
settings = nkutil.HParams(
    **dict.fromkeys(("use_chars_lstm", "use_encoder"), False),
    **dict.fromkeys(("use_pretrained", "predict_tags", "force_root_constituent"), True),
    **dict.fromkeys(("d_model", "d_label_hidden", "d_tag_hidden"), 128),
    pretrained_model=str(output),
    tag_loss_scale=1.0,
)
torch.manual_seed(0)
parser = parse_chart.ChartParser(tags, decode_chart.ChartDecoder.build_vocab(trees), None, settings)
examples = [
    SimpleNamespace(words=t.leaves(), space_after=[True] * len(t.leaves()), tree=t, pos=t.pos)
    for t in trees
]
optimizer = torch.optim.Adam(parser.parameters(), 5e-4)
for _ in range(120):
    batch = [examples[i] for i in torch.randperm(len(examples))[:12]]
    optimizer.zero_grad()
    for _, part in parser.encode_and_collate_subbatches(batch, 2000):
        parser.compute_loss(part).backward()
    optimizer.step()

parser.pretrained_model.config.benepar = parser.config
parser.pretrained_model.config.save_pretrained(output)
torch.save(parser.state_dict(), output / "benepar_model.bin")
