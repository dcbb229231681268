"""Rules for scores that a domain or a bounded link confines, or whose optimum lies at an extreme."""
