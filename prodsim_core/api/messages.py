"""What the service takes and gives, with its limits. The OpenAPI docs are made from these."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, model_validator

MOST_RESULTS, MOST_MATCHES, MOST_LISTINGS = 100, 20, 1_000
LONGEST_QUERY = 1_000
LARGEST_BODY = 2**20


class SimilarRequest(BaseModel, extra="forbid"):
    id: str | None = Field(None, max_length=LONGEST_QUERY, description="A listed product. Give this or `q`.")
    q: str | None = Field(None, max_length=LONGEST_QUERY, description="A shopper's words, or any title.")
    rules: list[str] = Field([], max_length=10, description="The name of saved rules. Repeat it for more.")
    method: str | None = Field(None, description="By default the rules' own, or else the build's first.")
    k: int | None = Field(None, ge=1, le=MOST_RESULTS, description="By default the rules' own, or else 10.")

    @model_validator(mode="after")
    def _has_one_query(self) -> "SimilarRequest":
        if (self.id is None) == (self.q is None):
            raise ValueError("give either id or q")
        return self


class MatchRequest(BaseModel, extra="forbid"):
    listings: Annotated[
        list[str | dict[str, str | int | float | bool | None]],
        Field(
            min_length=1,
            max_length=MOST_LISTINGS,
            description="Titles, or objects that are read as the rows of a catalog file. Pictures are not read.",
            examples=[[{"id": "a1", "title": "Sony WH-1000XM4 headphones", "price": 249}]],
        ),
    ]
    method: str | None = None
    k: int = Field(3, ge=1, le=MOST_MATCHES, description="How many candidates for each listing.")


class Health(BaseModel):
    status: str
    build: str
    products: int
    methods: list[str]


class Results(BaseModel):
    build: str = Field(description="The build that answered.")
    results: list[dict[str, Any]] = Field(
        description="The rows that the command prints with `--format json`."
    )
    notes: list[str] = Field([], description="Only where there are any: why a list is empty, for example.")


class Refusal(BaseModel):
    detail: str
