"""PyTorch's `nn.Transformer`, cut down to the paper's model and set up to be fast."""

import itertools
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from worker import Job, cores, serve


class Translator(nn.Module):
    def __init__(self, job: Job) -> None:
        super().__init__()
        shape, self.pad_id = job["shape"], job["pad_id"]
        self.d_model = shape["d_model"]
        self.embedding = nn.Embedding(shape["vocab_size"], self.d_model)
        nn.init.normal_(self.embedding.weight, std=self.d_model**-0.5)
        self.dropout = nn.Dropout(shape["dropout"])
        self.transformer = nn.Transformer(
            d_model=self.d_model,
            nhead=shape["num_heads"],
            num_encoder_layers=shape["num_layers"],
            num_decoder_layers=shape["num_layers"],
            dim_feedforward=shape["d_ff"],
            dropout=shape["dropout"],
            batch_first=True,
            norm_first=shape["norm"] == "pre",
        )
        self.remove_what_the_paper_lacks(shape["norm"])
        angles = torch.arange(1024)[:, None] / 10000 ** (
            torch.arange(0, self.d_model, 2) / self.d_model
        )
        self.positions = torch.stack([angles.sin(), angles.cos()], -1).flatten(1)

    def remove_what_the_paper_lacks(self, norm: str) -> None:
        for module in list(self.transformer.modules()):
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = 0.0
                module.in_proj_bias = module.out_proj.bias = None
            if isinstance(module, nn.TransformerEncoderLayer | nn.TransformerDecoderLayer):
                module.dropout = nn.Identity()  # The one inside the feed-forward block.
        if norm == "post":
            self.transformer.encoder.norm = self.transformer.decoder.norm = None

    def embed(self, ids: Tensor) -> Tensor:
        rows = self.embedding(ids) * self.d_model**0.5
        return self.dropout(rows + self.positions[: ids.shape[1]])

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        padding = source == self.pad_id
        # The causal mask already hides the target's padding, which comes last.
        states = self.transformer(
            self.embed(source),
            self.embed(target),
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(target.shape[1]),
            tgt_is_causal=True,
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
        )
        return nn.functional.linear(states, self.embedding.weight)


def updates(job: Job) -> Iterator[int]:
    torch.set_num_threads(cores())
    torch.set_flush_denormal(True)  # As TensorFlow does: denormal numbers are slow.
    model = Translator(job)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, (0.9, 0.98), 1e-9, fused=True)
    loss_of = nn.CrossEntropyLoss(ignore_index=job["pad_id"], label_smoothing=0.1)
    batches = [
        {name: torch.tensor(rows) for name, rows in batch.items()} for batch in job["batches"]
    ]
    for batch in itertools.cycle(batches):
        with torch.autocast("cpu", torch.bfloat16, enabled=job["dtype"] == "bfloat16"):
            logits = model(batch["source"], batch["target"])
            loss = loss_of(logits.flatten(0, 1), batch["labels"].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        assert loss.isfinite()
        yield int((batch["labels"] != job["pad_id"]).sum())


if __name__ == "__main__":
    serve(updates)
