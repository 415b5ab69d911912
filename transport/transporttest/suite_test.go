package transporttest_test

import (
	"testing"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
	"github.com/kagami/kagami/transport/transporttest"
)

func TestConformance(t *testing.T) {
	transporttest.Run(t, func(*testing.T) (transport.Listener, transport.Dialer) {
		ln := memory.Listen() // your own transport goes here
		return ln, ln.Dialer()
	})
}
