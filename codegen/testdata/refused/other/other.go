package other

type Locked struct {
	Open   bool
	secret int
}

type Leaky struct{ Done chan bool }

type Tree struct{ Root *node }

type node struct{ Next *node }
