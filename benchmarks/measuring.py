import platform
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import psutil


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


@contextmanager
def peak_memory(pid):
    """Gives a list whose one item is the peak, in GB, of a process and all that it started."""
    peak, done = [0.0], threading.Event()

    def watch():
        while not done.wait(0.1):
            with suppress(psutil.Error):
                family = [root := psutil.Process(pid), *root.children(recursive=True)]
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in family) / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def whole_command(command):
    """Seconds, and peak GB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with peak_memory(process.pid) as peak:
        assert process.wait() == 0
    return time.perf_counter() - started, peak[0]


def machine():
    return f"{psutil.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def print_ratio(what, ours, theirs, unit="s"):
    print(f"{what}: {ours / theirs:.2f} of the baseline ({ours:.3g} against {theirs:.3g} {unit})")
