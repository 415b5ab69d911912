package replication

// leastSpawnBytes is about the size of the smallest spawn record.
const leastSpawnBytes = 8

// A budget bounds a peer's bytes. Spawns wait for it, and the throttle keeps transforms within
// it. Fields and calls always go out, and count against it.
type budget struct {
	rate int // bytes a second, or 0 for no bound
	// credit is what spawns may take. It holds a quarter of a second's worth at most.
	credit, remainder int
	// starved counts the ticks since there was credit.
	starved uint64
	// sentBytes counts what was sent, and steadyBytes all of it but the spawns that waited for credit.
	sentBytes, steadyBytes uint64
}

// SetBudget bounds p's bytes a second, or with 0 lifts the bound. A released client has none.
func (r *Replicator) SetBudget(p *Peer, rate int) {
	if !p.current {
		return
	}
	if !p.limited && rate > 0 {
		p.limited = true // for good, since it may have spawns pending
		r.limited++
	}
	if p.budget.rate == 0 {
		p.budget.credit = rate / 4
	}
	p.budget.rate = rate
}

// refill starts a tick, and returns the most spawns that the credit could pay for. However much
// else there is to send, it allows one a few times a second.
func (b *budget) refill(tickRate uint64) int {
	income := b.rate + b.remainder
	b.credit, b.remainder = min(max(b.credit, -b.rate)+income/int(tickRate), max(b.rate/4, b.rate/int(tickRate), 1)), income%int(tickRate)
	if b.starved++; b.credit <= 0 && b.starved <= tickRate/2 {
		return 0
	}
	b.starved = 0
	return 1 + max(b.credit, 0)/leastSpawnBytes
}

// spend counts the bytes of a frame, and of the unreliable payloads that go with it.
func (b *budget) spend(size int) {
	b.credit -= size
	b.sentBytes += uint64(size)
	b.steadyBytes += uint64(size)
}

// addWithinBudget spawns objects in order until the credit is used, but at least one, and returns how many.
func (a *Assembler) addWithinBudget(p *Peer, handles []int32) (count int) {
	size := func() int { return len(*a.sections.Spawns()) + len(*a.sections.Private()) }
	start := size()
	for count < len(handles) && (count == 0 || size() < p.budget.credit) {
		a.addSpawn(p, handles[count])
		count++
	}
	p.budget.steadyBytes -= uint64(size() - start)
	return count
}
