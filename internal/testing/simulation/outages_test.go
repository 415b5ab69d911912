package simulation

import (
	"crypto/rand"
	"encoding/binary"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/resume"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const (
	resumeWindow = 5 * time.Minute
	// surveyTicks is long enough for the server to look at every connection's link.
	surveyTicks = tickRate / 2
)

// outages is the model of a peer's lines. A peer without any keeps its one link.
type outages struct {
	lines        []*line
	serving      *line  // the server's latest
	offlineUntil uint64 // the tick before which its dials get nowhere
	// When each side was interrupted, while it is.
	clientAway, serverAway time.Time
	endedAt                time.Time // on the server
	overdue                int       // ticks for which the server has kept it past the window

	lastSent, lastArrived uint64 // the ticks of frames
	toldOfEnd             bool   // the server's last word has reached the client
	absence               *absence
	sceneIn               map[uint64]uint64 // by catch-up frame, the tick of its change of scene
}

// resumes leaves some servers without a resume window, as they then do less.
func (g *game) resumes() bool { return g.salt%5 != 4 }

func (g *game) window() time.Duration {
	if g.resumes() {
		return resumeWindow
	}
	return 0
}

// ticketSource stands in for crypto/rand, so that a script gives the same bytes in each playing.
// A ticket's first byte sets its client's pauses, which must not depend on who else has tickets.
type ticketSource struct{ salt, count uint64 }

func (s *ticketSource) Read(ticket []byte) (int, error) {
	s.count++
	return copy(ticket, binary.BigEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, s.salt), s.count)), nil
}

func (g *game) seedTickets() (restore func()) {
	random := rand.Reader
	rand.Reader = &ticketSource{salt: g.salt}
	return func() { rand.Reader = random }
}

// A redialer gives its peer a new line for each dial.
type redialer struct{ *peer }

func (r redialer) Dial() (transport.Conn, error) {
	p, now := r.peer, r.down.now
	l := p.newLine()
	switch d := p.dice; {
	case len(p.lines) == 1:
		l.taken, p.serving, p.sceneIn = true, l, map[uint64]uint64{}
		p.followInterruptions()
	case now < p.offlineUntil:
		l.fail()
	case p.calm:
	case d.oneIn(8):
		l.stuckUntil, l.serverEnd.mute, l.clientEnd.noticesIn = now+2+d.Uint64N(8), true, now
	case d.oneIn(4):
		l.breaksIn = now + 1 + d.Uint64N(2+p.up.lag+p.down.lag)
	}
	p.log("%v dials; offline until tick %d, stuck until %d", p, p.offlineUntil, l.stuckUntil)
	return &l.clientEnd, nil
}

func (p *peer) dialled() *line { return p.lines[len(p.lines)-1] }

// breakLine starts an outage, or makes one worse.
func (g *game) breakLine(d dice) {
	if p := pick(d, filter(g.peers, func(p *peer) bool { return p.lines != nil && p.client.IsConnected() })...); p != nil {
		p.offlineUntil = p.down.now + pick[uint64](d, 0, 0, 2, 5, 10)
		p.dialled().spoil(d)
	}
}

// letTimePass lengthens the wait for the next tick: past a client's pause, its attempt, or the window.
func (g *game) letTimePass(d dice) {
	g.wait = pick(d, time.Second, time.Second, 5*time.Second, resumeWindow/2, resumeWindow)
	g.log("the next tick is to be %v late", g.wait)
}

func (g *game) passTime() {
	connecting := func(p *peer) bool { return !p.ended && !p.client.IsConnected() || p.travelling() }
	if g.wait > 0 && !slices.ContainsFunc(g.peers, connecting) {
		g.log("%v pass", g.wait)
		time.Sleep(g.wait)
	}
	g.wait = 0
}

// gossip is input that neither side may count among the reliable.
func (p *peer) gossip(dice) {
	p.log("%v gossips", p)
	p.must(p.client.Send(rumour{}))
}

func (g *game) followResumes() {
	netserver.Handle(g.server, func(*netserver.Conn, rumour) error { return nil })
	g.server.OnInterrupt(func(c *netserver.Conn, cause error) {
		p := g.peerOf[c]
		g.t.Logf("  %v is interrupted: %v", p, cause)
		l := p.serving
		g.check(p.open() && p.serverAway.IsZero() && c.IsInterrupted() && resume.LinkFailed(cause), "%v is interrupted out of turn: %v", p, cause)
		g.check(l.serverEnd.notices() || l.clientEnd.closed || p.lines[0] != l && slices.ContainsFunc(p.lines, (*line).spoilt), "%v is interrupted on a good line", p)
		g.check(l.serverEnd.closed, "the old line of %v is left open", p)
		p.serverAway = time.Now()
		g.fire(onInterrupt)
	})
	g.server.OnResume(func(c *netserver.Conn) {
		p, l := g.peerOf[c], c.RemoteAddr().(*line)
		g.t.Logf("  %v resumes", p)
		g.check(p.open() && !p.serverAway.IsZero() && !c.IsInterrupted() && l.peer == p && !l.taken, "%v resumes out of turn", p)
		p.serverAway, p.overdue, p.serving, l.taken = time.Time{}, 0, l, true
		p.markArrival()
		g.fire(onResume)
	})
}

func (p *peer) followInterruptions() {
	p.client.OnInterrupt(func(cause error) {
		p.log("the client of %v is interrupted: %v", p, cause)
		if p.abroad {
			return
		}
		l := p.dialled()
		p.check(p.clientAway.IsZero() && p.client.IsInterrupted() && resume.LinkFailed(cause), "the client of %v is interrupted out of turn: %v", p, cause)
		p.check(l.clientEnd.closed && (l.clientEnd.notices() || l.serverEnd.closed), "the client of %v leaves a good line, or a bad one open", p)
		p.clientAway = time.Now()
		p.fire(inClientCallback)
	})
	p.client.OnResume(func() {
		p.log("the client of %v resumes", p)
		if p.abroad {
			return
		}
		p.check(!p.clientAway.IsZero() && !p.client.IsInterrupted() && p.dialled().taken, "the client of %v resumes out of turn", p)
		p.clientAway = time.Time{}
		p.fire(inClientCallback)
	})
}

// markArrival notes when the frames so far have reached the client, if this line gets them there.
func (p *peer) markArrival() {
	if last := p.lastSent; p.lines != nil && p.serverAway.IsZero() {
		p.serving.serverEnd.carry(func() { p.lastArrived = last })
	}
}

// reached returns the last frame that has reached the client, and whether the session's end has.
func (p *peer) reached() (through uint64, end bool) {
	if p.lines == nil {
		return p.down.through, p.endedIn != 0 && p.endedIn <= p.down.through
	}
	return p.lastArrived, p.toldOfEnd || pastWindow(p.clientAway)
}

func pastWindow(since time.Time) bool { return !since.IsZero() && time.Since(since) >= resumeWindow }

// couldLoseSession reports whether reason is an outage that lasted too long, or that came
// before the client had shown that it has its ticket.
func (p *peer) couldLoseSession(reason error) bool {
	if p.lines == nil || !resume.LinkFailed(reason) {
		return false
	}
	first := p.lines[0]
	unproved := p.serving == first && first.serverEnd.received == 1 && (first.serverEnd.notices() || first.clientEnd.closed)
	forgotten := p.endedIn != 0 && time.Since(p.endedAt) > resumeWindow // the server no longer knows why it ended
	return unproved || forgotten || pastWindow(p.serverAway) || !p.client.IsConnected() && pastWindow(p.clientAway)
}

func (g *game) checkOutages() {
	interrupted := 0
	for _, p := range g.peers {
		away := !p.serverAway.IsZero()
		if away && p.endedIn == 0 {
			interrupted++
		}
		if p.open() {
			same(g, away, p.conn.IsInterrupted(), "whether %v is interrupted", p)
			if pastWindow(p.serverAway) {
				p.overdue++
			}
			g.check(p.overdue <= surveyTicks, "%v is kept past the window", p)
		}
		if p.client.IsConnected() && !p.abroad {
			same(g, !p.clientAway.IsZero(), p.client.IsInterrupted(), "whether the client of %v is interrupted", p)
		}
	}
	g.check(g.closing || interrupted == g.server.Stats().Interrupted, "%d are interrupted, and Stats differs", interrupted)
}

// endOutages mends the network, and waits until each session has resumed or has ended on both sides.
func (g *game) endOutages() {
	g.calm = true
	for _, p := range g.peers {
		p.offlineUntil = 0
		for _, l := range p.lines {
			if l.breaksIn, l.stuckUntil = 0, 0; l.spoilt() {
				l.fail()
			}
		}
	}
	dialling := func(p *peer) bool { return p.client.IsInterrupted() }
	waiting := func(p *peer) bool { return p.open() && p.conn.IsInterrupted() }
	g.playTick(nil)
	g.playTick(nil)
	g.awaitTransfers()
	for ticks := 0; slices.ContainsFunc(g.peers, dialling); ticks++ {
		g.check(ticks < 20, "%v cannot resume", filter(g.peers, dialling))
		g.wait = 2 * time.Second
		g.playTick(nil)
	}
	for slices.ContainsFunc(g.peers, waiting) { // for clients that have gone
		g.wait = resumeWindow
		g.playTick(nil)
	}
}
