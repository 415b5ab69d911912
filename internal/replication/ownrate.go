package replication

// OwnRate returns the rate of a spawned object, if that is not the rate of its type.
func (r *Replicator) OwnRate(h int32) (rate Rate, own bool) {
	if int(h) >= len(r.rates.objects) {
		return Rate{}, false
	}
	usual := defaultRate
	if r.rates.byType != nil {
		usual = r.rates.byType[r.objects.Entries[h].Type.Index]
	}
	rate = r.rates.objects[h].Rate
	return rate, rate != usual
}
