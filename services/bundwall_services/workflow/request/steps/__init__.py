"""Carrying out a plan's steps. Nothing here can add a step or change one."""
