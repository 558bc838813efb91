"""Runs tensomics from Python. usage: from_python.py METHOD OUT NAME=FILE... [FLAG...]"""

import json
import subprocess
import sys
import tempfile


class TensomicsError(Exception):
    def __init__(self, event):
        super().__init__(event["message"])
        self.code = event["code"]


def tensomics(*arguments, on_progress=lambda stage, fraction: None):
    """Gives the command's JSON document, or raises its error."""
    # In a pipe, a long document would stall the command while we wait for its events.
    with tempfile.TemporaryFile() as document:
        command = ["tensomics", *arguments, "--json"]
        with subprocess.Popen(command, stdout=document, stderr=subprocess.PIPE) as process:
            for line in process.stderr:
                event = json.loads(line)
                if event["type"] == "error":
                    raise TensomicsError(event)
                on_progress(event["stage"], event["fraction"])
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        document.seek(0)
        return json.load(document)


def show_progress(stage, fraction):
    print(f"{stage}: {fraction:.0%}", file=sys.stderr)


if __name__ == "__main__":
    method, out, *rest = sys.argv[1:]
    try:
        result = tensomics(method, *rest, "--out", out, on_progress=show_progress)
    except TensomicsError as error:
        sys.exit(f"{error.code}: {error}")
    for name, share in zip(result["componentNames"], result["varianceExplained"], strict=True):
        print(f"{name} {share:.4f}")
    for row in tensomics("features", out, "--top", "1", "--only", "1")["rows"]:
        print(row["block"], row["feature"])
