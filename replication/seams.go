package replication

import (
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/prediction"
	"github.com/tickwire/tickwire/replication/internal/receiver"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// This file is all that the public types offer Tickwire's other packages, through package seam.

type (
	schemaSeam  = seam.Seam[schemaInside]
	sourceSeam  = seam.Seam[sourceInside]
	replicaSeam = seam.Seam[replicaInside]
)

// schemaInside is for replays, which store a description of their types.
type schemaInside struct{ types *schema.Schema }

// Manifest describes the types.
func (s schemaInside) Manifest() schema.Manifest { return s.types.Manifest() }

// Narrow is [schema.Schema.Narrow].
func (s schemaInside) Narrow(recorded schema.Manifest) (*Schema, error) {
	return publicSchema(s.types.Narrow(recorded))
}

// sourceInside is for a server.
type sourceInside struct{ source *Source }

// NewInputServer makes the source's world one that takes inputs.
func (s sourceInside) NewInputServer(tickRate int) driver.InputServer {
	return prediction.NewServer(s.source.columns, s.source.sender, tickRate)
}

// UpdateInterval returns what [Source.SetUpdateInterval] has set, or 1.
func (s sourceInside) UpdateInterval() int { return s.source.sender.Interval() }

// Waiting returns how many peers wait for their first view.
func (s sourceInside) Waiting() int { return s.source.sender.Waiting() }

// Shed reports whether that interval, and not a peer's own, passes the peer over on the tick in progress. The peer's Send may call it.
func (s sourceInside) Shed(p *Peer) bool { return p.client.Shed(s.source.columns.World.Tick()) }

// ShareFootprints adds a peer's memory to its client's footprints. The outgoing one, which must be complete, is then loaded ahead of each Send.
func (sourceInside) ShareFootprints(p *Peer, footprints *prefetch.Duplex) {
	p.client.ShareFootprints(footprints)
}

// replicaInside is for a client, which follows the receiver's packets, and for replays, which use its checkpoints.
type replicaInside struct{ *receiver.Receiver }

// NewPredictor makes the replica's world one that predicts.
func (r replicaInside) NewPredictor(host driver.Host) driver.Predictor {
	return prediction.NewClient(r.Receiver, host)
}
