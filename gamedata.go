package tickwire

import "reflect"

// gameData holds a *T for each type T that the game has asked for.
type gameData struct{ values map[reflect.Type]any }

func (d *gameData) data() *gameData { return d }

// Data returns the game's own value of type T for a session, which starts as the zero value. What [ServerConfig.Admit]
// stores on an applicant, such as the account behind its token, is carried over to the session.
//
// It panics if holder is nil. Note that [Server.Session] returns nil for a session that has left.
func Data[T any, Holder interface {
	*Session | *Applicant
	data() *gameData
}](holder Holder) *T {
	if holder == nil {
		panic("tickwire: Data was given a nil session or applicant; a session is nil until it has joined, and after it has left")
	}
	d, key := holder.data(), reflect.TypeFor[T]()
	value, ok := d.values[key].(*T)
	if !ok {
		if d.values == nil {
			d.values = map[reflect.Type]any{}
		}
		value = new(T)
		d.values[key] = value
	}
	return value
}
