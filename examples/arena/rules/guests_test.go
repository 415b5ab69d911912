package rules_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
)

func TestBadNamesAreRefusedWithTheReason(t *testing.T) {
	m := newMatch(t)
	for name, want := range map[string]string{
		" ": "is empty", "a\xff": "not UTF-8", strings.Repeat("a", 17): "longer than 16",
		"a\x1b[2J": "control character", "a\u202eb": "control character",
		"\u200b": "no visible", "\u3164": "no visible", "\u2800 \u2800": "no visible", "\u0301\ufe0f": "no visible",
		"\u00ad\u2060": "no visible", "\uffa0\u115f": "no visible", "\U000e0041": "no visible",
	} {
		_, err := m.JoinWith(named(name))
		assert.ErrorContains(t, err, want)
	}
	longest := strings.Repeat("鏡", game.MaxName)
	assert.Equal(t, longest, m.join(" "+longest).body.Name.Get())
}

func TestChatIsCheckedAndRationed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // stops the rate limiter's clock
		m := newMatch(t)
		m.say(m.blue, strings.Repeat("a", game.MaxChat+1))
		m.say(m.blue, "two\nlines")
		longest := strings.Repeat("👑", game.MaxChat)
		for range 6 {
			m.say(m.blue, longest)
		}
		assert.Equal(t, slices.Repeat([]game.Line{{Name: "blue", Team: game.Blue, Text: longest}}, 5), m.red.heard)
		require.Len(t, m.blue.heard, 8)
		assert.Contains(t, m.blue.heard[0].Text, "longer than 120")
		assert.Contains(t, m.blue.heard[1].Text, "control character")
		assert.Contains(t, m.blue.heard[7].Text, "wait a second")
	})
}

func TestRefusedChatRequestSaysWhy(t *testing.T) {
	m := newMatch(t)
	var replies []error
	for _, text := range []string{"\u200b", "hello"} {
		require.NoError(t, netclient.Request(m.blue.Client.Client, game.Say{Text: text}, func(_ game.Said, err error) {
			replies = append(replies, err)
		}))
	}
	m.Step(1)
	require.Len(t, replies, 2)
	assert.ErrorContains(t, replies[0], "your line has no visible character")
	assert.NoError(t, replies[1])
	assert.Equal(t, []game.Line{{Name: "blue", Team: game.Blue, Text: "hello"}}, m.red.heard)
}

func TestNamesThatReadTheSameGetANumber(t *testing.T) {
	m := newMatch(t)
	for _, c := range [][2]string{
		{"Zoë", "Zoë"}, {"Zoe", "Zoe"}, {"Zoë", "Zoë 2"}, {"ZOË", "ZOË 3"}, {"Zoe\u0308", "Zoe\u0308 4"},
		{"Zo\u200bë\u3164", "Zo\u200bë\u3164 5"}, {"Ｚｏë", "Ｚｏë 6"}, {"Zoë  2", "Zoë  2 2"},
		{"❤️ 👩‍🚀", "❤️ 👩‍🚀"}, {"sixteen letters!", "sixteen letters!"}, {"sixteen letters!", "sixteen letter 2"},
	} {
		p := m.join(c[0])
		assert.Equal(t, c[1], p.body.Name.Get())
		assert.Equal(t, c[0] != c[1], len(p.heard) == 1, "whether %q is told", c[1])
	}
	m.blue.Close()
	m.Step(1)
	assert.Equal(t, "blue", m.join("blue").body.Name.Get(), "a name is free again once its player has left")
}

func TestLoginWithTheSameKeyTakesOverThePlayer(t *testing.T) {
	m := newMatch(t)
	first := m.join("Ada\nsecret")
	m.steer(first, game.Input{X: 1, Fire: true}, 1)
	assert.Equal(t, "Ada 2", m.join("Ada\nanother").body.Name.Get())

	second := m.join("Ada\nsecret")
	assert.Same(t, first.body, second.body)
	assert.Equal(t, "Ada", second.body.Name.Get())
	assert.Zero(t, second.body.Input)
	assert.ErrorIs(t, first.Tick(), transport.ErrTakenOver)

	third := m.join("Grace\nsecret")
	assert.Equal(t, "Grace", first.body.Name.Get())
	assert.Equal(t, "Ada", m.join("Ada").body.Name.Get())
	third.Close()
	m.Step(1)
	assert.NotSame(t, first.body, m.join("Grace\nsecret").body)
}
