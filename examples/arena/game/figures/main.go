// Figures writes the map and the constants of package game to a JSON file, for clients in other
// languages. Times are in milliseconds.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/kagami/kagami/examples/arena/game"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: figures FILE")
	}
	var rocks []map[string]float64
	for _, rock := range game.Rocks {
		rocks = append(rocks, map[string]float64{"x": rock.X, "y": rock.Y, "radius": rock.Radius})
	}
	text, err := json.MarshalIndent(map[string]any{
		"halfWidth": game.HalfWidth, "halfHeight": game.HalfHeight, "rocks": rocks, "sight": game.Sight,
		"playerRadius": game.PlayerRadius, "baseRadius": game.BaseRadius,
		"maxHealth": game.MaxHealth, "crownsToWin": game.CrownsToWin, "maxChat": game.MaxChat,
		"reloadTicks": game.ReloadTicks, "rapidReloadTicks": game.RapidReloadTicks,
		"shotSpeed": game.ShotSpeed, "shotLife": game.ShotLife.Milliseconds(), "shotReach": game.ShotReach,
	}, "", "  ")
	if err == nil {
		err = os.WriteFile(os.Args[1], append(text, '\n'), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
