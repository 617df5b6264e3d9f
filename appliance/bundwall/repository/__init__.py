"""A folder of source code: what of it is sent, the diff of a change, and applying one."""
