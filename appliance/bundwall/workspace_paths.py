"""The one spelling of a path that stays inside a workspace."""

_LONGEST_NAME, _LONGEST_PATH = 255, 1024


def is_workspace_path(path: str) -> bool:
    return (
        path.isprintable()
        and "\\" not in path
        and len(path.encode()) <= _LONGEST_PATH
        and all(
            part not in ("", ".", "..") and len(part.encode()) <= _LONGEST_NAME for part in path.split("/")
        )
    )
