package replication

// A spawnCache keeps a worker's latest spawn records for the rest of the tick, since what
// comes into one peer's view often comes into many. It is small enough to stay in the
// processor's cache: objects whose handles collide take turns.
type spawnCache struct {
	slots []cachedSpawn
	used  []int32
	arena []byte
}

type cachedSpawn struct {
	handle     int32
	start, end uint32
}

const (
	spawnCacheSlots = 1 << 14
	spawnCacheBytes = 1 << 20 // past it, records are encoded for each peer
)

func (c *spawnCache) get(h int32) []byte {
	if i := int(h % spawnCacheSlots); i < len(c.slots) && c.slots[i].handle == h {
		return c.arena[c.slots[i].start:c.slots[i].end]
	}
	return nil
}

func (c *spawnCache) put(h int32, record []byte) {
	if len(c.arena)+len(record) > spawnCacheBytes {
		return
	}
	i, start := h%spawnCacheSlots, uint32(len(c.arena))
	if more := int(i) + 1 - len(c.slots); more > 0 {
		c.slots = append(c.slots, make([]cachedSpawn, more)...)
	}
	c.arena, c.used = append(c.arena, record...), append(c.used, i)
	c.slots[i] = cachedSpawn{h, start, uint32(len(c.arena))}
}

func (c *spawnCache) reset() {
	for _, i := range c.used {
		c.slots[i] = cachedSpawn{}
	}
	c.used, c.arena = c.used[:0], c.arena[:0]
}
