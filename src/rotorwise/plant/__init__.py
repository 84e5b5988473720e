"""The user's verbs, one transaction each. `verbs.Verbs` offers them all."""
