"""The time budget: derivations run in a process that can be killed, and each finding is streamed as it is done."""
