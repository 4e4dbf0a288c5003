"""A picture model from the hub or a folder. Importing this module loads torch."""

import hashlib
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from PIL import Image

from prodsim_core.runtime.errors import MissingExtra, ProdsimError, loading_model
from prodsim_core.vectors.encoding import unit_rows

try:
    import torch
    import transformers
    from huggingface_hub import snapshot_download
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    from prodsim_core.pictures.quantised import quantise
except ImportError:
    raise MissingExtra("picture", "The method 'picture'") from None

from prodsim_core.runtime.devices import choose_device

# Weights in pickles and a model's own code could run anything, so they are neither fetched nor read.
_FILES = ["*.json", "*.safetensors", "*.model", "*.txt"]
_loading = partial(loading_model, "picture model", "a transformers picture model with safetensors weights")

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class PictureModel:
    def __init__(self, name: str, revision: str, device: str) -> None:
        """`revision` comes from `newest_revision`."""
        self.name = name
        self._lock = threading.Lock()
        self._device = choose_device(device)
        self._precision = _quickest_precision(self._device)
        with _loading(name):
            self._folder, found = _located(name, revision)
        if found != revision:
            raise ProdsimError(f"The model in {name} is no longer the one that this build used. Build again.")
        with _loading(name):
            self._processor = AutoImageProcessor.from_pretrained(self._folder, trust_remote_code=False)
            network = transformers.AutoModel.from_pretrained(
                self._folder, dtype=self._precision, trust_remote_code=False, use_safetensors=True
            )
            self._network = network.to(self._device).eval()
            # Only SigLIP is known to keep its accuracy.
            if network.config.model_type == "siglip" and _gains_by_quantising(self._device, self._precision):
                quantise(network)
            self.width = self.of_pictures([Image.new("RGB", (64, 64))]).shape[1]
        self.reads_text = hasattr(self._network, "get_text_features")

    def of_pictures(self, pictures: Sequence[Image.Image]) -> np.ndarray:
        pixels = self._processor(images=list(pictures), return_tensors="pt")
        network = self._network
        return self._run(getattr(network, "get_image_features", network), pixels.to(self._precision))

    def of_texts(self, texts: Sequence[str]) -> np.ndarray:
        # SigLIP was trained on small letters, always padded to its full length.
        length = self._network.config.text_config.max_position_embeddings
        with self._lock:
            tokens = self._tokenizer(
                [text.lower() for text in texts],
                padding="max_length",
                truncation=True,
                max_length=length,
                return_tensors="pt",
            )
        return self._run(self._network.get_text_features, tokens)

    @cached_property
    def _tokenizer(self) -> Any:
        with _loading(self.name):
            return transformers.AutoTokenizer.from_pretrained(self._folder, trust_remote_code=False)

    def _run(self, network: Any, inputs: Any) -> np.ndarray:
        with torch.inference_mode():
            output = network(**inputs.to(self._device))
        # A classifier's checkpoint has no weights for the pooling layer, which would then be random.
        pooled = output.last_hidden_state[:, 0] if self._network.config.model_type == "vit" else output
        return unit_rows(getattr(pooled, "pooler_output", pooled).flatten(1).float().cpu().numpy())


open_model = lru_cache(1)(PictureModel)


def newest_revision(name: str) -> str:
    with _loading(name):
        return _located(name, "")[1]


def _located(name: str, revision: str) -> tuple[Path, str]:
    """The model's folder and its revision: the hub's commit, or a checksum of a folder's weights."""
    if (folder := Path(name)).is_dir():
        checksum = xxhash.xxh3_64()
        for path in sorted(folder.glob("*.safetensors")):
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: checksum)
        return folder, checksum.hexdigest()
    if revision:
        with suppress(OSError):
            return Path(
                snapshot_download(name, revision=revision, allow_patterns=_FILES, local_files_only=True)
            ), revision
    folder = Path(snapshot_download(name, revision=revision or None, allow_patterns=_FILES))
    return folder, folder.name


def _quickest_precision(device: torch.device) -> torch.dtype:
    """16-bit numbers are three times as quick where the processor has them, and far slower where it has not."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    has_them = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return (
        torch.bfloat16 if has_them and torch.backends.cpu.get_cpu_capability() == "AVX512" else torch.float32
    )


def _gains_by_quantising(device: torch.device, precision: torch.dtype) -> bool:
    has_vectors = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and precision == torch.float32 and has_vectors
