package pack

// A budget is what a decode may still allocate, and what it has cost so far.
type budget struct {
	memory uint64 // bytes
	cost   Cost
}

// spend pays for one allocation of n values of the given size, before it is made.
func (b *budget) spend(n uint64, size uintptr) error {
	if size > 0 && n > b.memory/uint64(size) {
		return errMemory
	}
	bytes := n * uint64(size)
	b.memory -= bytes
	b.cost += costAllocation + Cost(bytes)*costByte
	return nil
}

// spendOnMap pays for a Go map of n entries. It is an estimate: a map has a
// header, at least one group of slots, and up to half of its slots free.
func (b *budget) spendOnMap(n uint64, entrySize uintptr) error {
	const header, group = 48, 8
	if err := b.spend(1, header); err != nil || n == 0 {
		return err
	}
	if err := b.spend(max(2*n, group), entrySize+1); err != nil {
		return err
	}
	b.cost += Cost(n+1) * (costEntry + Cost(entrySize)*costByte)
	return nil
}
