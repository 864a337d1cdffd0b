"""Trains a small classifier on a pinned snapshot, read through Tarn's cache endpoint.

Each object is one sample of 64 bytes, and its folder is its class: train/0/a.bin, train/1/b.bin.

    tarn snapshot create data v1
    tarn snapshot pin data--snap-v1 --reason "the first model"
    python train.py data--snap-v1
"""

import argparse

import torch
from tarn_data import BatchedSamples, Samples
from torch.utils.data import DataLoader

FEATURES = 64
CLASSES = 10


def decode(key: str, data: bytes) -> tuple[torch.Tensor, int]:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8) / 255, int(key.split("/")[-2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("snapshot")
    parser.add_argument("--endpoint", default="http://127.0.0.1:9001")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--single", action="store_true", help="one GET a sample, in place of batch reads")
    options = parser.parse_args()

    samples = (Samples if options.single else BatchedSamples)(options.endpoint, options.snapshot, "train/", decode)
    # The loader draws a new order each epoch, and deals its batches to the workers.
    loader = DataLoader(samples, batch_size=64, shuffle=True, num_workers=2, persistent_workers=True)
    model = torch.nn.Linear(FEATURES, CLASSES)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for epoch in range(1, options.epochs + 1):
        total = 0.0
        for features, labels in loader:
            loss = torch.nn.functional.cross_entropy(model(features), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item() * len(labels)
        print(f"epoch {epoch}: loss {total / len(samples):.4f}")


if __name__ == "__main__":
    main()
