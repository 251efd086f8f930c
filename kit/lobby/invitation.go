package lobby

import (
	"encoding/base64"
	"fmt"

	"github.com/tickwire/tickwire/netchan"
)

// An invitation is a booking of one seat, framed with this header, in URL-safe base64.
const invitationHeader = "twseat"

type invitation struct{ booking }

func (*invitation) opcode() netchan.Opcode { return opSeatsFound }

// Invitations returns one string for each other member of the party, to pass as [Request.Invitation]. The game may
// deliver them to the members in any way. Each is a secret that works once, and only while the seats are held.
func (r *Route) Invitations() []string {
	var texts []string
	seats := r.member.seats
	for i := 1; i < len(seats.tokens); i++ {
		one := &invitation{booking{seats.host, seats.room, seats.tokens[i : i+1]}}
		texts = append(texts, base64.RawURLEncoding.EncodeToString(frame(invitationHeader, one)))
	}
	return texts
}

func parseInvitation(text string) (booking, error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	one, ok := unframe(invitationHeader, data, func(netchan.Opcode) message { return new(invitation) }).(*invitation)
	if err != nil || !ok || len(one.tokens) != 1 || one.host == (netchan.PublicKey{}) {
		return booking{}, fmt.Errorf("%w: that is not an invitation", ErrInvalid)
	}
	return one.booking, nil
}
