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

// unrepairedLoss counts the segments that had to be resent. Repeats hide the very losses
// that call for them, so a link that has lost two in a while is taken for lossy for much longer.
type unrepairedLoss struct {
	lossMeter
	suspect int // for how many more segments
}

const (
	suspectSegments = 2048
	suspectLoss     = 0.02
)

func (l *unrepairedLoss) arrived() {
	l.observe(0)
	l.suspect = max(0, l.suspect-1)
}

func (l *unrepairedLoss) lost() {
	if l.fraction > 0 || l.suspect > 0 {
		l.suspect = suspectSegments
	}
	l.observe(1)
}

func (l *unrepairedLoss) guess() float64 {
	if l.suspect > 0 {
		return max(l.fraction, suspectLoss)
	}
	return l.fraction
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
