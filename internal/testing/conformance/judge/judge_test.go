package judge_test

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/conformance/judge"
	"github.com/kagami/kagami/internal/testing/conformance/script"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
)

// verdict judges one step of a session whose server has avatars, the message everything, and stamps.
func verdict(t *testing.T, want, got string) error {
	avatar := game.Catalog.TypeNamed("avatar").Spec()
	avatar.History = true
	welcome := &wire.Welcome{Current: true, TickRate: 25, Quantum: 0.01, Types: []wire.TypeSpec{avatar}, Messages: []string{"everything"}}
	steps := []script.Step{{Do: []script.Item{{"receive", 0, 0, hex.EncodeToString(welcome.Append(nil)), 0}}}}
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	fixture.Must(t, script.WriteLines(path+".json", script.Recording{Version: script.Version, Steps: steps}),
		os.WriteFile(path+".want", []byte(want), 0o600), os.WriteFile(path+".got", []byte(got), 0o600))
	return judge.Recording(dir, "a")
}

func send(payload string) string {
	return `[["send",0,0,"` + strings.ReplaceAll(payload, " ", "") + `"]]`
}

func TestWhatMayDiffer(t *testing.T) {
	for name, c := range map[string][2]string{
		"spelling":         {`[["object",1,{"team":0,"owned":true}]]`, `[ ["object", 1.0, {"owned":true, "team":0e0}] ]`},
		"groups":           {`[["dial","a"],["connect"],["reply",1,2]]`, `[["reply",1,2],["connect"],["dial","a"]]`},
		"rounding":         {`[["object",1,{"position":[1,"-0",0]}]]`, `[["object",1,{"position":[1.0005,0,0]}]]`},
		"a rotation":       {`[["object",1,{"rotation":[0,0.6,0,0.8]}]]`, `[["object",1,{"rotation":[0,-0.6,0,-0.8]}]]`},
		"an error's text":  {`[["disconnect",10,0,"a"]]`, `[["disconnect",10,0,"b"]]`},
		"a stay's text":    {send("0b 01 01 61"), send("0b 01 00")},
		"a stamp":          {send("03 0100 04 05 64"), send("03 0100 06 05 65")},
		"msgpack":          {send("04 0100 00 00 04 81 a158 00"), send("04 0100 00 00 01 80")},
		"a number in any":  {send("04 0100 00 00 0a 81 a7556e6b6e6f776e 01"), send("04 0100 00 00 0e 81 a7556e6b6e6f776e ca3f800000")},
		"a written struct": {send("05 01 05 00 02 01 80"), send("05 01 05 00 02 01 c0")},
		"a move's form":    {send("05 01 00 00 05 04 00 00 00 00"), send("05 01 00 00 21 00" + strings.Repeat("00", 32))},
	} {
		assert.NoError(t, verdict(t, c[0], c[1]), name)
	}
}

func TestWhatMayNot(t *testing.T) {
	for complaint, c := range map[string][2]string{
		"has 0 lines":              {`[]`, ``},
		"has 2 lines":              {"[]\n", "[]\n[]\n"},
		"not a list":               {`[]`, `oops`},
		"missing":                  {`[["connect"]]`, `[]`},
		"unexpected":               {`[]`, `[["failed"]]`},
		"the events differ":        {`[["connect"],["resume"]]`, `[["resume"],["connect"]]`},
		`is "9007199254740992"`:    {`[["change",1,"Long","0","9007199254740993"]]`, `[["change",1,"Long","0","9007199254740992"]]`},
		"fields.Mass is 1.0000001": {`[["object",1,{"fields":{"Mass":1}}]]`, `[["object",1,{"fields":{"Mass":1.0000001}}]]`},
		`is 0, not "-0"`:           {`[["object",1,{"fields":{"Mass":"-0"}}]]`, `[["object",1,{"fields":{"Mass":0}}]]`},
		"position[0]":              {`[["object",1,{"position":[1,0,0]}]]`, `[["object",1,{"position":[1.002,0,0]}]]`},
		"drawnPosition[0]":         {`[["object",1,{"drawnPosition":[1,0,0]}]]`, `[["object",1,{"drawnPosition":[-1,0,0]}]]`},
		"rotation[1]":              {`[["object",1,{"rotation":[0,0.6,0,0.8]}]]`, `[["object",1,{"rotation":[0,-0.6,0,0.8]}]]`},
		`lacks "team"`:             {`[["object",1,{"team":0}]]`, `[["object",1,{}]]`},
		`unknown key "team"`:       {`[["object",1,{}]]`, `[["object",1,{"team":0}]]`},
		"delay":                    {`[["status",{"delay":0.1}]]`, `[["status",{"delay":0.1002}]]`},
		"disconnect[1]":            {`[["disconnect",10,0,"a"]]`, `[["disconnect",11,0,"a"]]`},
		"disconnect[3]":            {`[["disconnect",3,1,"a"]]`, `[["disconnect",3,1,"b"]]`},
		"correction[2]":            {`[["correction",1,1,0.5]]`, `[["correction",1,2,0.5]]`},
		"send[2]":                  {send("02 00"), `[["send",0,1,"0200"]]`},
		"payload.rest":             {send("02 00"), send("02 01")},
		"payload.stampBehind":      {send("03 0100 04 05 64"), send("03 0100 08 05 64")},
		"payload.body.X":           {send("04 0100 00 00 04 81 a158 01"), send("04 0100 00 00 01 80")},
		"the payload is malformed": {send("04 0100 00 00 01 80"), send("04 0100 00 00 01 90")},
		"writes[0].counter":        {send("05 01 03 00 01 02"), send("05 01 03 01 01 02")},
		"writes[0].to[0]":          {send("05 01 00 00 05 04 00 00 00 00"), send("05 01 00 00 05 04 04 00 00 00")},
	} {
		assert.ErrorContains(t, verdict(t, c[0], c[1]), complaint)
	}
}

func TestADriverThatWroteNothingFails(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a")
	fixture.Must(t, script.WriteLines(filepath.Join(dir, "index.json"), []string{"a"}), script.WriteLines(path+".json", script.Recording{Version: script.Version}),
		os.WriteFile(path+".want", nil, 0o600), os.WriteFile(path+".got", nil, 0o600))
	require.NoError(t, judge.Recording(dir, "a"))
	require.NoError(t, judge.Forget(dir))
	assert.ErrorIs(t, judge.Recording(dir, "a"), os.ErrNotExist)
}
