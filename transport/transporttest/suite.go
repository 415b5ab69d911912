package transporttest

import (
	"math/rand/v2"
	"testing"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
)

// Run runs the conformance suite as subtests of t. For each it calls listen, which returns a
// new listener and a dialler for it; the suite closes the listener. The link may lose
// unreliable payloads, and must carry a few megabytes within the transport's close time-out.
func Run(t *testing.T, listen func(t *testing.T) (transport.Listener, transport.Dialer)) {
	run := func(name string, test func(*testing.T, transport.Listener, transport.Dialer)) {
		t.Run(name, func(t *testing.T) {
			ln, d := listen(t)
			t.Cleanup(func() { _ = ln.Close() })
			test(t, ln, d)
		})
	}
	eachWay := func(name string, test func(t *testing.T, from, to transport.Conn)) {
		run(name+"/up", func(t *testing.T, ln transport.Listener, d transport.Dialer) {
			client, server := await.Pair(t, ln, d)
			test(t, client, server)
		})
		run(name+"/down", func(t *testing.T, ln transport.Listener, d transport.Dialer) {
			client, server := await.Pair(t, ln, d)
			test(t, server, client)
		})
	}

	eachWay("ReliablePayloadsArriveWholeAndInOrder", reliableOrder)
	eachWay("UnreliablePayloadsArriveWhole", unreliableWhole)
	eachWay("OversizedPayloadLeavesConnectionOpen", oversized)
	eachWay("PayloadsAreNotShared", notShared)
	eachWay("QueuedRisesAndFalls", queued)
	eachWay("ConcurrentSendersKeepTheirOrder", concurrentSenders)
	eachWay("CloseDeliversQueueThenReason", closeDelivers)
	eachWay("CloseDiscardsWhatWasNotReceived", closeDiscards)
	eachWay("LongCloseTextIsCut", longCloseText)
	eachWay("BothSidesCloseAtOnce", closeTogether)
	run("SendAndCloseWhileConnecting", closeWhileConnecting)
	run("ConnectionsAreSeparate", separate)
	run("ListenerCloseShutsConnectionsDown", shutdown)
	run("ListenerCloseEndsAccept", closeEndsAccept)
}

// noise returns bytes that depend only on their number.
func noise(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8), byte(size >> 16)}).Read(b)
	return b
}
