import os
import subprocess
import sys
import time
from itertools import count

import pytest
from filelock import FileLock

from greplore.errors import GreploreError
from greplore.formats.workers import WorkerFailure, run_isolated


def test_a_failing_job_costs_only_itself():
    jobs = ["1/0", "__import__('os')._exit(3)", "__import__('time').sleep(60)", "print('x')", "6*7"]
    assert [result for _, result in run_isolated(eval, jobs, timeout=2, workers=1)] == [
        WorkerFailure("ZeroDivisionError: division by zero"),
        WorkerFailure("crashed (exit status 3)"),
        WorkerFailure("took longer than the limit of 2 s"),
        None,
        42,
    ]


def test_jobs_are_pulled_as_they_are_needed():
    jobs = count()
    results = run_isolated(abs, jobs, workers=1)
    assert next(results) == (0, 0)
    results.close()
    assert next(jobs) < 5


def test_workers_import_nothing_from_the_current_folder(tmp_path, monkeypatch):
    for name in ("pickle", "sitecustomize", "greplore", "colorsys"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])
    [(_, result)] = run_isolated(eval, ["__import__('colorsys').ONE_THIRD"])
    assert result == 1 / 3
    assert not (tmp_path / "ran").exists()


def test_a_busy_worker_ends_with_its_parent(tmp_path):
    lock, started = str(tmp_path / "lock"), tmp_path / "started"
    job = f"import filelock, time\nwith filelock.FileLock({lock!r}):\n"
    job += f" open({str(started)!r}, 'w'); time.sleep(60)"
    script = f"from greplore.formats.workers import *; list(run_isolated(exec, [{job!r}]))"
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        while not started.exists():
            assert parent.poll() is None
            time.sleep(0.02)
        parent.kill()
    with FileLock(lock, timeout=20) as held:
        assert held.is_locked


@pytest.mark.skipif(not os.path.exists("/bin/false"), reason="needs a program that only fails")
def test_a_worker_that_cannot_start_blames_no_job(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    with pytest.raises(GreploreError, match="Could not start"):
        list(run_isolated(abs, [1]))
