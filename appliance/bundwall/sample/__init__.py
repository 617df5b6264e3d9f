"""Tamarind Bay Refinery: a fictional plant whose procedures and reports are generated and model-labelled."""

from pathlib import Path

FOLDER = Path(__file__).parent
OPERATIONS = "operations"  # The folder and the collection of the procedures that guides walk through.
POSTS = ("Senior Inspection Engineer", "Head of Inspection", "Technical Services Manager", "Refinery Manager")
