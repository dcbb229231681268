"""Every rule that the kernel accepts: those in the two folders `rules`, which docs/rules.md lists."""

from __future__ import annotations

from symloss.kernel.core import rules as about_terms
from symloss.kernel.core.proofs import Rulebook, modules_in
from symloss.kernel.losses import rules as about_losses

RULES = Rulebook(*modules_in(about_terms), *modules_in(about_losses))
premises_of = RULES.premises_of
