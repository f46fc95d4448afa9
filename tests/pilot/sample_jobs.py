import os
import time


def sleep(seconds, progress):
    progress("Sleeping", 1, 2)
    time.sleep(seconds)
    return os.getpid()


def fail(error, progress):
    raise error
