"""Runs the rounds of steps that strata asks for, as Spark jobs. The protocol is described in submission.go."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from pyspark import SparkContext, SparkFiles, TaskContext


def run_step(environment: dict[str, str], job: str, task: str) -> str:
    attempt, pipe = TaskContext.get(), subprocess.PIPE
    command = [SparkFiles.get("strata"), "spark-step", str(attempt.taskAttemptId() + 1)]
    env = {**os.environ, **environment, "GOMAXPROCS": str(attempt.cpus())}
    try:
        with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT) as step:
            assert step.stdin and step.stdout
            step.stdin.write(f"{job}\n{task}\n".encode())
            step.stdin.flush()  # and left open: the step gives up when it closes, as it does if Spark kills this worker
            output = step.stdout.read().decode(errors="replace")
            if step.wait() == 0:
                return output
        failure: dict[str, Any] = {"output": output, "status": step.returncode}
    except OSError as error:
        failure = {"output": str(error), "system": platform.system(), "machine": platform.machine()}
    raise RuntimeError("step failed: " + json.dumps(failure))


def run_round(spark: Any, request: dict[str, Any]) -> dict[str, Any]:
    environment, job, tasks = request["environment"], spark.broadcast(request["job"]), request["tasks"]
    spark.setJobDescription(request["name"])
    try:
        steps = spark.parallelize(tasks, len(tasks)).map(lambda task: run_step(environment, job.value, task))
        return {"results": steps.collect()}
    except Exception as error:  # noqa: BLE001 - strata words whatever Spark raises
        return {"failure": str(error)}


def stages(spark: Any, jobs: Iterable[int]) -> list[Any]:
    tracker = spark.statusTracker()
    ids = [stage for job in filter(None, map(tracker.getJobInfo, jobs)) for stage in job.stageIds]
    return list(filter(None, map(tracker.getStageInfo, ids)))


def open_pipe(name: str, flags: int) -> int:
    """Open a named pipe without waiting for a strata that may have gone."""
    pipe = os.open(name, flags | os.O_NONBLOCK)
    os.set_blocking(pipe, True)
    return pipe


def main(folder: str) -> None:
    with (
        open(f"{folder}/requests", "rb", opener=open_pipe) as requests,
        open(f"{folder}/replies", "w", opener=open_pipe) as replies,
    ):
        spark, pool = SparkContext(), ThreadPoolExecutor(1)
        tracker = spark.statusTracker()
        running = pool.submit(spark.addFile, f"{folder}/strata")
        try:
            running.result()
            print("{}", file=replies, flush=True)
            for line in requests:
                running = pool.submit(run_round, spark, json.loads(line))
                while not wait([running], timeout=0.25).done:
                    done = sum(stage.numCompletedTasks for stage in stages(spark, tracker.getActiveJobsIds()))
                    print(json.dumps({"done": done}), file=replies, flush=True)  # fails once strata gives up
                print(json.dumps(running.result()), file=replies, flush=True)
        finally:
            # No attempt may still be writing when strata commits, or removes what was written.
            while not running.done() or any(s.numActiveTasks for s in stages(spark, tracker.getJobIdsForGroup())):
                spark.cancelAllJobs()
                time.sleep(0.25)
            spark.stop()


if __name__ == "__main__":
    main(sys.argv[1])
