package clock

import (
	secure "crypto/rand"
	"log"
	"log/slog"
	"math/rand/v2"
	"time"

	. "example.com/game/parts"
	"example.com/game/rules"
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/predict"
)

func direct(w *ecs.World, client *tickwire.Client, last time.Time) {
	start := time.Now() // want `^time.Now is used in a function that uses predict.Inputs, so client and server will disagree; count ticks with predict.Tick$`
	for player, in := range predict.Inputs[Control](w) {
		t := ecs.StoreOf[ecs.Transform](w).Mut(player)
		t.Pos = in.Walk.Scale(start.Sub(last).Seconds())
		t.Pos.X += time.Since(last).Seconds()       // want `time.Since`
		t.Pos.Y += client.Now().Sub(last).Seconds() // want `Client.Now`
		t.Angle = rand.Float64()                    // want `^rand.Float64 is used .* seed a generator from predict.Tick and synced fields$`
		t.Angle = float64(rand.N(3))                // want `rand.N`
		t.Angle = float64(len(secure.Text()))       // want `rand.Text`
		spread := func() float64 {
			return rand.NormFloat64() // want `rand.NormFloat64`
		}
		t.Angle += spread()
	}
}

func seeded(w *ecs.World) {
	for player := range predict.Inputs[Control](w) {
		dice := rand.New(rand.NewPCG(uint64(predict.Tick(w)), 1))
		ecs.StoreOf[ecs.Transform](w).Mut(player).Angle = dice.Float64() * time.Second.Seconds()
	}
}

func jam(h *Health)                      { h.HP -= rand.IntN(2) }
func scatter(w *ecs.World, e ecs.Entity) { ecs.StoreOf[ecs.Transform](w).Mut(e).Angle = rand.Float64() }

func helpers(w *ecs.World) {
	defer rules.Trace("helpers")()
	rules.Stamp()
	for player := range predict.Inputs[Control](w) {
		h := ecs.StoreOf[Health](w).Mut(player)
		h.HP -= rules.Damage() // want `^rules.Damage, which uses rand.IntN, is called in a function`
		jam(h)                 // want `jam, which uses rand.IntN`
		scatter(w, player)     // want `scatter, which uses rand.Float64`
	}
}

type histogram interface{ Observe(float64) }

func measured(w *ecs.World, took histogram) {
	start := time.Now()
	defer func() { took.Observe(time.Since(start).Seconds()) }()
	for range predict.Inputs[Control](w) {
		log.Print(time.Now())
		slog.Info("input", "after", time.Since(start))
	}
}

func sparks(int) {}

func effects(w *ecs.World) {
	replaying := predict.Replaying(w)
	for _, in := range predict.Inputs[Control](w) {
		if in.Fire && !replaying {
			sparks(rand.IntN(9))
		}
		if tickwire.ServerOf(w) != nil {
			sparks(rules.Damage())
		}
		sparks(rand.IntN(9)) // want `rand.IntN`
		if predict.Replaying(w) {
			continue
		}
		sparks(rand.IntN(9))
	}
}

// Only the server runs these, so nothing has to agree with them.
func judge(w *ecs.World) { shots(w) }

func shots(w *ecs.World) {
	for range predict.Inputs[Control](w) {
		sparks(rand.IntN(9))
	}
}

func host(w *ecs.World) {
	began := time.Now()
	_ = w.AddSystem(ecs.System{Name: "judge", Side: ecs.ServerSide, Run: judge})
	_ = w.AddSystem(ecs.System{Name: "weather", Run: func(*ecs.World) { sparks(rand.IntN(began.Day())) }})
	_ = w.AddSystem(ecs.System{Name: "walk", Run: func(*ecs.World) {
		for range predict.Inputs[Control](w) {
			sparks(time.Now().Day()) // want `time.Now`
		}
	}})
}

func commanded(w *ecs.World) {
	for player, throw := range predict.Commands[Throw](w) {
		ecs.StoreOf[ecs.Transform](w).Mut(player).Angle = throw.Force * rand.Float64() // want `^rand.Float64 is used in a function that uses predict.Commands, so`
	}
}
