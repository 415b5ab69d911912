package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/kagami/kagami/netserver/cluster/embedded"
)

// StartNATS starts an embedded NATS with its data in dir, whose URL is the Address of its Status.
// It has a process of its own, so that busy bots cannot keep it from renewing the leases.
func StartNATS(ctx context.Context, dir string, log io.Writer) (*Process, error) {
	p, err := startProcess(settings{Config: Config{Log: log}, NATSDir: dir}, false)
	if err != nil {
		return nil, err
	}
	for p.Status().Address == "" {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-p.done:
			return nil, p.err
		case <-ctx.Done():
			p.Kill()
			return nil, context.Cause(ctx)
		}
	}
	return p, nil
}

func runNATS(dir string, orders *json.Decoder, out io.Writer) error {
	server, err := embedded.Start(embedded.Config{Dir: dir})
	if err != nil {
		return err
	}
	err = json.NewEncoder(out).Encode(report{Status: &Status{Address: server.URL()}})
	for o := (order{}); err == nil && !o.Stop; {
		if orders.Decode(&o) != nil {
			break
		}
	}
	return errors.Join(err, server.Close())
}
