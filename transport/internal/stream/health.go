package stream

import (
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/setup"
)

// health judges whether a peer is there and reading. It goes by the peer's receipts,
// because the system's buffers take megabytes on behalf of a peer that reads nothing.
type health struct {
	read      uint64 // bytes of frames from the peer
	taken     uint64 // bytes of frames that the writer has taken on
	confirmed uint64 // how many of those the peer has read
	unwritten int    // how many of those the carrier has yet to accept

	heard      time.Time
	heardBulk  time.Time // a read last ended inside a frame
	progressed time.Time // confirmed last rose
	wrote      time.Time // the writer last moved
}

func newHealth(now time.Time) health {
	return health{heard: now, heardBulk: now, progressed: now, wrote: now}
}

func (h *health) noteRead(n int, midFrame bool, now time.Time) {
	h.read += uint64(n)
	h.heard = now
	if midFrame {
		h.heardBulk = now
	}
}

func (h *health) noteBatch(n int, now time.Time) {
	h.taken += uint64(n)
	h.unwritten, h.wrote = n, now
}

func (h *health) noteWrite(n int, now time.Time) {
	h.unwritten -= n
	h.wrote = now
}

func (h *health) noteReceipt(count uint64, now time.Time) *transport.CloseError {
	if count > h.taken {
		return frame.Errorf(transport.ErrProtocol, "a receipt for %d bytes, of %d sent", count, h.taken)
	}
	if count > h.confirmed {
		h.confirmed, h.progressed = count, now
	}
	return nil
}

// verdict returns the reason to drop the peer, if there is one. Receipts are themselves
// bytes to confirm, so a peer that reads always has progress to report.
func (h *health) verdict(now time.Time, limits setup.Limits) *transport.CloseError {
	if now.Sub(h.heard) >= limits.IdleTimeout {
		return limits.Idle()
	}
	overdue := func(t time.Time) bool { return now.Sub(t) >= limits.StallTimeout }
	// On a slow link the peer's receipts can be stuck behind a long backlog of its own.
	excused := !overdue(h.heardBulk) && (h.unwritten == 0 || !overdue(h.wrote))
	if overdue(h.progressed) && !excused {
		return limits.Stalled()
	}
	return nil
}
