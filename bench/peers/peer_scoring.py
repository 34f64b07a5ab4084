"""The peer for the melody EA: PyTorch scoring whole tunes with a style's two models.

Usage: peer_scoring.py FORWARD.onnx REVERSED.onnx NOTES

It loads the weights that `style export` wrote, and scores tunes of NOTES steps through both, in
each mode and batch size. The features are random and made beforehand, so it pays nothing for them.
Prints one JSON object of tunes a CPU second, on one thread. Needs torch and onnx.
"""

import json
import sys
import time
from collections.abc import Callable

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

PITCHES, CHARACTERS = 48, 64
BATCHES = (32, 128)
SECONDS = 2.0


class NoteModel(nn.Module):
    def __init__(self, path: str) -> None:
        super().__init__()
        graph = onnx.load(path).graph
        stored = {own.name: torch.tensor(numpy_helper.to_array(own)) for own in graph.initializer}
        self.per_step = graph.input[0].type.tensor_type.shape.dim[1].dim_value
        self.embedding = nn.EmbeddingBag.from_pretrained(stored["embedding"], mode="sum")
        cells, logits = stored["head"].shape
        layers = sum(name.startswith("recurrent_") for name in stored)
        self.lstm = nn.LSTM(self.embedding.embedding_dim, cells, layers)
        self.head = nn.Linear(cells, logits)
        self.pointers = logits - CHARACTERS

        def reordered(gates: Tensor) -> Tensor:
            """The file has the gates as i, f, o, g, and PyTorch as i, f, g, o."""
            i, f, o, g = gates.split(cells)
            return torch.cat([i, f, g, o])

        weights = {}
        for layer in range(layers):
            weights[f"weight_ih_l{layer}"] = reordered(stored[f"input_{layer}"].T)
            weights[f"weight_hh_l{layer}"] = reordered(stored[f"recurrent_{layer}"].T)
            weights[f"bias_ih_l{layer}"] = reordered(stored[f"bias_{layer}"])
            weights[f"bias_hh_l{layer}"] = torch.zeros(4 * cells)
        self.lstm.load_state_dict(weights)
        self.head.load_state_dict({"weight": stored["head"].T, "bias": stored["head_bias"]})

    def forward(self, features: Tensor, pointers: Tensor, targets: Tensor) -> Tensor:
        """Each tune's loss. The arguments go by step and then by tune."""
        embedded = self.embedding(features.flatten(0, 1)).tanh().unflatten(0, features.shape[:2])
        logits = self.head(self.lstm(embedded)[0]).float()
        scores = logits[..., :CHARACTERS].scatter_add(2, pointers, logits[..., CHARACTERS:])
        heads = [scores[..., :PITCHES].log_softmax(2), scores[..., PITCHES:].log_softmax(2)]
        return -torch.cat(heads, 2).gather(2, targets).sum((0, 2))


def rate(models: list[NoteModel], notes: int, batch: int, bf16: bool) -> float:
    first = models[0]
    features = torch.randint(first.embedding.num_embeddings, (notes, batch, first.per_step))
    pointers = torch.randint(CHARACTERS, (notes, batch, first.pointers))
    targets = torch.randint(CHARACTERS, (notes, batch, 2))

    def score() -> None:
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            for model in models:
                model(features, pointers, targets)

    score()
    start, tunes = time.process_time(), 0
    while time.process_time() - start < SECONDS:
        score()
        tunes += batch
    return tunes / (time.process_time() - start)


def as_int8(model: NoteModel) -> NoteModel:
    return torch.ao.quantization.quantize_dynamic(model, {nn.LSTM, nn.Linear}, torch.qint8)


def main() -> None:
    torch.set_num_threads(1)
    *paths, notes = sys.argv[1:]
    modes: dict[str, Callable[[NoteModel], NoteModel]] = {"f32": lambda own: own, "int8": as_int8}
    if torch.ops.mkldnn._is_mkldnn_bf16_supported():
        modes["bf16"] = modes["f32"]
    rates = {}
    for name, convert in modes.items():
        models = [convert(NoteModel(path)) for path in paths]
        rates[name] = max(rate(models, int(notes), batch, name == "bf16") for batch in BATCHES)
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
