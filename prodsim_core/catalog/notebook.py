"""Results as a notebook shows them."""

from html import escape

import pandas as pd


def table_html(table: pd.DataFrame, *sentences: str) -> str:
    """Escaped, and marked so that MathJax does not read two prices as a formula."""
    paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)
    rows = table.to_html(index=False, max_rows=30, na_rep="", show_dimensions="truncate")
    return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{rows}</div>'
