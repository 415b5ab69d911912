package recipes

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

type Hero struct {
	identity.Identity
	Gold    identity.Var[int32]
	Account string `sync:"save"` // saved, but never sent
}

func newSchema(t *testing.T) *message.Schema {
	t.Helper()
	schema := message.NewSchema()
	require.NoError(t, errors.Join(
		identity.Register[Hero](schema, "hero"),
		identity.Register[Loot](schema, "loot"),
		identity.Register[Camera](schema, "camera"),
		identity.Register[Fighter](schema, "fighter"),
		message.Register[PickUp](schema, "pickUp"),
		message.Register[MatchOver](schema, "matchOver"),
	))
	return schema
}

// trustName stands for a real login: the credentials are the account.
func trustName(_ context.Context, login netserver.Login) (any, error) {
	return string(login.Credentials), nil
}

func logIn(t *testing.T, world *servertest.World, account string) *servertest.Client {
	t.Helper()
	cl, err := world.JoinWith(servertest.Options{Config: netclient.Config{Credentials: []byte(account)}})
	require.NoError(t, err)
	return cl
}

func heroOf(cl *servertest.Client) *Hero { return cl.Conn.Player().(*Hero) }
