"""The time budget: a killable process that streams each finding as it is done."""
