package interest

// PairsTested returns how many pairs a CrossList has compared so far.
func PairsTested(t Tracker) int { return t.(*crossList).pairsTested }
