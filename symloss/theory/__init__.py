"""The passes: one module a topic, each turning a definition into findings. Untrusted."""
