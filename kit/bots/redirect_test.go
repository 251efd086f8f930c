package bots_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/kit/bots"
)

func TestFiguresSurviveARedirect(t *testing.T) {
	inArena(t, func(t *testing.T, a *arena) {
		cfg := bots.Config{Bots: 3, Duration: 20 * time.Second}
		steady := a.mustRun(cfg).All
		time.AfterFunc(10*time.Second, func() {
			a.do(func() {
				for session := range a.server.Sessions() {
					assert.NoError(t, session.Redirect(a.server.Addr().String(), a.server.Transport().Key().Public(), nil))
				}
			})
		})
		redirected := a.mustRun(cfg).All

		a.do(func() { assert.EqualValues(t, 9, a.server.Stats().Joins) })
		assert.InEpsilon(t, steady.BytesInPerS.Mean, redirected.BytesInPerS.Mean, 0.1)
		assert.InEpsilon(t, steady.BytesPerTick, redirected.BytesPerTick, 0.1)
	})
}
