"""delay.py DEVICE SECONDS: makes a TUN device that hands each packet back later. Not every kernel has netem."""

import collections
import fcntl
import os
import select
import struct
import sys
import time

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x1, 0x1000


def relay(device, seconds):
    tun = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", device.encode(), IFF_TUN | IFF_NO_PI))
    print("ready", flush=True)
    held = collections.deque()  # TCP's windows bound it
    while True:
        if select.select([tun], [], [], max(0, held[0][0] - time.monotonic()) if held else None)[0]:
            held.append((time.monotonic() + seconds, os.read(tun, 1 << 16)))
        while held and held[0][0] <= time.monotonic():
            os.write(tun, held.popleft()[1])


if __name__ == "__main__":
    relay(sys.argv[1], float(sys.argv[2]))
