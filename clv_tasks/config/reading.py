"""From the text of clv.yml to settings, or to a message that says what to change."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from clv_tasks.config.settings import Settings
from clv_tasks.errors import ClvError


class _Loader(yaml.SafeLoader):
    """YAML keeps the last of two equal keys, which would silently drop a budget."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:
                raise yaml.MarkedYAMLError(
                    problem=f"`{key.value}` is set twice", problem_mark=key.start_mark
                )
        return super().construct_mapping(node, deep)


# YAML 1.1 reads the postal code 01234 as an octal number and the country NO as false. Left as
# text, each value is converted by the type of its setting.
for _kind in ("int", "bool"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


def read_settings(path: Path) -> Settings:
    try:
        return parse_settings(yaml.load(path.read_bytes(), _Loader) or {}, str(path))
    except OSError as error:
        raise ClvError(
            f"Cannot read {path}: {error.strerror}. Write one with `clv init ORDERS`, "
            "or name another with --config."
        ) from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ClvError(f"{path}{line}: {error.problem}. Correct the YAML there.") from None
    except yaml.YAMLError:
        raise ClvError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse_settings(values: Any, source: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = "\n".join(f"  {_explain(problem)}" for problem in error.errors())
        raise ClvError(f"{source} needs correcting:\n{problems}") from None


def _explain(problem: ErrorDetails) -> str:
    # pydantic puts the name of a union's member, such as `Source`, into the location.
    parts = [str(part) for part in problem["loc"]]
    name = ".".join(part for part in parts[:-1] + parts[-1:] if "[" not in part)
    if problem["type"] == "missing":
        return f"{name} is required."
    if problem["type"] != "extra_forbidden":
        return f"{name or 'the file'}: {problem['msg'].removeprefix('Value error, ')}"
    known = list(_setting_names(Settings))
    by_last_part = {setting.rpartition(".")[2]: setting for setting in known}
    siblings = {s.rpartition(".")[2]: s for s in known if s.split(".")[:-1] == parts[:-1]}
    for candidates in (siblings, by_last_part):
        if close := difflib.get_close_matches(parts[-1].lower(), candidates, n=1):
            return f"{name} is not a setting. Did you mean {candidates[close[0]]}?"
    return f"{name} is not a setting. Remove it."


def _setting_names(annotation: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield prefix + name
            yield from _setting_names(field.annotation, f"{prefix}{name}.")
    for member in get_args(annotation):
        yield from _setting_names(member, prefix)
