"""Running xLearn, which works on files and prints from C++, in a process of its own."""

import os
import re
import subprocess
import sys


def _run(statements):
    """The log of these statements on an FFM, ``m``, and the seconds that they took."""
    code = (
        "import sys, time, xlearn\nm = xlearn.create_ffm()\nstart = time.perf_counter()\n"
        f"{statements}\nprint(time.perf_counter() - start, file=sys.stderr)"
    )
    environment = {"USER": "skltext", **os.environ}
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment
    )
    if done.returncode:
        sys.exit(f"xLearn failed; it is installed by `pip install xlearn`.\n{done.stderr}")
    return re.sub(r"\x1b\[\d+m", "", done.stdout), float(done.stderr.split()[-1])


def fit(train, model="none", *, epochs, threads=1, valid=None, on_disk=False):
    """Train with xLearn's defaults; return the seconds in all and those of each epoch."""
    options = {"task": "binary", "k": 4, "epoch": epochs, "nthread": threads}
    log, seconds = _run(
        f"m.setTrain({str(train)!r})\n"
        + (f"m.setValidate({str(valid)!r})\n" if valid else "m.disableEarlyStop()\n")
        + ("m.setOnDisk()\n" if on_disk else "")
        + f"m.fit({options}, {str(model)!r})"
    )
    return seconds, [float(time) for time in re.findall(r"%\s*\].* ([\d.]+)\s*$", log, re.M)]


def predict(test, model, output):
    """Write probabilities; return the seconds, without those for reading the model and the rows."""
    log, seconds = _run(
        # xLearn predicts on every core, whatever its nthread.
        "import os\nos.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
        f"m.setTest({str(test)!r})\nm.setSigmoid()\n"
        f"m.predict({str(model)!r}, {str(output)!r})"
    )
    return seconds - sum(map(float, re.findall(r"Time cost for \w+ \w+: ([\d.]+)", log)))
