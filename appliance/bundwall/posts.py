"""Approving posts are typed twice, in a procedure and on an account, so they are compared loosely."""

import re


def post_key(post: str) -> str:
    """The same for "Head of Inspection" and "head-of-inspection"."""
    return "-".join(re.findall(r"[^\W_]+", post.casefold().replace("&", " and ")))
