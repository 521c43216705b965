import subprocess
import sys


def test_onnx_runtime_stores_no_device_id_or_events(tmp_path):
    command = [sys.executable, "-c", "import hftools.inference.onnx_runtime"]
    subprocess.run(command, env={"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())
