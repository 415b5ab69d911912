package arq

import "time"

const (
	// A lossMeter remembers about lossMemory datagrams, and starts as if it had seen lossPrior arrive.
	lossMemory = 256
	lossPrior  = 32
	// leastLoss and under is a clean link. One loss takes about 12 s at 30 Hz to fade to it.
	leastLoss = 0.001
	// longestRun is the most that a run of losses counts. A longer one is an outage, which repeats do not mend.
	longestRun = 4
	// lateDatagrams is how far behind the newest a datagram is still taken for late.
	lateDatagrams = 32
)

// A lossMeter is a moving average of the fraction lost.
type lossMeter struct {
	fraction float64
	seen     int
}

func (m *lossMeter) weight() float64 { return 1 / float64(lossPrior+m.seen) }

func (m *lossMeter) observe(lost float64) {
	m.seen = min(m.seen+1, lossMemory-lossPrior)
	m.fraction += (lost - m.fraction) * m.weight()
	if m.fraction < leastLoss/16 {
		m.fraction = 0 // before it gets subnormal, and slow
	}
}

// add counts a run of losses and the arrival that ended it.
func (m *lossMeter) add(lost int) {
	for range min(lost, longestRun) {
		m.observe(1)
	}
	m.observe(0)
}

// inboundLoss finds the gaps in the numbers of the peer's datagrams.
type inboundLoss struct {
	lossMeter
	next    uint8
	missing uint32 // bit i stands for next-1-i, if it was counted as lost
	heard   time.Duration
}

// arrived reports whether the datagram is the newest.
func (l *inboundLoss) arrived(number uint8, now time.Duration) bool {
	silence := now - l.heard
	l.heard = now
	if behind := l.next - 1 - number; behind < lateDatagrams && silence < outageSilence {
		if bit := uint32(1) << behind; l.missing&bit != 0 {
			l.missing &^= bit
			l.fraction = max(0, l.fraction-l.weight())
		}
		return false
	}
	skipped := int(number - l.next)
	counted := min(skipped, longestRun)
	if silence >= outageSilence && skipped > 1 {
		counted = 0
	}
	l.add(counted)
	l.next, l.missing = number+1, l.missing<<(skipped+1)|(1<<counted-1)<<1
	return true
}
