package replication

import (
	"math"
	"time"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/playout"
	"github.com/kagami/kagami/internal/wire"
)

// A Peer is one client as replication knows it: what it was sent, and what waits for its next
// frame. It must not be copied once it is added.
type Peer struct {
	// What every tick reads comes first, to share cache lines.
	lastFrame uint64
	dirty     bool // its next frame has a section that the observer index knows nothing of
	reset     bool // its next frame starts by despawning everything
	current   bool
	rated     bool // it has rates, or is to have them
	limited   bool // its spawns can wait
	slowdown  uint8
	rates     *peerRates
	absence   *absence // while its frames are suspended
	// Observer is what the client sees. Its viewpoints are the server's to set.
	Observer aoi.Observer

	id   uint64
	at   int // in Replicator.peers
	host *cast.HostConn

	player         int32
	ready          bool
	sentPlayer     uint64
	team, sentTeam int32

	epoch        uint64 // counts the not-readies
	scene        string
	sceneEpoch   uint64 // of the latest change of scene
	sceneChanged bool
	repeating    bool // reset only repeats the last frame's not-ready
	rtt          time.Duration
	rttChanged   bool
	received     uint64 // to report, unless it is 0

	prediction *Prediction    // for its next frame
	transfer   *wire.Transfer // the same

	suspended bool
	metered   bool      // the throttle needs its bytes counted
	despawns  []despawn // of objects that the last frame spawned only for their calls

	throttle  throttle
	budget    budget
	spawns    peerSpawns
	viewer    *history.Viewer // nil unless the game rewinds
	family    peerFamily
	moveClock *playout.Clock // nil until it moves an object

	updates []int32 // held objects whose private state has changed
	calls   peerCalls

	meteredBytes uint64
}

// A Client is what a new peer's handshake has settled.
type Client struct {
	ID      uint64 // its connection's, which is never used again
	Current bool   // it speaks the current profile of the protocol, and not the released one
	// Host is set for a client that shares the server's objects.
	Host *cast.HostConn
}

// AddPeer starts to replicate to the zero Peer p.
func (r *Replicator) AddPeer(p *Peer, c Client) {
	p.id, p.current, p.host, p.player = c.ID, c.Current, c.Host, objects.None
	p.calls.first, p.calls.end = r.calls.count, math.MaxUint64
	p.at, r.peers, r.peerByID[c.ID] = len(r.peers), append(r.peers, p), p
	if p.Observer.Owner = p; !p.current {
		r.released.peers++
	}
	if p.limited = p.current && r.grants.limit > 0; p.limited {
		r.limited++
		p.Observer.KeepEntered()
	}
	if r.history != nil {
		p.viewer = r.history.NewViewer()
	}
	r.interest.AddObserver(&p.Observer)
}

// ClosePeer keeps later calls from p. Earlier ones still go out in its next frame.
func (r *Replicator) ClosePeer(p *Peer) { p.calls.end = r.calls.count }

// RemovePeer forgets p, which owns nothing any more.
func (r *Replicator) RemovePeer(p *Peer) {
	r.interest.RemoveObserver(&p.Observer)
	if r.endAbsence(p); p.limited {
		r.limited--
	}
	last := len(r.peers) - 1
	r.peers[p.at], r.peers[last].at = r.peers[last], p.at
	r.peers[last], r.peers = nil, r.peers[:last]
	delete(r.peerByID, p.id)
	p.spawns, p.viewer, p.family = peerSpawns{}, nil, peerFamily{}
	if !p.current {
		r.released.peers--
	}
	p.calls, p.updates, p.host, p.rates = peerCalls{}, nil, nil, nil
}

// Peer returns the peer with that ID, or nil.
func (r *Replicator) Peer(id uint64) *Peer { return r.peerByID[id] }

// PeerOf returns the peer that an observer belongs to, or nil.
func PeerOf(o *aoi.Observer) *Peer {
	p, _ := o.Owner.(*Peer)
	return p
}

// EachObserver visits the peers that hold an object. The index must not change meanwhile.
func (r *Replicator) EachObserver(h int32, visit func(*Peer)) {
	r.interest.Observers(h, func(o *aoi.Observer) {
		if p := PeerOf(o); p != nil {
			visit(p)
		}
	})
}

// ID returns the ID of the peer's connection.
func (p *Peer) ID() uint64 { return p.id }

// Current reports whether the peer speaks the current profile of the protocol.
func (p *Peer) Current() bool { return p.current }

// SetPlayer names the peer's player, or objects.None. The client has it only while it is ready.
func (p *Peer) SetPlayer(h int32, ready bool) { p.player, p.ready, p.dirty = h, ready, true }

// Epoch returns what the client must quote to become ready.
func (p *Peer) Epoch() uint64 { return p.epoch }

// Reset makes the client drop every object, and starts a new epoch.
func (p *Peer) Reset() {
	p.epoch++
	p.reset, p.repeating, p.dirty = true, false, true
}

// SendScene follows Reset, and makes the client load a scene.
func (p *Peer) SendScene(scene string) { p.scene, p.sceneEpoch, p.sceneChanged = scene, p.epoch, true }

// SceneEpoch returns what the client quotes once it has loaded the latest scene.
func (p *Peer) SceneEpoch() uint64 { return p.sceneEpoch }

// Resetting reports whether the next frame makes the client drop every object, because of a Reset
// in this tick.
func (p *Peer) Resetting() bool { return p.reset && !p.repeating }

// SendRTT tells the client its round trip.
func (p *Peer) SendRTT(rtt time.Duration) { p.rtt, p.rttChanged, p.dirty = rtt, true, true }

// SendReceived tells the client how many of its reliable payloads have been handled.
func (p *Peer) SendReceived(count uint64) { p.received, p.dirty = count, true }

// LastFrame returns the tick of the peer's latest frame.
func (p *Peer) LastFrame() uint64 { return p.lastFrame }

func (p *Peer) notReady() wire.NotReady {
	return wire.NotReady{ChangesScene: p.sceneChanged, Scene: p.scene, SceneCounter: p.sceneEpoch, Counter: p.epoch}
}
