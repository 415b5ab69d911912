package stream

import (
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
)

func (c *conn) read(carrier io.Reader) {
	var (
		decoder frame.Decoder
		now     time.Time
		broken  bool // the stream cannot be parsed any further
	)
	handle := func(kind frame.Kind, body []byte) *transport.CloseError { return c.handle(kind, body, now) }
	buf := make([]byte, readSize)
	for {
		n, err := carrier.Read(buf)
		now = time.Now()
		if n > 0 && !broken {
			if fault := decoder.Feed(buf[:n], handle); fault != nil {
				broken = true
				c.sayGoodbye(fault)
			}
			c.mu.Lock()
			c.health.noteRead(n, decoder.MidFrame(), now)
			due := c.receipts.noteRead(now)
			c.mu.Unlock()
			if due {
				c.wakeWriter()
			}
		}
		if err != nil {
			c.readFailed(err)
			return
		}
	}
}

// ErrLeaving is what a carrier's Read returns when this side is about to vanish, and should say goodbye first.
var ErrLeaving = errors.New("stream: this side is leaving")

func (c *conn) readFailed(err error) {
	if errors.Is(err, ErrLeaving) {
		c.sayGoodbye(nil)
		<-c.written
	}
	reason, ok := errors.AsType[*transport.CloseError](err)
	if !ok {
		reason = frame.Errorf(transport.ErrNetwork, "the link ended with no goodbye: %v", err)
	}
	c.fail(reason)
}

func (c *conn) handle(kind frame.Kind, body []byte, now time.Time) *transport.CloseError {
	switch kind {
	case frame.Close:
		c.fail(frame.ParseReason(body))
	case frame.Receipt:
		if len(body) != frame.ReceiptSize {
			return frame.Errorf(transport.ErrProtocol, "a receipt of %d bytes", len(body))
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.noteReceipt(binary.LittleEndian.Uint64(body), now)
	default:
		if overflow := c.in.Push(transport.Channel(kind), body, now); overflow != nil {
			c.sayGoodbye(overflow)
		}
	}
	return nil
}

func (c *conn) noteReceipt(count uint64, now time.Time) *transport.CloseError {
	if fault := c.health.noteReceipt(count, now); fault != nil {
		return fault
	}
	if count == ping {
		c.receipts.notePing()
	}
	c.meter.noteReceipt(count, now)
	return nil
}
