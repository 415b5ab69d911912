package stream

import (
	"encoding/binary"
	"io"
	"time"

	"github.com/kagami/kagami/transport/internal/frame"
)

// A drainer is a carrier whose writes can linger in this process until Drain.
type drainer interface{ Drain() }

// write stops at an error and leaves the verdict to the reader, which may yet find the peer's reason.
func (c *conn) write(carrier io.Writer) {
	defer close(c.written)
	var batch []byte
	for last := false; !last; {
		select {
		case <-c.ended:
			return
		case <-c.wake:
		}
		batch, last = c.take(batch)
		for rest := batch; len(rest) > 0; {
			n, err := carrier.Write(rest[:min(len(rest), writeSize)])
			if err != nil {
				return
			}
			rest = rest[n:]
			c.queued.Add(-int64(n))
			c.mu.Lock()
			c.health.noteWrite(n, time.Now())
			c.mu.Unlock()
		}
		batch = frame.Reuse(batch)
	}
	if d, ok := carrier.(drainer); ok {
		d.Drain()
	}
}

// take swaps the queue for spare, adding a receipt when one is due.
func (c *conn) take(spare []byte) (batch []byte, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	batch, c.out = c.out, spare
	now := time.Now()
	if !c.closing && c.receipts.takeReceipt(now) {
		c.keepAlive.Reset(c.receipts.interval)
		batch = c.appendReceipt(batch, c.health.read)
		if c.receipts.takePing(now) {
			batch = c.appendReceipt(batch, ping)
			c.meter.notePing(c.health.taken+uint64(len(batch)), now)
		}
	}
	c.health.noteBatch(len(batch), now)
	c.meter.noteSent(c.health.taken, now)
	return batch, c.closing
}

func (c *conn) appendReceipt(batch []byte, count uint64) []byte {
	var body [frame.ReceiptSize]byte
	binary.LittleEndian.PutUint64(body[:], count)
	return c.queued.Append(batch, frame.Receipt, body[:])
}
