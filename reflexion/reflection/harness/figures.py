"""Load the data for a chart, and afterwards check the figure that was drawn."""

import base64
import io
import logging
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.patches import Wedge

_LONGEST_SIDE_PIXELS = 1600


def prepare(chart: dict[str, Any]) -> dict[str, Any]:
    """The names that the code starts with. `chart` comes from `Dataset.for_sandbox`."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    for name in chart["file_names"]:
        Path(name).write_text(chart["csv"], encoding="utf-8")
    frame = pd.read_csv(
        io.StringIO(chart["csv"]),
        dtype=dict.fromkeys(chart["text"], str),
        parse_dates=chart["dates"],
        date_format="ISO8601",
        keep_default_na=False,
        na_values=[""],
    )
    # The figure has to outlive the code.
    vars(plt).update(dict.fromkeys(("show", "close"), lambda *args, **kwargs: None))
    return {"df": frame, "pd": pd, "plt": plt, "np": np}


def inspect() -> dict[str, Any]:
    figures = [plt.figure(number) for number in plt.get_fignums()]
    drawn = [figure for figure in figures if _plots(figure)]
    if not drawn:
        nothing = (
            "Nothing is drawn. Plot the data with matplotlib, and check that no filter empties it."
        )
        return {"ran": True, "failures": [nothing], "picture_base64": _png(figures)}
    figure, plots = drawn[-1], _plots(drawn[-1])
    framed = [axes for axes in plots if axes.axison and not _is_pie(axes) and axes.name != "polar"]
    checks = {
        "There are several figures. Draw one, with subplots if need be.": len(drawn) == 1,
        "The chart has no title. Add one with plt.title().": figure.get_suptitle().strip()
        or any(_has_title(axes) for axes in figure.axes),
        "The x axis has no label. Add one with plt.xlabel().": figure.get_supxlabel().strip()
        or all(_is_labelled(axes, "x") for axes in framed),
        "The y axis has no label. Add one with plt.ylabel().": figure.get_supylabel().strip()
        or all(_is_labelled(axes, "y") for axes in framed),
        "There are several series but no legend. Give each a label=, and call plt.legend().": (
            _has_legend(figure) or all(_is_pie(axes) or _series(axes) < 2 for axes in plots)
        ),
    }
    failures = [fault for fault, passed in checks.items() if not passed]
    return {
        "ran": True,
        "failures": failures,
        "checks": len(checks),
        "checks_passed": len(checks) - len(failures),
        "picture_base64": _png(drawn),
    }


def _plots(figure: Any) -> list[Any]:
    return [axes for axes in figure.axes if axes.get_label() != "<colorbar>" and _has_marks(axes)]


def _has_marks(axes: Any) -> bool:
    points = [line.get_xydata() for line in axes.lines]
    sized = [bar for bar in axes.patches if hasattr(bar, "get_height")]
    return bool(
        axes.images
        or len(axes.patches) > len(sized)
        or any(np.isfinite(xy).all(axis=1).any() for xy in points)
        or any(abs(bar.get_height() * bar.get_width()) > 0 for bar in sized)
        or any(len(marks.get_offsets()) for marks in axes.collections)
    )


def _is_pie(axes: Any) -> bool:
    return any(isinstance(patch, Wedge) for patch in axes.patches)


def _has_title(axes: Any) -> bool:
    return any(axes.get_title(place).strip() for place in ("left", "center", "right"))


def _is_labelled(axes: Any, which: str) -> bool:
    sharing = getattr(axes, f"get_shared_{which}_axes")().get_siblings(axes)
    return any(getattr(one, f"get_{which}label")().strip() for one in sharing)


def _has_legend(figure: Any) -> bool:
    legends = [*figure.legends, *(axes.get_legend() for axes in figure.axes)]
    return any(legend and legend.get_texts() for legend in legends)


def _series(axes: Any) -> int:
    """Series are told apart by colour. Reference lines and the parts of a box plot are none."""
    lines = {
        str(line.get_color())
        for line in axes.lines
        if line.get_label() != "_nolegend_" and line.get_transform() is axes.transData
    }
    bars = [group for group in axes.containers if len(getattr(group, "patches", ())) > 1]
    dots = [marks for marks in axes.collections if type(marks).__name__ == "PathCollection"]
    named = axes.get_legend_handles_labels()[1]
    return max(len(lines), len(bars), len(dots), len(named))


def _png(figures: list[Any]) -> str | None:
    if not figures:
        return None
    picture = io.BytesIO()
    dpi = min(100, _LONGEST_SIDE_PIXELS / max(figures[-1].get_size_inches()))
    figures[-1].savefig(picture, format="png", dpi=dpi, bbox_inches="tight")
    return base64.b64encode(picture.getvalue()).decode()
