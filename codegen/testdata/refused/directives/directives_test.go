package directives

//tickwire:component
type InTest struct{}
