"""What a user can set for training, in code or in a TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt, ValidationError

from prodsim_core.runtime.errors import ProdsimError

Size = Annotated[int, Field(ge=2, le=4_096)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Word2VecSettings(_Section):
    dimension: Size = 100
    window: PositiveInt = 5
    min_count: PositiveInt | None = None
    """By default it follows the catalog's size, as do the epochs."""
    epochs: PositiveInt | None = None


class Branch(_Section):
    """How the network reads a text column's words, or its characters."""

    encoder: Literal["bag", "gru", "lstm", "none"] = "bag"
    """A bag adds up the vectors of the words, or of the runs of three and four letters."""
    embedding: Size = 64
    hidden: Size = 50
    layers: int = Field(default=1, ge=1, le=8)
    bidirectional: bool = False
    limit: PositiveInt = 64
    """How many words are read; for a recurrent branch over characters, how many characters."""

    @property
    def width(self) -> int:
        return self.embedding if self.encoder == "bag" else self.hidden * (1 + self.bidirectional)


class HeadLayer(_Section):
    kind: Literal["dense", "skip"] = "dense"
    size: Size
    dropout: Dropout = 0


class Shares(_Section):
    """How much each block of the concatenated layer counts for similarity."""

    words: NonNegativeFloat = 0.28
    letters: NonNegativeFloat = 0.28
    description: NonNegativeFloat = 0.08
    brand: NonNegativeFloat = 0.08
    category: NonNegativeFloat = 0.25
    details: NonNegativeFloat = 0.02
    numbers: NonNegativeFloat = 0.01


class NetworkSettings(_Section):
    """The defaults are the `fast` preset."""

    numeric: list[str] | None = None
    categorical: list[str] | None = None
    text: list[str] | None = None
    """The input columns of each kind; by default they are chosen from the catalog. The title is always read."""
    title_words: Branch = Branch()
    title_characters: Branch = Branch()
    text_words: Branch = Branch(embedding=32)
    text_characters: Branch = Branch(encoder="none")
    largest_embedding: Size = 24
    categorical_dropout: Dropout = 0.2
    text_dropout: Dropout = 0.25
    start: Literal["context", "random"] = "context"
    """With "context", a word or value starts near the others that occur in similar titles."""
    head: list[HeadLayer] = [HeadLayer(size=128, dropout=0.1), HeadLayer(size=64)]
    power_transform: bool = False
    learning_rate: float = Field(default=0.0025, gt=0, le=1)
    batch_size: int | None = Field(default=None, ge=2)
    """By default it follows the number of rows, up to 1,024."""
    epochs: PositiveInt | None = None
    """By default 10, and fewer for a large catalog, where the later ones gain little."""
    patience: PositiveInt = 2
    most_rows: int = Field(default=500_000, ge=100)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    shares: Shares = Shares()


_WORDS = {"encoder": "gru", "embedding": 50, "hidden": 100, "layers": 2, "bidirectional": True}
_CHARACTERS = {"encoder": "lstm", "embedding": 40, "hidden": 50, "limit": 200}
_PRESETS: dict[str, dict[str, Any]] = {
    "fast": NetworkSettings().model_dump(),
    "article": {
        "title_words": _WORDS,
        "title_characters": _CHARACTERS,
        "text_words": _WORDS,
        "text_characters": _CHARACTERS,
        "largest_embedding": 600,
        "categorical_dropout": 0.4,
        "text_dropout": 0,
        "start": "random",
        "head": [{"kind": "skip", "size": 1_024, "dropout": 0.3}, {"size": 512, "dropout": 0.2}],
        "power_transform": True,
        "learning_rate": 0.001,
    },
}


def _problems(error: ValidationError, *section: str) -> str:
    def problem(detail: Any) -> str:
        name = ".".join(map(str, (*section, *detail["loc"])))
        if detail["type"] == "extra_forbidden":
            return f"there is no setting '{name}'"
        return f"'{name}': {detail['msg'][0].lower()}{detail['msg'][1:]}"

    return "; ".join(map(problem, error.errors())) + ". The settings are listed in docs/methods.md."


class Settings(_Section):
    """How a build is trained. docs/methods.md lists every setting."""

    seed: int = Field(default=0, ge=0, lt=2**32)
    preset: Literal["fast", "article"] = "fast"
    target: str | None = None
    """The column that the network learns; by default the price, else the category."""
    pretrained_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    picture_model: str = "google/siglip-base-patch16-224"
    word2vec: Word2VecSettings = Word2VecSettings()
    network: dict[str, Any] = {}
    """Changes to the preset: any part of `NetworkSettings`."""

    def changed(self, changes: dict[str, Any]) -> Self:
        try:
            return self.model_validate(self.model_dump(exclude_unset=True) | changes)
        except ValidationError as error:
            raise ProdsimError(f"In the settings, {_problems(error)}") from None

    def network_settings(self) -> NetworkSettings:
        merged = dict(_PRESETS[self.preset])
        for name, change in self.network.items():
            both_tables = isinstance(change, dict) and isinstance(merged.get(name), dict)
            merged[name] = merged[name] | change if both_tables else change
        try:
            return NetworkSettings.model_validate(merged)
        except ValidationError as error:
            raise ProdsimError(f"In the settings, {_problems(error, 'network')}") from None

    @classmethod
    def from_toml(cls, path: Path | str) -> Self:
        """Read and check a settings file."""
        try:
            settings = cls.model_validate(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise ProdsimError(f"Cannot read the settings in {path}: {error.strerror}.") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ProdsimError(f"{path} is not a TOML file in UTF-8: {error}.") from None
        except ValidationError as error:
            raise ProdsimError(f"In the settings, {_problems(error)}") from None
        settings.network_settings()
        return settings
