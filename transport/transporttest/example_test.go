package transporttest_test

import (
	"testing"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
	"github.com/kagami/kagami/transport/transporttest"
)

func ExampleRun() {
	test := func(t *testing.T) {
		transporttest.Run(t, func(*testing.T) (transport.Listener, transport.Dialer) {
			ln := memory.Listen()
			return ln, ln.Dialer()
		})
	}
	_ = test // in your package, this is func TestConformance(t *testing.T)
}
