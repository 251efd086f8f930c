package tickwire

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode"

	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/transcode"
	"github.com/tickwire/tickwire/netchan"
)

// A client of another build is admitted as any other, but gets its session only once it has mapped the server's types.
//
//	server: a welcome with the digest of its description
//	client: opDescribe, unless it has that description already
//	server: opDescription, in pieces: u32 the size of all of them, and then the next bytes of the JSON under DEFLATE
//	client: opAdapted, with a bit for each type and field that it lacks; or opUnmappable, with the changes that are in its way
//
// The server never reads a description. The bits only keep events from that client, and answer [Shares].
const (
	// maxDescriptionBytes bounds a description once it is compressed, so that it fits the default backlog.
	maxDescriptionBytes = 512 << 10
	descriptionHeadLen  = 4
	descriptionFragment = 32 << 10
	// maxUnmappableBytes bounds the text in which a client says why it can't play.
	maxUnmappableBytes = 400
)

// A description is what a server that allows other builds tells them of its own.
type description struct {
	digest     uint64
	compressed []byte
	// limits is the digest of its limits, as in a [hello].
	limits uint64
	// maxLacks is the bytes that the bits of all its types and fields take.
	maxLacks int
}

// adapting is what a server knows of an applicant of another build.
type adapting struct {
	// isOther is set for such an applicant, and described once it has been sent the description.
	isOther, described bool
	lacks              []byte
}

// allowOtherBuilds prepares the server for them, if its config says so.
func (s *Server) allowOtherBuilds() error {
	if !s.cfg.AllowOtherBuilds {
		return nil
	}
	types := seam.Of(s.schema).Description()
	if err := types.Check(); err != nil {
		return invalidf("AllowOtherBuilds: %w", err)
	}
	text := types.JSON()
	var compressed bytes.Buffer
	w, _ := flate.NewWriter(&compressed, flate.DefaultCompression) // the level is valid
	_, _ = w.Write(text)                                           // a buffer takes everything
	_ = w.Close()
	if len(text) > manifest.MaxBytes || compressed.Len() > maxDescriptionBytes {
		return invalidf("AllowOtherBuilds: the description of the game's types takes %d bytes, or %d compressed, and the limits are %d and %d",
			len(text), compressed.Len(), manifest.MaxBytes, maxDescriptionBytes)
	}
	s.admission.description = description{manifest.Digest(text), compressed.Bytes(), seam.Of(s.schema).LimitsDigest(), (len(transcode.Parts(types)) + 7) / 8}
	s.inputs.AllowOtherBuilds()
	seam.Of(s.bus).AllowOtherBuilds()
	return nil
}

// isAdapting reports whether a connection is that of a client of another build which has no session yet. The peer may be nil.
func (s *Server) isAdapting(peer *netchan.Peer) bool {
	applicant := s.admission.accepted[peer]
	return applicant != nil && applicant.isOther
}

// receiveWhileAdapting takes a message from such a client. One of any other kind has overtaken opAdapted, and is dropped.
func (s *Server) receiveWhileAdapting(peer *netchan.Peer, op netchan.Opcode, data []byte) {
	applicant, d := s.admission.accepted[peer], &s.admission.description
	switch {
	case op == opDescribe && !applicant.described:
		applicant.described = true
		if err := d.sendTo(peer); err != nil {
			peer.DisconnectWith(fmt.Errorf("%w: the server could not describe its build: %w", netchan.ErrVersion, err))
		}
	case op == opAdapted && len(data) <= d.maxLacks:
		applicant.lacks = slices.Clone(data)
		s.startSession(peer)
	case op == opUnmappable && len(data) <= maxUnmappableBytes:
		peer.DisconnectWith(fmt.Errorf("%w: the client says: %s", netchan.ErrVersion, printableOnly(data)))
	case op == opDescribe || op == opAdapted || op == opUnmappable:
		peer.DisconnectWith(fmt.Errorf("%w: message %d is repeated or malformed", netchan.ErrProtocol, op))
	}
}

// printableOnly returns a peer's text without what a log or a terminal should not be given.
func printableOnly(text []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, text)
}

func (d *description) sendTo(peer *netchan.Peer) error {
	message := binary.LittleEndian.AppendUint32(nil, uint32(len(d.compressed)))
	for fragment := range slices.Chunk(d.compressed, descriptionFragment) {
		message = append(message[:descriptionHeadLen], fragment...)
		if err := peer.Send(opDescription, message); err != nil {
			return err
		}
	}
	return nil
}

// passOverLacking keeps from a new session the events that its build lacks.
func (s *Session) passOverLacking() {
	if len(s.lacks) > 0 {
		seam.Of(s.server.bus).SetLacking(s.id, func(name string) bool {
			return !s.has(transcode.Part{Role: manifest.EventRole, Type: name})
		})
	}
}
