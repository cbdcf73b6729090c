"""Turn text into a vector with a small ONNX model, from a folder or from Hugging Face.

Only `recall --semantic` loads this module. It needs the libraries of the `semantic` extra.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

# ONNX Runtime reports to its maker from the moment that it is imported, unless this is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError
from huggingface_hub.utils import disable_progress_bars, validate_repo_id
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from failure_lessons.cache import digest, file_stamp
from failure_lessons.errors import LessonsError
from failure_lessons.progress import report_step

Vector: TypeAlias = NDArray[numpy.float32]

_TOKENIZER_FILE = "tokenizer.json"
#: The first of these that the model has is used. A quantized one is a quarter of the size.
_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MAX_TOKENS = 256
_FATAL_ERRORS_ONLY = 4


class EmbeddingModel:
    """A sentence-embedding model. It averages the vectors of a text's tokens."""

    def __init__(self, name: str, folder: Path, tell: Callable[[str], None]) -> None:
        """`name` is a folder, absolute or from `folder`, or else a model on Hugging Face."""
        self._name = name
        files = _model_files(name, folder, tell)
        report_step("loading the model")
        #: It changes when the model's files do.
        self.fingerprint = digest(file_stamp(file.resolve()) for file in files)
        tokenizer_file, onnx_file = files
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ERRORS_ONLY
        # Threads that wait for each other cost more than they gain on one short text.
        options.intra_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer_file)).compile()
            self._session = onnxruntime.InferenceSession(
                str(onnx_file), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # neither library has a narrower base for its errors
            raise self._unusable(error) from None

    def embed(self, text: str) -> Vector:
        """Return a text's vector, of length 1.

        Texts go in one at a time: in a batch, a quantized model lets each change the others.
        """
        valid_text = text.encode(errors="replace").decode()
        tokens = self._tokenizer.encode(
            valid_text, padding=None, truncation=Truncation(_MAX_TOKENS)
        )
        offered = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        try:
            inputs = {}
            for wanted in self._session.get_inputs():
                inputs[wanted.name] = numpy.array([offered[wanted.name]], dtype=numpy.int64)
            output = self._session.run(None, inputs)[0]
        except Exception as error:
            raise self._unusable(error) from None
        vector: Vector = output.reshape(-1, output.shape[-1]).mean(axis=0, dtype=numpy.float32)
        vector /= numpy.linalg.norm(vector)
        return vector

    def _unusable(self, error: Exception) -> LessonsError:
        return LessonsError(
            f"{self._name} cannot be run as an embedding model ({_first_line(error)}). "
            "Get it again, or give another --model."
        )


def _model_files(name: str, folder: Path, tell: Callable[[str], None]) -> tuple[Path, Path]:
    """Return the tokenizer and the ONNX file. Only what is not on this machine is downloaded."""
    local = folder / os.path.expanduser(name)  # noqa: PTH111 (that of Path raises for `~nobody`)
    if os.path.isdir(local):  # noqa: PTH112 (that of Path raises for a name that is too long)
        files = _find_files(partial(_in_folder, local))
    else:
        _require_hub_name(name, folder)
        files = _find_files(partial(_in_hub_cache, name))
        if files is None:
            files = _find_files(partial(_downloaded, name))
            if files:
                tell(f"Downloaded {name} from Hugging Face. From now on, it is used offline.")
    if files is None:
        raise LessonsError(
            f"{name} has no {_TOKENIZER_FILE} with a model.onnx beside it or in onnx/. "
            "Give --model an ONNX export of an embedding model."
        )
    return files


def _find_files(find: Callable[[str], Path | None]) -> tuple[Path, Path] | None:
    tokenizer = find(_TOKENIZER_FILE)
    if tokenizer is None:
        return None
    for file in _ONNX_FILES:
        if onnx := find(file):
            return tokenizer, onnx
    return None


def _require_hub_name(name: str, folder: Path) -> None:
    """Refuse a mistyped folder, whose name must not be sent anywhere."""
    problem = LessonsError(
        f"there is no folder {name}. Give --model a folder, or OWNER/NAME on Hugging Face."
    )
    try:
        validate_repo_id(name)
    except HFValidationError:
        raise problem from None
    owner, slash, _ = name.partition("/")
    if not slash or (folder / owner).is_dir():
        raise problem


def _in_folder(folder: Path, file: str) -> Path | None:
    if (folder / file).is_file():
        return folder / file
    return None


def _in_hub_cache(name: str, file: str) -> Path | None:
    cached = try_to_load_from_cache(name, file)
    if isinstance(cached, str):
        return Path(cached)
    return None


def _downloaded(name: str, file: str) -> Path | None:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it warns of each retry
    disable_progress_bars()  # they would draw over ours
    report_step(f"downloading {file} from Hugging Face")
    try:
        return Path(hf_hub_download(name, file))
    except RemoteEntryNotFoundError:
        return None
    except Exception as error:  # a failure of the network or the disk has many types
        raise LessonsError(
            f"the model {name} cannot be downloaded from Hugging Face ({type(error).__name__}). "
            "Check the name and the connection, or give --model a folder."
        ) from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
