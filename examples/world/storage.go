package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kagami/kagami/examples/world/fleet"
)

const natsTimeout = 10 * time.Second

// storage is the NATS that one run keeps its world in. close deletes that world.
type storage struct {
	url, name string
	ended     <-chan struct{} // is closed if the embedded one dies
	close     func() error
}

func openStorage(ctx context.Context, ownURL string, log io.Writer) (storage, error) {
	if ownURL != "" {
		return useOwnNATS(ctx, ownURL)
	}
	dir, err := os.MkdirTemp("", "kagami-world-")
	if err != nil {
		return storage{}, err
	}
	server, err := fleet.StartNATS(ctx, dir, log)
	if err != nil {
		return storage{}, errors.Join(err, os.RemoveAll(dir))
	}
	return storage{url: server.Status().Address, ended: server.Done(), close: func() error {
		server.Kill()
		return os.RemoveAll(dir)
	}}, nil
}

// useOwnNATS gives the world a name of its own, so that it touches nothing else there.
func useOwnNATS(ctx context.Context, address string) (storage, error) {
	conn, err := nats.Connect(address, nats.MaxReconnects(-1), nats.Timeout(natsTimeout))
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		err = malformed.Err // the wrapper quotes the password
	}
	if err != nil {
		return storage{}, fmt.Errorf("connecting to the NATS of -nats: %w", err)
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(natsTimeout))
	if err == nil {
		_, err = js.AccountInfo(ctx)
	}
	if err != nil {
		conn.Close()
		return storage{}, fmt.Errorf("the NATS of -nats offers no JetStream, as nats-server -js does: %w", err)
	}
	name := "kagami-world-" + rand.Text()[:12]
	return storage{url: address, name: name, close: func() error {
		defer conn.Close()
		if err := deleteBuckets(js, name); err != nil {
			return fmt.Errorf("deleting the buckets whose names start with %s: %w", name, err)
		}
		return nil
	}}, nil
}

func deleteBuckets(js jetstream.JetStream, prefix string) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), natsTimeout)
	defer cancel()
	buckets := js.KeyValueStoreNames(ctx)
	for name := range buckets.Name() {
		if strings.HasPrefix(name, prefix) {
			err = errors.Join(err, js.DeleteKeyValue(ctx, name))
		}
	}
	return errors.Join(err, buckets.Error())
}
