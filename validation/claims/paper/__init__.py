"""The claims of Navarro and Falcón (arXiv:2312.14268), as data.

To add a claim, append a `Claim` to the tuple for its part of the paper.
"""

from quasi2d.validation.claims.paper.appendices import ENTROPY_CLAIMS, NETWORK_CLAIMS
from quasi2d.validation.claims.paper.clusters import LIFESPAN_CLAIMS, SIZE_CLAIMS
from quasi2d.validation.claims.paper.method import METHOD_CLAIMS, TRANSITION_CLAIMS

CLAIMS = (
    *METHOD_CLAIMS,
    *TRANSITION_CLAIMS,
    *SIZE_CLAIMS,
    *LIFESPAN_CLAIMS,
    *ENTROPY_CLAIMS,
    *NETWORK_CLAIMS,
)
