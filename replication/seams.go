package replication

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/transcode"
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

// schemaInside is for replays, and for servers and clients of different builds.
// The adapter is nil, except in a schema that one of its methods has returned.
type schemaInside struct {
	types   *schema.Schema
	adapter *schema.Adapter
}

// Manifest describes the types, as far as the hash covers them.
func (s schemaInside) Manifest() schema.Manifest { return s.types.Manifest() }

// Description describes in full the build whose bytes are on the wire: the other one, if the schema is adapted.
func (s schemaInside) Description() schema.Manifest {
	if s.adapter != nil {
		return s.adapter.Server
	}
	return s.types.Description()
}

// LimitsDigest is [schema.Schema.LimitsDigest].
func (s schemaInside) LimitsDigest() uint64 { return s.types.LimitsDigest() }

// WireHash returns the schema hash of that build.
func (s schemaInside) WireHash() uint64 {
	if s.adapter != nil {
		return s.adapter.Wire.Hash
	}
	return s.types.Hash
}

// Adapt returns the schema as adapted to the build that a server has described. The outcome is remembered.
func (s schemaInside) Adapt(description []byte) (*Schema, error) {
	a := s.types.Adapt(description)
	return publicSchema(s.types, a.Adapter), a.Err
}

// Adapted returns the outcome of Adapt for the description with a digest, if that is known.
func (s schemaInside) Adapted(digest uint64) (adapted *Schema, known bool, err error) {
	a, known := s.types.Adapted(digest)
	return publicSchema(s.types, a.Adapter), known, a.Err
}

// AdaptAs is Adapt for a manifest that has been checked. Own is this schema's, less whatever is to play no part.
func (s schemaInside) AdaptAs(own, other schema.Manifest) (*Schema, error) {
	adapter, err := s.types.NewAdapter(own, other)
	return publicSchema(s.types, adapter), err
}

// Mapping is nil unless the schema is adapted.
func (s schemaInside) Mapping() *transcode.Mapping {
	if s.adapter == nil {
		return nil
	}
	return s.adapter.Mapping
}

// Shares reports whether this build, and the one that it is adapted to if there is one, have a type or a field.
func (s schemaInside) Shares(part transcode.Part) bool {
	if s.adapter == nil {
		return s.Has(part, nil)
	}
	return s.adapter.Shares(part)
}

// Has is [schema.Schema.Has].
func (s schemaInside) Has(part transcode.Part, lacks []byte) bool { return s.types.Has(part, lacks) }

// PartsOf is [schema.Schema.PartsOf].
func (s schemaInside) PartsOf(t reflect.Type) []transcode.Part { return s.types.PartsOf(t) }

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

// SetAway stops or resumes a peer's updates. While it is away no packet is built for it, and its Send is not called.
// Afterwards it is sent only what has changed in its view.
func (sourceInside) SetAway(p *Peer, away bool) { p.client.SetAway(away) }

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

// AdaptTo has the replica take the state of the build that its schema has been adapted to, or of its own. It must hold no entity.
func (r replicaInside) AdaptTo(s *Schema) { r.Adapt(seam.Of(s).adapter) }
