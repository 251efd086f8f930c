package main

import (
	"context"
	"flag"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/internal/inspector"
	"github.com/tickwire/tickwire/examples/station/internal/loadtest"
)

// stationFlags are the flags of station without a command.
type stationFlags struct {
	host     hostFlags
	loadTest loadTestFlags
}

func stationCommand(flags *flag.FlagSet) action {
	f := &stationFlags{}
	f.host.declare(flags)
	f.loadTest.declare(flags)
	return f.run
}

func (f *stationFlags) run(ctx context.Context, env environment) error {
	cfg, err := f.loadTest.config(env)
	if err != nil {
		return err
	}
	startInspector := func(server *tickwire.Server) (stop func(), err error) {
		return inspector.Start(server, f.host.inspectorConfig(env), env.logger())
	}
	return loadtest.RunLocal(ctx, cfg, loadtest.Server{Host: f.host.config(), OnStart: startInspector})
}
