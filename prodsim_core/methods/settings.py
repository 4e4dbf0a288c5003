"""What a user can set for training."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Word2VecSettings(_Section):
    dimension: int = Field(100, ge=2, le=2_000)
    window: PositiveInt = 5
    min_count: PositiveInt | None = None
    """By default 5, or 2 in a small catalog."""
    epochs: PositiveInt | None = None
    """By default they follow the catalog's size."""


class Settings(_Section):
    seed: int = 0
    preset: Literal["fast", "article"] = "fast"
    target: str | None = None
    """The column that the network learns; by default the price, else the category."""
    pretrained_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    word2vec: Word2VecSettings = Word2VecSettings()
