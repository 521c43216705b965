"""The exact ONNX copy that a small model's run may hold, which starts and runs quicker than its checkpoint."""

from pathlib import Path
from zlib import crc32

from hftools.models.names import ONNX_FOLDER

CHECKSUM_FILE = "copy_of.txt"
COPIED_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def checksums(run: Path) -> str:
    return "".join(
        f"{crc32((run / name).read_bytes()):08x} {name}\n" for name in COPIED_FILES if (run / name).is_file()
    )


def current_copy(run: Path) -> Path | None:
    """None once the checkpoint has been changed, as by another threshold in its config."""
    record = run / ONNX_FOLDER / CHECKSUM_FILE
    return record.parent if record.is_file() and record.read_text(encoding="utf-8") == checksums(run) else None
