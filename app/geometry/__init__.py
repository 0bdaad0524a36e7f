"""Everything that can be learned from a pool before any answer is given.

This package makes the rows' features, their neighbor graph, their embedding and a cluster tree.
"""
