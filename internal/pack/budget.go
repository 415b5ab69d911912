package pack

// A budget is the number of bytes that a decode may still allocate.
type budget uint64

// spend pays for n values of the given size, before they are allocated.
func (b *budget) spend(n uint64, size uintptr) error {
	if size > 0 && n > uint64(*b)/uint64(size) {
		return errMemory
	}
	*b -= budget(n * uint64(size))
	return nil
}

// spendOnMap pays for a Go map of n entries. It is an estimate: a map has a
// header, at least one group of slots, and up to half of its slots free.
func (b *budget) spendOnMap(n uint64, entrySize uintptr) error {
	const header, group = 48, 8
	if err := b.spend(1, header); err != nil || n == 0 {
		return err
	}
	return b.spend(max(2*n, group), entrySize+1)
}
