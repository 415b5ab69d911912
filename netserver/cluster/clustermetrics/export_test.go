package clustermetrics

// Of collects the figures that stats returns.
type Of = collector
