"""Measurements of the product, and the inputs they run on."""
