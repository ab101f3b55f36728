"""Find the exported selectors by the short names that people type. Listing them imports none."""

import difflib
from typing import Any

import interplay

DEFAULT_METHOD = "interaction"
COMPARED_METHODS = (DEFAULT_METHOD, "fcbf", "mrmr", "multisurf")


def short_name(name: str) -> str:
    return name.strip().lower().replace("-", "").replace("_", "").removesuffix("selector")


def method_names() -> dict[str, str]:
    """The class name behind each short name."""
    classes = [name for name in dir(interplay) if name[0].isupper() and not name.endswith(("Warning", "Features"))]
    return {short_name(name): name for name in sorted(classes, key=str.lower)}


def make_selector(name: str) -> Any:
    """A new selector for a name in any letter case. A final `*` asks for the starred variant.

    >>> make_selector("multisurf*")
    MultiSURF(star=True)
    """
    known, wanted = method_names(), short_name(name)
    if (plain := wanted.removesuffix("*")) not in known:
        close = difflib.get_close_matches(plain, known, n=1)
        advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}."
        raise ValueError(f"There is no method {name!r}; {advice}")
    selector = getattr(interplay, known[plain])()
    if plain == wanted:
        return selector
    if "star" not in selector.get_params():
        raise ValueError(f"{known[plain]} has no starred variant.")
    return selector.set_params(star=True)


def method_label(selector: Any) -> str:
    return type(selector).__name__ + ("*" if getattr(selector, "star", False) else "")


def set_known(selector: Any, **parameters: Any) -> Any:
    """Set those of `parameters` that the selector has."""
    known = selector.get_params()
    return selector.set_params(**{name: value for name, value in parameters.items() if name in known})
