package tagged

//tickwire:component
type Always struct{}
