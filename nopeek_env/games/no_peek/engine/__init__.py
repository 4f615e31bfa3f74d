"""The compiled core: the rules, ranking, equity and observations, on plain arrays.

Nothing here checks its input or its bounds. The layers above validate first.
"""
