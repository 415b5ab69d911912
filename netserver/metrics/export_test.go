package metrics

// CollectorOf lets a test choose the figures.
var CollectorOf = newCollector
