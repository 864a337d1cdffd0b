"""Reads one DataLoader epoch for each line of its input, and prints the bytes and the seconds.

bench/tools keeps it running, since importing torch takes longer than an epoch.
"""

import functools
import os
import sys
import time

import tarn_data
from torch.utils.data import DataLoader


@functools.cache
def loader(dataset: str, endpoint: str, access_key: str, secret_key: str, bucket: str) -> DataLoader:
    os.environ.update(AWS_ACCESS_KEY_ID=access_key, AWS_SECRET_ACCESS_KEY=secret_key)
    samples = getattr(tarn_data, dataset)(endpoint, bucket, "samples/", lambda _, data: len(data))
    made = DataLoader(samples, batch_size=64, shuffle=True, num_workers=2, persistent_workers=True,
                      multiprocessing_context="fork")
    list(made)  # starts the workers while the keys are set
    return made


for line in sys.stdin:
    batches = loader(*line.split())
    start = time.perf_counter()
    print(sum(int(batch.sum()) for batch in batches), time.perf_counter() - start, flush=True)
