package simtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// The range of [Server.SetSpeed] and [Client.SetSpeed].
const (
	minSpeed = 0.001
	maxSpeed = 100
)

var errRestartInStep = fmt.Errorf("simtest: %w: Restart was called from inside a step; call it between two", netchan.ErrInvalid)

// A process is one run of a server's or a client's program, from its start to its restart.
type process struct {
	port        *port
	speed       float64
	frozenUntil time.Time
	ticks       loop // it has no rate if the frames run the ticks
	frames      loop // it has no rate unless the process draws
	draw        func(now time.Time)
	watched     bool // its world reports mispredictions to the sim
}

// A loop is something that a process does at a steady rate.
type loop struct {
	rate int // per second, at full speed
	due  time.Time
}

func newProcess(sock socket.Socket) *process { return &process{port: &port{Socket: sock}, speed: 1} }

// renders reports whether the process is a render loop, whose frames run its ticks.
func (p *process) renders() bool { return p.ticks.rate == 0 }

// startLoop returns a loop that is first due one interval from now. One with no rate is never due.
func (p *process) startLoop(now time.Time, rate int) loop {
	if rate == 0 {
		return loop{}
	}
	return loop{rate: rate, due: now.Add(p.interval(rate))}
}

// resume has the loops of a process that had stopped go on from now.
func (p *process) resume(now time.Time) {
	p.ticks, p.frames = p.startLoop(now, p.ticks.rate), p.startLoop(now, p.frames.rate)
}

func (p *process) interval(rate int) time.Duration {
	return time.Duration(float64(time.Second) / (float64(rate) * p.speed))
}

// nextDue returns when the process next does something, or limit if that is sooner.
func (p *process) nextDue(limit time.Time) time.Time {
	for _, l := range [...]loop{p.ticks, p.frames} {
		if l.rate > 0 && l.due.Before(limit) {
			limit = l.due
		}
	}
	return limit
}

// takeTurn reports whether one of the process's loops runs now, and moves the loop on if it was due.
// A frozen process lets its turn pass, but the network goes on delivering to its port.
func (p *process) takeTurn(l *loop, now time.Time) bool {
	if l.rate == 0 || l.due.After(now) {
		return false
	}
	l.due = now.Add(p.interval(l.rate))
	if now.After(p.frozenUntil) {
		return true
	}
	p.port.collect(now)
	return false
}

// setSpeed changes the speed, and stretches what is left of each loop's interval to match.
func (p *process) setSpeed(now time.Time, speed float64) error {
	if !(speed >= minSpeed && speed <= maxSpeed) {
		return fmt.Errorf("simtest: %w: the speed is %v; want %v to %v", netchan.ErrInvalid, speed, minSpeed, maxSpeed)
	}
	for _, l := range [...]*loop{&p.ticks, &p.frames} {
		if l.rate > 0 {
			l.due = now.Add(time.Duration(float64(l.due.Sub(now)) * p.speed / speed))
		}
	}
	p.speed = speed
	return nil
}

// maxWaiting is how many datagrams a port keeps for a frozen process. More are lost, as in a kernel's buffer.
const maxWaiting = 1 << 15

// A port is a process's socket, with the buffer that an operating system fills while the process is frozen.
type port struct {
	socket.Socket
	waiting []socket.Packet
}

// collect keeps what has arrived for the next Receive. It also lets a simulated link pass on what it holds.
func (p *port) collect(now time.Time) {
	packets, _, _ := p.Socket.Receive(now) // the only error is that of a closed socket, which Receive will give again
	for _, packet := range packets[:min(len(packets), maxWaiting-len(p.waiting))] {
		p.waiting = append(p.waiting, socket.Packet{Addr: packet.Addr, Data: slices.Clone(packet.Data)})
	}
}

// Receive implements [socket.Socket].
func (p *port) Receive(now time.Time) ([]socket.Packet, bool, error) {
	if len(p.waiting) == 0 {
		return p.Socket.Receive(now)
	}
	packets := p.waiting
	p.waiting = nil
	return packets, true, nil
}
