"""The clusters of one frame and their properties.

`network` links ordered neighbors, and `modularity` partitions that network under one of the
`null_models`. The result is one label per particle. `clusters.build_clusters` accepts such labels
from any source, and `properties`, `contacts` and `graphs` are computed from its result.
"""
