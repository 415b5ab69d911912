package bus

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// ListenInOrder is Listen for several addresses. One node's messages keep their order across all of them.
func (b *Bus) ListenInOrder(ctx context.Context, addresses []string, handle func(Message)) error {
	// Each subscription with a callback has a goroutine of its own; a shared channel is filled by the connection's.
	arrived := make(chan *nats.Msg, maxMessages)
	for _, address := range addresses {
		subscription, err := b.conn.ChanSubscribe(b.prefix+address, arrived)
		if err != nil {
			return fmt.Errorf("subscribing to %s%s: %w", b.prefix, address, err)
		}
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() }) // it fails only on a closed connection
	}
	go func() {
		parts := assembler{}
		for {
			select {
			case m := <-arrived:
				b.take(parts, m, handle)
			case <-ctx.Done():
				return
			}
		}
	}()
	return nil
}

// Flush waits until NATS has all that was sent, or until ctx ends. ctx has a deadline.
func (b *Bus) Flush(ctx context.Context) {
	for b.queuedBytes.Load() > 0 && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	_ = b.conn.FlushWithContext(ctx) // any message may be lost
}
