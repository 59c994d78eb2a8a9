"""What every child process of the service does first."""

import multiprocessing
import os
import signal
import threading


def become_child(niceness: int) -> None:
    # A signal to the whole process group is for the parent, which finishes its work first.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.nice(niceness)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
