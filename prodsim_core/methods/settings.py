"""What a user can set for training."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    seed: int = 0
    preset: Literal["fast", "article"] = "fast"
    target: str | None = None
    """The column that the network learns; by default the price, else the category."""
    pretrained_model: str = "sentence-transformers/all-MiniLM-L6-v2"
