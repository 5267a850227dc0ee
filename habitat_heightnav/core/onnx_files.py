"""Opens exported models in ONNX Runtime, on a GPU if the installed build can use one."""

import os
from pathlib import Path

import onnxruntime
from joblib import cpu_count

from habitat_heightnav.core.errors import HeightnavError

GPU_PROVIDER = "CUDAExecutionProvider"


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Its defaults take every core of the machine and keep them spinning, whatever share this process was given.
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or min(cpu_count(), 8))
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers = [name for name in onnxruntime.get_available_providers() if name == GPU_PROVIDER]
    content = path.read_bytes()
    try:
        return onnxruntime.InferenceSession(content, options, [*providers, "CPUExecutionProvider"])
    except Exception as error:  # Its errors share no base class.
        raise HeightnavError(f"{path} is damaged or not an ONNX model ({error})") from error
