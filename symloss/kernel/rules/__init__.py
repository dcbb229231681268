"""Every rule that the kernel accepts, one module a topic. Importing this package registers them all."""

from symloss.kernel.rules import (  # noqa: F401
    binary,
    calibration,
    claims,
    clipping,
    concavity,
    constructions,
    counterexamples,
    hypotheses,
    polyhedral,
    polynomials,
    properness,
    quadratic_forms,
    representation,
    signs,
    structure,
    vector,
)
