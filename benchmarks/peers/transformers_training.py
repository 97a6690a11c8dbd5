"""`transformers` on PyTorch, tuning the same weights as we do, with fused Adam."""

import itertools
from collections.abc import Iterator

import torch
import transformers
from worker import Job, cores, serve


def updates(job: Job) -> Iterator[int]:
    torch.set_num_threads(cores())
    torch.set_flush_denormal(True)  # As TensorFlow does: denormal numbers are slow.
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(job["name"]).train()
    if job["frozen_embeddings"]:
        for table in (model.get_input_embeddings(), model.get_output_embeddings()):
            table.requires_grad_(False)
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=1e-4, weight_decay=0, fused=True)
    batches = [{name: torch.tensor(rows) for name, rows in b.items()} for b in job["batches"]]
    for batch in itertools.cycle(batches):
        is_real = batch["labels"] != job["pad_id"]
        loss = model(
            input_ids=batch["source"],
            attention_mask=batch["source"] != job["pad_id"],
            labels=batch["labels"].where(is_real, -100),
            use_cache=False,
        ).loss
        assert loss.isfinite()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        yield int(is_real.sum())


if __name__ == "__main__":
    serve(updates)
