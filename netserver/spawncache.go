package netserver

// A spawnCache keeps a worker's spawn records for the rest of the tick, since what comes into
// one connection's view often comes into many.
type spawnCache struct {
	spans   []span // by handle
	handles []int32
	arena   []byte
}

type span struct{ start, end uint32 }

// spawnCacheBytes bounds the arena. Past it, records are encoded for each connection.
const spawnCacheBytes = 16 << 20

func (c *spawnCache) get(h int32) []byte {
	if int(h) >= len(c.spans) || c.spans[h].end == 0 {
		return nil
	}
	return c.arena[c.spans[h].start:c.spans[h].end]
}

func (c *spawnCache) put(h int32, record []byte) {
	if len(c.arena)+len(record) > spawnCacheBytes {
		return
	}
	if more := int(h) + 1 - len(c.spans); more > 0 {
		c.spans = append(c.spans, make([]span, more)...)
	}
	start := uint32(len(c.arena))
	c.arena, c.handles = append(c.arena, record...), append(c.handles, h)
	c.spans[h] = span{start, uint32(len(c.arena))}
}

func (c *spawnCache) reset() {
	for _, h := range c.handles {
		c.spans[h] = span{}
	}
	c.handles, c.arena = c.handles[:0], c.arena[:0]
}
