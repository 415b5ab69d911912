//go:build unix

package faults_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
)

// The cluster's buckets. With replicas, each has a leader of its own.
const stateBucket, leaseBucket = "kagami_state", "kagami_leases"

const (
	probeName = "probe"
	// probeTime bounds one write of the probe, and so the error of its measurement.
	probeTime = 250 * time.Millisecond
)

// storage is the NATS of one world: the embedded server, or a cluster.
type storage struct {
	sync.Mutex // is held by the fault that uses the servers
	servers    []*server
	url        string // for the nodes
	probe      jetstream.JetStream
}

func startStorage(t *testing.T, replicas int) *storage {
	self, err := os.Executable()
	require.NoError(t, err)
	s := new(storage)
	var routes, direct, relayed []string
	for range replicas {
		routes = append(routes, reserveAddress(t))
	}
	for i, route := range routes {
		one := &server{
			launch:  launch{Address: reserveAddress(t), Dir: t.TempDir(), Relay: reserveAddress(t), Delay: *delay},
			command: []string{self}, log: createLog(t, fmt.Sprint("nats", i)),
		}
		if replicas > 1 {
			one.File, one.monitor = filepath.Join(one.Dir, "nats.conf"), reserveAddress(t)
			require.NoError(t, os.WriteFile(one.File, fmt.Appendf(nil, `
				server_name: %[1]q
				listen: %[1]q
				http: %q
				jetstream { store_dir: %q }
				cluster { name: faults, no_advertise: true, listen: %q, routes: ["nats://%s"] }
			`, one.Address, one.monitor, one.Dir, route, strings.Join(routes, `", "nats://`)), 0o600))
			if *natsProgram != "" {
				one.command, one.Relay = []string{*natsProgram, "-c", one.File}, one.Address
			}
		}
		s.servers, direct, relayed = append(s.servers, one), append(direct, one.Address), append(relayed, one.Relay)
		t.Cleanup(one.kill)
	}
	s.url = strings.Join(relayed, ",")
	require.NoError(t, s.start())
	conn, err := nats.Connect(strings.Join(direct, ","), nats.Name(probeName), nats.MaxReconnects(-1), nats.RetryOnFailedConnect(true), nats.ReconnectWait(probeTime))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	s.probe, err = jetstream.New(conn)
	require.NoError(t, err)
	return s
}

func (s *storage) start() (err error) {
	for _, one := range s.servers {
		err = errors.Join(err, one.start())
	}
	return err
}

func (s *storage) kill() {
	for _, one := range s.servers {
		_ = one.process.Kill() // all at once, so that none sees another go
	}
	for _, one := range s.servers {
		one.kill()
	}
}

// leader returns the server that takes a bucket's writes, once every replica has caught up.
func (s *storage) leader(ctx context.Context, bucket string) (leader *server, err error) {
	if len(s.servers) == 1 {
		return s.servers[0], nil
	}
	err = retry(ctx, "every replica of "+bucket, time.Second, func(ctx context.Context) error {
		stream, err := s.probe.Stream(ctx, "KV_"+bucket)
		if err != nil {
			return err
		}
		group := stream.CachedInfo().Cluster
		at := slices.IndexFunc(s.servers, func(one *server) bool { return group != nil && one.Address == group.Leader })
		if at < 0 || slices.ContainsFunc(group.Replicas, func(peer *jetstream.PeerInfo) bool { return !peer.Current }) {
			return errors.New("it has no leader, or a replica is behind")
		}
		leader = s.servers[at]
		return nil
	})
	return leader, err
}

// awaitWrites returns once both buckets have taken a write. The cluster ignores the key.
func (s *storage) awaitWrites(ctx context.Context) error {
	return retry(ctx, "NATS to take writes", probeTime, func(ctx context.Context) error {
		for _, bucket := range []string{stateBucket, leaseBucket} {
			if _, err := s.probe.Publish(ctx, "$KV."+bucket+"."+probeName, nil, jetstream.WithRetryAttempts(0)); err != nil {
				return err
			}
		}
		return nil
	})
}

// nodesOn counts the nodes that are connected to one server of a cluster.
func (s *storage) nodesOn(ctx context.Context, one *server) (count int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+one.monitor+"/connz", nil)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var page struct{ Connections []struct{ Name string } }
	err = json.NewDecoder(response.Body).Decode(&page)
	for _, c := range page.Connections {
		if c.Name != probeName {
			count++
		}
	}
	return count, err
}

// retry gives each attempt a limited time, until one succeeds or ctx ends.
func retry(ctx context.Context, what string, limit time.Duration, attempt func(context.Context) error) error {
	for {
		limited, cancel := context.WithTimeout(ctx, limit)
		err := attempt(limited)
		if cancel(); err == nil {
			return nil
		} else if ctx.Err() != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
