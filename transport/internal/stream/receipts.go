package stream

import "time"

const (
	// ping is the count of a receipt that asks for another at once. It is stale to a peer that
	// does not know this, and so ignored.
	ping = 0

	// receiptInterval is short enough to tell an outage from an idle peer within a second.
	receiptInterval = 250 * time.Millisecond
	pingInterval    = time.Second
)

// receipts decides when to send receipts and pings.
type receipts struct {
	interval time.Duration // the longest between two receipts
	pings    bool

	sent, pingDue time.Time
	pinged        bool // by bytes that are not counted as read yet
	owed          bool
}

// newReceipts sends only keep-alives, unless the receipts are to measure the link.
func newReceipts(keepAlive time.Duration, measure bool, now time.Time) receipts {
	if measure {
		keepAlive = min(keepAlive, receiptInterval)
	}
	return receipts{interval: keepAlive, pings: measure, sent: now, pingDue: now}
}

// wait returns how long the next receipt can wait for other frames to go with.
func (r *receipts) wait(now time.Time) time.Duration { return r.interval - now.Sub(r.sent) }

func (r *receipts) notePing() { r.pinged = r.pings }

// noteRead reports whether a receipt has to go now. The timer alone would not do:
// a browser slows the timers of a hidden page, but still delivers its messages.
func (r *receipts) noteRead(now time.Time) bool {
	r.owed, r.pinged = r.owed || r.pinged, false
	return r.owed || r.wait(now) <= 0
}

// takeReceipt reports whether a write should carry a receipt, and if so counts it as sent.
func (r *receipts) takeReceipt(now time.Time) bool {
	if !r.owed && r.wait(now) > r.interval/4 {
		return false
	}
	r.sent, r.owed = now, false
	return true
}

// takePing is takeReceipt for a ping.
func (r *receipts) takePing(now time.Time) bool {
	if !r.pings || now.Before(r.pingDue) {
		return false
	}
	r.pingDue = now.Add(pingInterval)
	return true
}
