"""The prover, its samples and cases, and the tactics for terms."""
