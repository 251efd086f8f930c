package tickwire

// gameData holds one value of each type that the game has asked for, keyed by a nil pointer of that type.
type gameData struct{ values map[any]any }

func (d *gameData) data() *gameData { return d }

// Data returns the game's own value of type T for a session, which starts as
// the zero value. What [ServerConfig.Admit] stores on an applicant, such as the
// account behind its token, is there on the session.
func Data[T any, Holder interface {
	*Session | *Applicant
	data() *gameData
}](holder Holder) *T {
	d, key := holder.data(), (*T)(nil)
	value, ok := d.values[key].(*T)
	if !ok {
		if d.values == nil {
			d.values = map[any]any{}
		}
		value = new(T)
		d.values[key] = value
	}
	return value
}
