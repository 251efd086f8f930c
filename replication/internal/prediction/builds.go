package prediction

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/internal/transcode"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A client of another build than its server's keeps its frames of inputs, and its commands, in the server's bytes.
// A step decodes those, and so sees just what the server will: its rounding, and zero in each field that it lacks.

// otherBuild is what a client needs while its server is of another build. The adapter is nil at any other time.
type otherBuild struct {
	adapter *schema.Adapter
	// ownInputs has the client's place for each of the server's inputs, or -1.
	ownInputs  []int
	transcoder transcode.Transcoder
	inputs     []byte // scratch space
}

// AllowOtherBuilds has the server take what a client sends in place of a value that its build lacks.
func (s *Server) AllowOtherBuilds() {
	s.codec = seam.Codec{NilIsZero: true}
	seam.Set(&s.reader, s.codec)
}

// adapt follows the receiver, which has been given the server's build. It takes along the commands that were issued before.
func (c *Client) adapt() {
	a := c.receiver.Columns().Adapter
	c.other.adapter = a
	seam.Set(&c.reader, seam.Codec{NilIsZero: a != nil})
	if a == nil {
		return
	}
	c.idle = bytes.Join(a.InputZeros, nil)
	c.other.ownInputs = slices.Repeat([]int{-1}, len(a.InputZeros))
	for i, in := range a.Inputs {
		if in.Number >= 0 {
			c.other.ownInputs[in.Number] = i
		}
	}

	cs := &c.commands
	cs.types = slices.Clone(cs.types)
	for kind, command := range a.Commands {
		if command.Number >= 0 {
			limited, limits := *cs.types[kind], a.Server.Commands[command.Number].Limits
			limited.MaxBytes, limited.PerSecond = limits.MaxBytes, limits.PerSecond
			cs.types[kind] = &limited
		}
	}
	issued := cs.list
	cs.list, cs.issued = nil, 0
	for _, cmd := range issued {
		data, err := c.commandForServer(cmd.kind, cmd.data)
		if err != nil {
			c.host.Log.Warn("a command that was issued before connecting is dropped", "command", cs.types[cmd.kind].Name, "error", err)
			continue
		}
		cs.add(cmd.kind, data)
	}
}

// serverPredicts reports whether the server takes inputs, commands and queries at all.
func (c *Client) serverPredicts() bool {
	return c.other.adapter == nil || c.other.adapter.Server.Predicts()
}

// appendServerInputs appends a tick's inputs as the server takes them, given the client's value of each of its types.
func (c *Client) appendServerInputs(dst []byte, valueOf func(i int) []byte) []byte {
	o := &c.other
	for number, i := range o.ownInputs {
		value := o.adapter.InputZeros[number]
		if i >= 0 {
			// An input is a sample, so one that does not fit is better clamped than lost.
			if converted, _, err := o.transcoder.Rounded(o.adapter.Inputs[i].Body.ToServer, valueOf(i)); err == nil {
				value = converted
			}
		}
		dst = append(dst, value...)
	}
	return dst
}

// serverInputBytes returns what a tick's inputs take for the server, if that of one type is a new value.
func (c *Client) serverInputBytes(i int, value []byte) int {
	c.other.inputs = c.appendServerInputs(c.other.inputs[:0], func(j int) []byte {
		if j == i {
			return value
		}
		return c.newestInput(j)
	})
	return len(c.other.inputs)
}

// decodeInputs fills c.Inputs from a frame.
func (c *Client) decodeInputs(inputs []byte) {
	o := &c.other
	if o.adapter == nil {
		_ = c.Inputs.decode(&c.reader, inputs) // this build encoded them
		return
	}
	for i := range c.Inputs {
		_ = c.Inputs[i:i+1].decode(&c.reader, c.zeros[i])
	}
	for _, i := range o.ownInputs {
		value := cutValue(&inputs)
		if i >= 0 {
			value, _ = o.transcoder.Exact(o.adapter.Inputs[i].Body.ToClient, value) // it was made from the client's own
			_ = c.Inputs[i:i+1].decode(&c.reader, value)
		}
	}
}

// commandForServer checks a command that this build has encoded, and returns it in the server's bytes.
func (c *Client) commandForServer(kind int, data []byte) ([]byte, error) {
	if a := c.other.adapter; a != nil {
		if a.Commands[kind].Number < 0 {
			return nil, events.ErrOtherBuild
		}
		converted, fits, err := c.other.transcoder.Rounded(a.Commands[kind].Body.ToServer, data)
		if err != nil || !fits {
			return nil, fmt.Errorf("%w: a value in it does not fit the server's build", events.ErrTooLarge)
		}
		data = converted
	}
	return data, c.commands.checkSize(kind, len(data))
}

// ownCommand is the reverse of commandForServer.
func (c *Client) ownCommand(cmd *command) []byte {
	if a := c.other.adapter; a != nil {
		data, _ := c.other.transcoder.Exact(a.Commands[cmd.kind].Body.ToClient, cmd.data) // it was made from the client's own
		return data
	}
	return cmd.data
}

// serverKind returns the server's number for a command type.
func (c *Client) serverKind(kind int) uint32 {
	if a := c.other.adapter; a != nil {
		kind = a.Commands[kind].Number
	}
	return uint32(kind)
}

// ownResiduals returns the reported residuals of an entity's fields, by this build's field ids and in its order of floats.
// It decodes each rounded component with them, and sees what encoding that loses. The result is valid until the next call.
func (c *Client) ownResiduals(t *track) fieldResiduals {
	if c.other.adapter == nil || len(t.residuals.fields) == 0 || !t.replicated {
		return t.residuals.fields
	}
	r, state := &c.recorder, c.receiver.State(t.entity)
	r.translated = r.translated[:0]
	for cursor := t.coarse.firstComponent(); cursor.number != noComponent; cursor.next() {
		column := &r.columns.All[cursor.number]
		if !column.Lossy() {
			continue
		}
		for i := range column.Type.Fields {
			if place := column.WireField(i); place >= 0 {
				id := column.Wire().FieldID(place)
				r.lost = t.residuals.fields.appendOf(r.lost[:0], id)
				value, _ := column.FromWire(i, state.Value(id), r.lost) // it decoded when it arrived
				r.readAdapted(column, i, value)
			}
		}
		r.translated = r.encode(r.translated, column, true)
	}
	return r.translated
}

// decodeAdapted is [recorder.decode] for a column that is adapted to another build.
func (r *recorder) decodeAdapted(column *schema.Column, fields []byte, residuals fieldResiduals) bool {
	for i := range column.Type.Fields {
		r.lost = residuals.appendOf(r.lost[:0], column.Type.FieldID(i))
		value, err := column.FromPredicted(i, cutValue(&fields), r.lost)
		r.readAdapted(column, i, value)
		if err != nil || r.reader.Err() != nil {
			return false
		}
	}
	return true
}

// readAdapted reads one field, whose residuals are in r.lost, into a column's state.
func (r *recorder) readAdapted(column *schema.Column, field int, value []byte) {
	r.unread = r.lost
	r.reader.Reset(value)
	seam.Set(&r.reader, seam.Codec{Residuals: &r.unread, NilIsZero: true})
	column.ReadField(&r.reader, field)
}
