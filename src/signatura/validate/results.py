"""Former names, until their last two users have moved."""

from signatura.validate.scored import FittedOutcome, Run, ScoredSet

Results = Run
OutcomeResult = FittedOutcome
SetResult = ScoredSet
