"""Choosing the query: a listed product, any title, or a described product. It lives in the URL."""

import streamlit as st
from rapidfuzz.fuzz import partial_ratio

from prodsim_core import Build, Comparison, Workspace
from prodsim_core.runtime.errors import ProdsimError
from prodsim_core.search.examples import Example, examples
from prodsim_core.search.lookup import find_rows
from prodsim_core.search.query import Query, query_fields
from prodsim_core.ui import url
from prodsim_core.ui.html import show_html
from prodsim_core.ui.text import plain

_FIELD, _PHOTO, _UPLOAD = "f_", "photo", "photo-upload"
_AS_WORDS = "words"
"""Says that the typed text is to be searched for, though it is an id too."""
_SUGGESTIONS = 6
_OTHER_FIELDS = 8
_SAME_TITLE_FROM = 75


def search_controls(build: Build, query: Query | None) -> None:
    """The search box and the form; call it inside a horizontal container."""
    st.text_input(
        "Product",
        placeholder="Search as a shopper would, paste a title, or type an id",
        label_visibility="collapsed",
        icon=":material/search:",
        live="200ms",
        max_chars=500,
        autocomplete="off",
        **url.text("q", clears=_outdated_by),
    )
    if build.photo_methods:
        with st.popover("Photo", icon=":material/photo_camera:", key="photo-menu", on_change="rerun"):
            st.file_uploader(
                "Drop a photo to find the products that look like it. It is not stored.",
                ["jpg", "jpeg", "png", "webp", "avif", "gif", "bmp"],
                key=_UPLOAD,
                max_upload_size=25,
                on_change=_take_photo,
                args=(build,),
            )
    fields = _fields_to_offer(build)
    if not fields:
        return
    listed = query is not None and query.listed
    hint = "A listed product is compared by its own fields. Type a title to describe one." if listed else None
    form = st.popover(
        "Describe", icon=":material/edit_note:", disabled=listed, help=hint, key="describe", on_change="rerun"
    )
    if form.open and not listed:
        with form:
            st.caption(
                "Not listed? Type its title in the search box, and add what you know. Blanks are left out."
            )
            for name in fields:
                _field_input(build, name)


def read_query(workspace: Workspace) -> Query | None:
    build, title = workspace.current, st.query_params.get("q", "").strip()
    product_id = st.query_params.get("id")
    if (product_id or _AS_WORDS not in st.query_params) and build.rows_of([product_id or title])[0] >= 0:
        return workspace.query(id=product_id or title)
    if product_id:
        st.toast(
            plain(f"The product '{product_id}' is not in the catalog any more."),
            icon=":material/history:",
            duration="long",
        )
    if not title and _PHOTO in st.query_params and _PHOTO in st.session_state:
        try:
            return workspace.query(photo=st.session_state[_PHOTO])
        except ProdsimError as problem:  # The search box must still be drawn, for another try.
            st.toast(plain(problem), icon=":material/broken_image:", duration="long")
            del st.session_state[_PHOTO]
    # A link may be older than the catalog's columns.
    fields = {name: text for name, text in _given_fields().items() if name in build.columns.names}
    return workspace.query(title, fields=fields) if title else None


def show_query(comparison: Comparison) -> None:
    """What is being searched for; for a typed title, also the listed products that it could mean."""
    query, build = comparison.query, comparison.query.build
    readings = {ranking.corrected for ranking in comparison.rankings.values()}
    listed = (
        []
        if query.listed or query.is_photo
        else build.take(find_rows(build, query.title, _SUGGESTIONS)).to_dict("records")
    )

    def acted(action: str, value: str) -> None:
        if action == "walk":
            walk_to(value)
        else:
            url.change({_AS_WORDS: 1} if action == "words" else _no_fields() | {_PHOTO: None})

    show_html(
        "query",
        "query",
        acted,
        typed_id=query.listed and "id" not in st.query_params,
        product=query.product.to_dict(),
        listed=query.listed,
        corrected=readings.pop() if len(readings) == 1 else "",
        fields={} if query.listed else _given_fields(),
        suggestions=listed,
        currency=build.manifest.catalog.currency,
    )


def show_examples(build: Build, page: str | None = None) -> None:
    """A click opens the example on `page`, by default on this one."""
    offered = examples(build)

    def chosen(action: str, value: str) -> None:
        example = {str(place): example for place, example in enumerate(offered)}.get(value)
        if example and page:
            st.switch_page(f"pages/{page}.py", query_params=_parameters_of(example))
        elif example:
            url.change(_no_fields() | _parameters_of(example))

    show_html("examples", "examples", chosen, examples=offered)


def walk_to(product_id: str) -> None:
    url.change({"id": product_id, "q": None, _PHOTO: None, _AS_WORDS: None, **_no_fields()})


def query_parameters() -> dict[str, str]:
    """The part of the URL that carries the query to another page."""
    return {
        name: text
        for name, text in st.query_params.items()
        if name in ("id", "q", _PHOTO, _AS_WORDS) or name.startswith(_FIELD)
    }


def _outdated_by(title: str) -> list[str]:
    """A description stays while its title is typed or mended, and goes when another takes its place."""
    before, now = st.query_params.get("q", "").casefold(), title.casefold()
    goes_on = now.startswith(before) or (len(now) > 2 and partial_ratio(before, now) >= _SAME_TITLE_FROM)
    return ["id", _PHOTO, _AS_WORDS, *(() if goes_on else _no_fields())]


def _take_photo(build: Build) -> None:
    if upload := st.session_state[_UPLOAD]:
        st.session_state[_PHOTO], st.session_state["photo-menu"] = upload.getvalue(), False
        url.change({_PHOTO: "1", "id": None, "q": None, "m": build.photo_methods[0], **_no_fields()})


def _parameters_of(example: Example) -> dict[str, str]:
    if example.id:
        return {"id": example.id}
    return {"q": example.title} | {_FIELD + name: value for name, value in example.fields.items()}


def _given_fields() -> dict[str, str]:
    given = query_parameters().items()
    return {name.removeprefix(_FIELD): text for name, text in given if name.startswith(_FIELD)}


def _no_fields() -> dict[str, str | None]:
    return dict.fromkeys(_FIELD + name for name in _given_fields())


def _fields_to_offer(build: Build) -> list[str]:
    """Those that some method reads or some filter needs."""
    read = {column for record in build.manifest.methods.values() for column in record.training.inputs}
    present = {
        "category": build.facets.branches,
        "brand": any(build.facets.brands),
        "price": build.facets.has_prices,
    }
    others = [name for name in query_fields(build) if name in read and name not in present]
    return [name for name, there in present.items() if there] + others[:_OTHER_FIELDS]


def _field_input(build: Build, name: str) -> None:
    label = plain(name.replace("_", " ").capitalize())
    if name == "category":
        paths = list(build.facets.branches)
        st.selectbox(label, paths, index=None, **url.choice(_FIELD + name, paths, None))
    elif build.table.is_numeric(name):
        st.number_input(label, value=None, **url.number(_FIELD + name, None, low=-1e15))
    else:
        st.text_input(label, max_chars=2000, **url.text(_FIELD + name))
