#!/usr/bin/env python3
"""Usage: spark_engine.py STRATA_BINARY WORKLOADS SPARK [CHECK...]

Runs convert on two real Spark executors, from and to the MinIO that services.sh has started.
WORKLOADS is a folder with events.tsv, and SPARK an environment with pyspark in it.
Expected rows come from DuckDB, and expected files from the local engine.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import duckdb
from pyarrow import fs

from faulty_proxy import Proxy
from harness import checks_in, run_all

STRATA, WORKLOADS, SPARK = (Path(name).resolve() for name in sys.argv[1:4])
ENDPOINT, SECRET = os.environ["AWS_ENDPOINT_URL"], os.environ["AWS_SECRET_ACCESS_KEY"]
ROOT = f"{os.environ['STRATA_TEST_S3'].removeprefix('s3://')}/{uuid.uuid4().hex}"
PEER = fs.S3FileSystem(
    access_key=os.environ["AWS_ACCESS_KEY_ID"],
    secret_key=SECRET,
    endpoint_override=ENDPOINT,
    region=os.environ["AWS_REGION"],
)
ROWS = 1_500_000
DAILY = [
    *("--derive", "day=date(to_timestamp(timestamp))", "--group-by", "user_id,day,state", "--agg", "n=count(*)"),
    *("--partition", "day,state", "--salt", "user_id", "--target-size", "20KB"),
]
DAILY_SQL = "SELECT user_id, DATE '1970-01-01' + (timestamp // 86400)::INT AS day, state, count(*) AS n"
CLUSTER = ["--engine", "spark", "--master", "local-cluster[2,1,1024]", "--task-size", "4MB", "--spark-log", "spark.log"]
for setting in ("ui.enabled=false", "driver.bindAddress=127.0.0.1", "driver.host=127.0.0.1", "logConf=true"):
    CLUSTER += ["--spark-conf", f"spark.{setting}"]


def prepare() -> None:
    with open(WORKLOADS / "events.tsv") as events:
        Path("events.tsv").write_text("".join(islice(events, ROWS + 1)))
    fs.copy_files("events.tsv", f"{ROOT}/events.tsv", destination_filesystem=PEER)

    # Executors on this machine would inherit the keys, where those of a cluster do not.
    home = subprocess.check_output([SPARK / "bin/python", SPARK / "bin/find_spark_home.py"], text=True).strip()
    submit = Path("spark/bin/spark-submit")
    submit.parent.mkdir(parents=True)
    submit.write_text(f'#!/bin/sh\nunset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY\nSPARK_HOME="{home}"\n'
                      'exec "$SPARK_HOME/bin/spark-submit" "$@"\n')  # fmt: skip
    submit.chmod(0o755)
    Path("temporary").mkdir()
    os.environ.update(
        SPARK_HOME=os.path.abspath("spark"),
        PYSPARK_PYTHON=str(SPARK / "bin/python"),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        SPARK_WORKER_DIR=os.path.abspath("workers"),
        TMPDIR=os.path.abspath("temporary"),
        JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        AWS_EC2_METADATA_DISABLED="true",
    )


def start(source: str, folder: str, *flags: str, **env: str) -> subprocess.Popen[str]:
    command = [str(STRATA), "convert", f"s3://{ROOT}/{source}", f"s3://{ROOT}/{folder}", "--json", *flags]
    return subprocess.Popen(command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def objects(folder: str) -> list[str]:
    found = PEER.get_file_info(fs.FileSelector(f"{ROOT}/{folder}", recursive=True, allow_not_found=True))
    return [info.path.removeprefix(f"{ROOT}/{folder}/") for info in found if info.is_file]


def finish(job: subprocess.Popen[str], folder: str) -> list[tuple[str, bytes]]:
    """Check a daily job's rows, and return the folder and content of each file."""
    out, err = job.communicate()
    assert job.returncode == 0, err
    Path(folder).mkdir()
    fs.copy_files(f"{ROOT}/{folder}", folder, source_filesystem=PEER)
    got = f"SELECT user_id, day, state, n FROM '{folder}/*/*/*.parquet'"
    want = f"{DAILY_SQL} FROM 'events.tsv' GROUP BY ALL"
    differing = duckdb.sql(f"({got} EXCEPT ALL {want}) UNION ALL ({want} EXCEPT ALL {got})").fetchall()
    assert not differing, differing[:5]

    others = sorted(name for name in objects(folder) if not name.endswith(".parquet"))
    assert others == ["_SUCCESS", "_strata.json"], others
    assert SECRET not in out + err + Path(folder, "_strata.json").read_text()
    report = json.loads(out)["partition"]
    assert report["files"] > report["partitions"], "no partition was cut"
    return sorted((str(f.parent.relative_to(folder)), f.read_bytes()) for f in Path(folder).rglob("*.parquet"))


def expect_local_files(job: subprocess.Popen[str], folder: str) -> str:
    files = finish(job, folder)
    assert files == finish(start("events.tsv", f"{folder}-local", *DAILY), f"{folder}-local"), "the files differ"
    assert SECRET not in Path("spark.log").read_text() and not list(Path("temporary").glob("strata-*"))
    return f"{len(files)} files in {len(dict(files))} partitions, byte for byte those of the local engine"


def descendants(root: int) -> dict[int, tuple[int, str]]:
    """Return the parent and command line of each process below one."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True).splitlines()
    everyone = {int(pid): (int(parent), args) for pid, parent, args in (line.split(None, 2) for line in listing)}
    found: dict[int, tuple[int, str]] = {}
    while more := {p: v for p, v in everyone.items() if p not in found and (v[0] == root or v[0] in found)}:
        found |= more
    return found


class TooLate(Exception):
    """The job ended well before the check could disturb it."""


def await_writing(job: subprocess.Popen[str], folder: str) -> int:
    """Wait until some files are written and a step is running, and return the process id of its executor."""
    while job.poll() is None:
        time.sleep(0.02)
        if not any(name.endswith(".parquet") for name in objects(folder)):
            continue
        family = descendants(job.pid)
        assert not [args for _, args in family.values() if SECRET in args]
        for pid in [pid for pid, (_, args) in family.items() if " spark-step " in args]:
            while "CoarseGrainedExecutorBackend" not in family[pid][1]:
                pid = family[pid][0]
            return pid
    assert job.returncode == 0, job.communicate()[1]
    raise TooLate


def in_time(check: Callable[[str], str], name: str) -> str:
    """Run a check that disturbs a job, again if the job was quicker."""
    for attempt in range(6):
        with contextlib.suppress(TooLate):
            return check(f"{name}{attempt}")
    raise AssertionError("every job ended before it could be disturbed")


def check_daily() -> str:
    return expect_local_files(start("events.tsv", "daily", *DAILY, *CLUSTER), "daily")


def kill_executor(folder: str) -> str:
    job = start("events.tsv", folder, *DAILY, *CLUSTER)
    os.kill(await_writing(job, folder), signal.SIGKILL)
    note = expect_local_files(job, folder)
    if "Lost executor" not in Path("spark.log").read_text():
        raise TooLate
    return note


def check_killed() -> str:
    return in_time(kill_executor, "killed")


def check_interrupted() -> str:
    return in_time(interrupt, "interrupted")


def interrupt(folder: str) -> str:
    with Proxy(ENDPOINT) as proxy:
        job = start("events.tsv", folder, *DAILY, *CLUSTER, AWS_ENDPOINT_URL=proxy.url)
        await_writing(job, folder)
        job.send_signal(signal.SIGINT)
        if job.wait() == 0 or "_SUCCESS" in objects(folder):
            raise TooLate
        assert job.returncode == 130 and not proxy.unfinished, proxy.unfinished
    assert set(objects(folder)) <= {"_strata.json"}, objects(folder)
    assert not list(Path("temporary").glob("strata-*"))
    return "no data file, intermediate file or upload is left"


def check_failure() -> str:
    with PEER.open_output_stream(f"{ROOT}/ragged.tsv") as ragged:
        ragged.write(Path("events.tsv").read_bytes() + b"1\t2\t3\t4\t5\n")
    job = start("ragged.tsv", "failed", *CLUSTER)
    _, err = job.communicate()
    assert job.returncode == 1 and err.count("\n") == 1 and f"ragged.tsv: line {ROWS + 2}: " in err, err
    assert not objects("failed"), objects("failed")
    return err.strip()


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        prepare()
        return run_all(checks_in(globals(), sys.argv[4:]))


if __name__ == "__main__":
    sys.exit(main())
